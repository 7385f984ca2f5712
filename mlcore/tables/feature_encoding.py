"""Validation of features and targets, and their encoding as floating-point arrays.

Some error messages contain the phrases that scikit-learn's estimator checks match.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlcore.core.errors import MlcoreError, quote_names
from mlcore.tables.column_names import check_unique_names

MAX_CATEGORIES = 10_000
MAX_INDICATOR_COLUMNS = 2_000
_NUMERIC_INFERRED_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}

# A DataFrame, a two-dimensional array-like or a scipy sparse matrix. They share no protocol.
type Matrix = Any


def is_sparse(X: object) -> bool:
    """Return whether `X` is a scipy sparse matrix, without importing scipy."""
    return hasattr(X, "tocsc")


@dataclass(frozen=True)
class FeatureSchema:
    """The features that a model was fitted on.

    Attributes:
        names: The feature names, in order.
        categories: The sorted values of each text feature, by column index.
        has_column_names: Whether `names` are a DataFrame's, so that new data is matched by name.
        is_binary: Whether every feature is 0 or 1, and is displayed as "without" or "with".
    """

    names: tuple[str, ...]
    categories: dict[int, pd.Index]
    has_column_names: bool
    is_binary: bool = False

    @property
    def reference_categories(self) -> dict[str, Any]:
        """The first category of each text feature, which has no term in a regression."""
        return {self.names[j]: values[0] for j, values in self.categories.items() if len(values)}

    def encode_rows(self, X: Matrix, model: str = "the model") -> Matrix:
        """Encode new rows as numbers.

        Args:
            X: The rows. A DataFrame may have other columns too, in any order.
            model: The model's name, for error messages.

        Returns:
            A float array, or a sparse matrix if `X` is one, of shape (row_count, feature_count). A
            category is its index in `categories`, or -1 if unknown. A missing value is NaN.

        Raises:
            MlcoreError: A feature is absent or has the wrong type.
        """
        if self.has_column_names and isinstance(X, pd.DataFrame):
            X = X.set_axis(_get_column_names(X), axis=1)
            if absent := [name for name in self.names if name not in X.columns]:
                raise MlcoreError(f"X has no column {quote_names(absent)}, which {model} needs.")
            X = X[list(self.names)]
        X = _to_matrix(X)
        if X.shape[1] != len(self.names):
            raise MlcoreError(
                f"X has {X.shape[1]} features, but {model} is expecting {len(self.names)} "
                "features as input."
            )
        if not self.categories and not isinstance(X, pd.DataFrame):
            return X
        if is_sparse(X):
            raise MlcoreError(f"X is sparse, but {model} has text features; expected a DataFrame.")
        frame = pd.DataFrame(X, copy=False)
        if not self.categories and all(dtype == np.float64 for dtype in frame.dtypes):
            return frame.to_numpy()
        matrix = np.empty(frame.shape, order="F")
        for j, (_, column) in enumerate(frame.items()):
            matrix[:, j] = self._encode_column(j, column)
        return matrix

    def encode_one_hot(self, matrix: np.ndarray, drop_first: bool) -> pd.DataFrame:
        """Replace each text feature by one-hot columns named `feature=value`.

        Args:
            matrix: Encoded rows, of shape (row_count, feature_count).
            drop_first: Omit each feature's first category.

        Raises:
            MlcoreError: There would be more than `MAX_INDICATOR_COLUMNS` one-hot columns.
        """
        indicator_count = sum(len(values) - drop_first for values in self.categories.values())
        if indicator_count > MAX_INDICATOR_COLUMNS:
            widest = max(self.categories, key=lambda j: len(self.categories[j]))
            raise MlcoreError(
                f"One-hot encoding needs {indicator_count:,} columns; the limit is "
                f"{MAX_INDICATOR_COLUMNS:,}. Drop {self.names[widest]!r}, which has "
                f"{len(self.categories[widest]):,} values."
            )
        if not self.categories:
            return pd.DataFrame(matrix, columns=list(self.names), copy=False)
        origins = self.list_one_hot_origins(drop_first)
        one_hot = np.empty((len(matrix), len(origins)), order="F")
        names = []
        for output_index, (j, code) in enumerate(origins):
            if code is None:
                one_hot[:, output_index] = matrix[:, j]
                names.append(self.names[j])
            else:
                one_hot[:, output_index] = matrix[:, j] == code
                names.append(f"{self.names[j]}={self.categories[j][code]}")
        return pd.DataFrame(one_hot, columns=names, copy=False)

    def list_one_hot_origins(self, drop_first: bool) -> list[tuple[int, int | None]]:
        """Return (feature index, category index) for each column of the one-hot encoding.

        The category index is None for a numeric feature. `drop_first` omits category 0.
        """
        origins: list[tuple[int, int | None]] = []
        for j in range(len(self.names)):
            if j in self.categories:
                origins += [(j, code) for code in range(drop_first, len(self.categories[j]))]
            else:
                origins.append((j, None))
        return origins

    def _encode_column(self, j: int, column: pd.Series) -> np.ndarray:
        if j in self.categories:
            codes, values = pd.factorize(column)
            indices = self.categories[j].get_indexer(pd.Index(np.asarray(values), dtype=object))
            return np.asarray(np.append(indices, np.nan)[codes])  # a missing value has the code -1
        try:
            return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise MlcoreError(f"Column {self.names[j]!r} must hold numbers: {error}.") from None


def infer_feature_schema(
    X: Matrix, names: Sequence[str] | None = None
) -> tuple[FeatureSchema, Matrix]:
    """Infer the features of a training table, and encode it.

    Args:
        X: The rows, of shape (row_count, feature_count).
        names: The feature names. The default is a DataFrame's own, or else x0, x1 and so on.

    Returns:
        The features, and `X` as they encode it.

    Raises:
        MlcoreError: `X` is empty, is not two-dimensional, or has an unsupported column.
    """
    has_column_names = isinstance(X, pd.DataFrame)
    X = _to_matrix(X)
    if 0 in X.shape:
        empty_axis = "feature(s)" if X.shape[0] else "row(s)"
        raise MlcoreError(
            f"X is empty: 0 {empty_axis} (shape={X.shape}) while a minimum of 1 is required."
        )
    if names is None:
        names = _get_column_names(X) if has_column_names else [f"x{j}" for j in range(X.shape[1])]
    if len(names) != X.shape[1]:
        raise MlcoreError(f"names has length {len(names)}; X has {X.shape[1]} columns.")
    categories = {}
    if isinstance(X, pd.DataFrame):
        for j, dtype in enumerate(X.dtypes):
            if dtype.kind in "mMc":
                raise MlcoreError(
                    f"Column {names[j]!r} has the dtype {dtype}; expected real numbers or text."
                )
            if dtype.kind not in "iuf" and not _has_number_objects(X.iloc[:, j]):
                categories[j] = _list_categories(names[j], X.iloc[:, j])
        X = X.set_axis(list(names), axis=1)
    columns = FeatureSchema(tuple(names), categories, has_column_names)
    return columns, columns.encode_rows(X)


def validate_target(y: object, row_count: int) -> np.ndarray:
    """Return the target `y`, a vector or a single column, as an array of shape (`row_count`,).

    Raises:
        MlcoreError: `y` is None, has another shape, or has a missing or infinite value.
    """
    if y is None:
        raise MlcoreError("The model requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (row_count,):
        raise MlcoreError(
            f"y has shape {values.shape}; expected one value for each of {row_count:,} rows."
        )
    if (is_missing := pd.isna(values)).any():
        raise MlcoreError(f"y is missing at index {is_missing.argmax()}. Drop the rows without y.")
    if values.dtype.kind == "f" and (is_infinite := np.isinf(values)).any():
        raise MlcoreError(f"y is infinite at index {is_infinite.argmax()}; expected finite values.")
    return values


def validate_numeric_target(y: object, row_count: int) -> np.ndarray:
    """Return the regression target `y` as a float64 array of shape (`row_count`,).

    Raises:
        MlcoreError: `y` is not a valid target, or is not numeric.
    """
    target = validate_target(y, row_count)
    try:
        return validate_target(target.astype(np.float64), row_count)
    except (TypeError, ValueError) as error:
        raise MlcoreError(f"Regression needs a numeric target y: {error}.") from None


def to_finite_array(values: object, parameter_name: str) -> np.ndarray:
    """Return a float64 copy of `values`, of any shape. Errors call it `parameter_name`.

    Raises:
        MlcoreError: `values` is empty, ragged, not numeric or not finite.
    """
    try:
        array = np.array(values, np.float64)
    except TypeError, ValueError, OverflowError:
        raise MlcoreError(
            f"{parameter_name} must hold only numbers, in rows of equal length."
        ) from None
    if not array.size:
        raise MlcoreError(f"{parameter_name} is empty; expected at least one number.")
    if not np.isfinite(array).all():
        raise MlcoreError(
            f"{parameter_name} has a gap (NaN) or an infinity; expected finite numbers."
        )
    return array


def _to_matrix(X: Matrix) -> Matrix:
    """Return `X` as a DataFrame, a sparse matrix or a two-dimensional float array."""
    if isinstance(X, pd.DataFrame) or is_sparse(X):
        return X
    array = np.asarray(X)
    if array.ndim != 2:
        raise MlcoreError(
            f"X has shape {array.shape}; expected (rows, features). Reshape your data."
        )
    if array.dtype.kind == "c":
        raise MlcoreError(f"Complex data not supported: X has the dtype {array.dtype}.")
    if array.dtype.kind in "biuf":
        return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    # As objects, because NumPy converts every number in a mixed list to a string.
    return pd.DataFrame(np.asarray(X, dtype=object))


def _get_column_names(frame: pd.DataFrame) -> list[str]:
    names = [str(name) for name in frame.columns]
    check_unique_names(names)
    return names


def _has_number_objects(column: pd.Series) -> bool:
    is_object_dtype = bool(column.dtype == object)
    return is_object_dtype and pd.api.types.infer_dtype(column) in _NUMERIC_INFERRED_TYPES


def _list_categories(name: str, column: pd.Series) -> pd.Index:
    try:
        values = pd.Series(np.asarray(column.unique(), dtype=object)).dropna()
    except TypeError:  # an unhashable cell, such as a list
        raise TypeError(f"Column {name!r}: each argument must be a string or a number.") from None
    if len(values) > MAX_CATEGORIES:
        raise MlcoreError(
            f"Column {name!r} has {len(values):,} categories; the limit is {MAX_CATEGORIES:,}. "
            "Drop it, or group its values."
        )
    return pd.Index(pd.factorize(values.to_numpy(), sort=True)[1], dtype=object)
