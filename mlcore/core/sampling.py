"""Shuffles, splits and folds. All of them derive from `RandomState(seed).permutation(n)`."""

import math
import reprlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from mlcore.core.errors import MlcoreError

Fold = tuple[np.ndarray, np.ndarray]  # the indices of the training rows and of the held-out rows


def generate_permutations(row_count: int, seed: int = 0) -> Iterator[np.ndarray]:
    """Yield permutations of `range(row_count)` indefinitely, from one generator with `seed`."""
    generator = np.random.RandomState(seed)
    while True:
        yield generator.permutation(row_count)


def split_rows(n: int, share: float, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Shuffle the row indices, and split them in two.

    Args:
        n: The number of rows.
        share: The fraction of the rows in the first part. The count is rounded up.
        seed: The seed of the shuffle.

    Returns:
        The indices of the first part, and those of the remaining rows.

    Raises:
        MlcoreError: If either part would be empty.
    """
    # As a Fraction, because 0.07 * 100 is slightly more than 7 and would round up to 8.
    first_count = math.ceil(Fraction(share).limit_denominator(10**6) * n)
    if not 0 < first_count < n:
        raise MlcoreError(
            f"share is {share:.3g}, which selects {first_count} of {n} rows; "
            "each part needs at least one row."
        )
    order = next(generate_permutations(n, seed))
    return order[:first_count], order[first_count:]


def check_fold_count(folds: int, row_count: int) -> None:
    """Raise `MlcoreError` unless `folds` is an integer from 2 to `row_count`."""
    if not isinstance(folds, Integral) or not 2 <= folds <= row_count:
        raise MlcoreError(
            f"folds must be an integer from 2 to the number of rows ({row_count}), not {folds!r}."
        )


def make_folds(row_count: int, folds: int, seed: int = 0) -> list[Fold]:
    """Partition shuffled rows for cross-validation.

    Args:
        row_count: The number of rows.
        folds: The number of folds.
        seed: The seed of the shuffle.

    Returns:
        The training indices and the held-out indices of each fold.

    Raises:
        MlcoreError: If `folds` is not from 2 to `row_count`.
    """
    check_fold_count(folds, row_count)
    parts = np.array_split(next(generate_permutations(row_count, seed)), folds)
    return [(np.delete(np.arange(row_count), held_out), held_out) for held_out in parts]


def make_grouped_folds(groups: np.ndarray, folds: int, seed: int = 0) -> list[Fold]:
    """Partition rows as `make_folds` does, but keep each group's rows in one fold.

    Args:
        groups: Each row's group, numbered from 0, with shape (row_count,).
        folds: The number of folds.
        seed: The seed with which the groups are shuffled.
    """
    group_folds = make_folds(groups.max() + 1, folds, seed)
    masks = [np.isin(groups, held_out) for _, held_out in group_folds]
    return [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)) for is_held_out in masks]


def resolve_folds(folds: Any, X: Any, y: Any, seed: int) -> list[Fold]:
    """Convert a cross-validation argument to row indices.

    Args:
        folds: A number of folds, a scikit-learn splitter, or (training, held-out) pairs of row
            indices or boolean masks.
        X: The features, with shape (row_count, feature_count). Only a splitter reads them.
        y: The targets, with shape (row_count,).
        seed: The seed of the shuffle, if `folds` is a number.

    Returns:
        The training indices and the held-out indices of each fold.

    Raises:
        MlcoreError: If `folds` has none of those forms, or a part of a fold is empty.
    """
    row_count = len(y)
    if isinstance(folds, str) or not (hasattr(folds, "split") or isinstance(folds, Iterable)):
        return make_folds(row_count, folds, seed)  # type: ignore[arg-type]
    pairs = list(folds.split(X, y) if hasattr(folds, "split") else folds)
    rows = np.arange(row_count)
    try:
        resolved = [
            (rows[np.asarray(training)], rows[np.asarray(held_out)]) for training, held_out in pairs
        ]
    except TypeError, ValueError, IndexError:
        resolved = []
    if not resolved or not all(part.ndim == 1 and part.size for fold in resolved for part in fold):
        raise MlcoreError(
            f"folds is {reprlib.repr(pairs)}; each fold must be a pair of non-empty index arrays "
            f"or masks, (training, held-out), over {row_count} rows."
        )
    return resolved
