"""Compiled loops that route rows from the root of a tree to their terminal nodes."""

import numpy as np
from numba import njit

from mlcore.trees.jit import jit_cached

# Only the fields that most steps read, so that a large tree stays in the CPU cache.
COMPACT_NODE_DTYPE = np.dtype(
    [("threshold", np.float64), ("feature", np.int32), ("first_child", np.int32)]
)
_BATCH_SIZE = 128  # rows
_CACHE_LINE_BYTES = 64


@njit(nogil=True, _nrt=False)
def _find_child(
    node: int, value: float, compact_nodes: np.ndarray, nodes: np.ndarray, category: np.ndarray
) -> int:
    """Return the child of `node` for `value`, or `node` itself for an unseen category."""
    threshold, child = (
        compact_nodes[node]["threshold"],
        np.int64(compact_nodes[node]["first_child"]),
    )
    if not np.isnan(threshold):
        if not np.isnan(value):
            return child + (value > threshold)
        if nodes[node]["missing_branch"] >= 0:
            return child + nodes[node]["missing_branch"]
        return child + (nodes[child + 1]["size"] > nodes[child]["size"])
    code = np.inf if np.isnan(value) else value
    last_child = child + nodes[node]["child_count"] - 1
    while child < last_child:
        middle = (child + last_child) // 2
        child, last_child = (middle + 1, last_child) if category[middle] < code else (child, middle)
    return child if category[child] == code else node


@jit_cached
def route_dense(
    X: np.ndarray,
    compact_nodes: np.ndarray,
    nodes: np.ndarray,
    category: np.ndarray,
    terminal_nodes: np.ndarray,
) -> float:
    """Find the terminal node of each row of a dense matrix.

    Rows are routed in batches, so that their memory loads overlap. Short, contiguous rows are first
    read in order, which prefetches them far faster than the traversal's scattered reads would.

    Args:
        X: The encoded features, shape (n_rows, n_features).
        compact_nodes: The tree's `COMPACT_NODE_DTYPE` records.
        nodes: `Tree.nodes`. The root must not be a leaf.
        category: `Tree.category`.
        terminal_nodes: The output, shape (n_rows,).

    Returns:
        The sum of the prefetched values, only so that the compiler does not remove those reads.
    """
    active_rows, current_nodes = np.empty(_BATCH_SIZE, np.uint64), np.empty(_BATCH_SIZE, np.uint32)
    is_active, prefetch_sum = np.empty(_BATCH_SIZE, np.bool_), 0.0
    prefetch_width = X.shape[1] if X.strides[1] < X.strides[0] <= 8 * _CACHE_LINE_BYTES else 0
    for batch_start in range(0, len(X), _BATCH_SIZE):
        active_count = min(_BATCH_SIZE, len(X) - batch_start)
        for k in range(active_count):
            active_rows[k], current_nodes[k] = batch_start + k, 0
            for column in range(0, prefetch_width, _CACHE_LINE_BYTES // 8):
                prefetch_sum += X[active_rows[k], np.uint64(column)]
        while active_count:
            for k in range(active_count):
                node = current_nodes[k]
                record = compact_nodes[node]
                value = X[active_rows[k], np.uint32(record["feature"])]
                if np.isnan(value - record["threshold"]):
                    child = np.uint32(_find_child(node, value, compact_nodes, nodes, category))
                else:
                    child = np.uint32(record["first_child"] + (value > record["threshold"]))
                current_nodes[k] = child
                is_active[k] = (compact_nodes[child]["feature"] >= 0) & (child != node)
            # A separate loop: on some CPUs, a store whose address depends on one row's step stalls
            # the next row's loads.
            kept_count = np.uint64(0)
            for k in range(active_count):
                row, node, stays_active = active_rows[k], current_nodes[k], is_active[k]
                active_rows[kept_count], current_nodes[kept_count], terminal_nodes[row] = (
                    row, node, node,
                )  # fmt: skip
                kept_count += np.uint64(stays_active)
            active_count = int(kept_count)
    return prefetch_sum


@jit_cached
def route_sparse(
    values: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    compact_nodes: np.ndarray,
    nodes: np.ndarray,
    category: np.ndarray,
    terminal_nodes: np.ndarray,
    dense_row: np.ndarray,
) -> None:
    """Find the terminal node of each row of a CSR matrix.

    Args:
        values: The matrix's `data`.
        indices: The matrix's `indices`.
        indptr: The matrix's `indptr`.
        compact_nodes: The tree's `COMPACT_NODE_DTYPE` records.
        nodes: `Tree.nodes`.
        category: `Tree.category`.
        terminal_nodes: The output, shape (n_rows,).
        dense_row: A buffer of zeros, shape (n_features,), into which each row is expanded.
    """
    for row in range(len(terminal_nodes)):
        for i in range(indptr[row], indptr[row + 1]):
            dense_row[indices[i]] += values[i]
        node = 0
        while compact_nodes[node]["feature"] >= 0:
            node = _find_child(
                node, dense_row[compact_nodes[node]["feature"]], compact_nodes, nodes, category
            )
        terminal_nodes[row] = node
        for i in range(indptr[row], indptr[row + 1]):
            dense_row[indices[i]] = 0
