"""Least squares on standardised columns, by QR and SVD rather than by inverting XᵀX."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlcore.core.errors import MlcoreError, format_count, log_notice, quote_names
from mlcore.linear.descent import add_bias_column
from mlcore.tables.feature_encoding import FeatureSchema, is_sparse

_CONSTANT_TOLERANCE = 4e-15  # a column's half-range, relative to its largest magnitude
_MIN_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Scaler:
    """The statistics that standardise each column, computed from the training rows only.

    Attributes:
        mean: Shape (n_features,).
        std: The sample standard deviation, or 1 for a constant column.
        is_constant: Whether a column varies by no more than rounding error.
    """

    mean: np.ndarray
    std: np.ndarray
    is_constant: np.ndarray

    def standardize_columns(self, X: Any) -> np.ndarray:
        """Return the z-scores of `X`, shape (..., n_features), with 0 in constant columns."""
        Z: np.ndarray = np.asarray(X, np.float64) - self.mean
        Z /= self.std
        Z[..., self.is_constant] = 0
        return Z


def make_row_blocks(X: np.ndarray) -> list[slice]:
    """Return consecutive slices of the rows of `X`, sized to stay in the CPU cache."""
    block_rows = max(_MIN_BLOCK_ROWS, 8 * X[:1].size)
    return [slice(start, start + block_rows) for start in range(0, len(X), block_rows)]


def fit_scaler(X: Any) -> Scaler:
    """Return the `Scaler` of `X`, shape (n_rows,) or (n_rows, n_features)."""
    X = np.asarray(X, np.float64)
    minimum, maximum = X.min(axis=0), X.max(axis=0)
    magnitude = np.maximum(-minimum, maximum)
    is_constant = maximum / 2 - minimum / 2 <= _CONSTANT_TOLERANCE * magnitude
    # Scaled by a power of two near `magnitude`, whose square could overflow or underflow.
    unit = np.exp2(np.frexp(magnitude)[1] - 1.0)
    mean = sum((X[rows] / unit).sum(axis=0) for rows in make_row_blocks(X)) / len(X)
    centred = (X[rows] / unit - mean for rows in make_row_blocks(X))
    squares = sum(np.einsum("i...,i...->...", block, block) for block in centred)
    std = np.sqrt(squares / max(1, len(X) - 1)) * unit
    return Scaler(
        np.where(is_constant, minimum, mean * unit), np.where(is_constant, 1, std), is_constant
    )


@dataclass(frozen=True)
class LeastSquaresFit:
    """The minimum-norm solution of y ≈ theta[0] + Z @ theta[1:], where Z is X standardised.

    Attributes:
        theta: Shape (1 + n_features,).
        scaler: The standardisation of X.
        whitening: Shape (n_features, rank). `Z @ whitening` is an orthonormal basis of Z's span.
        row_count: The number of training rows.
        residual_norm: The norm of the training residuals.
        centred_target_norm: The norm of y minus its mean.
    """

    theta: np.ndarray
    scaler: Scaler
    whitening: np.ndarray
    row_count: int
    residual_norm: float
    centred_target_norm: float

    @property
    def rank(self) -> int:
        """The numerical rank of Z."""
        return int(self.whitening.shape[1])

    @cached_property
    def row_space(self) -> np.ndarray:
        """An orthonormal basis of the changes to `theta[1:]` that alter a prediction."""
        return np.asarray(self.whitening / np.linalg.norm(self.whitening, axis=0))

    @cached_property
    def is_collinear(self) -> np.ndarray:
        """A mask of the non-constant columns that are linear combinations of others."""
        is_dependent = np.sum(self.row_space**2, axis=1) < 1 - 1e-10
        return np.asarray(is_dependent & ~self.scaler.is_constant)

    @property
    def r2(self) -> float:
        """R² on the training rows, or 1 if y is constant."""
        if not self.centred_target_norm:
            return 1.0
        return 1 - (self.residual_norm / self.centred_target_norm) ** 2

    @property
    def coefficients(self) -> np.ndarray:
        """The slopes in the original units of X."""
        return np.asarray(self.theta[1:] / self.scaler.std)

    @property
    def intercept(self) -> float:
        """The intercept in the original units of X."""
        return float(self.theta[0] - self.coefficients @ self.scaler.mean)

    def predict(self, X: Any) -> np.ndarray:
        """Return the prediction for each row of `X`, shape (n_rows, n_features)."""
        return np.asarray(self.theta[0] + self.scaler.standardize_columns(X) @ self.theta[1:])

    def report_redundancy(self, terms: list[str]) -> None:
        """Log notices that name the constant and the collinear columns among `terms`."""
        names = np.array(terms, object)
        if self.scaler.is_constant.any():
            constant_names = quote_names(names[self.scaler.is_constant])
            log_notice(f"Constant, so given a coefficient of 0: {constant_names}.")
        if self.is_collinear.any():
            collinear_names = quote_names(names[self.is_collinear])
            log_notice(f"Collinear, so their coefficients are not unique: {collinear_names}.")


def fit_least_squares(X: Any, y: Any) -> LeastSquaresFit:
    """Fit `y`, shape (n_rows,), to `X`, shape (n_rows, n_features), which has no bias column."""
    X, y = np.asarray(X, np.float64), np.asarray(y, np.float64)
    scaler, y_mean = fit_scaler(X), y.mean()
    blocks = (
        np.column_stack([scaler.standardize_columns(X[rows]), y[rows] - y_mean])
        for rows in make_row_blocks(X)
    )
    R = _compute_r_factor(np.vstack([_compute_r_factor(block) for block in blocks]))
    U, singular_values, Vt = np.linalg.svd(R[:, :-1], full_matrices=False)
    # Standardising a column whose mean is far from zero amplifies its rounding error.
    offsets = np.where(scaler.is_constant, 0, np.abs(scaler.mean) / scaler.std)
    rounding = 4 * np.linalg.norm(Vt * offsets, axis=1) * len(X) ** 0.5
    cutoff = np.finfo(float).eps * np.maximum(max(X.shape) * singular_values[0], rounding)
    is_nonzero = singular_values > cutoff
    whitening = Vt[is_nonzero].T / singular_values[is_nonzero]
    whitening[scaler.is_constant] = 0
    slopes = whitening @ (U[:, is_nonzero].T @ R[:, -1])
    residual_norm = math.hypot(*(R[:, -1] - R[:, :-1] @ slopes))
    theta = np.append(y_mean, slopes)
    return LeastSquaresFit(theta, scaler, whitening, len(X), residual_norm, math.hypot(*R[:, -1]))


def _compute_r_factor(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, "r"))


def fit_ridge(X: Any, y: Any, penalty: float) -> np.ndarray:
    """Return the intercept and slopes that minimise the squared error + `penalty` × ‖slopes‖².

    `X` and `y` are as for `fit_least_squares`.
    """
    X, y = np.asarray(X, np.float64), np.asarray(y, np.float64)
    scaler = fit_scaler(X)
    # The penalty equals the squared error of one additional row per slope.
    augmented = np.vstack([scaler.standardize_columns(X), np.diag(np.sqrt(penalty) / scaler.std)])
    targets = np.append(y - y.mean(), np.zeros(X.shape[1]))
    column_norms = np.linalg.norm(augmented, axis=0)
    slopes = np.linalg.lstsq(augmented / column_norms, targets)[0] / column_norms / scaler.std
    return np.append(y.mean() - slopes @ scaler.mean, slopes)


def best_fit(X: Any, y: Any) -> np.ndarray:
    """Return the least-squares intercept, then the slopes, of `y` on `X`, which may be 1-D."""
    result = fit_least_squares(np.reshape(np.asarray(X), (len(X), -1)), y)
    return np.append(result.intercept, result.coefficients)


def predictions(theta: Any, X: Any) -> np.ndarray:
    """Return the prediction for each row of `X`. `theta` is the intercept, then the slopes."""
    predicted: np.ndarray = add_bias_column(X) @ theta
    return predicted


def rmse(y: Any, predicted: Any) -> float:
    """Return the root mean squared difference between `y` and `predicted`."""
    return float(np.sqrt(np.mean((np.asarray(y) - np.asarray(predicted)) ** 2)))


def build_design_matrix(columns: FeatureSchema, matrix: Any) -> tuple[list[str], np.ndarray]:
    """One-hot encode the categorical `columns` of an encoded `matrix`, less their first category.

    Returns:
        The terms' names, and their values, shape (n_rows, n_terms). There is no bias column.

    Raises:
        MlcoreError: If `matrix` is sparse, is not finite, or yields no terms.
    """
    if is_sparse(matrix):
        raise MlcoreError("X is a sparse matrix; least squares requires a dense array or table.")
    if not (is_finite := np.isfinite(matrix).all(axis=0)).all():
        names = quote_names(np.array(columns.names)[~is_finite])
        raise MlcoreError(
            f"Column {names} has missing or infinite values; least squares requires finite values. "
            "Drop or fill those rows."
        )
    terms = columns.encode_one_hot(matrix, drop_first=True)
    if terms.shape[1] == 0:
        raise MlcoreError(
            f"Every feature ({quote_names(columns.names)}) has a single category; least squares "
            "requires at least one feature that varies."
        )
    return list(terms), terms.to_numpy(np.float64)


def build_test_matrix(columns: FeatureSchema, matrix: Any) -> np.ndarray:
    """Return the design matrix of new rows. Parameters and errors are as for `build_design_matrix`.

    A category that was not seen in training is treated as the reference category, with a notice.
    """
    for j, categories in columns.categories.items():
        if unseen_count := int(np.sum(matrix[:, j] < 0)):
            log_notice(
                f"Column {columns.names[j]!r} has {format_count(unseen_count, 'value')} unseen in "
                f"training; using the reference category {categories[0]!r}."
            )
    return build_design_matrix(columns, matrix)[1]
