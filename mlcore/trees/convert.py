"""Converting a binary tree from another program to a `Tree`, by routing its training rows."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlcore.trees.examples import Examples
from mlcore.trees.impurity import compute_impurity
from mlcore.trees.kernel import NODE_DTYPE
from mlcore.trees.tree import Tree


class _BinarySplit(NamedTuple):
    """An internal node of the source tree."""

    column: int
    threshold: float
    left_child: Any
    right_child: Any
    missing_branch: int = 0


def from_sklearn(model: Any, data: Examples) -> Tree:
    """Convert `model`, a `DecisionTreeClassifier` that was fitted to `data.one_hot()`."""
    tree = model.tree_

    def read_split(node: int) -> _BinarySplit | None:
        left, right = tree.children_left[node], tree.children_right[node]
        if left < 0:
            return None
        missing_branch = 1 - int(tree.missing_go_to_left[node])
        return _BinarySplit(tree.feature[node], tree.threshold[node], left, right, missing_branch)

    criterion = "gini" if model.criterion == "gini" else "entropy"
    return _convert_tree(data.one_hot(), criterion, 0, read_split, np.float32)


def from_nodes(root: Any, data: Examples, criterion: str = "entropy") -> Tree:
    """Convert the binary tree of an assignment's program.

    Args:
        root: A node with `feature` and `children`, which is empty at a leaf. Either `children` is
            a list of two, `feature` a column name and `threshold` its threshold; or `children` is
            a dict with the keys 0 and 1, and `feature` the index of a 0/1 column.
        data: The rows on which the tree was grown.
        criterion: The impurity to compute at each node.
    """

    def read_split(node: Any) -> _BinarySplit | None:
        if not node.children:
            return None
        if isinstance(node.children, dict):
            return _BinarySplit(node.feature, 0.5, node.children[0], node.children[1])
        left, right = node.children
        return _BinarySplit(data.columns.names.index(node.feature), node.threshold, left, right)

    return _convert_tree(data, criterion, root, read_split)


def _convert_tree(
    data: Examples,
    criterion: str,
    root: Any,
    read_split: Callable[[Any], _BinarySplit | None],
    dtype: type = np.float64,
) -> Tree:
    """Convert breadth first. `read_split` returns None at a leaf; values compare as `dtype`."""
    row_order = np.arange(len(data.y))
    nodes: list[np.ndarray] = []
    split_values = []  # per node: the threshold, and the training values below and above it
    queue = deque([(root, -1, 0, 0, len(row_order))])
    while queue:
        source_node, parent, depth, start, size = queue.popleft()
        index, rows = len(nodes), row_order[start : start + size]
        counts = np.bincount(data.y[rows])
        node = np.zeros((), NODE_DTYPE)
        node["parent"], node["depth"], node["start"], node["size"] = parent, depth, start, size
        node["value"], node["impurity"] = counts.argmax(), compute_impurity(counts, criterion)
        node["feature"] = node["first_child"] = node["missing_branch"] = -1
        nodes.append(node)
        split = read_split(source_node)
        if split is None:
            split_values.append((np.nan, np.nan, np.nan))
            continue

        values, threshold = data.get_column(split.column)[rows], split.threshold
        is_missing = np.isnan(values)
        is_below = values.astype(dtype) <= np.float64(threshold)
        goes_left = np.where(is_missing, split.missing_branch == 0, is_below)
        below = values[goes_left & ~is_missing].max(initial=-np.inf)
        above = values[~goes_left & ~is_missing].min(initial=np.inf)
        # Rounding to `dtype` can move a value across the threshold; `below` then splits equally.
        is_exact = below <= threshold < above or np.isinf(threshold)
        split_values.append((threshold if is_exact else below, below, above))

        rows[:] = np.concatenate([rows[goes_left], rows[~goes_left]])
        node["feature"], node["child_count"] = split.column, 2
        node["first_child"] = index + len(queue) + 1
        node["missing_branch"] = split.missing_branch if is_missing.any() else -1
        left_size = goes_left.sum()
        queue.append((split.left_child, index, depth + 1, start, left_size))
        queue.append((split.right_child, index, depth + 1, start + left_size, size - left_size))
    thresholds, values_below, values_above = np.array(split_values).T.copy()
    return Tree(
        nodes=np.array(nodes, NODE_DTYPE),
        threshold=thresholds,
        value_below=values_below,
        value_above=values_above,
        category=np.full(len(nodes), np.nan),
        row_classes=data.y[row_order],
        columns=data.columns,
        classes=data.classes,
        criterion=criterion,
    )
