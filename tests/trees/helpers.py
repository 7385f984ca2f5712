"""Seeded data sets, and brute-force oracles that share no code with the kernel."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy.stats import entropy

seeds = st.integers(0, 2**32 - 1)


def make_numeric_data(seed, missing_fraction=0.0):
    """Return a small X with zeros and repeated values of both signs, and class labels."""
    rng = np.random.RandomState(seed)
    row_count, column_count, bound = rng.randint(2, 50), rng.randint(1, 5), rng.choice([2, 3, 20])
    shape = (row_count, column_count)
    X = rng.randint(-bound, bound, shape) * (rng.rand(*shape) < 0.7) / 2
    X[rng.rand(*shape) < missing_fraction] = np.nan
    return X, rng.randint(0, rng.randint(2, 5), row_count)


def make_mixed_data(seed):
    """Return a DataFrame with repeated and missing values and a categorical column, and labels."""
    rng = np.random.RandomState(seed)
    row_count = rng.randint(4, 45)
    X = rng.randint(-2, rng.choice([2, 9]), (row_count, 3)).astype(float)
    X[rng.rand(row_count, 3) < rng.choice([0, 0.2])] = np.nan
    return pd.DataFrame(X).astype({0: "category"}), rng.randint(0, rng.randint(2, 5), row_count)


def make_regression_data(seed, row_count=120):
    """Return an X whose columns have distinct values even in float32, and noisy targets."""
    rng = np.random.RandomState(seed)
    X = np.column_stack([rng.permutation(row_count) for _ in range(3)]).astype(float)
    return X, np.sin(X[:, 0] / 20) + X[:, 1] / row_count + rng.randn(row_count) / 3


def compute_entropy(labels):
    return entropy(np.unique(labels, return_counts=True)[1], base=2)


def compute_gini(labels):
    return 1 - np.sum((np.unique(labels, return_counts=True)[1] / len(labels)) ** 2)


IMPURITY_FUNCTIONS = {"entropy": compute_entropy, "gini": compute_gini, "squared_error": np.var}


def list_partitions(X, categorical_columns, min_leaf_size=1):
    """Return every valid split of X, each as an array with the branch of each row."""
    partitions = []
    for j, column in enumerate(X.T):
        is_missing = np.isnan(column)
        if j in categorical_columns:
            partitions.append(np.where(is_missing, -1, column))
            continue
        for value in np.unique(column[~is_missing]):
            partitions += [column <= value, (column <= value) | is_missing]

    def is_valid(branches):
        sizes = np.unique(branches, return_counts=True)[1]
        return len(sizes) > 1 and sizes.min() >= min_leaf_size

    return list(filter(is_valid, partitions))


def compute_partition_gain(y, branches, criterion):
    measure = IMPURITY_FUNCTIONS[criterion]
    masks = [branches == branch for branch in np.unique(branches)]
    return measure(y) - sum(mask.mean() * measure(y[mask]) for mask in masks)


def find_best_gain(X, y, criterion, categorical_columns=(), min_leaf_size=1):
    """Return the largest gain of any valid split, or None if there is none."""
    partitions = list_partitions(X, categorical_columns, min_leaf_size)
    return max((compute_partition_gain(y, p, criterion) for p in partitions), default=None)


def iter_node_masks(tree, matrix):
    """Yield each node, with a mask of the rows of the encoded matrix that reach it."""
    positions = tree.find_row_positions(matrix)
    for node in tree.walk():
        yield node, tree.contains_positions(node, positions)
