import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GroupKFold

from mlcore import DecisionTree, RegressionTree, best_alpha, depth_curve, pruning_curve
from mlcore.core.sampling import make_folds
from tests.trees.helpers import make_regression_data


def score_by_refitting(model, X, y, folds):
    """Return the training and held-out score of each fold, shape (n_folds, 2)."""
    scores = []
    for train, held_out in folds:
        model.fit(X[train], y[train])
        scores.append([model.score(X[rows], y[rows]) for rows in (train, held_out)])
    return np.array(scores)


def test_depth_curve_equals_refitting_at_each_depth():
    X, y = load_iris(return_X_y=True)
    for depth, train, validation in depth_curve(X, y, folds=4, seed=3).itertuples(index=False):
        scores = score_by_refitting(DecisionTree(max_depth=depth), X, y, make_folds(150, 4, 3))
        assert (train, validation) == pytest.approx(scores.mean(axis=0))


def test_depth_curve_accepts_explicit_folds():
    X, y = load_iris(return_X_y=True)
    assert depth_curve(X, y, make_folds(150, 4, 3)).equals(depth_curve(X, y, 4, 3))


@pytest.mark.parametrize("estimator_type", [DecisionTree, RegressionTree])
def test_pruning_curve_equals_refitting_on_explicit_folds(estimator_type):
    X, y = make_regression_data(0, 60)
    y = y > 0.5 if estimator_type is DecisionTree else y
    folds = list(GroupKFold(3).split(X, y, np.arange(60) // 7))
    curve = pruning_curve(estimator_type(min_samples_leaf=2), X, y, folds)
    for alpha, leaves, train, validation, standard_error in curve.itertuples(index=False):
        model = estimator_type(min_samples_leaf=2, ccp_alpha=alpha)
        scores = score_by_refitting(model, X, y, folds)
        assert (train, validation) == pytest.approx(scores.mean(axis=0))
        assert standard_error == pytest.approx(scores[:, 1].std(ddof=1) / 3**0.5)
        assert leaves == model.fit(X, y).n_leaves_
    assert curve.leaves.iloc[-1] == 1


def test_best_alpha_applies_one_standard_error_rule():
    curve = pd.DataFrame(
        {"alpha": [0, 1, 2, 3], "validation": [0.8, 0.9, 0.86, 0.84], "standard_error": 0.05}
    )
    assert (best_alpha(curve), best_alpha(curve, errors=0)) == (2, 1)
