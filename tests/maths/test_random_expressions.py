"""Property tests of the checker on random expressions, with Python's arithmetic as the oracle."""

import math
import re
from random import Random

import pytest

from tests.maths.helpers import check_latex

# Each template is a Python expression, followed by its LaTeX spellings. A and B are operands.
OPERATOR_TEMPLATES = [
    ("(A + B)", "(A + B)", r"\left( B+A \right)", r"\big[A \, + B\big]"),
    ("(A - B)", "(A - B)", r"\left(-B + A\right)"),
    ("(A * B)", r"(A \cdot B)", r"((A)(B))", r"(B \times A)"),
    ("(A / (1 + B**2))", r"(\frac{A}{1 + {B}^2})", r"(A / (1 + (B)^{2}))"),
    ("(A**2)", "((A)^2)", r"({\left(A\right)}^{2})"),
    ("exp(sin(A))", r"(e^{\sin(A)})", r"(\exp\left(\sin(A)\right))"),
    ("log(2 + A**2)", r"(\ln(2 + (A)^2))", r"(\log \left( (A)^2 + 2 \right))"),
    ("sqrt(1 + A**2)", r"(\sqrt{1 + (A)^2})", r"((1 + (A)^2)^{\frac12})"),
    ("tanh(A)", r"(\tanh(A))", r"(\operatorname{tanh}(A))"),
    ("abs(A)", r"(\lvert A \rvert)", r"(\left| A \right|)"),
]
LEAF_TEMPLATES = [
    ("x", "x"),
    ("y", r"\theta_1"),
    ("2", "2"),
    ("3", "3"),
    ("0.5", "0.5", r"(\tfrac12)"),
]
X, Y = 0.7, -1.3

pytestmark = pytest.mark.parametrize("seed", range(60))


def generate_expression(rng, depth=3):
    """Return one expression in Python, and in two LaTeX spellings."""
    python, *spellings = rng.choice(OPERATOR_TEMPLATES if depth else LEAF_TEMPLATES)
    templates = [python, rng.choice(spellings), rng.choice(spellings)]
    operands = {name: generate_expression(rng, rng.randrange(depth)) for name in "AB" if depth}
    return [
        re.sub("[AB]", lambda match, index=index: operands[match[0]][index], template)
        for index, template in enumerate(templates)
    ]


def evaluate_python(source):
    return eval(source, vars(math) | {"x": X, "y": Y})


def test_two_spellings_are_equal(seed):
    _, first, second = generate_expression(Random(seed))
    [claim] = check_latex(f"0 + {first} = {second}")
    assert claim.verdict in ("proved", "tested"), claim


def test_value_matches_python_to_six_decimals(seed):
    python, tex, _ = generate_expression(Random(seed))
    definitions = (f"$x = {X}$", rf"$\theta_1 = {Y}$")
    expected = evaluate_python(python)
    [correct] = check_latex(*definitions, rf"0 + {tex} \approx {expected:.6f}")
    [incorrect] = check_latex(*definitions, rf"0 + {tex} \approx {expected + 2e-6:.6f}")
    assert correct.verdict in ("proved", "tested"), correct
    assert incorrect.verdict == "false", incorrect


def test_mutation_is_refuted_if_it_changes_value(seed):
    python, first, second = generate_expression(Random(seed))
    for old, new_python, new_tex in (("x", "y", r"\\theta_1"), ("3", "2", "2")):
        mutated_python = re.sub(rf"\b{old}\b", new_python, python)
        mutated_tex = re.sub(rf"(?<![a-z]){old}", new_tex, second)
        if abs(evaluate_python(mutated_python) - evaluate_python(python)) > 1e-9:
            [claim] = check_latex(f"0 + {first} = {mutated_tex}")
            assert claim.verdict == "false", claim
