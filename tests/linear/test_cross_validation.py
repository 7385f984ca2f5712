import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlcore import MlcoreError, s_fold_rmse
from mlcore.core.sampling import make_folds, split_rows
from mlcore.linear.least_squares import rmse


@settings(max_examples=200)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 7, 23]),
    st.sampled_from(["full rank", "rare indicator", "one-hot", "collinear", "wide"]),
)
def test_s_fold_rmse_equals_refitting_with_sklearn(seed, fold_count, kind):
    rng = np.random.RandomState(seed)
    X, y = rng.randn(23, 30 if kind == "wide" else 4), rng.randn(23)
    if kind == "rare indicator":
        X[:, 0] = np.arange(23) == 5
    if kind == "one-hot":
        X[:, :3] = np.eye(4)[rng.choice(4, 23, p=[0.1, 0.7, 0.1, 0.1])][:, 1:]
    if kind == "collinear":
        X[:, 0] = 2 * X[:, 1]
    model = make_pipeline(StandardScaler(), LinearRegression())
    expected = rmse(y, cross_val_predict(model, X, y, cv=make_folds(23, fold_count, seed)))
    assert s_fold_rmse(X, y, fold_count, 1, seed) == pytest.approx([expected])


@pytest.mark.parametrize(("folds", "repeats", "name"), [(4, 1, "folds"), (2, 0, "repeats")])
def test_invalid_fold_or_repeat_count_is_rejected(folds, repeats, name):
    with pytest.raises(MlcoreError, match=name):
        s_fold_rmse(np.c_[[1, 2, 3]], [1, 2, 3], folds, repeats)


def test_training_split_size_is_rounded_up():
    assert [len(rows) for rows in split_rows(44, 2 / 3)] == [30, 14]
    assert [len(rows) for rows in split_rows(100, 0.07)] == [7, 93]


def test_split_partitions_the_seeded_permutation():
    expected = np.random.RandomState(0).permutation(44)
    assert np.concatenate(split_rows(44, 0.5)).tolist() == expected.tolist()
