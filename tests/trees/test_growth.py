"""Tree growth, against the textbook ID3, brute force and known results."""

import math
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import entropy
from sklearn.datasets import load_iris

from mlcore import DecisionTree, MlcoreError, RegressionTree
from mlcore.assignments import cs486
from mlcore.show import tree_text
from mlcore.trees.convert import from_nodes
from mlcore.trees.examples import examples
from mlcore.trees.growth import grow_tree
from tests.trees.helpers import (
    IMPURITY_FUNCTIONS,
    compute_entropy,
    compute_partition_gain,
    find_best_gain,
    iter_node_masks,
    list_partitions,
    make_mixed_data,
    make_numeric_data,
    make_regression_data,
    seeds,
)

criteria = st.sampled_from(["entropy", "gini"])
finite_floats = st.floats(allow_nan=False, allow_infinity=False)


@given(seeds, st.sampled_from([None, 1, 2, 4]))
def test_tree_matches_textbook_id3(seed, depth):
    X, y = make_numeric_data(seed)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    textbook = cs486.train_tree(SimpleNamespace(), table, depth and depth + 1)
    model = DecisionTree(max_depth=depth).fit(X, y)
    converted = from_nodes(textbook.root, examples(X, y))
    assert model.to_text(counts=True) == tree_text.to_text(converted, True)
    assert model.score(X, y) == cs486.get_prediction_accuracy(textbook, table)


@settings(max_examples=150)
@given(seeds, criteria, st.sampled_from([0, 0.25]), st.booleans())
def test_gains_match_brute_force(seed, criterion, missing_fraction, has_categorical):
    X, y = make_numeric_data(seed, missing_fraction)
    frame = pd.DataFrame(X)
    if has_categorical:
        frame[0] = frame[0].astype("category")
    data = examples(frame, y)
    tree = grow_tree(data, criterion)
    for node, mask in iter_node_masks(tree, data.X):
        expected_counts = np.bincount(data.y[mask], minlength=len(data.classes))
        assert tree.counts(node).tolist() == expected_counts.tolist()
        best_gain = find_best_gain(data.X[mask], y[mask], criterion, data.columns.categories)
        if tree.children(node):
            assert tree.gain(node) == pytest.approx(best_gain, abs=1e-9)
        else:
            assert best_gain is None or len(set(y[mask])) == 1


@settings(max_examples=60)
@given(seeds, st.booleans(), st.integers(2, 8), st.integers(1, 4), st.sampled_from([0, 0.17]))
def test_stopping_rules_match_brute_force(seed, is_regression, min_split, min_leaf, min_gain):
    X, y = make_mixed_data(seed)
    model = RegressionTree() if is_regression else DecisionTree(min_gain=min_gain)
    model.set_params(min_samples_split=min_split, min_samples_leaf=min_leaf)
    tree = model.fit(X, y).tree_
    matrix, measure = tree.columns.encode_rows(X), IMPURITY_FUNCTIONS[tree.criterion]
    for node, mask in iter_node_masks(tree, matrix):
        best_gain = find_best_gain(matrix[mask], y[mask], tree.criterion, [0], min_leaf)
        has_gain = best_gain is not None and best_gain > model.settings.min_gain - 1e-9
        should_split = has_gain and mask.sum() >= min_split and np.ptp(y[mask]) > 0
        assert tree.impurity(node) == pytest.approx(measure(y[mask]), abs=1e-9)
        assert bool(tree.children(node)) == should_split
        if should_split:
            assert tree.gain(node) == pytest.approx(best_gain, abs=1e-9)
        if is_regression:
            assert tree.get_node_value(node) == pytest.approx(y[mask].mean())


@settings(max_examples=40)
@given(seeds)
def test_gain_ratio_selects_best_ratio_with_at_least_average_gain(seed):
    X, y = make_mixed_data(seed)
    X = X.astype("category")
    tree = DecisionTree("gain_ratio").fit(X, y).tree_
    matrix = tree.columns.encode_rows(X)
    for node, mask in iter_node_masks(tree, matrix):
        if children := tree.children(node):
            partitions = list_partitions(matrix[mask], categorical_columns=range(3))
            gains = np.array([compute_partition_gain(y[mask], p, "entropy") for p in partitions])
            ratios = gains / list(map(compute_entropy, partitions))
            expected = ratios[gains >= gains.mean() - 1e-9].max()
            information = entropy([tree.size(child) for child in children], base=2)
            assert tree.gain(node) / information == pytest.approx(expected, abs=1e-9)


@settings(max_examples=200)
@given(seeds, criteria, st.sampled_from([0, 0.2]))
def test_tree_is_independent_of_sparsity_and_row_order(seed, criterion, missing_fraction):
    X, y = make_numeric_data(seed, missing_fraction)
    order = np.random.RandomState(seed).permutation(len(y))
    dense = DecisionTree(criterion).fit(X, y)
    for shuffled in (sparse.csr_array(X[order]), X[order]):
        assert DecisionTree(criterion).fit(shuffled, y[order]).to_text(True) == dense.to_text(True)
    assert (dense.predict(sparse.coo_matrix(X)) == dense.predict(X)).all()


@given(seeds)
def test_sparse_regression_tree_equals_dense(seed):
    X, y = make_mixed_data(seed)
    X = X.to_numpy(float)
    expected = RegressionTree().fit(X, y).to_text(True)
    assert RegressionTree().fit(sparse.csr_array(X), y).to_text(True) == expected


def test_iris_tree_is_independent_of_row_order():
    X, y = load_iris(return_X_y=True)
    orders = [np.random.RandomState(seed).permutation(150) for seed in range(20)]
    assert len({DecisionTree().fit(X[order], y[order]).to_text(True) for order in orders}) == 1


@given(finite_floats, finite_floats)
@example(16777216, 16777217)
@example(0, 1e-7)
@example(1.6e308, 1.7e308)
@example(0.0040001, 0.00400010001)
def test_stored_and_printed_thresholds_separate_distinct_floats(a, b):
    for low, high in [sorted((a, b)), sorted((math.nextafter(a, 0), a))]:
        if low != high:
            model = DecisionTree().fit([[high], [low]], [1, 0])
            assert model.predict([[low], [high]]).tolist() == [0, 1]
            assert low <= float(tree_text.format_threshold(model.tree_.get_split())) < high


@given(seeds)
def test_values_that_differ_only_in_low_bits_are_sorted_correctly(seed):
    rng = np.random.RandomState(seed)
    integers, y = rng.randint(-300, 300, (200, 2)), rng.randint(0, 2, 200)
    adjacent_floats = rng.choice([-3.0, 1.5]) + integers * 2.0**-51
    expected, actual = (
        DecisionTree().fit(X, y).tree_.nodes[["feature", "size"]].tolist()
        for X in (integers, adjacent_floats)
    )
    assert actual == expected


@pytest.mark.parametrize("bit_count", [2, 3, 5])
def test_parity_is_learned_despite_zero_gain_at_root(bit_count):
    X = (np.arange(2**bit_count)[:, None] >> np.arange(bit_count)) & 1
    y = X.sum(axis=1) % 2
    assert DecisionTree().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("row", [[1.0, 2.0], [0.0, np.nan], ["a", 1]])
def test_identical_rows_with_tied_labels_predict_first_class(row):
    model = DecisionTree().fit([row, row], ["b", "a"])
    assert (model.n_leaves_, model.depth_, model.predict([row])[0]) == (1, 0, "a")


def test_split_can_separate_missing_values_from_all_others():
    X = [[1], [2], [np.nan], [np.nan]]
    model = DecisionTree().fit(X, [0, 0, 1, 1])
    assert model.to_text() == "x0 is not missing : 0\nx0 is missing : 1"
    assert model.predict([*X, [1e308]]).tolist() == [0, 0, 1, 1, 0]


@pytest.mark.parametrize(("offset", "scale"), [(2.0**40, 1), (0, 1e-200), (0, 1e120)])
def test_splits_are_independent_of_target_offset_and_scale(offset, scale):
    X, y = make_regression_data(0)
    y = np.round(y * 1024) / 1024
    original = RegressionTree(max_depth=5).fit(X, y)
    scaled = RegressionTree(max_depth=5).fit(X, y * scale + offset)
    assert np.array_equal(original.tree_.threshold, scaled.tree_.threshold, equal_nan=True)
    assert (scaled.predict(X) - offset) / scale == pytest.approx(original.predict(X), abs=1e-3)


def test_peak_memory_is_under_three_times_input_size():
    X = np.random.RandomState(0).rand(20_000, 20)
    RegressionTree().fit(X[:9], X[:9, 0])  # loads the compiled kernel
    tracemalloc.start()
    RegressionTree().fit(X, X.sum(axis=1))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 3 * X.nbytes


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 1], [2, np.inf]], [0, 1], "'x1' of X contains infinity"),
        (sparse.csr_array([[1, 1], [2, np.inf]]), [0, 1], "'x1' of X contains infinity"),
        ([[1], [2]], [0], "one value for each"),
        ([[1], [2]], [0, None], "missing"),
        (np.zeros((0, 2)), [], "empty"),
        (np.zeros((30, 1)), np.arange(30) / 7, r"continuous \(30 distinct values\)"),
        (np.zeros((16_385, 1)), np.arange(16_385), "16,385 classes; the limit is 16,384"),
        (pd.DataFrame({"c": np.arange(10_001).astype(str)}), np.zeros(10_001), "10,001"),
    ],
)
def test_invalid_data_is_rejected(X, y, message):
    with pytest.raises(MlcoreError, match=message):
        DecisionTree().fit(X, y)
