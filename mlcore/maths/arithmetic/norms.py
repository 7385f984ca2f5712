"""Maxima, minima, absolute values and norms."""

from fractions import Fraction
from functools import partial, reduce

from mlcore.maths.arithmetic import linear_algebra
from mlcore.maths.arithmetic.arrays import (
    ScaledIdentity,
    Value,
    describe_shape,
    is_array,
    is_matrix,
    list_entries,
    map_entries,
)
from mlcore.maths.arithmetic.elementary_functions import (
    apply_primitive,
    compute_power,
)
from mlcore.maths.arithmetic.errors import UndefinedValueError
from mlcore.maths.arithmetic.scalars import (
    HALF,
    Dual,
    Scalar,
    get_sign,
    subtract_scalars,
)
from mlcore.maths.errors import UnsupportedNotationError

MAXIMUM, MINIMUM = 1, -1  # values of `direction`


def _find_extremum(direction: int, *scalars: Scalar) -> Scalar:
    extremum = scalars[0]
    for candidate in scalars[1:]:
        difference = subtract_scalars(candidate, extremum)
        comparison = direction * get_sign(difference)
        if comparison > 0:
            extremum = candidate
        elif not comparison and isinstance(difference, Dual):
            raise UndefinedValueError  # not differentiable at a tie
        elif not comparison and not isinstance(difference, Fraction):
            # The intervals overlap, and ½(a + b ± |a − b|) encloses the result in either order.
            signed_distance = apply_primitive("abs", difference) * Fraction(direction)
            extremum = (candidate + extremum + signed_distance) * HALF
    return extremum


def apply_extremum(direction: int, *operands: Value) -> Value:
    """Return the extremum in `direction` of one operand's entries, or of `operands` by entry."""
    if len(operands) == 1:
        return _find_extremum(direction, *list_entries(operands[0]))
    return map_entries(partial(_find_extremum, direction), *operands)


def compute_norm(order: str, x: Value) -> Scalar:
    """Return the norm of `x` whose subscript is `order`: "", "1", "2", "F" or "∞"."""
    if isinstance(x, ScaledIdentity) or (is_matrix(x) and order != "F"):
        raise UnsupportedNotationError(
            "The only supported matrix norm is the Frobenius norm of a matrix of known size. "
            r"Write \lVert A \rVert_F."
        )
    if order not in ("1", "∞"):
        return compute_power(linear_algebra.compute_inner_product(x, x), HALF)
    absolute_values = [apply_primitive("abs", entry) for entry in list_entries(x)]
    if order == "1":
        return reduce(linear_algebra.add_values, absolute_values)
    return _find_extremum(MAXIMUM, *absolute_values)


def compute_absolute_value(x: Value) -> Scalar:
    """Return |`x`|; raise `UnsupportedNotationError` for an array."""
    if is_array(x):
        raise UnsupportedNotationError(
            rf"`|A|` is ambiguous for {describe_shape(x)}. Write \det A or \lVert A \rVert."
        )
    return map_entries(partial(apply_primitive, "abs"), x)
