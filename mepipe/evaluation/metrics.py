"""Scores from confusion matrices (true class by row) pooled over folds. Leading axes are kept.

Means run over the classes that have test samples.
"""

from collections.abc import Iterable, Sequence

import numpy as np


def class_indices(labels: Iterable[str], classes: Sequence[str]) -> np.ndarray:
    index = {label: number for number, label in enumerate(classes)}
    return np.array([index[label] for label in labels], int)


def confusion_matrix(truth: Iterable[str], predicted: Iterable[str], classes: Sequence[str]) -> np.ndarray:
    cells = class_indices(truth, classes) * len(classes) + class_indices(predicted, classes)
    return np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)


def _hits(matrix: np.ndarray) -> np.ndarray:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def recall(matrix: np.ndarray) -> np.ndarray:
    return _hits(matrix) / np.maximum(matrix.sum(-1), 1)


def precision(matrix: np.ndarray) -> np.ndarray:
    return _hits(matrix) / np.maximum(matrix.sum(-2), 1)


def f1(matrix: np.ndarray) -> np.ndarray:
    return 2 * _hits(matrix) / np.maximum(matrix.sum(-1) + matrix.sum(-2), 1)


def _class_mean(scores: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return scores.sum(-1) / np.maximum((matrix.sum(-1) > 0).sum(-1), 1)


def uf1(matrix: np.ndarray) -> np.ndarray:
    return _class_mean(f1(matrix), matrix)


def uar(matrix: np.ndarray) -> np.ndarray:
    return _class_mean(recall(matrix), matrix)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    return _hits(matrix).sum(-1) / np.maximum(matrix.sum((-2, -1)), 1)


SCORES = {"uf1": uf1, "uar": uar, "accuracy": accuracy}


def calibration(probabilities: np.ndarray, truth: np.ndarray, bins: int = 10) -> dict:
    """Expected calibration error, Brier score, and per bin of confidence: (confidence, accuracy, count)."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == truth
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    table = [(confidence[m].mean(), right[m].mean(), m.sum()) for m in (bin_of == n for n in range(bins)) if m.any()]
    return {
        "ece": float(sum(abs(stated - met) * count for stated, met, count in table) / len(truth)),
        "brier": float(((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(1).mean()),
        "bins": np.array(table).tolist(),
    }


def affect_scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Concordance (Lin 1989) and errors of valence or arousal."""
    covariance = ((truth - truth.mean()) * (predicted - predicted.mean())).mean()
    spread = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    errors = predicted - truth
    return {
        "ccc": float(2 * covariance / max(spread, 1e-12)),
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt((errors**2).mean())),
    }
