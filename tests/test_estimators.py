import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, linear_model
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mlcore import DecisionTree, LinearRegression, MlcoreError, RegressionTree

ESTIMATOR_TYPES = [DecisionTree, RegressionTree, LinearRegression]


def test_sklearn_recognises_estimator_types():
    assert is_classifier(DecisionTree())
    assert is_regressor(RegressionTree()) and is_regressor(LinearRegression())


def test_clone_keeps_parameters():
    assert clone(DecisionTree("gini", 2)).max_depth == 2


def test_grid_search_tunes_tree_in_pipeline():
    X, y = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), DecisionTree())
    search = GridSearchCV(pipeline, {"decisiontree__max_depth": [1, 3]}, error_score="raise")
    search.fit(X, y)
    assert search.best_params_ == {"decisiontree__max_depth": 3} and search.best_score_ > 0.9


def test_tree_probabilities_support_roc_auc_scoring():
    X, y = load_iris(return_X_y=True, as_frame=True)
    assert cross_val_score(DecisionTree(max_depth=2), X, y, scoring="roc_auc_ovr").min() > 0.9


def test_regression_scores_match_sklearn():
    X, y = load_diabetes(return_X_y=True)
    expected = cross_val_score(linear_model.LinearRegression(), X, y)
    assert cross_val_score(LinearRegression(), X, y) == pytest.approx(expected)


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_unpickled_model_matches_columns_by_name(estimator_type):
    X = pd.DataFrame({"n": [1, 2, 3, 4, 5, 6], "c": list("ababcc")})
    y = np.array([1, 12, 3, 14, 25, 26])
    model = pickle.loads(pickle.dumps(estimator_type().fit(X, y)))
    assert model.predict(X[["c", "n"]].assign(extra=0)) == pytest.approx(y)
    with pytest.raises(MlcoreError, match="'c'"):
        model.predict(X[["n"]])


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_predict_before_fit_is_rejected(estimator_type):
    with pytest.raises(MlcoreError, match="not fitted"):
        estimator_type().predict([[1]])


def test_unknown_parameter_is_rejected():
    with pytest.raises(MlcoreError, match="no parameter 'depth'; valid parameters: 'max_depth'"):
        RegressionTree().set_params(depth=2)


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping check")
@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_sklearn_estimator_checks_pass(estimator_type):
    results = check_estimator(estimator_type(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_pipeline_scores_with_metadata_routing(estimator_type):
    X, y = load_iris(return_X_y=True)
    with config_context(enable_metadata_routing=True):
        score = make_pipeline(StandardScaler(), estimator_type()).fit(X, y).score(X, y)
    assert score == pytest.approx(estimator_type().fit(X, y).score(X, y))
