"""Moves a sample point numerically until it satisfies a system of equations."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from mlcore.maths.arithmetic.errors import UndefinedValueError
from mlcore.maths.arithmetic.linear_algebra import reduce_rows
from mlcore.maths.arithmetic.scalars import (
    ONE,
    ZERO,
    Dual,
    Interval,
    Scalar,
    allocate_tag,
    get_bounds,
    get_midpoint,
    get_sign,
    split_dual,
    strip_tangents,
)
from mlcore.maths.evaluation.frames import VariableKey
from mlcore.maths.verification.sample_points import SamplePoint

type ResidualFunction = Callable[[SamplePoint], list[Scalar]]

_ITERATE_DENOMINATOR = 2**260  # iterates are rounded to it, so that fractions stay short
# The step size that ends the iteration, and the radius of the interval that is returned.
_TOLERANCE, _RADIUS = Fraction(1, 2**200), Fraction(1, 2**150)
_MULTIPLE_ROOT_TOLERANCE, _MULTIPLE_ROOT_RADIUS = Fraction(1, 2**70), Fraction(1, 2**60)
_BISECTION_STEPS = 20
_BRACKETING_GRID = sorted(
    sign * Fraction(7, 3) ** exponent * Fraction(11, 10)
    for exponent in range(-12, 24)
    for sign in (1, -1)
)


def solve_equations(
    start: SamplePoint,
    compute_residuals: ResidualFunction,
    unknowns: list[VariableKey],
    max_steps: int,
) -> SamplePoint:
    """Solve a system by Newton's method, which is exact in one step if the system is linear.

    Args:
        start: The initial point.
        compute_residuals: Returns left − right for each equation at a point.
        unknowns: The variables that may change.
        max_steps: The limit on iterations.

    Returns:
        An exact solution, or an approximate one whose `unknowns` are intervals.

    Raises:
        UndefinedValueError: The iteration does not converge, or leaves the equations' domain.
    """

    def make_point(values: Sequence[Scalar]) -> SamplePoint:
        return start.replace_reals(dict(zip(unknowns, values, strict=True)))

    def compute_at_values(values: Sequence[Scalar]) -> list[Scalar]:
        return compute_residuals(make_point(values))

    values = [get_midpoint(start.reals[key]) for key in unknowns]
    previous_step_size, is_multiple_root = ZERO, False
    for iteration in range(max_steps):
        step = _compute_newton_step(compute_at_values, values)
        step_size = max(map(abs, step))
        multiplicity = _estimate_multiplicity(previous_step_size, step_size)
        previous_step_size = step_size if multiplicity == 1 else ZERO
        is_multiple_root |= multiplicity > 1
        values = [value - multiplicity * change for value, change in zip(values, step, strict=True)]
        candidate = [value.limit_denominator(1000) for value in values] if iteration else values
        with suppress(UndefinedValueError):
            if all(isinstance(x, Fraction) and not x for x in compute_at_values(candidate)):
                return make_point(candidate)
        if step_size < (_MULTIPLE_ROOT_TOLERANCE if is_multiple_root else _TOLERANCE):
            radius = _MULTIPLE_ROOT_RADIUS if is_multiple_root else _RADIUS
            return make_point([Interval.from_bounds(x - radius, x + radius) for x in values])
        values = [_round_to_denominator(value, _ITERATE_DENOMINATOR) for value in values]
    raise UndefinedValueError


def move_near_sign_change(
    point: SamplePoint, compute_residuals: ResidualFunction, key: VariableKey, choice_index: int
) -> SamplePoint:
    """Find a starting point for a root that may be far from any sampled value.

    Args:
        point: Supplies the other variables, and is returned if there is no sign change.
        compute_residuals: Returns the residual of one equation at a point.
        key: The variable to change.
        choice_index: Selects a sign change on the grid, modulo their number.

    Returns:
        A copy of `point` near that sign change, refined by bisection.
    """

    def compute_sign(x: Fraction) -> int:
        try:
            return get_sign(compute_residuals(point.replace_reals({key: x}))[0])
        except UndefinedValueError:
            return 0

    signs = [(x, compute_sign(x)) for x in _BRACKETING_GRID]
    brackets = [
        (low, high, low_sign)
        for (low, low_sign), (high, high_sign) in pairwise(signs)
        if low_sign * high_sign < 0
    ]
    if not brackets:
        return point
    low, high, low_sign = brackets[choice_index % len(brackets)]
    for _ in range(_BISECTION_STEPS):
        midpoint = (low + high) / 2
        low, high = (midpoint, high) if compute_sign(midpoint) == low_sign else (low, midpoint)
    return point.replace_reals({key: low})


def _estimate_multiplicity(previous_step_size: Fraction, step_size: Fraction) -> int:
    """Near a root of multiplicity m, each step is (m − 1)/m of the previous one."""
    if not 0 < step_size < previous_step_size < Fraction(1, 10):
        return 1
    estimate = previous_step_size / (previous_step_size - step_size)
    return round(estimate) if estimate < 7 and abs(estimate - round(estimate)) < 0.1 else 1


def _compute_newton_step(
    compute_residuals: Callable[[Sequence[Scalar]], list[Scalar]], values: list[Fraction]
) -> list[Fraction]:
    """Return the minimum-norm step Jᵀ(JJᵀ)⁻¹r, for the Jacobian J and the residuals r."""
    jacobian_columns = []
    for index, value in enumerate(values):
        tag = allocate_tag()
        residuals = compute_residuals(
            [*values[:index], Dual(tag, value, ONE), *values[index + 1 :]]
        )
        jacobian_columns.append([_to_short_fraction(split_dual(x, tag)[1]) for x in residuals])
    max_derivative = max(abs(entry) for column in jacobian_columns for entry in column)
    max_error = max_derivative * _MULTIPLE_ROOT_TOLERANCE
    if any(high - low > max_error for low, high in map(get_bounds, residuals)):
        raise UndefinedValueError  # the function is so flat that rounding error could mimic a root
    jacobian = list(zip(*jacobian_columns, strict=True))
    augmented = [
        [*(_compute_dot_product(row, other) for other in jacobian), _to_short_fraction(residual)]
        for row, residual in zip(jacobian, residuals, strict=True)
    ]
    pivot_columns, _ = reduce_rows(augmented, len(residuals))
    if not pivot_columns:
        raise UndefinedValueError
    weights = [ZERO] * len(residuals)
    for row, pivot_column in zip(augmented, pivot_columns, strict=False):
        weights[pivot_column] = get_midpoint(row[-1])
    return [_compute_dot_product(column, weights) for column in jacobian_columns]


def _to_short_fraction(x: Scalar) -> Fraction:
    x = strip_tangents(x)
    if isinstance(x, Fraction) and x.denominator < _ITERATE_DENOMINATOR:
        return x
    return _round_to_denominator(get_midpoint(x), _ITERATE_DENOMINATOR**2)


def _round_to_denominator(x: Fraction, denominator: int) -> Fraction:
    return Fraction(round(x * denominator), denominator)


def _compute_dot_product(a: Sequence[Fraction], b: Sequence[Fraction]) -> Fraction:
    return sum((x * y for x, y in zip(a, b, strict=True)), ZERO)
