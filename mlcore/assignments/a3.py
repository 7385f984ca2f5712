"""Linear regression in closed form, and gradient descent in one variable."""

from collections.abc import Callable

import numpy as np


def read_data(path: str) -> tuple[np.ndarray, np.ndarray]:
    """The features and the target of a CSV file, less its header row and its index column."""
    table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2, quotechar='"', encoding="latin-1")
    return table[:, 1:-1], table[:, -1]


def learn_scale(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and sample deviation. A constant feature is left unscaled."""
    deviation = X.std(axis=0, ddof=1)
    return X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, deviation, 1)


def design_matrix(X: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """A bias column of ones, and then the standardised features."""
    return np.column_stack([np.ones(len(X)), (X - mean) / deviation])


def closed_form(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """theta = (X'X)^-1 X'y. The pseudo-inverse is the inverse whenever there is one."""
    return np.linalg.pinv(X.T @ X) @ X.T @ y


def descend(
    gradient: Callable[[float], float], x: float, eta: float, rule: str = "fixed"
) -> tuple[list[float], float, str]:
    """Step downhill until x moves by less than 2^-23. Returns every x, the last rate and why.

    When a step flips the gradient's sign, the rule "halve" halves the rate for the next step.
    The rule "retry" takes that step back as well.
    """
    path, seen = [float(x)], set()
    while len(path) <= 1_000_000:
        x = path[-1]
        if not abs(x) < 1e15:  # which is true of NaN too
            return path, eta, "diverged"
        if (x, eta) in seen:
            return path, eta, "cycling"
        seen.add((x, eta))
        new_x = float(x - eta * gradient(x))
        if rule != "fixed" and not gradient(x) * gradient(new_x) >= 0:
            eta /= 2
            if rule == "retry":
                continue
        path.append(new_x)
        if abs(new_x - x) < 2**-23:
            return path, eta, "converged"
    return path, eta, "out of iterations"
