"""Sorting each column of a feature matrix and packing it into the kernel's entries."""

from collections.abc import Callable

import numpy as np

from mlcore.core.errors import MlcoreError
from mlcore.core.parallel import map_parallel
from mlcore.tables.feature_encoding import is_sparse
from mlcore.trees import kernel
from mlcore.trees.examples import Examples

_CELLS_PER_BLOCK = 1 << 16


def build_sorted_entries(data: Examples, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Build `GrowthContext.entries`.

    Args:
        data: The training rows.
        labels: The class index of each row, or zeros for regression.

    Returns:
        `(entries, bounds)`. Column j is `entries[bounds[j]:bounds[j + 1]]`, and
        `entries[bounds[-1]:]` has one entry for each row.

    Raises:
        MlcoreError: If `data.X` contains infinity.
    """
    build_entries = _build_sparse_entries if is_sparse(data.X) else _build_dense_entries
    entries, bounds = build_entries(data, labels)
    entries[bounds[-1] :] = labels.astype(np.int64) << kernel.ROW_BITS | np.arange(len(labels))
    return entries, bounds


def _build_dense_entries(data: Examples, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row_count, column_count = data.X.shape
    entries = np.empty(row_count * (column_count + 1), np.int64)
    bounds = np.arange(column_count + 1) * row_count
    block_width = max(1, _CELLS_PER_BLOCK // row_count)

    def sort_block(start: int) -> None:
        block = np.array(data.X[:, start : start + block_width].T, np.float64, order="C")
        _replace_nan_with_inf(block, lambda cell: data.columns.names[start + cell // row_count])
        block, order = _sort_with_indices(block)
        block_bounds, output = bounds[: len(block) + 1], entries[start * row_count :]
        kernel.pack_entries(block.ravel(), order.ravel(), block_bounds, labels, output)

    map_parallel(sort_block, range(0, column_count, block_width), data.X.size)
    return entries, bounds


def _build_sparse_entries(data: Examples, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    matrix = data.X.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    values, rows = matrix.data.astype(np.float64, copy=False), matrix.indices
    bounds = matrix.indptr.astype(np.int64)
    names = data.columns.names
    _replace_nan_with_inf(values, lambda cell: names[np.searchsorted(bounds, cell, "right") - 1])
    if len(values) and values.min() < values.max():  # a 0/1 matrix is already sorted
        columns = np.arange(matrix.shape[1], dtype=rows.dtype)
        order = np.lexsort((values, columns.repeat(np.diff(bounds))))
        values[:], rows[:] = values[order], rows[order]
        del order
    entries = np.empty(len(values) + matrix.shape[0], np.int64)
    kernel.pack_entries(values, rows.astype(np.int64), bounds, labels, entries)
    return entries, bounds


def _replace_nan_with_inf(values: np.ndarray, get_column_name: Callable[[int], str]) -> None:
    """Replace NaN in place. Infinity also sorts last, and much faster.

    `get_column_name` maps a flat index of `values` to its column, for the error message.
    """
    if np.isfinite(values).all():
        return
    if (is_infinite := np.isinf(values)).any():
        name = get_column_name(int(is_infinite.argmax()))
        raise MlcoreError(f"Column {name!r} of X contains infinity; expected finite values or NaN.")
    values[np.isnan(values)] = np.inf


def _sort_with_indices(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `np.sort(block)` and `np.argsort(block)` along the last axis.

    `sort` is three times as fast as `argsort`, so each value's index is stored in its lowest bits.
    The few values that differ only in those bits are reordered afterwards.
    """
    row_count, length = block.shape
    index_mask = (1 << length.bit_length()) - 1
    keys = np.minimum(block, np.finfo(float).max)
    order = keys.view(np.int64)  # shares memory with `keys`, so it is sorted with them
    order &= ~index_mask
    order |= np.arange(length)
    keys.sort(axis=1)
    order &= index_mask
    flat_indices = order + length * np.arange(row_count)[:, None] if row_count > 1 else order
    values = block.take(flat_indices)
    is_unsorted = (values[:, 1:] < values[:, :-1]).any(axis=1)
    for row in np.flatnonzero(is_unsorted):
        correction = np.argsort(values[row], kind="stable")
        values[row], order[row] = values[row, correction], order[row, correction]
    return values, order
