"""`mlcore tree` and `worked.tree` give the same trees as the estimators."""

import numpy as np
import pandas as pd
import pytest

from mlcore import DecisionTree, RegressionTree, worked
from tests.support import ROOT, run_json_command
from tests.trees.helpers import make_mixed_data

IRIS_PATH = ROOT / "data" / "embedded" / "data.csv"


@pytest.fixture
def iris():
    return pd.read_csv(IRIS_PATH)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_samples_split", 60),
        ("min_samples_leaf", 20),
        ("min_gain", 0.3),
        ("ccp_alpha", 0.03),
        ("criterion", "gain_ratio"),
    ],
)
def test_command_option_matches_estimator_parameter(name, value, iris, capsys):
    y = iris.pop("species")
    result = run_json_command(capsys, "tree", IRIS_PATH, f"--{name.replace('_', '-')}", value)
    assert result["leaves"] == DecisionTree(**{name: value}).fit(iris, y).n_leaves_


def test_prune_option_matches_estimator_prune(iris, capsys, tmp_path):
    iris[::9].to_csv(tmp_path / "validation.csv", index=False)
    y = iris.pop("species")
    result = run_json_command(capsys, "tree", IRIS_PATH, "--prune", tmp_path / "validation.csv")
    assert result["leaves"] == DecisionTree().fit(iris, y).prune(iris[::9], y[::9]).n_leaves_


def test_cross_validated_alpha_reproduces_regression_tree(iris, capsys):
    result = run_json_command(
        capsys, "tree", IRIS_PATH, "--target", "sepal_width", "--ccp-alpha", "cv"
    )
    y = iris.pop("sepal_width")
    predicted = RegressionTree(ccp_alpha=result["ccp_alpha"]).fit(iris, y).predict(iris)
    assert result["task"] == "regression"
    assert result["train_rmse"] == pytest.approx(np.sqrt(np.mean((predicted - y) ** 2)))
    assert result["train_rmse"] < result["validation_rmse"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["squared_error", "gain_ratio"])
def test_worked_tree_matches_estimator(seed, criterion):
    X, y = make_mixed_data(seed)
    working = worked.tree(X, y, criterion, max_depth=2, min_samples_leaf=2)
    model = RegressionTree() if criterion == "squared_error" else DecisionTree(criterion)
    model.set_params(max_depth=2, min_samples_leaf=2)
    assert working.answer.to_text() == model.fit(X, y).to_text()
    assert ("variance" if criterion == "squared_error" else "ratio") in working.markdown()
