"""Standard errors, t-tests and confidence intervals for least squares with i.i.d. normal errors."""

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr, stdtrit

from mlcore.linear.least_squares import LeastSquaresFit

INTERCEPT = "intercept"
_RELATIVE_ROUNDING_ERROR = 16 * np.finfo(float).eps


def summarize_fit(fit: LeastSquaresFit, terms: list[str]) -> pd.DataFrame:
    """Build the coefficient table of `fit`, whose columns are named by `terms`.

    Returns:
        One row per term, intercept first, with `estimate`, `std_error`, `t`, `p`, and the 95%
        confidence interval from `low` to `high`. A term that is not estimable has only `estimate`,
        and an estimate within rounding error of 0 is 0. `attrs["r2"]` is R².
    """
    estimates, unit_errors = np.append(fit.intercept, fit.coefficients), _compute_unit_errors(fit)
    noise = _estimate_rounding_error(fit)
    estimates[np.abs(estimates) < noise * unit_errors * fit.row_count**0.5] = 0
    residual_dof = fit.row_count - 1 - fit.rank
    residual_norm = fit.residual_norm if fit.residual_norm > noise * fit.row_count**0.5 else 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = unit_errors * residual_norm / np.sqrt(residual_dof)
        errors = np.where(_find_estimable_terms(fit) & (residual_dof != 0), errors, np.nan)
        t = estimates / errors
    half_width = stdtrit(residual_dof, 0.975) * errors
    columns = {
        "estimate": estimates,
        "std_error": errors,
        "t": t,
        "p": 2 * stdtr(residual_dof, -abs(t)),
        "low": estimates - half_width,
        "high": estimates + half_width,
    }
    table = pd.DataFrame(columns, pd.Index([INTERCEPT, *terms], name="term"))
    table.attrs["r2"] = fit.r2
    return table


def discard_rounding_error(error: float, fit: LeastSquaresFit) -> float:
    """Return `error`, or 0 if floating-point rounding in `fit` could account for it."""
    return float(error) if error > _estimate_rounding_error(fit) else 0.0


def _estimate_rounding_error(fit: LeastSquaresFit) -> float:
    """Return the size of the prediction error that floating-point rounding alone could cause."""
    sizes = np.abs(fit.theta[1:]) * (1 + np.abs(fit.scaler.mean) / fit.scaler.std)
    return float(_RELATIVE_ROUNDING_ERROR * (abs(fit.theta[0]) + sizes.sum()))


def _compute_unit_errors(fit: LeastSquaresFit) -> np.ndarray:
    """Return the standard errors for a residual standard deviation of 1, intercept first."""
    origin = (fit.scaler.mean / fit.scaler.std) @ fit.whitening
    slope_errors = np.linalg.norm(fit.whitening, axis=1) / fit.scaler.std
    return np.append(np.sqrt(1 / fit.row_count + origin @ origin), slope_errors)


def _find_estimable_terms(fit: LeastSquaresFit) -> np.ndarray:
    """Return a mask of the terms that are equal in all least-squares solutions, intercept first."""
    origin = np.where(fit.is_collinear, fit.scaler.mean / fit.scaler.std, 0)
    projection = fit.row_space @ (origin @ fit.row_space)
    is_intercept_estimable = np.allclose(projection, origin, 0, 1e-8 * np.abs(origin).max())
    return np.append(is_intercept_estimable, ~fit.is_collinear & ~fit.scaler.is_constant)
