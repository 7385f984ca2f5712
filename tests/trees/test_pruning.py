"""Pruning, against brute force, scikit-learn and ISLR."""

from importlib.metadata import distributions

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlcore import DecisionTree, MlcoreError, RegressionTree, pruning_curve
from tests.trees.helpers import make_mixed_data, make_regression_data, seeds


@settings(max_examples=30)
@given(seeds, st.sampled_from([{}, {"min_samples_leaf": 7}, {"min_samples_split": 0.2}]))
def test_pruned_regression_tree_matches_sklearn(seed, limits):
    X, y = make_regression_data(seed)
    path = DecisionTreeRegressor(**limits).cost_complexity_pruning_path(X, y).ccp_alphas
    assert pruning_curve(RegressionTree(**limits), X, y).alpha.tolist() == pytest.approx(path)
    for alpha in (0, 0.002, 0.02):
        model = RegressionTree(ccp_alpha=alpha, **limits).fit(X, y)
        reference = DecisionTreeRegressor(ccp_alpha=alpha, **limits).fit(X, y)
        assert model.predict(X) == pytest.approx(reference.predict(X))


def test_hitters_tree_matches_islr():
    package = next(iter(distributions(name="ISLP")), None) or pytest.skip("`make test` adds ISLP")
    players = pd.read_csv(package.locate_file("ISLP/data/Hitters.csv")).dropna()
    model = RegressionTree(ccp_alpha=0.05).fit(players[["Years", "Hits"]], np.log(players.Salary))
    assert model.to_text().splitlines() == [
        "Years ≤ 4.5 : 5.107",
        "Years > 4.5",
        "| Hits ≤ 117.5 : 5.998",
        "| Hits > 117.5 : 6.740",
    ]


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_pruned_classification_tree_matches_sklearn(criterion):
    X, y = make_regression_data(1, 600)
    parameters = {"criterion": criterion, "ccp_alpha": 0.008, "min_samples_leaf": 10}
    model = DecisionTree(**parameters).fit(X, y > 0.5)
    reference = DecisionTreeClassifier(**parameters).fit(X, y > 0.5)
    assert model.n_leaves_ == reference.get_n_leaves() > 3
    assert model.predict_proba(X) == pytest.approx(reference.predict_proba(X))
    assert model.feature_importances_ == pytest.approx(reference.feature_importances_)


@given(seeds, st.floats(0.001, 0.2))
def test_cost_complexity_pruning_is_optimal_with_multiway_splits(seed, alpha):
    X, y = make_mixed_data(seed)
    full_tree = DecisionTree().fit(X, y).tree_
    pruned_tree = DecisionTree(ccp_alpha=alpha).fit(X, y).tree_

    def compute_leaf_cost(tree, node):
        return alpha + tree.impurity(node) * tree.size(node) / len(y)

    def compute_min_cost(node):
        split_cost = sum(map(compute_min_cost, full_tree.children(node))) or np.inf
        return min(compute_leaf_cost(full_tree, node), split_cost)

    cost = sum(compute_leaf_cost(pruned_tree, leaf) for leaf in pruned_tree.get_leaf_nodes())
    assert cost == pytest.approx(compute_min_cost(0))


@given(seeds)
def test_reduced_error_pruning_minimises_errors_then_leaves(seed):
    rng = np.random.RandomState(seed)
    X, y = rng.randint(0, 6, (80, 3)), rng.randint(0, 3, 80)
    model, X_validation, y_validation = DecisionTree().fit(X[:50], y[:50]), X[50:], y[50:]
    tree, original_text = model.tree_, model.to_text()
    positions = tree.find_row_positions(X_validation.astype(float))

    def find_min_errors_and_leaves(node):
        labels = y_validation[tree.contains_positions(node, positions)]
        as_leaf = np.sum(labels != tree.get_prediction(node)), 1
        subtrees = [find_min_errors_and_leaves(child) for child in tree.children(node)]
        return min(as_leaf, tuple(np.sum(subtrees, axis=0))) if subtrees else as_leaf

    pruned = model.prune(X_validation, y_validation)
    error_count = np.sum(pruned.predict(X_validation) != y_validation)
    assert (error_count, pruned.n_leaves_) == find_min_errors_and_leaves(0)
    assert model.to_text() == original_text


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [(np.empty((0, 1)), [], "X has 0 rows"), ([[1]], ["c"], "y are 'c'.* classes, 'a', 'b'")],
)
def test_pruning_requires_rows_with_known_classes(X, y, message):
    with pytest.raises(MlcoreError, match=message):
        DecisionTree().fit([[1], [2]], ["a", "b"]).prune(X, y)
