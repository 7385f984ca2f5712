"""Training data, validated and encoded for growing a tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mlcore.core.errors import MlcoreError
from mlcore.tables.feature_encoding import (
    FeatureSchema,
    infer_feature_schema,
    is_sparse,
    validate_numeric_target,
    validate_target,
)
from mlcore.trees.kernel import MAX_CLASSES, MAX_ROWS


@dataclass(frozen=True)
class Examples:
    """Encoded features and targets.

    Attributes:
        X: A dense or sparse float matrix, shape (n_rows, n_features).
        y: Indices into `classes`, or the targets for regression, shape (n_rows,).
        columns: The features' names and categories.
        classes: The sorted class labels, empty for regression.
    """

    X: Any
    y: np.ndarray
    columns: FeatureSchema
    classes: np.ndarray

    @property
    def is_regression(self) -> bool:
        """Whether `y` holds numeric targets rather than class indices."""
        return not len(self.classes)

    def score_predictions(self, predicted: np.ndarray) -> float:
        """Return the accuracy of `predicted`, encoded like `y`, or its RMSE for regression."""
        errors = predicted - self.y
        return float(np.sqrt(np.mean(errors**2)) if self.is_regression else np.mean(errors == 0))

    def take_rows(self, rows: np.ndarray) -> Examples:
        """Return the examples at the indices `rows`."""
        return replace(self, X=self.X[rows], y=self.y[rows])

    def select_columns(self, indices: list[int]) -> Examples:
        """Return the examples with only the features at `indices`."""
        old = self.columns
        categories = {k: old.categories[j] for k, j in enumerate(indices) if j in old.categories}
        columns = replace(old, names=tuple(old.names[j] for j in indices), categories=categories)
        return replace(self, X=self.X[:, indices], columns=columns)

    def one_hot(self) -> Examples:
        """Return the examples with categorical features one-hot encoded, for scikit-learn."""
        if not self.columns.categories:
            return self
        encoded = self.columns.encode_one_hot(self.X, drop_first=False)
        is_binary = len(self.columns.categories) == len(self.columns.names)
        columns = FeatureSchema(tuple(encoded), {}, False, is_binary)
        return replace(self, X=encoded.to_numpy(), columns=columns)

    def get_column(self, j: int) -> np.ndarray:
        """Return feature `j` as a dense array, shape (n_rows,)."""
        return np.asarray(self.X[:, [j]].toarray()[:, 0] if is_sparse(self.X) else self.X[:, j])


def examples(X: Any, y: Any, names: Sequence[str] | None = None, flags: bool = False) -> Examples:
    """Return classification data as `Examples`.

    Args:
        X: An array, DataFrame or sparse matrix, shape (n_rows, n_features).
        y: The class labels, shape (n_rows,).
        names: The feature names. By default a DataFrame's own, or x0, x1, ….
        flags: Whether all features are 0/1 indicators, printed as "without" and "with".

    Raises:
        MlcoreError: If `X` or `y` is invalid or exceeds a size limit, or `y` is continuous.
    """
    columns, matrix = _encode_features(X, names)
    row_count = matrix.shape[0]
    codes, classes = pd.factorize(validate_target(y, row_count), sort=True)
    has_fractions = classes.dtype.kind == "f" and (classes % 1 != 0).any()
    if has_fractions and len(classes) > max(2, min(10, row_count // 2)):
        raise MlcoreError(
            f"y is continuous ({len(classes):,} distinct values); expected class labels. "
            "Use RegressionTree, or convert y to strings."
        )
    if len(classes) > MAX_CLASSES:
        raise MlcoreError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return Examples(matrix, codes.astype(np.uint16), replace(columns, is_binary=flags), classes)


def encode_regression_examples(X: Any, y: Any) -> Examples:
    """Return regression data as `Examples`. `X` is as for `examples`, and `y` is numeric.

    Raises:
        MlcoreError: If `X` or `y` is invalid, or `X` exceeds a size limit.
    """
    columns, matrix = _encode_features(X, None)
    return Examples(matrix, validate_numeric_target(y, matrix.shape[0]), columns, np.empty(0))


def _encode_features(X: Any, names: Sequence[str] | None) -> tuple[FeatureSchema, Any]:
    columns, matrix = infer_feature_schema(X, names)
    if (row_count := matrix.shape[0]) >= MAX_ROWS:
        raise MlcoreError(f"X has {row_count:,} rows; the limit for a tree is {MAX_ROWS - 1:,}.")
    if is_sparse(matrix) and matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    return columns, matrix
