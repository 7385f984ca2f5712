"""Decides whether a relation holds between two values."""

from mlcore.maths.arithmetic.arrays import (
    Value,
    is_array,
    list_differences,
    list_entries,
    map_entries,
)
from mlcore.maths.arithmetic.linear_algebra import is_positive_definite
from mlcore.maths.arithmetic.scalars import Interval, Scalar, get_sign, subtract_scalars

_ALLOWED_SIGNS = {"<": (-1,), "≤": (-1, 0), ">": (1,), "≥": (0, 1)}  # of left − right
DEFINITENESS_OPERATORS = ("≻", "⪰", "≺", "⪯")


def compare_values(operator: str, left: Value, right: Value) -> bool:
    """Return whether `left` `operator` `right` holds.

    An inequality must hold for every entry. An array equals a scalar only if both are zero.
    """
    if operator == "≠":
        return not compare_values("=", left, right)
    if _has_shape_mismatch(left, right):
        return False
    if operator in DEFINITENESS_OPERATORS:
        larger, smaller = (left, right) if operator in "≻⪰" else (right, left)
        if is_array(left) != is_array(right) and get_sign(right if is_array(left) else left):
            return False
        difference = map_entries(subtract_scalars, larger, smaller)
        return is_positive_definite(difference, allow_singular=operator in "⪰⪯")
    if operator in _ALLOWED_SIGNS:
        signs = map(get_sign, list_differences(left, right))
        return all(sign in _ALLOWED_SIGNS[operator] for sign in signs)
    if is_array(left) != is_array(right) and get_sign(right if is_array(left) else left):
        return False
    return all(list_entries(map_entries(_is_equal, left, right)))


def is_inconclusive(left: Value, right: Value) -> bool:
    """Return whether some entries of `left` and `right` are equal only to interval precision."""
    if _has_shape_mismatch(left, right):
        return False
    return any(isinstance(x, Interval) and not get_sign(x) for x in list_differences(left, right))


def _has_shape_mismatch(left: Value, right: Value) -> bool:
    return is_array(left) and is_array(right) and left.shape != right.shape


def _is_equal(a: Scalar, b: Scalar) -> bool:
    return not get_sign(subtract_scalars(a, b))
