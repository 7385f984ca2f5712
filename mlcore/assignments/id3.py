"""ID3 for categorical attributes, from scratch.

X is an array with one row an example and one column an attribute, and y holds the labels.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np


def shares(counts: np.ndarray) -> np.ndarray:
    """Each label's share, in each row of counts. An empty row has none."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)


def entropy(counts: np.ndarray) -> np.ndarray:
    p = shares(counts)
    return np.sum(p * np.log2(1 / np.where(p > 0, p, 1)), axis=-1)  # 0 log 0 counts as 0


def gini(counts: np.ndarray) -> np.ndarray:
    return 1 - np.sum(shares(counts) ** 2, axis=-1)


def gains(X: np.ndarray, y: np.ndarray, impurity: Callable, values: np.ndarray) -> np.ndarray:
    """For every attribute, the impurity before a split less its weighted mean after it."""
    groups = [X[y == label] for label in np.unique(y)]
    after = np.zeros(X.shape[1])
    for value in values:
        # counts[a, k] examples have this value of attribute a, and label k.
        counts = np.column_stack([np.sum(group == value, axis=0) for group in groups])
        after += counts.sum(axis=1) / len(y) * impurity(counts)
    return impurity(np.array([len(group) for group in groups])) - after


def grow(
    X: np.ndarray, y: np.ndarray, impurity: Callable, max_depth: float = np.inf, values: Any = None
) -> SimpleNamespace:
    """A tree with at most `max_depth` questions on a path. `values` are all those in X."""
    values = np.unique(X) if values is None else values
    labels, counts = np.unique(y, return_counts=True)
    node = SimpleNamespace(label=labels[counts.argmax()], impurity=impurity(counts), children={})
    node.feature, node.gain = None, 0.0
    if len(labels) == 1 or max_depth == 0:
        return node
    varies = (X[0] != X).any(axis=0)
    if not varies.any():
        return node
    gain = np.where(varies, gains(X, y, impurity, values), -1)
    node.feature = int(np.argmax(gain >= gain.max() - 1e-10))  # of equals, the first
    node.gain = gain[node.feature]
    for value in np.unique(X[:, node.feature]):
        rows = X[:, node.feature] == value
        node.children[value] = grow(X[rows], y[rows], impurity, max_depth - 1, values)
    return node


def classify(node: SimpleNamespace, example: np.ndarray) -> Any:
    """A value that has no branch at some node gets that node's majority label."""
    while node.children and example[node.feature] in node.children:
        node = node.children[example[node.feature]]
    return node.label


def predict(tree: SimpleNamespace, X: np.ndarray) -> np.ndarray:
    return np.array([classify(tree, example) for example in X])


def depth_of(node: SimpleNamespace) -> int:
    """The most questions on a path."""
    return max((1 + depth_of(child) for child in node.children.values()), default=0)


def tree_text(node: SimpleNamespace, names: list[str], level: int = 0) -> str:
    """One line a branch, with a bar for each level and the label after a leaf's."""
    lines = []
    for value, child in node.children.items():
        test = f"{'| ' * level}{names[node.feature]} = {value}"
        below = "\n" + tree_text(child, names, level + 1) if child.children else f" : {child.label}"
        lines.append(test + below)
    return "\n".join(lines) or f"all rows : {node.label}"
