"""Finding the first difference between two trees of the same data, and its cause."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcore.core.errors import MlcoreError
from mlcore.trees.convert import from_nodes
from mlcore.trees.examples import Examples
from mlcore.trees.growth import grow_tree
from mlcore.trees.impurity import compute_gain
from mlcore.trees.tree import Tree

TIE, CRITERION, ONE_HOT, FLOAT32 = "tie", "criterion", "one-hot", "float32"
STOPPING, UNEXPLAINED = "stopping", "unexplained"
_SKLEARN_RESOLUTION = np.float32(1e-7)  # scikit-learn treats closer values as equal
_GAIN_TOLERANCE = 1e-9


@dataclass(frozen=True)
class TreeComparison:
    """The result of `compare_trees`.

    Attributes:
        ours: The first tree.
        theirs: The second tree.
        nodes: The shallowest pair of nodes that differ, or None if the trees are equal.
        cause: `TIE`, `CRITERION`, `ONE_HOT`, `FLOAT32`, `STOPPING` or `UNEXPLAINED`, or None if
            the trees are equal.
    """

    ours: Tree
    theirs: Tree
    nodes: tuple[int, int] | None = None
    cause: str | None = None


def compare_trees(ours: Tree, theirs: Tree, data: Examples) -> TreeComparison:
    """Compare `ours`, grown on `data`, with `theirs`, grown on `data.one_hot()`, breadth first."""
    origins = data.columns.list_one_hot_origins(drop_first=False)
    our_positions = ours.find_row_positions(data.X)
    their_positions = theirs.find_row_positions(data.one_hot().X)
    queue = deque([(0, 0, np.arange(len(data.y)))])
    while queue:
        our_node, their_node, rows = queue.popleft()
        our_children, their_children = ours.children(our_node), theirs.children(their_node)
        if not our_children and not their_children:
            continue
        if our_children and their_children:
            our_branch = _find_branches(ours, our_node, our_positions[rows])
            their_branch = _find_branches(theirs, their_node, their_positions[rows])
            pairs = np.unique(np.column_stack([our_branch, their_branch]), axis=0)
            their_column = origins[theirs.nodes["feature"][their_node]][0]
            is_same_column = their_column == ours.nodes["feature"][our_node]
            if is_same_column and len(pairs) == len(our_children) == len(their_children):
                queue.extend(
                    (our_children[i], their_children[j], rows[our_branch == i]) for i, j in pairs
                )
                continue
        cause = _explain_difference(ours, our_node, theirs, their_node)
        return TreeComparison(ours, theirs, (our_node, their_node), cause)
    return TreeComparison(ours, theirs)


def confirmed(root: Any, data: Examples, max_depth: int | None = None) -> Tree:
    """Convert a program's entropy tree to a `Tree`, and verify it against the library's.

    Args:
        root: The root node, as for `from_nodes`.
        data: The rows on which the tree was grown.
        max_depth: The depth limit with which it was grown.

    Raises:
        MlcoreError: If the library grows a different tree.
    """
    program_tree = from_nodes(root, data)
    comparison = compare_trees(grow_tree(data, "entropy", max_depth), program_tree, data)
    if comparison.nodes is not None:
        depth = program_tree.get_node_depth(comparison.nodes[1])
        raise MlcoreError(
            f"The program's tree differs from the library's entropy tree with {max_depth=}, "
            f"first at depth {depth} (cause: {comparison.cause})."
        )
    return program_tree


def _find_branches(tree: Tree, node: int, positions: np.ndarray) -> np.ndarray:
    """Return the branch of `node` that contains each of `positions`."""
    return np.searchsorted(tree.nodes["start"][tree.children(node)], positions, "right") - 1


def _explain_difference(ours: Tree, our_node: int, theirs: Tree, their_node: int) -> str:
    our_counts = ours.count_branch_classes(our_node)
    their_counts = theirs.count_branch_classes(their_node)
    margin_by_our_criterion, margin_by_their_criterion = (
        compute_gain(our_counts, criterion) - compute_gain(their_counts, criterion)
        for criterion in (ours.criterion, theirs.criterion)
    )
    both_split = len(our_counts) > 1 and len(their_counts) > 1
    if both_split and len(our_counts) > 2:
        return ONE_HOT
    if both_split and abs(margin_by_our_criterion) < _GAIN_TOLERANCE:
        return TIE
    if both_split and margin_by_our_criterion > 0 and margin_by_their_criterion < _GAIN_TOLERANCE:
        return CRITERION
    below, above = np.float32(ours.value_below[our_node]), np.float32(ours.value_above[our_node])
    if len(our_counts) == 2 and above <= below + _SKLEARN_RESOLUTION:
        return FLOAT32
    return UNEXPLAINED if both_split else STOPPING
