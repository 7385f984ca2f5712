import pytest
from sklearn.datasets import load_iris

from mlcore.trees.examples import examples
from mlcore.trees.root_splits import root_rivals
from tests.trees.helpers import find_best_gain


def test_root_splits_are_best_per_feature_in_descending_gain():
    X, y = load_iris(return_X_y=True)
    expected = sorted((find_best_gain(X[:, [j]], y, "gini") for j in range(4)), reverse=True)
    gains = [stump.gain() for stump in root_rivals(examples(X, y), "gini")]
    assert gains == pytest.approx(expected)
