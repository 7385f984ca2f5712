import numpy as np
import pandas as pd
import pytest

from mlcore import MlcoreError
from mlcore.tables.feature_encoding import (
    infer_feature_schema,
    to_finite_array,
    validate_numeric_target,
)

TABLE = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5], "town": ["b", "a", "c", "a"]})


@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_encoding_matches_get_dummies(drop_first):
    schema, matrix = infer_feature_schema(TABLE)
    expected = pd.get_dummies(TABLE, prefix_sep="=", drop_first=drop_first, dtype=float)
    pd.testing.assert_frame_equal(schema.encode_one_hot(matrix, drop_first), expected)


def test_unknown_category_is_negative_and_missing_is_nan():
    schema, _ = infer_feature_schema(TABLE)
    matrix = schema.encode_rows(pd.DataFrame({"town": ["c", "z", None], "size": [1, 2, 3]}))
    np.testing.assert_array_equal(matrix, [[1, 2], [2, -1], [3, np.nan]])


@pytest.mark.parametrize(
    ("validate", "message"),
    [
        (lambda: infer_feature_schema([1, 2]), r"X has shape \(2,\)"),
        (lambda: infer_feature_schema(TABLE, ["a"]), "names has length 1; X has 2 columns"),
        (
            lambda: infer_feature_schema(TABLE.set_axis(["a", "a"], axis=1)),
            "Two columns are named 'a'",
        ),
        (lambda: validate_numeric_target([1, np.inf], 2), "y is infinite at index 1"),
        (lambda: validate_numeric_target(["a", "b"], 2), "numeric target"),
        (lambda: to_finite_array([[1], [2, 3]], "start"), "start must hold only numbers"),
        (lambda: to_finite_array([], "start"), "start is empty"),
    ],
)
def test_invalid_input_is_rejected_by_name(validate, message):
    with pytest.raises(MlcoreError, match=message):
        validate()
