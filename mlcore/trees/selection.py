"""Selecting a tree's pruning by cross-validation, and scoring that by nested cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlcore.core.sampling import Fold, make_folds, make_grouped_folds
from mlcore.trees.examples import Examples
from mlcore.trees.pruning import prune_cost_complexity, prune_reduced_error
from mlcore.trees.settings import TreeSettings
from mlcore.trees.tree import Tree
from mlcore.trees.validation_curves import best_alpha, compute_pruning_curve

DEFAULT_FOLD_COUNT = 5
MIN_NESTED_CV_ROWS = 3
_MIN_DUPLICATE_FRACTION = 0.05
_SCORE_TOLERANCE = 0.05


@dataclass(frozen=True)
class PruningSelection:
    """The result of `select_pruned_tree`.

    Attributes:
        tree: The pruned tree of all the rows.
        curve: The scores by alpha, as `pruning_curve` returns them.
        alpha: The selected `ccp_alpha`.
    """

    tree: Tree
    curve: pd.DataFrame
    alpha: float


def make_default_folds(row_count: int) -> list[Fold]:
    """Return `DEFAULT_FOLD_COUNT` folds of `row_count` rows, or one per row if that is fewer."""
    return make_folds(row_count, min(DEFAULT_FOLD_COUNT, row_count))


def select_pruned_tree(
    data: Examples, settings: TreeSettings, folds: list[Fold] | None = None
) -> PruningSelection:
    """Grow a tree of `data` with `settings`, and prune it by the one-standard-error rule.

    Splits that change no prediction are then removed too. `folds` defaults to `make_default_folds`.
    """
    folds = folds or make_default_folds(len(data.y))
    curve, full_tree = compute_pruning_curve(data, settings, folds, use_midpoints=True)
    alpha = best_alpha(curve)
    tree = prune_reduced_error(prune_cost_complexity(full_tree, alpha), data.X, data.y)
    return PruningSelection(tree, curve, alpha)


def predict_out_of_fold(
    data: Examples, fit_tree: Callable[[Examples], Tree], folds: list[Fold]
) -> np.ndarray:
    """Predict each row of `data` with the tree that `fit_tree` returns for the other `folds`.

    Returns:
        Predictions encoded like `data.y`, shape (n_rows,).
    """
    predicted = np.empty(len(data.y))
    for train, held_out in folds:
        predicted[held_out] = fit_tree(data.take_rows(train)).predict_values(data.X[held_out])
    return predicted


def predict_nested_cv(
    data: Examples, settings: TreeSettings, folds: list[Fold] | None = None
) -> np.ndarray:
    """Return `predict_out_of_fold` for `select_pruned_tree`, which takes the same parameters.

    The pruning is selected inside each training fold, so the held-out rows do not influence it.
    """
    folds = folds or make_default_folds(len(data.y))
    return predict_out_of_fold(data, lambda train: select_pruned_tree(train, settings).tree, folds)


def make_duplicate_grouped_folds(data: Examples) -> list[Fold] | None:
    """Return folds that keep identical rows of `data` together.

    Returns None if under 5% of the rows are duplicates, or under two distinct rows fill a fold.
    """
    rows = pd.DataFrame(data.X).assign(target=data.y)
    groups, distinct = pd.factorize(pd.util.hash_pandas_object(rows, index=False))
    if not 2 * DEFAULT_FOLD_COUNT <= len(distinct) <= (1 - _MIN_DUPLICATE_FRACTION) * len(rows):
        return None
    return make_grouped_folds(groups, DEFAULT_FOLD_COUNT)


def is_large_score_difference(score: float, grouped_score: float, data: Examples) -> bool:
    """Return whether two accuracies differ by over 0.05, or RMSEs by 5% of `data.y.std()`."""
    scale = data.y.std() if data.is_regression else 1
    return bool(abs(score - grouped_score) > _SCORE_TOLERANCE * scale)
