"""Gradient descent on any function, and its closed form for a squared error."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcore.core.errors import MlcoreError, quote_names

CONVERGED, DIVERGED, CYCLING = "converged", "diverged", "cycling"
OUT_OF_ITERATIONS = "out of iterations"
SCHEDULES = ("fixed", "halve", "backtrack")
_DIVERGENCE_FACTOR = 1e15  # x has diverged when its norm exceeds this times max(1, initial norm)
_DOMAIN_ERROR = re.compile(r"math domain error|expected a .*(input|number)")  # from `math`

# Each is (norm, dot product, hashable key).
_SCALAR_OPERATIONS: Any = (abs, operator.mul, float)
_VECTOR_OPERATIONS: Any = (lambda v: math.hypot(*v.flat), np.vdot, np.ndarray.tobytes)


@dataclass(frozen=True)
class Descent:
    """The result of `descend`.

    Attributes:
        path: The starting point, then x after each update.
        rate: The final learning rate.
        outcome: "converged", "diverged", "cycling" or "out of iterations".
    """

    path: np.ndarray
    rate: float
    outcome: str

    @property
    def updates(self) -> int:
        """The number of updates."""
        return len(self.path) - 1

    @property
    def x(self) -> Any:
        """The final point."""
        return self.path[-1]


def descend(
    gradient: Callable[[Any], Any],
    start: Any,
    rate: float,
    schedule: str = "fixed",
    tolerance: float | None = 2**-23,
    max_updates: int = 1_000_000,
) -> Descent:
    """Minimise a function by gradient descent.

    Args:
        gradient: The function's gradient at x, with the shape of x.
        start: The initial x, a number or a vector.
        rate: The initial learning rate.
        schedule: What happens when a step reverses the gradient. "fixed": nothing. "halve": the
            rate is halved for the next step. "backtrack": the step is also undone.
        tolerance: The step length below which x has converged. With None, descent continues for as
            long as the gradient is finite.
        max_updates: The maximum number of updates.

    Raises:
        MlcoreError: If `rate` or `schedule` is invalid, or the gradient has the wrong shape.
    """
    if schedule not in SCHEDULES:
        raise MlcoreError(f"schedule must be one of {quote_names(SCHEDULES)}, not {schedule!r}.")
    if not 0 < rate < math.inf:
        raise MlcoreError(f"rate must be positive and finite, not {rate}.")
    # A scalar stays a Python float, which is several times faster than an array.
    x: Any = np.array(start, np.float64) if np.ndim(start) else float(start)
    norm, dot, to_key = _VECTOR_OPERATIONS if np.ndim(start) else _SCALAR_OPERATIONS
    slope, max_norm = _evaluate_gradient(gradient, x), _DIVERGENCE_FACTOR * max(1, norm(x))
    if np.shape(slope) != np.shape(x):
        raise MlcoreError(
            f"gradient returned shape {np.shape(slope)}; expected start's shape, {np.shape(x)}."
        )
    path, visited = [x], {(to_key(x), rate)}
    while len(path) <= max_updates:
        if not math.isfinite(norm(slope)) or (tolerance is not None and norm(x) > max_norm):
            return Descent(np.array(path), rate, DIVERGED)
        new_x = x - rate * slope
        new_slope = _evaluate_gradient(gradient, new_x)
        if schedule != "fixed" and not dot(slope, new_slope) >= 0:
            rate /= 2
            if schedule == "backtrack":
                continue
        path.append(new_x)
        if tolerance is not None:
            if norm(new_x - x) < tolerance and math.isfinite(norm(new_slope)):
                return Descent(np.array(path), rate, CONVERGED)
            if (to_key(new_x), rate) in visited:
                return Descent(np.array(path), rate, CYCLING)
            visited.add((to_key(new_x), rate))
        x, slope = new_x, new_slope
    return Descent(np.array(path), rate, OUT_OF_ITERATIONS)


def _evaluate_gradient(gradient: Callable[[Any], Any], x: Any) -> Any:
    """Return `gradient(x)`, or NaN after an arithmetic or domain error. Other errors propagate."""
    try:
        slope = gradient(x)
    except (ArithmeticError, ValueError) as error:
        if isinstance(error, ValueError) and not _DOMAIN_ERROR.match(str(error)):
            raise
        return x * math.nan
    if isinstance(x, float):
        return math.nan if isinstance(slope, complex) else float(slope)
    return np.asarray(slope, np.float64)


def add_bias_column(X: Any) -> np.ndarray:
    """Return `X`, shape (n_rows,) or (n_rows, n_features), with a first column of ones."""
    return np.column_stack([np.ones(len(X)), X])


def curvatures(X: Any) -> np.ndarray:
    """Return the eigenvalues of AᵀA/n, ascending, where A is `X` with a bias column.

    Batch descent is stable for rates below 2 divided by the largest.
    """
    A = add_bias_column(X)
    return np.linalg.eigvalsh(A.T @ A / len(A))


def batch_descent(X: Any, y: Any, rate: float, epochs: Any, start: Any = 0.0) -> np.ndarray:
    """Compute the result of the updates θ ← θ − rate·Aᵀ(Aθ − y)/n in closed form.

    A is `X` with a bias column. Along an eigenvector of AᵀA/n with eigenvalue λ, each update
    multiplies the distance to the optimum by 1 − rate·λ.

    Args:
        X: The features, shape (n_rows,) or (n_rows, n_features).
        y: The targets, shape (n_rows,).
        rate: The learning rate.
        epochs: The number of updates, or an array of such numbers.
        start: The initial θ, or one value for all its components.

    Returns:
        θ with the bias first, or one row of θ for each of `epochs`.
    """
    A = add_bias_column(X)
    eigenvalues, eigenvectors = np.linalg.eigh(A.T @ A / len(A))
    optimum = np.linalg.lstsq(A, np.asarray(y, np.float64))[0]
    with np.errstate(over="ignore", invalid="ignore"):
        decay = (1 - rate * eigenvalues) ** np.asarray(epochs)[..., None]
        return np.asarray(optimum + (decay * ((start - optimum) @ eigenvectors)) @ eigenvectors.T)
