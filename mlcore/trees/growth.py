"""Growing a tree: sort the columns, run the kernel, and compute the thresholds of its splits."""

import math

import numpy as np

from mlcore.trees import kernel
from mlcore.trees.examples import Examples
from mlcore.trees.impurity import build_impurity_tables
from mlcore.trees.parallel_growth import grow_nodes
from mlcore.trees.pruning import prune_cost_complexity
from mlcore.trees.settings import GAIN_RATIO, TreeSettings
from mlcore.trees.sorting import build_sorted_entries
from mlcore.trees.tree import Tree


def grow_tree(data: Examples, criterion: str = "entropy", max_depth: int | None = None) -> Tree:
    """Return `grow_with_settings(data, TreeSettings(criterion, max_depth))`."""
    return grow_with_settings(data, TreeSettings(criterion, max_depth))


def grow_with_settings(data: Examples, settings: TreeSettings) -> Tree:
    """Return the tree of `data`, with every impure node split that `settings` allow, then pruned.

    Raises:
        MlcoreError: If a setting is invalid, or `data.X` contains infinity.
    """
    settings.validate_values(data.is_regression)
    nodes, row_order = _run_kernel(data, settings)
    tree = _build_tree(nodes, row_order, data, settings.criterion)
    return prune_cost_complexity(tree, settings.ccp_alpha)


def _run_kernel(data: Examples, settings: TreeSettings) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes, and the row order in which each node's rows are a slice."""
    target_scale = _choose_target_scale(data.y) if data.is_regression else 1.0
    context, bounds = _build_context(data, settings, target_scale)
    segments = np.column_stack([np.arange(len(bounds) - 1), bounds[:-1], bounds[1:]])
    nodes = grow_nodes(context, segments[np.diff(bounds) > 0])
    if target_scale != 1:
        nodes["value"] *= target_scale
        nodes["impurity"] *= target_scale * target_scale
    return nodes, context.entries[context.rows_offset :] & (kernel.MAX_ROWS - 1)


def _choose_target_scale(targets: np.ndarray) -> float:
    """Return 1, or a power of two if the squares of `targets` could overflow or underflow."""
    max_magnitude = float(np.abs(targets).max())
    if not max_magnitude or 1e-99 < max_magnitude < 1e99:
        return 1.0
    return 2.0 ** math.floor(math.log2(max_magnitude))


def _build_context(
    data: Examples, settings: TreeSettings, target_scale: float
) -> tuple[kernel.GrowthContext, np.ndarray]:
    """Return the kernel's context, and the bounds of each column in its entries."""
    row_count, feature_count = data.X.shape
    labels, targets = data.y, np.empty(0)
    if data.is_regression:
        labels, targets = np.zeros(row_count, np.uint16), data.y / target_scale
    entries, bounds = build_sorted_entries(data, labels)
    is_categorical = np.zeros(feature_count, np.bool_)
    is_categorical[list(data.columns.categories)] = True
    min_samples_split, min_samples_leaf = settings.resolve_min_sizes(row_count)
    max_depth = row_count if settings.max_depth is None else int(settings.max_depth)
    limits = kernel.GrowthLimits(
        max_depth=min(max_depth, row_count),
        min_samples_split=min_samples_split,
        min_gain=float(settings.min_gain) / target_scale / target_scale,
        use_gain_ratio=bool(settings.criterion == GAIN_RATIO),
        max_children=2 + max(map(len, data.columns.categories.values()), default=0),
    )
    context = kernel.GrowthContext(
        entries=entries,
        rows_offset=int(bounds[-1]),
        is_categorical=is_categorical,
        class_count=len(data.classes),
        targets=targets,
        centred_targets=np.empty_like(targets),
        tables=build_impurity_tables(settings.criterion, row_count, min_samples_leaf),
        limits=limits,
    )
    return context, bounds


def compute_midpoint(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return thresholds with `below <= threshold < above`, even for huge or adjacent floats."""
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)


def _build_tree(nodes: np.ndarray, row_order: np.ndarray, data: Examples, criterion: str) -> Tree:
    """Return `nodes` as a `Tree`, with thresholds and categories looked up in `data.X`."""

    def get_cells(rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.empty(0)
        values = np.asarray(data.X[np.maximum(rows, 0), features], np.float64).ravel()
        return np.where(rows == kernel.IMPLICIT_ZERO_ROW, 0.0, values)

    feature = nodes["feature"]
    is_categorical = np.isin(feature, list(data.columns.categories))
    numeric_nodes = np.flatnonzero((feature >= 0) & ~is_categorical)
    below, above, threshold, category = np.full((4, len(nodes)), np.nan)
    below[numeric_nodes] = get_cells(nodes["row_below"][numeric_nodes], feature[numeric_nodes])
    above[numeric_nodes] = get_cells(nodes["row_above"][numeric_nodes], feature[numeric_nodes])
    threshold[numeric_nodes] = compute_midpoint(below[numeric_nodes], above[numeric_nodes])
    threshold[nodes["row_above"] == kernel.MISSING_VALUE_ROW] = np.inf

    category_nodes = 1 + np.flatnonzero(is_categorical[nodes["parent"][1:]])
    first_rows = row_order[nodes["start"][category_nodes]]
    codes = get_cells(first_rows, feature[nodes["parent"][category_nodes]])
    category[category_nodes] = np.where(np.isnan(codes), np.inf, codes)
    row_classes = np.empty(0, np.uint16) if data.is_regression else data.y[row_order]
    return Tree(
        nodes, threshold, below, above, category, row_classes, data.columns, data.classes, criterion
    )
