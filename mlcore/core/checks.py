"""Comparing two numeric computations of one result. Unlike `Derivation`, this needs no sympy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.core.errors import MlcoreError

_ZERO_TOLERANCE = 1e-12
_MAX_VALUES_SHOWN = 9


class FalseStep(MlcoreError):
    """A step of a derivation is false, or two computations of one result differ."""


class Unconfirmed(FalseStep):
    """A step of a derivation was neither confirmed nor refuted."""


def agree(first: Any, second: Any, what: str, tolerance: float = 1e-9) -> None:
    """Check that two computations give the same numbers.

    Args:
        first: A number or an array.
        second: The same, of the same shape apart from axes of length 1.
        what: The name of the result, for the error message.
        tolerance: The maximum difference, relative to the largest magnitude in either.

    Raises:
        FalseStep: If the shapes or the values differ, or a value is NaN.
    """
    a, b = (np.asarray(values, dtype=np.complex128).squeeze() for values in (first, second))
    message = f"The two computations of {what} disagree"
    if a.shape != b.shape:
        raise FalseStep(f"{message} in shape: first has {a.shape} and second has {b.shape}.")
    is_finite = np.isfinite(a) & np.isfinite(b)
    finite_a, finite_b = a[is_finite], b[is_finite]
    max_difference = tolerance * np.abs([finite_a, finite_b]).max(initial=0)
    # Exactly 0 gives no scale, and the other computation may reach it only to within rounding.
    if not (finite_a.any() and finite_b.any()):
        max_difference = max(max_difference, _ZERO_TOLERANCE)
    has_finite_mismatch = (np.abs(finite_a - finite_b) > max_difference).any()
    if has_finite_mismatch or (a[~is_finite] != b[~is_finite]).any():
        raise FalseStep(
            f"{message}: first is {_format_values(a)} and second is {_format_values(b)}; "
            f"the relative tolerance is {tolerance:g}."
        )


def _format_values(values: NDArray[np.complex128]) -> str:
    return str((values if values.imag.any() else values.real).ravel()[:_MAX_VALUES_SHOWN])
