import numpy as np
import pandas as pd
import pytest

from mlcore import LinearRegression, read_table, s_fold_rmse
from mlcore.core.sampling import make_folds
from mlcore.linear import cross_validation
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, IRIS_PATH


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("savetxt_header.txt", {"x1": 1.8508, "x2": 0.0385}),
        ("date_attribute.arff", {"sold": 2}),
        ("accounting_negatives.csv", {"month": 125.7143}),
        ("ctrl_z_end.csv", {"x": 1.27}),
    ],
)
def test_coefficients_of_irregular_files(capsys, file_name, expected):
    result = run_json_command(capsys, "regress", DATA_DIRECTORY / file_name)
    assert result["coefficients"] == pytest.approx(expected, abs=1e-4)


def test_coefficients_and_leave_one_out_rmse_match_lstsq(capsys):
    table = pd.get_dummies(pd.read_csv(IRIS_PATH), prefix_sep="=", drop_first=True).astype(float)
    y = table.pop("petal_width").to_numpy()
    A = np.c_[np.ones(150), table]
    residuals = [
        y[k] - A[k] @ np.linalg.lstsq(np.delete(A, k, 0), np.delete(y, k))[0] for k in range(150)
    ]
    result = run_json_command(capsys, "regress", IRIS_PATH, "--target", "petal_width")
    assert [result["intercept"], *result["coefficients"].values()] == pytest.approx(
        np.linalg.lstsq(A, y)[0]
    )
    assert list(result["coefficients"]) == list(table)
    assert result["loo_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(residuals))))


def test_column_that_varies_only_by_rounding_is_constant(capsys):
    result = run_json_command(capsys, "regress", DATA_DIRECTORY / "almost_constant.csv")
    assert result["intercept"] == 0
    assert result["coefficients"] == {"x": pytest.approx(2), "total": 0}


@pytest.mark.parametrize("fold_count", [2, 3, 9])
def test_fold_with_every_reference_row_matches_refitting(fold_count):
    table = read_table(DATA_DIRECTORY / "lone_first_category.csv")
    X, y, residuals = table[["g"]], table.y, []
    for train, held_out in make_folds(len(y), fold_count):
        model = LinearRegression().fit(X.iloc[train], y[train])
        residuals.extend(y[held_out] - model.predict(X.iloc[held_out]))
    assert s_fold_rmse(X, y, fold_count, 1)[0] == pytest.approx(
        np.sqrt(np.mean(np.square(residuals)))
    )


def test_nested_categories_are_not_refitted_row_by_row(capsys, monkeypatch):
    fits, fit = [], cross_validation.fit_least_squares
    monkeypatch.setattr(
        cross_validation, "fit_least_squares", lambda *data: fits.append(1) or fit(*data)
    )
    nested = run_json_command(capsys, "regress", DATA_DIRECTORY / "nested_categories.csv")
    assert len(fits) <= 3
    without_state = run_json_command(
        capsys, "regress", DATA_DIRECTORY / "nested_categories.csv", "--drop", "state"
    )
    assert nested["train_rmse"] == pytest.approx(without_state["train_rmse"])
