"""A fitted tree, stored as flat arrays with one item per node."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlcore.core.parallel import map_parallel
from mlcore.tables.feature_encoding import (
    FeatureSchema,
    is_sparse,
    validate_numeric_target,
    validate_target,
)
from mlcore.trees import traversal
from mlcore.trees.splits import CategoricalSplit, MissingValueSplit, Split, ThresholdSplit

_ROWS_PER_TASK = 1 << 16
_LEAF_FIELDS = {"feature": -1, "first_child": -1, "child_count": 0, "is_tied": False}


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """The tree that is printed, drawn and compared, whether mlcore or another program grew it.

    A `node` is an index into the per-node arrays, and the root is 0. A `matrix` is the result of
    `columns.encode_rows(X)`, shape (n_rows, n_features).

    Attributes:
        nodes: One `kernel.NODE_DTYPE` record per node.
        threshold: Per node. NaN at a leaf or a categorical split, infinity for "is missing".
        value_below: Per node, the largest training value at or below the threshold.
        value_above: Per node, the smallest training value above the threshold.
        category: Per node, the category code that leads to it, or infinity for a missing value.
        row_classes: The training rows' class indices, ordered so that each node's are a slice.
        columns: The features' names and categories.
        classes: The sorted class labels, empty for regression.
        criterion: The name of the split criterion.
    """

    nodes: np.ndarray
    threshold: np.ndarray
    value_below: np.ndarray
    value_above: np.ndarray
    category: np.ndarray
    row_classes: np.ndarray
    columns: FeatureSchema
    classes: np.ndarray
    criterion: str

    def __repr__(self) -> str:
        return f"Tree(depth={self.depth}, leaves={self.leaves})"

    @property
    def depth(self) -> int:
        """The number of splits on the longest path."""
        return int(self.nodes["depth"].max())

    @property
    def leaves(self) -> int:
        """The number of leaves."""
        return int(np.sum(self.nodes["feature"] < 0))

    @property
    def leaf_sizes(self) -> np.ndarray:
        """The number of training rows at each of `get_leaf_nodes()`."""
        return np.extract(self.nodes["feature"] < 0, self.nodes["size"])

    @property
    def is_regression(self) -> bool:
        """Whether the tree predicts numbers rather than classes."""
        return not len(self.classes)

    def get_leaf_nodes(self) -> np.ndarray:
        """Return the indices of the leaves, ascending."""
        return np.flatnonzero(self.nodes["feature"] < 0)

    def count_leaves_under(self, node: int) -> int:
        """Return the number of leaves in the subtree of `node`."""
        return int(self.contains_positions(node, self.nodes["start"][self.get_leaf_nodes()]).sum())

    def contains_positions(self, node: int, positions: np.ndarray) -> np.ndarray:
        """Return a mask of the `positions` that lie in the slice of `node` in the row order."""
        offsets: np.ndarray = positions - self.nodes["start"][node]
        return (offsets >= 0) & (offsets < self.size(node))

    def find_row_positions(self, matrix: Any) -> np.ndarray:
        """Return, for each row of `matrix`, a position that every node on its path contains."""
        return self.nodes["start"].take(self.find_terminal_nodes(matrix))

    def get_node_depth(self, node: int) -> int:
        """Return the number of splits above `node`."""
        return int(self.nodes["depth"][node])

    def get_parent(self, node: int) -> tuple[int, int]:
        """Return the parent of `node`, and the index of the branch that leads from it to `node`."""
        parent = int(self.nodes["parent"][node])
        return parent, node - int(self.nodes["first_child"][parent])

    def get_split(self, node: int = 0) -> Split | None:
        """Return the split at `node`, or None at a leaf."""
        record, threshold = self.nodes[node], float(self.threshold[node])
        if record["feature"] < 0:
            return None
        if math.isnan(threshold):
            first_child = record["first_child"]
            codes = self.category[first_child : first_child + record["child_count"]]
            return CategoricalSplit(self.columns.categories[record["feature"]], codes)
        if math.isinf(threshold):
            return MissingValueSplit()
        below, above = float(self.value_below[node]), float(self.value_above[node])
        branch = int(record["missing_branch"])
        return ThresholdSplit(threshold, below, above, branch if branch >= 0 else None)

    def children(self, node: int = 0) -> range:
        """Return the children of `node` in branch order, empty at a leaf."""
        first_child = int(self.nodes["first_child"][node])
        return range(first_child, first_child + int(self.nodes["child_count"][node]))

    def feature(self, node: int = 0) -> str | None:
        """Return the name of the feature on which `node` splits, or None at a leaf."""
        column = self.nodes["feature"][node]
        return self.columns.names[column] if column >= 0 else None

    def size(self, node: int = 0) -> int:
        """Return the number of training rows at `node`."""
        return int(self.nodes["size"][node])

    def get_node_value(self, node: int = 0) -> float:
        """Return the mean target at `node`, or the index of its majority class."""
        return float(self.nodes["value"][node])

    def get_prediction(self, node: int = 0) -> Any:
        """Return the mean target at `node`, or the label of its majority class."""
        value = self.get_node_value(node)
        return value if self.is_regression else self.classes[int(value)]

    def counts(self, node: int = 0) -> np.ndarray:
        """Return the number of training rows of each class at `node`, shape (n_classes,)."""
        # Computed on demand, since storing it would take n_nodes × n_classes of memory.
        start = self.nodes["start"][node]
        node_classes = self.row_classes[start : start + self.size(node)]
        return np.bincount(node_classes, minlength=len(self.classes))

    def count_branch_classes(self, node: int = 0) -> np.ndarray:
        """Return one row of class counts per child of `node`, or the node's own at a leaf."""
        return np.array([self.counts(child) for child in self.children(node) or [node]])

    def impurity(self, node: int = 0) -> float:
        """Return the entropy in bits, the Gini index or the variance at `node`."""
        return float(self.nodes["impurity"][node])

    def gain(self, node: int = 0) -> float:
        """Return the impurity of `node` minus its children's weighted impurity, or 0 at a leaf."""
        return float(self._gains[node])

    @cached_property
    def _gains(self) -> np.ndarray:
        sizes, impurities = self.nodes["size"], self.nodes["impurity"]
        child_totals = np.bincount(self.nodes["parent"][1:], (sizes * impurities)[1:], len(sizes))
        child_impurities = child_totals / sizes
        exceeds_rounding = child_impurities < impurities * (1 - 1e-13)
        has_gain = (self.nodes["feature"] >= 0) & exceeds_rounding
        return np.where(has_gain, impurities - child_impurities, 0)

    def compute_importances(self) -> np.ndarray:
        """Return each feature's fraction of the total gain, with splits weighted by row count."""
        weighted_gains = self._gains * self.nodes["size"]
        feature_count = len(self.columns.names)
        totals = np.bincount(self.nodes["feature"] + 1, weighted_gains, feature_count + 1)[1:]
        return totals / float(totals.sum() or 1)

    def walk(self) -> Iterator[int]:
        """Yield every node in preorder, which is the printing order."""
        first_children = self.nodes["first_child"].tolist()
        child_counts = self.nodes["child_count"].tolist()
        stack = [0]
        while stack:
            node = stack.pop()
            yield node
            first_child = first_children[node]
            stack.extend(range(first_child + child_counts[node] - 1, first_child - 1, -1))

    def tests_by_weight(self) -> list[int]:
        """Return the internal nodes in descending order of gain × row count."""
        split_nodes = (node for node in self.walk() if self.children(node))
        return sorted(split_nodes, key=lambda node: -self.gain(node) * self.size(node))

    def tied_features(self) -> list[str | None]:
        """Return the feature name of each split that tied with another for the best score."""
        tied_nodes = np.flatnonzero(self.nodes["is_tied"]).tolist()
        return [self.feature(node) for node in tied_nodes]

    def get_node_path(self, node: int) -> list[int]:
        """Return the path from the root to `node`, excluding the root."""
        nodes = []
        while node:
            nodes.append(node)
            node = int(self.nodes["parent"][node])
        return nodes[::-1]

    def cut(self, depth: int) -> Tree:
        """Return the tree that `max_depth=depth` would have given."""
        return self.collapse_nodes(self.nodes["depth"] >= depth)

    def collapse_nodes(self, mask: np.ndarray) -> Tree:
        """Return a copy in which the nodes in `mask`, shape (n_nodes,), are leaves."""
        ancestors = np.maximum(self.nodes["parent"], 0)
        is_removed = mask[ancestors]
        is_removed[0] = False
        # Pointer jumping: each iteration doubles the distance to `ancestors`.
        for _ in range(self.depth.bit_length()):
            is_removed |= is_removed[ancestors]
            ancestors = ancestors[ancestors]
        is_kept = ~is_removed
        new_indices = np.append(np.cumsum(is_kept) - 1, -1)  # -1 maps to -1
        nodes, is_collapsed = self.nodes[is_kept], mask[is_kept]
        for field in ("parent", "first_child"):
            nodes[field] = new_indices[nodes[field]]
        for field, leaf_value in _LEAF_FIELDS.items():
            nodes[field][is_collapsed] = leaf_value
        return replace(
            self,
            nodes=nodes,
            threshold=np.where(is_collapsed, np.nan, self.threshold[is_kept]),
            value_below=self.value_below[is_kept],
            value_above=self.value_above[is_kept],
            category=self.category[is_kept],
        )

    def count_nodes_to_depth(self, depth: int) -> int:
        """Return the number of nodes whose depth is at most `depth`."""
        return int(np.sum(self.nodes["depth"] <= depth))

    def truncate_to_node_count(self, max_nodes: int) -> Tree:
        """Return the deepest truncation with at most `max_nodes` nodes, but at least depth 1."""
        cumulative_counts = np.cumsum(np.bincount(self.nodes["depth"]))
        depth = int(np.searchsorted(cumulative_counts, max_nodes, "right")) - 1
        return self.cut(max(1, depth))

    @cached_property
    def _compact_nodes(self) -> np.ndarray:
        records = np.empty(len(self.nodes), traversal.COMPACT_NODE_DTYPE)
        records["threshold"] = self.threshold
        for field in ("feature", "first_child"):
            records[field] = self.nodes[field]
        return records

    def find_terminal_nodes(self, matrix: Any) -> np.ndarray:
        """Return each row's leaf, or the node that has no branch for the row's category."""
        row_count = matrix.shape[0]
        terminal_nodes = np.zeros(row_count, np.uint32)
        if len(self.nodes) == 1:
            return terminal_nodes
        arrays = (self._compact_nodes, self.nodes, self.category)
        if is_sparse(matrix):
            csr = matrix.tocsr()
            data, dense_row = csr.data.astype(np.float64, copy=False), np.zeros(csr.shape[1])
            traversal.route_sparse(
                data, csr.indices, csr.indptr, *arrays, terminal_nodes, dense_row
            )
            return terminal_nodes

        def route_rows(start: int) -> None:
            rows = slice(start, start + _ROWS_PER_TASK)
            traversal.route_dense(matrix[rows], *arrays, terminal_nodes[rows])

        map_parallel(route_rows, range(0, row_count, _ROWS_PER_TASK), matrix.size)
        return terminal_nodes

    def predict_values(self, matrix: Any) -> np.ndarray:
        """Return the predicted target or class index for each row of `matrix`."""
        return self.nodes["value"].take(self.find_terminal_nodes(matrix))

    def get_predictions(self, nodes: np.ndarray) -> np.ndarray:
        """Return `get_prediction(node)` for each of `nodes`."""
        return self._node_predictions.take(nodes)

    @cached_property
    def _node_predictions(self) -> np.ndarray:
        values = self.nodes["value"]
        return values.copy() if self.is_regression else self.classes.take(values.astype(int))

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted target or class label for each row of the unencoded `X`."""
        return self.get_predictions(self.find_terminal_nodes(self.columns.encode_rows(X)))

    def encode_target(self, y: Any, row_count: int) -> np.ndarray:
        """Return `y` as floats, or as class indices with -1 for an unseen class.

        Raises:
            MlcoreError: If `y` does not have `row_count` valid values.
        """
        if self.is_regression:
            return validate_numeric_target(y, row_count)
        return np.asarray(pd.Index(self.classes).get_indexer(validate_target(y, row_count)))

    def accuracy(self, X: Any, y: Any) -> float:
        """Return the fraction of the rows of `X` whose predicted label equals `y`."""
        predicted = self.predict(X)
        return float(np.mean(predicted == validate_target(y, len(predicted))))
