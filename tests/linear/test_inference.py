import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import LinearRegression

# NIST's certified values for the Longley data: each estimate with its standard deviation.
LONGLEY = [
    (-3482258.63459582, 890420.383607373),
    (15.0618722713733, 84.9149257747669),
    (-0.358191792925910e-01, 0.334910077722432e-01),
    (-2.02022980381683, 0.488399681651699),
    (-1.03322686717359, 0.214274163161675),
    (-0.511041056535807e-01, 0.226073200069370),
    (1829.15146461355, 455.478499142212),
]


def test_longley_matches_nist_certified_values():
    data = sm.datasets.longley.load_pandas()
    model = LinearRegression().fit(data.exog, data.endog)
    actual = model.summary()[["estimate", "std_error"]].to_numpy()
    assert actual == pytest.approx(np.array(LONGLEY), rel=1e-10)
    assert model.r2_ == pytest.approx(0.995479004577296, rel=1e-12)


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_summary_matches_statsmodels(seed):
    rng = np.random.RandomState(seed)
    X = pd.DataFrame(rng.randn(30, 3) * [1, 100, 0.01] + [0, 1000, 5], columns=list("pqr"))
    X["g"], y = np.resize(list("abc"), 30), X.p + rng.randn(30)
    one_hot = pd.get_dummies(X, prefix_sep="=", drop_first=True).astype(float)
    reference, model = sm.OLS(y, sm.add_constant(one_hot)).fit(), LinearRegression().fit(X, y)
    expected = np.c_[
        reference.params, reference.bse, reference.tvalues, reference.pvalues, reference.conf_int()
    ]
    table = model.summary()
    assert list(table) == ["estimate", "std_error", "t", "p", "low", "high"]
    assert list(table.index) == ["intercept", *one_hot] and model.references_ == {"g": "a"}
    assert table.to_numpy() == pytest.approx(expected, rel=1e-6)
    assert model.r2_ == pytest.approx(reference.rsquared)


def test_collinear_terms_have_no_standard_error():
    x, z, y = np.random.RandomState(0).randn(3, 20)
    errors = LinearRegression().fit(np.c_[x, 2 * x, z], y).summary()["std_error"]
    reference = sm.OLS(y, sm.add_constant(np.c_[x, z])).fit().bse
    assert errors.tolist() == pytest.approx(
        [reference[0], np.nan, np.nan, reference[2]], nan_ok=True
    )


def test_estimate_within_rounding_error_is_zero():
    x = np.arange(10) / 10
    table = LinearRegression().fit(np.c_[x, x**2], 3 * x).summary()
    assert table["estimate"].tolist() == [0, pytest.approx(3), 0]
