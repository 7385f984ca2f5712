import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import sparse
from sklearn.linear_model import Ridge

from mlcore import LinearRegression, MlcoreError
from mlcore.core.errors import collect_notices
from mlcore.linear.least_squares import fit_least_squares, fit_ridge


def test_ten_point_assignment_matches_known_solution():
    x = [-2, -5, -3, 0, -8, -2, 1, 5, -1, 6]
    fit = fit_least_squares(np.c_[x], [1, -4, 1, 3, 11, 5, 0, -1, -3, 1])
    assert fit.theta == pytest.approx([1.4, -1.744893009])
    assert (fit.intercept, fit.coefficients[0]) == pytest.approx((1655 / 1609, -664 / 1609))


def test_ill_conditioned_fit_matches_exact_arithmetic():
    x = np.arange(1000, 1021)
    X, y = np.column_stack([x, x**2, x**3]), (x * 7919) % 13
    A = sp.Matrix(np.column_stack([x**0, X]).tolist())
    expected = np.array((A.T * A).solve(A.T * sp.Matrix(y.tolist())), float).ravel()
    model = LinearRegression().fit(X, y)
    assert [model.intercept_, *model.coef_] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_fit_is_independent_of_feature_scale(scale):
    model = LinearRegression().fit(np.c_[[1, 2, 4]] * scale, [3, 5, 9])
    assert model.coef_ * scale == pytest.approx([2])


def test_constant_and_collinear_columns_are_fitted_and_reported():
    a, c = np.random.RandomState(0).randn(2, 9000)
    X = pd.DataFrame({"a": a + 1e4, "b": 0.1 * (a + 1e4) + 3, "c": c, "k": 0.1})
    with collect_notices() as notices:
        model = LinearRegression().fit(X, a + 2 * c)
    assert model.predict(X) == pytest.approx(a + 2 * c, abs=1e-9)
    assert model.coef_ == pytest.approx([0.5, 5, 2, 0])
    assert notices[0].endswith("'k'.") and notices[1].endswith("'a', 'b'.")


def test_ridge_matches_sklearn():
    rng = np.random.RandomState(0)
    X, y = rng.randn(20, 3) * [1, 10, 0.1] + 5, rng.randn(20)
    reference = Ridge(alpha=2).fit(X, y)
    assert fit_ridge(X, y, 2) == pytest.approx([reference.intercept_, *reference.coef_])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (sparse.csr_array([[1.0], [2.0]]), "sparse matrix"),
        ([[1, 1], [2, np.nan]], "'x1' has missing or infinite values"),
        (pd.DataFrame({"c": ["a", "a"]}), r"\('c'\) has a single category"),
    ],
)
def test_invalid_features_are_rejected(X, message):
    with pytest.raises(MlcoreError, match=message):
        LinearRegression().fit(X, [1, 2])
