"""Cross-validated scores by depth and by pruning alpha, from one full tree per fold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mlcore.core.parallel import map_parallel
from mlcore.core.sampling import Fold, resolve_folds
from mlcore.trees import pruning
from mlcore.trees.examples import Examples, examples
from mlcore.trees.growth import grow_with_settings
from mlcore.trees.settings import TreeSettings
from mlcore.trees.tree import Tree

_SCORE_TOLERANCE = 1e-12


def _score_subtrees(
    tree: Tree, matrix: Any, y: np.ndarray, sum_per_subtree: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Return the accuracy or R² of each of a sequence of subtrees of `tree`.

    `sum_per_subtree` sums a per-node array over the splits of each subtree.
    """
    root_loss, reductions = pruning.compute_loss_reductions(tree, matrix, y)
    losses: np.ndarray = np.maximum(root_loss - sum_per_subtree(reductions), 0)
    baseline_loss = float(len(y) * np.var(y) if tree.is_regression else len(y))
    return 1 - losses / baseline_loss if baseline_loss else np.where(losses == 0, 1.0, 0.0)


def _score_depths(tree: Tree, matrix: Any, y: np.ndarray) -> np.ndarray:
    def sum_above_each_depth(reductions: np.ndarray) -> np.ndarray:
        return np.append(0, np.cumsum(np.bincount(tree.nodes["depth"], reductions))[:-1])

    return _score_subtrees(tree, matrix, y, sum_above_each_depth)


def compute_accuracy_by_depth(tree: Tree, X: Any, y: Any) -> np.ndarray:
    """Return the accuracy on `X` and `y` of `tree` truncated at each depth from 0 to its own."""
    matrix = tree.columns.encode_rows(X)
    return _score_depths(tree, matrix, tree.encode_target(y, matrix.shape[0]))


def _score_folds(
    data: Examples,
    settings: TreeSettings,
    folds: list[Fold],
    score_tree: Callable[[Tree, list[Examples]], list[np.ndarray]],
) -> list[list[np.ndarray]]:
    """Return `score_tree(unpruned tree, [training rows, held-out rows])` for each fold."""

    def score_fold(fold: Fold) -> list[np.ndarray]:
        subsets = [data.take_rows(rows) for rows in fold]
        return score_tree(grow_with_settings(subsets[0], replace(settings, ccp_alpha=0.0)), subsets)

    return map_parallel(score_fold, folds, len(folds) * data.X.size)


def depth_curve(
    X: Any, y: Any, folds: Any = 5, seed: int = 0, criterion: str = "entropy", shallowest: int = 1
) -> pd.DataFrame:
    """Cross-validate a classification tree at every depth.

    Args:
        X: An array, DataFrame or sparse matrix, shape (n_rows, n_features).
        y: The class labels, shape (n_rows,).
        folds: A fold count, a scikit-learn splitter, or pairs of training and held-out rows.
        seed: The seed of the shuffle, if `folds` is a count.
        criterion: "entropy", "gini" or "gain_ratio".
        shallowest: The first depth of the curve.

    Returns:
        One row per `depth` up to the deepest fold's, with the mean `train` and `validation`
        accuracy over the folds.

    Raises:
        MlcoreError: If `X`, `y`, `folds` or `criterion` is invalid.
    """
    return compute_depth_curve(
        examples(X, y), TreeSettings(criterion), resolve_folds(folds, X, y, seed), shallowest
    )


def compute_depth_curve(
    data: Examples, settings: TreeSettings, folds: list[Fold], min_depth: int = 1
) -> pd.DataFrame:
    """Return the `depth_curve` of `data` from `min_depth`, for any `settings` and given `folds`.

    For regression the score is R². `settings.ccp_alpha` is ignored.
    """

    def score_tree(tree: Tree, subsets: list[Examples]) -> list[np.ndarray]:
        return [_score_depths(tree, subset.X, subset.y) for subset in subsets]

    curves = _score_folds(data, settings, folds, score_tree)
    depths = np.arange(min_depth, max(2, *(len(train) for train, _ in curves)))
    # A fold's scores are constant beyond the depth of its full tree.
    means = np.mean([np.take(pair, depths, axis=1, mode="clip") for pair in curves], axis=0)
    return pd.DataFrame({"depth": depths, "train": means[0], "validation": means[1]})


def select_best_depth(curve: pd.DataFrame) -> int:
    """Return the smallest depth with the highest validation score in a depth `curve`."""
    is_best = curve["validation"] >= curve["validation"].max() - _SCORE_TOLERANCE
    return int(curve["depth"][is_best].min())


def pruning_curve(tree: Any, X: Any, y: Any, folds: Any = 5, seed: int = 0) -> pd.DataFrame:
    """Cross-validate a tree at every alpha at which the tree of all the rows loses splits.

    Args:
        tree: A `DecisionTree` or `RegressionTree`. Its settings other than `ccp_alpha` are used.
        X: An array, DataFrame or sparse matrix, shape (n_rows, n_features).
        y: The class labels or targets, shape (n_rows,).
        folds: A fold count, a scikit-learn splitter, or pairs of training and held-out rows.
        seed: The seed of the shuffle, if `folds` is a count.

    Returns:
        One row per `alpha`, ascending, with the `leaves` of the tree of all the rows, the mean
        `train` and `validation` accuracy or R² over the folds, and the latter's `standard_error`.

    Raises:
        MlcoreError: If `X`, `y`, `folds` or a setting of `tree` is invalid.
    """
    data = tree.encode_examples(X, y)
    return compute_pruning_curve(data, tree.settings, resolve_folds(folds, X, y, seed))[0]


def compute_pruning_curve(
    data: Examples, settings: TreeSettings, folds: list[Fold], use_midpoints: bool = False
) -> tuple[pd.DataFrame, Tree]:
    """Return the `pruning_curve` of `data` for `settings` and `folds`, and the unpruned tree.

    At an alpha where the unpruned tree just loses a split, a fold's tree is equally likely to keep
    it. `use_midpoints` scores the geometric means of consecutive alphas instead, as Breiman does,
    so that the folds' trees are closer to the one that the curve describes.
    """
    full_tree = grow_with_settings(data, replace(settings, ccp_alpha=0.0))
    node_alphas = pruning.compute_pruning_alphas(full_tree)
    alphas = pruning.compute_pruning_path(node_alphas)
    if use_midpoints and len(alphas) > 1:
        alphas = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), 2 * full_tree.impurity())

    def score_tree(tree: Tree, subsets: list[Examples]) -> list[np.ndarray]:
        sum_per_subtree = partial(
            pruning.sum_over_remaining_splits,
            node_alphas=pruning.compute_pruning_alphas(tree),
            alphas=alphas,
        )
        return [_score_subtrees(tree, subset.X, subset.y, sum_per_subtree) for subset in subsets]

    train, validation = np.swapaxes(_score_folds(data, settings, folds, score_tree), 0, 1)
    added_leaves = np.maximum(full_tree.nodes["child_count"] - 1, 0)
    leaves = 1 + pruning.sum_over_remaining_splits(added_leaves, node_alphas, alphas).astype(int)
    error = validation.std(axis=0, ddof=1) / len(folds) ** 0.5 if len(folds) > 1 else np.nan
    curve = {
        "alpha": alphas,
        "leaves": leaves,
        "train": train.mean(axis=0),
        "validation": validation.mean(axis=0),
        "standard_error": error,
    }
    return pd.DataFrame(curve), full_tree


def best_alpha(curve: pd.DataFrame, errors: float = 1) -> float:
    """Return the largest alpha in a pruning `curve` within `errors` standard errors of the best."""
    is_eligible = curve["validation"] >= compute_score_cutoff(curve, errors) - _SCORE_TOLERANCE
    return float(curve["alpha"][is_eligible].max())


def compute_score_cutoff(curve: pd.DataFrame, standard_errors: float = 1) -> float:
    """Return the best validation score in `curve` minus `standard_errors` × its standard error."""
    best = curve.loc[curve["validation"][::-1].idxmax()]
    return float(best["validation"] - standard_errors * np.nan_to_num(best["standard_error"]))
