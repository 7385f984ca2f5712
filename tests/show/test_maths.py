import numpy as np
import pytest
import sympy as sp

from mlcore.core.solution_marker import SOLUTION_MARKER
from mlcore.derive.steps import Derivation
from mlcore.show.maths import steps, tex


@pytest.fixture
def derivation():
    x, derivation = sp.Symbol("x"), Derivation()
    derivation.equal((x + 1) ** 2, x**2 + 2 * x + 1, "expanding")
    derivation.then(x * (x + 2) + 1, "factoring")
    return derivation


def test_a_transpose_uses_top():
    X = sp.MatrixSymbol("X", 3, 2)
    assert tex(X.T * X) == r"X^\top X"


def test_numbers_and_arrays_are_converted_to_tex():
    assert (tex(-12345), tex(1.5e-9)) == ("-12{,}345", r"1.5 \times 10^{-9}")
    assert tex(np.eye(2)) == r"\begin{bmatrix}1 & 0 \\ 0 & 1\end{bmatrix}"


def test_in_a_render_each_line_of_a_derivation_is_marked_as_a_solution(derivation, quarto_render):
    lines = steps(derivation).plain.splitlines()
    assert [line.endswith(SOLUTION_MARKER) for line in lines] == [True, True]


def test_outside_a_render_a_derivation_has_no_solution_marker(derivation):
    assert SOLUTION_MARKER not in steps(derivation).plain
