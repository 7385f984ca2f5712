"""Reduced-error and cost-complexity pruning. Each takes near-linear time in the node count."""

from typing import Any

import numpy as np

from mlcore.trees.jit import jit_cached
from mlcore.trees.tree import Tree

_ALPHA_TOLERANCE = 1e-12  # alphas within this relative distance are equal


@jit_cached
def _accumulate_loss_reductions(
    terminal_nodes: np.ndarray,
    y: np.ndarray,
    nodes: np.ndarray,
    is_regression: bool,
    reductions: np.ndarray,
) -> float:
    """Add each row's loss reduction to each split on its path, and return the root's loss."""
    root_loss = 0.0
    for row in range(len(terminal_nodes)):
        node, child_loss = np.int64(terminal_nodes[row]), np.nan
        while node >= 0:
            error = nodes[node]["value"] - y[row]
            loss = error * error if is_regression else 1.0 * (error != 0)
            if node != terminal_nodes[row]:
                reductions[node] += loss - child_loss
            node, child_loss = nodes[node]["parent"], loss
        root_loss += child_loss
    return root_loss


def compute_loss_reductions(tree: Tree, matrix: Any, y: np.ndarray) -> tuple[float, np.ndarray]:
    """Compute how much each split reduces the error count, or the sum of squared errors.

    Args:
        tree: The tree to evaluate.
        matrix: The encoded features, shape (n_rows, n_features).
        y: The targets, as `Tree.encode_target` returns them.

    Returns:
        The loss of the root as a leaf, and the reduction at each node, shape (n_nodes,).
    """
    reductions = np.zeros(len(tree.nodes))
    terminal_nodes = tree.find_terminal_nodes(matrix)
    root_loss = _accumulate_loss_reductions(
        terminal_nodes, y.astype(np.float64), tree.nodes, tree.is_regression, reductions
    )
    return root_loss, reductions


@jit_cached
def _propagate_reductions(nodes: np.ndarray, reductions: np.ndarray) -> None:
    """Add each subtree's positive reduction to its parent. A child's index exceeds its parent's."""
    for node in range(len(nodes) - 1, 0, -1):
        reductions[nodes[node]["parent"]] += max(reductions[node], 0.0)


def prune_reduced_error(tree: Tree, matrix: Any, y: np.ndarray) -> Tree:
    """Return `tree` with each subtree that does not reduce the loss made a leaf, bottom-up.

    `matrix` and `y` are as for `compute_loss_reductions`.
    """
    _, reductions = compute_loss_reductions(tree, matrix, y)
    _propagate_reductions(tree.nodes, reductions)
    return tree.collapse_nodes(reductions <= 0)


@jit_cached
def _merge_heaps(a: int, b: int, keys: np.ndarray, left: np.ndarray, right: np.ndarray) -> int:
    """Merge the skew max-heaps rooted at `a` and `b`, and return the root. -1 is an empty heap."""
    root = tail = -1
    while a >= 0 and b >= 0:
        if keys[a] < keys[b]:
            a, b = b, a
        if tail < 0:
            root = a
        else:
            left[tail] = a
        tail, a = a, right[a]
        right[tail] = left[tail]
    if tail < 0:
        return max(a, b)
    left[tail] = max(a, b)
    return root


@jit_cached
def _compute_node_alphas(nodes: np.ndarray) -> np.ndarray:
    """Return each split's effective alpha: its impurity decrease per added leaf.

    A descendant with a higher alpha is pruned together with its ancestor, so the two are pooled.
    Each node keeps a heap of the descendants that are pruned before it.
    """
    count = len(nodes)
    decrease, added_leaves, alphas = np.zeros(count), np.zeros(count), np.zeros(count)
    heaps, left, right = np.full(count, -1), np.full(count, -1), np.full(count, -1)
    for node in range(count - 1, -1, -1):
        cost, heap = nodes[node]["size"] * nodes[node]["impurity"] / nodes[0]["size"], heaps[node]
        if nodes[node]["child_count"]:
            decrease[node], added_leaves[node] = (
                max(decrease[node] + cost, 0.0),
                nodes[node]["child_count"] - 1,
            )
            while heap >= 0 and alphas[heap] * added_leaves[node] >= decrease[node]:
                decrease[node] += decrease[heap]
                added_leaves[node] += added_leaves[heap]
                heap = _merge_heaps(left[heap], right[heap], alphas, left, right)
            alphas[node] = decrease[node] / added_leaves[node]
            heap = _merge_heaps(heap, node, alphas, left, right)
        if node:
            parent = nodes[node]["parent"]
            decrease[parent] -= cost
            heaps[parent] = _merge_heaps(heaps[parent], heap, alphas, left, right)
    for node in range(1, count):
        alphas[node] = min(alphas[node], alphas[nodes[node]["parent"]])
    return alphas


def compute_pruning_alphas(tree: Tree) -> np.ndarray:
    """Return, for each node of `tree`, the smallest `ccp_alpha` that makes it a leaf."""
    return _compute_node_alphas(tree.nodes)


def _compute_pruning_thresholds(alphas: float | np.ndarray) -> np.ndarray:
    """Return the largest node alpha that each of `alphas` prunes, or -1 where alpha is 0."""
    return np.where(np.asarray(alphas) > 0, np.multiply(alphas, 1 + _ALPHA_TOLERANCE), -1)


def prune_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """Return the smallest subtree of `tree` that minimises impurity + `alpha` × leaf count."""
    if not alpha:
        return tree
    return tree.collapse_nodes(compute_pruning_alphas(tree) <= _compute_pruning_thresholds(alpha))


def compute_pruning_path(node_alphas: np.ndarray) -> np.ndarray:
    """Return 0 and each alpha at which a tree with `node_alphas` loses splits, ascending."""
    alphas = np.unique(node_alphas[node_alphas > _ALPHA_TOLERANCE * node_alphas.max()])
    # Of alphas that are equal within the tolerance, keep the largest.
    is_distinct = alphas[1:] > _compute_pruning_thresholds(alphas[:-1])
    return np.append(0, alphas[np.append(is_distinct, True)[: len(alphas)]])


def sum_over_remaining_splits(
    node_values: np.ndarray, node_alphas: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """Sum a quantity over the splits that remain after pruning at each alpha.

    Args:
        node_values: The quantity, shape (n_nodes,).
        node_alphas: The result of `compute_pruning_alphas`.
        alphas: The pruning parameters, ascending.

    Returns:
        One sum for each of `alphas`.
    """
    first_pruned_at = np.searchsorted(_compute_pruning_thresholds(alphas), node_alphas)
    pruned_values = np.bincount(first_pruned_at, node_values, len(alphas) + 1)
    return np.cumsum(pruned_values[::-1])[::-1][1:]
