"""Number formatting: exact where that is short, and otherwise rounded."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from numbers import Rational
from typing import NamedTuple, SupportsFloat

import numpy as np

_MAX_DENOMINATOR = 200
_MAX_NUMERATOR = 999
# Powers of ten that delimit positional notation. Other numbers use scientific notation.
_MIN_POSITIONAL_EXPONENT = -4
_ROUNDED_EXPONENT_LIMIT = 7
_EXACT_EXPONENT_LIMIT = 12


class FormattedNumber(NamedTuple):
    """A number as it is printed.

    Attributes:
        tex: The printed TeX.
        value: The value that `tex` denotes.
        rounding_unit: The place value of the last digit if the number is rounded, otherwise 0.
    """

    tex: str
    value: Fraction
    rounding_unit: Fraction = Fraction(0)


def to_fraction(number: SupportsFloat) -> Fraction:
    """Return the fraction that `number` was typed as: 1/10 for `0.1`, and 1/3 for `1 / 3`."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    text = repr(float(number))
    literal = Fraction(text)
    if len(text) < 16:
        return literal
    simplified = literal.limit_denominator(1000)
    return simplified if abs(simplified - literal) < abs(simplified) / 10**15 else literal


def to_fraction_array(array: np.ndarray) -> np.ndarray:
    """Return an object array of the same shape as `array`, with `to_fraction` of each element."""
    return np.asarray(np.vectorize(to_fraction, otypes=[object])(array))


def format_exact(
    value: Fraction, max_digits: int, prefer_fraction: bool = False
) -> FormattedNumber | None:
    """Format `value` without rounding, as an integer, a decimal or a small fraction.

    Args:
        value: The number to format.
        max_digits: The maximum number of significant digits of a decimal.
        prefer_fraction: Use a small fraction even where a decimal fits, unless its denominator
            is a multiple of 5.

    Returns:
        The formatted number, or None if `value` has no short exact form.
    """
    if value.denominator == 1 and abs(value) < 10**_EXACT_EXPONENT_LIMIT:
        return FormattedNumber(str(value), value)
    decimal = _to_decimal(value, max_digits).normalize()
    is_short_decimal = decimal == value
    is_small_fraction = (
        1 < value.denominator <= _MAX_DENOMINATOR and abs(value.numerator) <= _MAX_NUMERATOR
    )
    is_fraction_preferred = prefer_fraction and value.denominator % 5 != 0
    if is_small_fraction and (is_fraction_preferred or not is_short_decimal):
        sign = "-" if value < 0 else ""
        tex = rf"{sign}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
        return FormattedNumber(tex, value)
    if is_short_decimal:
        return FormattedNumber(_format_decimal(decimal, is_rounded=False), value)
    return None


def format_rounded(value: Fraction, digits: int) -> FormattedNumber:
    """Return `value` rounded half up to `digits` significant digits, with trailing zeros kept."""
    decimal = _to_decimal(value, digits)
    rounding_unit = Decimal(1).scaleb(decimal.adjusted() - digits + 1)
    decimal = decimal.quantize(rounding_unit, context=Context(prec=digits))
    tex = _format_decimal(decimal, is_rounded=True)
    return FormattedNumber(tex, Fraction(decimal), Fraction(rounding_unit))


def count_digits_to_tenths(value: Fraction) -> int:
    """Return the number of significant digits of `value` down to its first decimal place.

    That many digits keep a large number out of scientific notation. From 10**7 the result is 0,
    because scientific notation is then preferred.
    """
    exponent = _to_decimal(value, 3).adjusted()
    return exponent + 2 if exponent < _ROUNDED_EXPONENT_LIMIT else 0


def _to_decimal(value: Fraction, digits: int) -> Decimal:
    return Context(digits, ROUND_HALF_UP).divide(Decimal(value.numerator), value.denominator)


def _format_decimal(decimal: Decimal, is_rounded: bool) -> str:
    """Return TeX in which a rounded number has a decimal point, unlike an exact integer."""
    positional = f"{decimal:f}"
    is_in_range = _MIN_POSITIONAL_EXPONENT <= decimal.adjusted() < _EXACT_EXPONENT_LIMIT
    if is_in_range and ("." in positional or not is_rounded):
        return positional
    mantissa, exponent = f"{decimal:e}".split("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}"
