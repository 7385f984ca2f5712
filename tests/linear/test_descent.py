import math

import numpy as np
import pytest

from mlcore import MlcoreError
from mlcore.linear.descent import curvatures, descend


def compute_quartic_gradient(x):
    return 4 * (x - 1) ** 3


@pytest.mark.parametrize(
    ("rate", "schedule", "outcome", "path"),
    [
        (1, "fixed", "diverged", [0, 4, -104]),
        (0.5, "fixed", "cycling", [0, 2, 0]),
        (0.25, "fixed", "converged", [0, 1]),
        (1, "halve", "diverged", [0, 4, -50, 132601]),
        (1, "backtrack", "converged", [0, 1]),
    ],
)
def test_quartic_outcome_and_path(rate, schedule, outcome, path):
    result = descend(compute_quartic_gradient, 0, rate, schedule)
    assert (result.outcome, result.path[: len(path)].tolist()) == (outcome, path)


@pytest.mark.parametrize(
    ("rate", "updates", "x"), [(0.1, 28008, 0.9933205354), (0.01, 60342, 0.9856094565)]
)
def test_quartic_update_count_at_small_rates(rate, updates, x):
    result = descend(compute_quartic_gradient, 0, rate)
    assert (result.updates, result.x) == (updates, pytest.approx(x, abs=1e-10))


def test_nan_and_domain_errors_are_divergence():
    assert descend(lambda x: math.nan, 0, 1).outcome == "diverged"
    assert descend(math.log, 0.5, 1e3).outcome == "diverged"


def test_update_limit_is_not_convergence():
    result = descend(compute_quartic_gradient, 0, 0.01, "fixed", 2**-23, 9)
    assert (result.outcome, result.updates) == ("out of iterations", 9)


@pytest.mark.parametrize(
    ("gradient", "error_type"),
    [
        (lambda x: x + "1", TypeError),
        (lambda x: np.ones(2) + np.ones(3), ValueError),
        (lambda x: int("one"), ValueError),
    ],
)
def test_other_gradient_errors_propagate(gradient, error_type):
    with pytest.raises(error_type):
        descend(gradient, 0, 0.1)


def test_vector_descent_converges_to_least_squares_solution():
    A, y = np.random.RandomState(0).randn(9, 3), np.arange(9.0)
    result = descend(lambda theta: A.T @ (A @ theta - y), [0, 0, 0], 0.02, tolerance=1e-12)
    assert result.outcome == "converged"
    assert result.x == pytest.approx(np.linalg.lstsq(A, y)[0])


def test_vector_cycle_is_detected():
    assert descend(lambda theta: 2 * theta, [1, 2], 1).outcome == "cycling"


@pytest.mark.parametrize(
    ("start", "rate", "schedule", "message"),
    [
        ([1, 2], 1, "fixed", r"shape \(\); expected start's shape, \(2,\)"),
        (0, -1, "fixed", "rate must be positive and finite, not -1"),
        (0, 1, "adam", "schedule must be one of .*, not 'adam'"),
    ],
)
def test_invalid_arguments_are_rejected(start, rate, schedule, message):
    with pytest.raises(MlcoreError, match=message):
        descend(lambda x: 1.0, start, rate, schedule)


def test_largest_curvature_gives_known_stability_limit():
    assert 2 / curvatures(np.arange(100.0))[-1] == pytest.approx(6.1e-4, rel=0.01)
