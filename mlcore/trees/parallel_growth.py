"""Running the kernel, with the subtrees of a large tree on separate threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from mlcore.core.parallel import MIN_PARALLEL_CELLS, get_core_count
from mlcore.trees import kernel

_INITIAL_CAPACITY_FACTOR = 4  # times the root's segments; the kernel requests more as needed
_MAX_SUBTREE_FRACTION = 1 / 8  # of the rows, in a subtree that one thread grows in full


class _Subtree(NamedTuple):
    nodes: np.ndarray  # indexed from the subtree's root
    pending: list[tuple[int, np.ndarray]]  # the nodes still to be split, with their segments


class _SubtreeTask(NamedTuple):
    root_view: np.ndarray  # a one-item view of the node that the subtree's root replaces
    root_index: int  # the index of that node in the complete tree
    get_result: Callable[[], _Subtree]


def grow_nodes(context: kernel.GrowthContext, segments: np.ndarray) -> np.ndarray:
    """Grow all the nodes of a tree.

    Subtrees are joined in submission order, so the result does not depend on thread scheduling.

    Args:
        context: The data and parameters. Its entries are partitioned in place.
        segments: The root's non-empty segments, shape (n_segments, 3), as (feature, start, end).

    Returns:
        The `kernel.NODE_DTYPE` records, with the root first.
    """
    root = np.zeros(1, kernel.NODE_DTYPE)
    root["parent"], root["size"] = -1, len(context.entries) - context.rows_offset
    is_parallel = context.rows_offset > MIN_PARALLEL_CELLS and get_core_count() > 1
    chunks, node_count = [root], 1
    with ThreadPoolExecutor(get_core_count()) as pool:

        def submit_subtree(view: np.ndarray, index: int, segments: np.ndarray) -> _SubtreeTask:
            job = partial(_grow_subtree, context, view[0], segments)
            return _SubtreeTask(view, index, pool.submit(job).result if is_parallel else job)

        queue = deque([submit_subtree(root, 0, segments)])
        while queue:
            task = queue.popleft()
            nodes, pending = task.get_result()
            offset = node_count - 1
            for k, node_segments in pending:
                queue.append(submit_subtree(nodes[k : k + 1], k + offset, node_segments))
            _adjust_indices(nodes, task.root_index, offset)
            nodes["parent"][0] = task.root_view["parent"][0]
            task.root_view[0] = nodes[0]
            chunks.append(nodes[1:])
            node_count += len(nodes) - 1
    # Concatenated as bytes, since NumPy copies structured arrays one field at a time.
    return np.concatenate([chunk.view(np.uint8) for chunk in chunks]).view(kernel.NODE_DTYPE)


def _adjust_indices(nodes: np.ndarray, root_index: int, offset: int) -> None:
    """Convert a subtree's parent and child indices, in place, to those of the complete tree."""
    nodes["first_child"][nodes["first_child"] > 0] += offset
    parents = nodes["parent"][1:]
    parents[:] = np.where(parents == 0, root_index, parents + offset)


def _grow_subtree(context: kernel.GrowthContext, root: np.void, segments: np.ndarray) -> _Subtree:
    """Grow the subtree of `root`. A large root is only split, so its children grow in parallel."""
    row_count = len(context.entries) - context.rows_offset
    is_large_tree = context.rows_offset > MIN_PARALLEL_CELLS
    root_only = bool(is_large_tree and root["size"] > _MAX_SUBTREE_FRACTION * row_count)
    max_nodes = 1 + context.limits.max_children if root_only else 2 * root["size"]
    nodes = np.empty(max_nodes, kernel.NODE_DTYPE)
    nodes[0] = root
    buffers = kernel.allocate_buffers(context, root["size"], len(segments))
    buffers.stack[0] = 0, 0, len(segments)

    node_count, stack_size = 1, 1
    required_capacity = _INITIAL_CAPACITY_FACTOR * len(segments) + 1
    while required_capacity:
        padding = np.empty((2 * required_capacity - len(segments), 3), np.int64)
        segments = np.concatenate([segments, padding])
        node_count, stack_size, required_capacity = kernel.split_nodes(
            context, buffers, nodes, segments, node_count, stack_size, root_only
        )
    nodes.resize(node_count, refcheck=False)
    stack = buffers.stack[:stack_size].tolist()
    return _Subtree(nodes, [(node, segments[start:end].copy()) for node, start, end in stack])
