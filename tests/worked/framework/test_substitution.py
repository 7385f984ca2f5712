import pytest
import sympy as sp

from mlcore import MlcoreError
from mlcore.worked.framework.substitution import substitute_values
from tests.worked.helpers import x


@pytest.mark.parametrize(
    ("expression", "expected_tex"),
    [
        (x**2 - 3 * x, r"(-2)^{2} - 3 \times (-2)"),
        (1 / x, r"\frac{1}{-2}"),
        (sp.Abs(x), r"\left|-2\right|"),
        (sp.atan(x), r"\arctan(-2)"),
    ],
)
def test_substituted_term_matches_sympy(builder, expression, expected_tex):
    term = substitute_values(builder, expression, {x: builder.make_input_term(-2)})
    assert term.numeric_tex == expected_tex
    assert float(term) == pytest.approx(float(expression.subs(x, -2)))


def test_division_by_zero_names_the_point(builder):
    with pytest.raises(MlcoreError, match="divides by zero at x = 1"):
        substitute_values(builder, 1 / (x - 1), {x: builder.make_input_term(1)})
