"""A random forest fitted by scikit-learn and kept as plain arrays."""

import numpy as np

from mepipe.training.data import State


def grow_forest(vectors: np.ndarray, labels: np.ndarray, trees: int, seed: int) -> State:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(trees, class_weight="balanced", random_state=seed).fit(vectors, labels)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    state = {
        name: np.concatenate([getattr(tree, name) for tree in grown])
        for name in ("children_left", "children_right", "feature", "threshold", "value")
    }
    return state | {"roots": np.cumsum([0] + [tree.node_count for tree in grown[:-1]])}


def forest_probabilities(state: State, vectors: np.ndarray) -> np.ndarray:
    roots, values = state["roots"], vectors.astype(np.float32)
    nodes = np.tile(roots, (len(vectors), 1))
    for _ in state["feature"]:  # no tree is deeper than that
        if not (inner := state["children_left"][nodes] >= 0).any():
            break
        left = np.take_along_axis(values, np.maximum(state["feature"][nodes], 0), 1) <= state["threshold"][nodes]
        children = np.where(left, state["children_left"][nodes], state["children_right"][nodes])
        nodes = np.where(inner, roots + children, nodes)
    return state["value"][nodes, 0].mean(1)
