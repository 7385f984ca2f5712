"""Impurity criteria and the gain of a split."""

import numpy as np

from mlcore.trees.kernel import ImpurityTables
from mlcore.trees.settings import GINI, SQUARED_ERROR


def compute_impurity(counts: np.ndarray, criterion: str) -> np.ndarray:
    """Return the impurity of class `counts`, shape (..., n_classes), along their last axis.

    It is the Gini index if `criterion` is `GINI`, and otherwise the entropy in bits.
    """
    fractions = counts / np.sum(counts, axis=-1, keepdims=True)
    result: np.ndarray
    if criterion == GINI:
        result = 1 - np.sum(fractions**2, axis=-1)
    else:
        result = np.sum(fractions * np.log2(1 / np.where(fractions > 0, fractions, 1)), axis=-1)
    return result


def compute_gain(counts: np.ndarray, criterion: str) -> float:
    """Return a split's decrease in `criterion`, from `counts`, shape (n_branches, n_classes)."""
    weights = counts.sum(axis=1) / counts.sum()
    parent_impurity = compute_impurity(counts.sum(axis=0), criterion)
    return max(0.0, float(parent_impurity - weights @ compute_impurity(counts, criterion)))


def build_impurity_tables(criterion: str, row_count: int, min_samples_leaf: int) -> ImpurityTables:
    """Tabulate `criterion` for 0 to `row_count` rows, so that a split is scored in constant time.

    Sizes below `min_samples_leaf` get an infinite offset.
    """
    counts = np.arange(row_count + 1, dtype=np.float64)
    positive_counts, unused = np.maximum(counts, 1), np.empty(0)
    size_penalty = np.where((counts > 0) & (counts < min_samples_leaf), np.inf, 0)
    if criterion == SQUARED_ERROR:
        return ImpurityTables(unused, unused, 1 / positive_counts, size_penalty, 0.0)
    if criterion == GINI:
        return ImpurityTables(counts**2, 2 * counts + 1, 1 / positive_counts, size_penalty, 1.0)
    term = counts * np.log2(positive_counts)
    offset = term + size_penalty if min_samples_leaf > 1 else term
    return ImpurityTables(term, np.diff(term), np.ones(row_count + 1), offset, 0.0)
