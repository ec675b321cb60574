"""Scoring spotted events: a hit overlaps a true interval by half (IoU), and each truth is matched once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Interval = tuple[float, float]
THRESHOLDS = np.geomspace(0.0005, 0.05, 41)


class Video(NamedTuple):
    person: str
    found: list[tuple[Interval, float]]  # with scores
    truths: list[Interval]


def overlap(one: Interval, other: Interval) -> float:
    return max(min(one[1], other[1]) - max(one[0], other[0]), 0) / (max(one[1], other[1]) - min(one[0], other[0]))


def counts(video: Video, thresholds: np.ndarray) -> np.ndarray:
    """Thresholds x (hits, false alarms, misses)."""
    free, scores, hits = list(video.truths), [], []
    for interval, score in sorted(video.found, key=lambda each: -each[1]):
        best = max(free, key=lambda truth: overlap(interval, truth), default=None)
        scores.append(score)
        hits.append(best is not None and overlap(interval, best) >= 0.5)
        if best is not None and hits[-1]:
            free.remove(best)
    kept = np.array(scores) >= thresholds[:, None]
    right = (kept & np.array(hits, bool)).sum(1)
    return np.stack([right, kept.sum(1) - right, len(video.truths) - right], 1)


def f1(table: np.ndarray) -> np.ndarray:
    return 2 * table[..., 0] / np.maximum(table.sum(-1) + table[..., 0], 1)


def score_by_subject(videos: Sequence[Video], default: float) -> dict[str, Any]:
    """Pooled scores, each person's threshold being the best one for everyone else."""
    thresholds, tables = np.r_[THRESHOLDS, default], dict[str, Any]()
    for video in videos:
        tables[video.person] = tables.get(video.person, 0) + counts(video, thresholds)
    total, chosen = sum(tables.values()), {}
    for person, table in tables.items():
        others = f1(total - table)[:-1]
        best = np.flatnonzero(others == others.max())
        chosen[person] = best[len(best) // 2] if others.max() > 0 else -1  # the middle of a plateau is the safest
    pooled = np.sum([tables[person][index] for person, index in chosen.items()], 0)
    hits, false, missed = pooled.tolist()
    scores = {"f1": float(f1(pooled)), "precision": hits / max(hits + false, 1), "recall": hits / max(hits + missed, 1)}
    limits = {person: float(thresholds[index]) for person, index in chosen.items()}
    return scores | {"hits": hits, "false_alarms": false, "misses": missed, "thresholds": limits}
