from fractions import Fraction

import pytest

from mlcore import MlcoreError
from mlcore.worked.framework.terms import apply_log, apply_sqrt, make_integer_term

TWO, THREE, MINUS_FOUR = map(make_integer_term, (2, 3, -4))


@pytest.mark.parametrize(
    ("term", "expected_tex", "expected_value"),
    [
        ((TWO + THREE) * TWO, r"(2 + 3) \times 2", 10),
        (TWO - (THREE - 1), "2 - (3 - 1)", 0),
        (TWO + MINUS_FOUR, "2 + (-4)", -2),
        (MINUS_FOUR**2, "(-4)^{2}", 16),
        (-(TWO + THREE), "-(2 + 3)", -5),
        ((TWO / THREE) ** 2, r"\left(\frac{2}{3}\right)^{2}", Fraction(4, 9)),
    ],
)
def test_parentheses_preserve_the_value(term, expected_tex, expected_value):
    assert (term.numeric_tex, term.value) == (expected_tex, expected_value)


def test_formula_uses_symbols_until_one_is_dropped():
    a, b = TWO.with_symbol("a"), THREE.with_symbol("b")
    assert (a * b + 1).formula.tex == r"a\, b + 1"
    assert (a * b.drop_formula() + 1).formula is None


def test_only_rational_results_are_exact():
    assert apply_sqrt(make_integer_term(9)).is_exact
    assert not apply_sqrt(TWO).is_exact


def test_equal_irrational_values_cancel_exactly():
    difference = apply_log(TWO) + apply_log(THREE) - apply_log(TWO * THREE)
    assert difference.value == 0
    assert difference.is_exact


def test_complex_result_is_rejected():
    with pytest.raises(MlcoreError, match=r"sqrt\{-4\}\$ is undefined"):
        apply_sqrt(MINUS_FOUR)
