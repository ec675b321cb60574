"""An SVM fitted by scikit-learn and kept as plain arrays, so that it can be exported without a pickle."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mepipe.errors import require_between
from mepipe.models.base import ClassicModel
from mepipe.training.data import Arrays, State

SHARPNESS = 2.5  # a pair's odds at the margin are e^2.5, or 92%


def flattened(arrays: Arrays) -> np.ndarray:
    return np.hstack([array.reshape(len(array), -1) for array in arrays.values()], dtype=np.float64)


def squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.maximum((rows**2).sum(1)[:, None] + (columns**2).sum(1) - 2 * rows @ columns.T, 0)


def pair_decisions(state: State, vectors: np.ndarray) -> np.ndarray:
    """For each pair of classes (a, b) with a < b, a value that is positive for a."""
    kernel = np.exp(-state["gamma"] * squared_distances(vectors, state["support"]))
    return kernel @ state["weights"] + state["intercepts"]


@dataclass(frozen=True)
class SvmModel(ClassicModel):
    """An RBF SVM with balanced classes, on the model's flattened inputs."""

    cost: float = 2.0

    def __post_init__(self) -> None:
        require_between(self, 1e-9, 1e9, "cost")

    def is_random(self) -> bool:
        return False

    def learn(self, arrays: Arrays, labels: np.ndarray, people: np.ndarray, seed: int) -> State:
        from sklearn.svm import SVC

        vectors, count = flattened(arrays), labels.max() + 1
        gamma = 1 / (vectors.shape[1] * vectors.var() or 1)
        kernel = np.exp(-gamma * squared_distances(vectors, vectors))  # one matrix product beats libsvm's own loop
        svm = SVC(C=self.cost, kernel="precomputed", class_weight="balanced").fit(kernel, labels)
        owner, sign = labels[svm.support_], -1 if count == 2 else 1  # scikit-learn turns the two-class case round
        weights = [
            svm.dual_coef_[b - 1] * (owner == a) + svm.dual_coef_[a] * (owner == b)
            for a, b in combinations(range(count), 2)
        ]
        state = {"weights": sign * np.array(weights).T, "intercepts": sign * svm.intercept_}
        return state | {"support": vectors[svm.support_], "gamma": np.array(gamma), "classes": np.array(count)}

    def probabilities(self, state: State, arrays: Arrays) -> np.ndarray:
        """The pairs' odds, coupled as by Price et al. (1994)."""
        odds = np.exp(np.clip(SHARPNESS * pair_decisions(state, flattened(arrays)), -50, 50))
        against = np.ones((len(odds), int(state["classes"])))
        for pair, (a, b) in enumerate(combinations(range(against.shape[1]), 2)):
            against[:, a] += 1 / odds[:, pair]
            against[:, b] += odds[:, pair]
        return 1 / against / (1 / against).sum(1, keepdims=True)
