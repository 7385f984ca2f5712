"""Finds the sign changes of switch values along one variable, by a grid search and bisection.

Unlike Newton's method, it needs no slope, and it works on integers.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise

from mlcore.maths.arithmetic.errors import UndefinedValueError
from mlcore.maths.arithmetic.scalars import ZERO, Scalar, get_sign
from mlcore.maths.errors import UnsupportedNotationError
from mlcore.maths.evaluation.frames import VariableKey
from mlcore.maths.verification.constraints import ConstraintSampler
from mlcore.maths.verification.equation_solver import solve_equations
from mlcore.maths.verification.sample_points import SamplePoint
from mlcore.maths.verification.switch_points import SwitchRecorder

type _Signs = dict[int, int]  # of the first switch value of each node, by its `id`

_MAX_VARIABLES, _MAX_CONSTANTS, _MAX_CROSSINGS = 3, 8, 4
_REAL_BISECTION_STEPS, _INTEGER_BISECTION_STEPS, _MAX_NEWTON_STEPS = 16, 64, 8
_MAX_SIZE = Fraction(100)  # larger sums are left to the tests of growing sizes
_MAGNITUDES = [Fraction(10) ** exponent for exponent in (-12, -6, -2, 0, 1, 2, 3, 4, 6, 12, 18)]


def list_scalar_keys(base: SamplePoint) -> list[VariableKey]:
    """Return the variables of `base` to search along. A size of an array is not one."""
    integer_keys = [
        key
        for key in base.list_integer_keys()
        if key[0] not in base.size_names or not base.has_arrays
    ]
    scalar_keys = [key for key in base.list_continuous_keys() if not key[1]]
    entry_keys = [key for key in base.list_continuous_keys() if key[1] and not base.has_arrays]
    return [*integer_keys, *scalar_keys, *entry_keys[:1]][:_MAX_VARIABLES]


def generate_crossing_points(
    sampler: ConstraintSampler, base: SamplePoint, key: VariableKey
) -> Iterator[SamplePoint]:
    """Yield points on a grid, and at and around each sign change between its values.

    Args:
        sampler: Supplies the claim.
        base: Supplies the other variables. The points may be infeasible.
        key: The variable to change.
    """
    is_integer = key in base.list_integer_keys()
    compute_signs = cache(partial(_compute_signs, sampler, base, key))
    for direction in (1, -1):
        grid = _list_grid_values(sampler, key, direction, is_integer)
        crossing_count = 0
        for near, far in pairwise(grid):
            yield base.move_to_root(key, far)
            for node_id, sign in compute_signs(near).items():
                if (
                    sign * compute_signs(far).get(node_id, 0) < 0
                    and crossing_count < _MAX_CROSSINGS
                ):
                    crossing_count += 1
                    ends = _bisect_interval(compute_signs, node_id, near, far, is_integer)
                    yield from (base.move_to_root(key, x) for x in ends)
                    if not is_integer:
                        with suppress(UndefinedValueError, UnsupportedNotationError):
                            yield _refine_root(
                                sampler, base.move_to_root(key, ends[0]), key, node_id
                            )


def _list_grid_values(
    sampler: ConstraintSampler, key: VariableKey, direction: int, is_integer: bool
) -> list[Fraction]:
    """Return values of `key` that have the sign `direction`, in order of magnitude."""
    low, high = sampler.space.get_bounds(key)
    if key[0] in sampler.ranges.size_names:
        low = Fraction(sampler.space.get_min_size(key[0]))
        high = min(high or _MAX_SIZE, _MAX_SIZE) if sampler.has_arrays_or_sums else high
    constants = sampler.constants[-_MAX_CONSTANTS:]
    values = {direction * x for x in (ZERO, *_MAGNITUDES, *constants, *(2 * c for c in constants))}
    values = {x if low is None else max(x, low) for x in values}
    values = {x if high is None else min(x, high) for x in values}
    return sorted({Fraction(round(x)) for x in values} if is_integer else values, key=abs)


def _compute_signs(
    sampler: ConstraintSampler, base: SamplePoint, key: VariableKey, x: Fraction
) -> _Signs:
    switch_values = SwitchRecorder(sampler, base.move_to_root(key, x)).switch_values
    return {node_id: get_sign(values[0]) for node_id, values in switch_values.items()}


def _bisect_interval(
    compute_signs: Callable[[Fraction], _Signs],
    node_id: int,
    near: Fraction,
    far: Fraction,
    is_integer: bool,
) -> tuple[Fraction, Fraction]:
    """Return two close values between `near` and `far` at which the sign of `node_id` differs."""
    near_sign = compute_signs(near)[node_id]
    for _ in range(_INTEGER_BISECTION_STEPS if is_integer else _REAL_BISECTION_STEPS):
        middle = Fraction((near + far) // 2) if is_integer else (near + far) / 2
        if middle in (near, far):
            break
        is_near_side = compute_signs(middle).get(node_id) == near_sign
        near, far = (middle, far) if is_near_side else (near, middle)
    return near, far


def _refine_root(
    sampler: ConstraintSampler, start: SamplePoint, key: VariableKey, node_id: int
) -> SamplePoint:
    """Return `start` with `key` at the zero of a switch value, as an interval if irrational."""

    def compute_residuals(point: SamplePoint) -> list[Scalar]:
        if not (values := SwitchRecorder(sampler, point).switch_values.get(node_id)):
            raise UndefinedValueError
        return values[:1]

    return solve_equations(start, compute_residuals, [key], _MAX_NEWTON_STEPS)
