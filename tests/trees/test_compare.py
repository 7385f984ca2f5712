from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier

from mlcore import MlcoreError
from mlcore.trees.compare import compare_trees, confirmed
from mlcore.trees.convert import from_sklearn
from mlcore.trees.examples import examples
from mlcore.trees.growth import grow_tree
from tests.trees.helpers import make_numeric_data, seeds


def find_difference_cause(X, y, criterion="entropy", random_state=0, max_depth=None):
    """Compare mlcore's full entropy tree with scikit-learn's tree for these parameters."""
    data = examples(X, y)
    one_hot = data.one_hot().X
    model = DecisionTreeClassifier(
        criterion=criterion, random_state=random_state, max_depth=max_depth
    )
    converted = from_sklearn(model.fit(one_hot, y), data)
    assert (converted.predict(one_hot) == model.predict(one_hot)).all()
    return compare_trees(grow_tree(data), converted, data).cause


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[1], [2], [3], [4]], [0, 0, 1, 1], None),
        (pd.DataFrame({"c": list("aabb")}), [0, 0, 1, 1], None),
        (pd.DataFrame({"c": list("abc")}), [0, 1, 2], "one-hot"),
        ([[16777216], [16777217]], [0, 1], "float32"),
        ([[0], [1e-8], [1]], [0, 1, 1], "float32"),
    ],
)
def test_encoding_and_precision_differences_are_identified(X, y, expected):
    assert find_difference_cause(X, y) == expected


def test_depth_limit_is_identified_as_stopping():
    assert find_difference_cause([[1], [2], [3], [4]], [0, 0, 1, 0], max_depth=1) == "stopping"


def test_duplicate_columns_are_identified_as_tie():
    X, y = [[1, 1], [2, 2]], [0, 1]
    assert {find_difference_cause(X, y, random_state=seed) for seed in range(9)} == {None, "tie"}


def test_criterion_difference_is_identified():
    causes = {find_difference_cause(*make_numeric_data(seed), "gini") for seed in range(40)}
    assert "criterion" in causes


@given(seeds)
def test_sklearn_with_same_criterion_differs_only_by_ties(seed):
    assert find_difference_cause(*make_numeric_data(seed)) in (None, "tie")


def test_confirmed_accepts_only_the_library_tree():
    data, leaf = examples([[1], [2], [3]], [0, 0, 1]), SimpleNamespace(children=[])
    root = SimpleNamespace(feature="x0", threshold=2.5, children=[leaf, leaf])
    assert confirmed(root, data).predict([[2], [3]]).tolist() == [0, 1]
    with pytest.raises(MlcoreError, match=r"first at depth 0 \(cause: stopping\)"):
        confirmed(leaf, data)
