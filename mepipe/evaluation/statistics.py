"""How sure a score is. Whole subjects are resampled, since one person's clips are alike."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from mepipe.evaluation.metrics import SCORES

_BLOCK = 1 << 22  # values held at a time


class Bootstrap:
    """The scores of several models on the same resampled subjects, which makes their comparisons paired.

    With a few dozen subjects, percentile intervals are too narrow. These use Student's t on the bootstrap's
    standard error, corrected for the number of subjects.
    """

    def __init__(
        self, people: np.ndarray, truth: np.ndarray, predicted: Mapping[str, np.ndarray], classes: int, resamples: int
    ) -> None:
        """`people` and `truth` have an entry per sample; each of `predicted` is seeds x samples, as class indices."""
        names, person = np.unique(people, return_inverse=True)
        self.subjects = count = len(names)
        cells = {}
        for model, seeds in predicted.items():
            columns = (np.arange(len(seeds))[:, None] * classes + truth) * classes + seeds
            places = (np.tile(person, len(seeds)), columns.ravel())
            cells[model] = csr_array((np.ones(columns.size), places), shape=(count, len(seeds) * classes**2))
        rng, step = np.random.default_rng(0), max(_BLOCK // max(count, classes**2), 1)
        parts: dict[tuple[str, str], list[np.ndarray]] = {(model, name): [] for model in cells for name in SCORES}
        for size in [0, *(min(step, resamples - start) for start in range(0, resamples, step))]:
            weights = rng.multinomial(count, np.full(count, 1 / count), size) if size else np.ones((1, count))
            for model, table in cells.items():
                matrices = (weights @ table).reshape(len(weights), -1, classes, classes)
                for name, score in SCORES.items():
                    parts[model, name].append(score(matrices).mean(1))
        self._draws = {key: np.concatenate(values) for key, values in parts.items()}  # the first is the real sample
        self.models = list(cells)

    def _error(self, draws: np.ndarray) -> float:
        return float(draws[1:].std() * (self.subjects / (self.subjects - 1)) ** 0.5)

    def _interval(self, draws: np.ndarray, lowest: float) -> list[float] | None:
        if self.subjects < 2:
            return None
        half = stdtrit(self.subjects - 1, 0.975) * self._error(draws)
        return [float(max(draws[0] - half, lowest)), float(min(draws[0] + half, 1))]

    def interval(self, model: str, score: str = "uf1") -> list[float] | None:
        """The 95% interval; None with a single subject."""
        return self._interval(self._draws[model, score], 0)

    def comparisons(self) -> list[dict[str, Any]]:
        """Every pair's UF1 difference, the better model first, with Holm's correction over all pairs."""
        if self.subjects < 2:
            return []
        pairs: list[dict[str, Any]] = []
        for better, worse in combinations(sorted(self.models, key=lambda model: -self._draws[model, "uf1"][0]), 2):
            gap = self._draws[better, "uf1"] - self._draws[worse, "uf1"]
            p = float(2 * stdtr(self.subjects - 1, -abs(gap[0]) / max(self._error(gap), 1e-12)))
            pairs.append(
                {"better": better, "worse": worse, "gap": float(gap[0]), "interval": self._interval(gap, -1), "p": p}
            )
        floor = 0.0
        for rank, pair in enumerate(sorted(pairs, key=lambda pair: pair["p"])):
            pair["p_holm"] = floor = min(max(floor, pair["p"] * (len(pairs) - rank)), 1.0)
        return pairs
