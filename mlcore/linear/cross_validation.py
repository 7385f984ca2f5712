"""S-fold cross-validation of least squares, from one fit to all the rows.

Let Q be an orthonormal basis of the design matrix's columns and e the residuals. Holding out the
rows F changes their residuals to (I − Q_F Q_Fᵀ)⁻¹ e_F. That matrix is singular if the other rows
have a lower rank, as when F contains every row of a rare category. Their least-squares solution is
then not unique, and the errors are corrected to the minimum-norm one, which refitting would give.
"""

from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from mlcore.core.errors import MlcoreError
from mlcore.core.sampling import check_fold_count, generate_permutations
from mlcore.linear.least_squares import build_design_matrix, fit_least_squares, make_row_blocks
from mlcore.tables.feature_encoding import infer_feature_schema, validate_numeric_target

# Thresholds on the eigenvalues of I − Q_F Q_Fᵀ.
_MIN_INVERTIBLE_EIGENVALUE = 1e-6  # inverting a smaller one loses too much precision
_MAX_ZERO_EIGENVALUE = 1e-12


class LeastSquaresValidator:
    """A least-squares fit, and its errors on held-out rows.

    Args:
        X: An array or DataFrame, shape (n_rows, n_features).
        y: The targets, shape (n_rows,).

    Attributes:
        columns: The features' names and categories.
        terms: The names of the design matrix's columns.
        X: The design matrix, shape (n_rows, n_terms).
        y: The targets as floats.
        fit: The fit to all the rows.
        residuals: The residuals of that fit.

    Raises:
        MlcoreError: If `X` is sparse, or `X` or `y` has missing or invalid values.
    """

    def __init__(self, X: Any, y: Any) -> None:
        self.columns, self._encoded = infer_feature_schema(X)
        self.terms, self.X = build_design_matrix(self.columns, self._encoded)
        self.y = validate_numeric_target(y, len(self.X))
        self.fit = fit_least_squares(self.X, self.y)
        self.residuals = self.y - self.fit.theta[0]
        self._basis = np.empty((len(self.y), 1 + self.fit.rank))
        self._basis[:, 0] = len(self.y) ** -0.5
        for rows in make_row_blocks(self.X):
            standardised = self.fit.scaler.standardize_columns(self.X[rows])
            self.residuals[rows] -= standardised @ self.fit.theta[1:]
            self._basis[rows, 1:] = standardised @ self.fit.whitening

    @property
    def baseline_rmse(self) -> float:
        """The leave-one-out RMSE of predicting the other rows' mean."""
        return float(self.y.std() * len(self.y) / (len(self.y) - 1))

    def compute_rmse(self, folds: int, repeats: int = 20, seed: int = 0) -> np.ndarray:
        """Return the cross-validated RMSE of each repeat. See `s_fold_rmse` for the parameters."""
        row_count = len(self.y)
        check_fold_count(folds, row_count)
        if not isinstance(repeats, Integral) or repeats < 1:
            raise MlcoreError(f"repeats must be an integer >= 1, not {repeats!r}.")
        if folds == row_count:  # leave-one-out does not depend on the shuffle
            return np.full(repeats, np.sqrt(np.mean(self._compute_leave_one_out_errors() ** 2)))
        orders = islice(generate_permutations(row_count, seed), repeats)
        return np.sqrt([np.mean(self._compute_repeat_errors(o, folds) ** 2) for o in orders])

    def _compute_leave_one_out_errors(self) -> np.ndarray:
        leverage = np.einsum("ij,ij->i", self._basis, self._basis)
        is_singular = 1 - leverage < _MIN_INVERTIBLE_EIGENVALUE
        errors: np.ndarray = self.residuals / np.where(is_singular, 1, 1 - leverage)
        if is_singular.any():
            singular_rows = np.flatnonzero(is_singular)
            errors[is_singular] = self._compute_fold_errors(singular_rows[:, None])[:, 0]
        return errors

    def _compute_repeat_errors(self, order: np.ndarray, fold_count: int) -> np.ndarray:
        """Return the held-out errors of `array_split(order, fold_count)`, batched by fold size."""
        size, larger_fold_count = divmod(len(order), fold_count)
        boundary = larger_fold_count * (size + 1)
        batches = (order[:boundary].reshape(-1, size + 1), order[boundary:].reshape(-1, size))
        errors = [self._compute_fold_errors(batch).ravel() for batch in batches if len(batch)]
        return np.concatenate(errors)

    def _compute_fold_errors(self, folds: np.ndarray) -> np.ndarray:
        """Return the held-out errors of the row indices `folds`, shape (n_folds, fold_size)."""
        Q = self._basis.take(folds, axis=0)
        residuals = self.residuals[folds][..., None]
        # QQᵀ and QᵀQ give the same errors, so the smaller one is inverted.
        is_wide = Q.shape[1] < Q.shape[2]
        gram_eigenvalues, eigenvectors = np.linalg.eigh(Q @ Q.mT if is_wide else Q.mT @ Q)
        eigenvalues = 1 - gram_eigenvalues
        is_singular = eigenvalues < _MIN_INVERTIBLE_EIGENVALUE
        divisors = np.where(is_singular, np.inf, eigenvalues)
        inverse = (eigenvectors / divisors[:, None, :]) @ eigenvectors.mT
        # The full fit minus the fit without each fold, in the coordinates of the basis.
        influence = Q.mT @ (inverse @ residuals) if is_wide else inverse @ (Q.mT @ residuals)
        errors: np.ndarray = (residuals + Q @ influence)[..., 0]

        for k in np.flatnonzero(is_singular.any(axis=1)):
            if self._needs_refit(folds[k], eigenvalues[k, is_singular[k]]):
                errors[k] = self._compute_refit_errors(folds[k])
                continue
            null_vectors = eigenvectors[k][:, is_singular[k]]
            if is_wide:
                null_vectors = Q[k].T @ null_vectors
            errors[k] -= self._compute_min_norm_shift(folds[k], influence[k, :, 0], null_vectors)
        return errors

    def _needs_refit(self, fold: np.ndarray, eigenvalues: np.ndarray) -> bool:
        """Return whether the closed form is inexact for `fold`, or slower than refitting."""
        is_nearly_singular = eigenvalues.max() > _MAX_ZERO_EIGENVALUE
        is_refit_faster = np.sum(~self.fit.scaler.is_constant) > 2 * self.fit.rank
        return bool(is_nearly_singular or is_refit_faster or self._find_new_references(fold))

    def _compute_min_norm_shift(
        self, fold: np.ndarray, influence: np.ndarray, null_vectors: np.ndarray
    ) -> np.ndarray:
        """Return what moving to the minimum-norm solution adds to the predictions for `fold`."""
        scaler = self.fit.scaler
        held_out = scaler.standardize_columns(self.X[fold])
        train_count = len(self.y) - len(fold)
        means = -held_out.sum(axis=0) / train_count
        variances = (len(self.y) - 1 - np.sum(held_out**2, axis=0)) / train_count - means**2
        # A refit would measure the norm of theta in the training rows' standard deviations.
        stds = np.sqrt(np.where((variances > 1e-10) & ~scaler.is_constant, variances, 1))
        theta = self.fit.theta[1:] - self.fit.whitening @ influence[1:]
        directions = np.column_stack([self._null_space, self.fit.whitening @ null_vectors[1:]])
        directions /= np.linalg.norm(directions, axis=0)
        steps = np.linalg.lstsq(stds[:, None] * directions, -stds * theta)[0]
        return np.asarray((held_out - means) @ (directions @ steps))

    @cached_property
    def _null_space(self) -> np.ndarray:
        """A basis of the changes to non-constant columns' theta that alter no prediction."""
        is_varying, rank = ~self.fit.scaler.is_constant, self.fit.rank
        basis = np.zeros((len(is_varying), is_varying.sum() - rank))
        if basis.size:
            complete_basis = np.linalg.qr(self.fit.row_space[is_varying], "complete")[0]
            basis[is_varying] = complete_basis[:, rank:]
        return basis

    def _find_new_references(self, fold: np.ndarray) -> list[int]:
        """Return the terms that become references where `fold` has all rows of the current one."""
        origins = []
        for column, reference_count in self._reference_counts.items():
            if np.sum(self._encoded[fold, column] == 0) == reference_count:
                first_remaining_code = np.delete(self._encoded[:, column], fold).min()
                origins.append((column, int(first_remaining_code)))
        term_origins = self.columns.list_one_hot_origins(drop_first=True) if origins else []
        return [term_origins.index(origin) for origin in origins]

    @cached_property
    def _reference_counts(self) -> dict[int, int]:
        """The number of rows in the reference category, by categorical column."""
        return {j: int(np.sum(self._encoded[:, j] == 0)) for j in self.columns.categories}

    def _compute_refit_errors(self, fold: np.ndarray) -> np.ndarray:
        X_train = np.delete(self.X, fold, axis=0)
        X_train[:, self._find_new_references(fold)] = 0
        refit = fit_least_squares(X_train, np.delete(self.y, fold))
        return np.asarray(self.y[fold] - refit.predict(self.X[fold]))


def s_fold_rmse(X: Any, y: Any, folds: int = 5, repeats: int = 20, seed: int = 0) -> np.ndarray:
    """Cross-validate least squares.

    Args:
        X: An array or DataFrame, shape (n_rows, n_features).
        y: The targets, shape (n_rows,).
        folds: The number of folds, from 2 to n_rows.
        repeats: The number of shuffles.
        seed: The seed of the sequence of shuffles.

    Returns:
        The RMSE of each repeat, pooled over all the rows, shape (repeats,).

    Raises:
        MlcoreError: If `X`, `y`, `folds` or `repeats` is invalid.
    """
    return LeastSquaresValidator(X, y).compute_rmse(folds, repeats, seed)
