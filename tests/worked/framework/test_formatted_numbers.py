from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.worked.framework.formatted_numbers import format_exact, format_rounded, to_fraction


@pytest.mark.parametrize(
    ("number", "expected"),
    [(0.1, "1/10"), (1 / 3, "1/3"), (0.333, "333/1000"), (np.int64(7), "7"), (1e-20, "1e-20")],
)
def test_to_fraction_recovers_the_typed_number(number, expected):
    assert to_fraction(number) == Fraction(expected)


@pytest.mark.parametrize(
    ("value", "prefer_fraction", "expected_tex"),
    [
        ("12", False, "12"),
        ("1/4", False, "0.25"),
        ("1/4", True, r"\frac{1}{4}"),
        ("3/10", True, "0.3"),
        ("-2/3", False, r"-\frac{2}{3}"),
        ("1e-7", False, r"1 \times 10^{-7}"),
    ],
)
def test_format_exact_chooses_a_decimal_or_a_fraction(value, prefer_fraction, expected_tex):
    assert format_exact(Fraction(value), 6, prefer_fraction) == (expected_tex, Fraction(value), 0)


def test_format_exact_returns_none_without_a_short_form():
    assert format_exact(Fraction(1, 201), 6) is None


@pytest.mark.parametrize(
    ("value", "expected_tex"),
    [("0.12345", "0.1235"), ("0.99999", "1.000"), ("1234.4", r"1.234 \times 10^{3}")],
)
def test_format_rounded_rounds_half_up_and_keeps_a_decimal_point(value, expected_tex):
    assert format_rounded(Fraction(value), 4).tex == expected_tex


@given(st.fractions(), st.integers(3, 12))
def test_rounding_error_is_at_most_half_a_unit(value, digits):
    rounded = format_rounded(value, digits)
    assert abs(rounded.value - value) <= rounded.rounding_unit / 2
