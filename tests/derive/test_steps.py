"""`Derivation` accepts true steps, and distinguishes false steps from undecidable ones."""

import pytest
import sympy as sp

from mlcore.core.checks import FalseStep, Unconfirmed
from mlcore.derive.steps import Derivation
from mlcore.show.maths import steps, tex

x, y = sp.symbols("x y", real=True)


@pytest.mark.parametrize(
    ("method", "true_arguments", "false_arguments"),
    [
        ("equal", (sp.Derivative(x**3, x), 3 * x**2), (sp.Derivative(x**3, x), 2 * x**2)),
        ("equal", (sp.eye(2) * 2, sp.diag(2, 2)), (sp.eye(2), sp.ones(2))),
        ("solution", ([x + y - 3, x - y - 1], {x: 2, y: 1}), ([x + y - 3], {x: 2, y: 1})),
        ("solution", ([x - 1], {x: 1}), ([x**2 - 1], {x: 1})),
        ("roots", (x**2 - 1, x, [-1, 1]), (x**2 - 1, x, [1])),
        ("always", (x**2 + 1, 2 * x, x), (x**3, 0, x)),
        ("follows", (x + 2 * y > 0, {x >= 0: 1, y > 0: 2}), (x - y > 0, {x >= 0: 1, y > 0: -1})),
        ("follows", (2 * x >= 0, {x >= 0: 2}), (2 * x > 0, {x >= 0: 2})),
        ("follows", (y >= 0, {y > 0: 1}), (x < 0, {x < 0: 1})),
    ],
)
def test_true_step_is_recorded_and_false_step_raises(method, true_arguments, false_arguments):
    derivation = Derivation()
    derivation.assume(x >= 0, "given")
    derivation.assume(y > 0, "given")
    with pytest.raises(FalseStep, match="invalid step"):
        getattr(derivation, method)(*false_arguments, "invalid step")
    getattr(derivation, method)(*true_arguments, "valid step")
    assert [step.reason for step in derivation.steps] == ["given", "given", "valid step"]


sigma = sp.Lambda(x, 1 / (1 + sp.exp(-x)))
G, H, w, o, E = sp.symbols("G H w o E")
p = sp.Symbol("p", positive=True)
i, n, d = sp.symbols("i n d", integer=True, positive=True)
xs = sp.IndexedBase("x")
X, Y, T = sp.MatrixSymbol("X", n, d), sp.MatrixSymbol("Y", n, 1), sp.MatrixSymbol("T", d, 1)
D = sp.Derivative


def create_derivation():
    derivation = Derivation()
    derivation.let(H, 2 * G, "uses G before its definition")
    derivation.let(G, x**2, "")
    derivation.let(E, (o - y) ** 2 / 2, "")
    derivation.let(o, sigma(w * x), "")
    return derivation


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("equal", (D(H, x), 0)),
        ("equal", (D(E, w), 0)),
        ("equal", (D(w**2, sp.Symbol("w", real=True)), 0)),
        ("always", (x**2, 5, y)),
        ("always", (sp.sqrt(x - 5), 0, x)),
        ("always", (sp.sin(x) + x / 10, 0, x)),
        ("solution", ([x * (x**5 - x - 1)], {x: 0})),
        ("solution", ([x - 1, y**2 + 1], {x: 1})),
        ("roots", (x**2 - 2, x, [])),
        ("solution", ([sp.sin(x) - 1], {x: sp.pi / 2})),
    ],
)
def test_false_step_raises_false_step(method, arguments):
    with pytest.raises(FalseStep, match="does not hold"):
        getattr(create_derivation(), method)(*arguments, "")


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("equal", (sp.gamma(x), sp.erf(x))),
        ("equal", (D(y, x), 0)),
    ],
)
def test_undecidable_step_raises_unconfirmed(method, arguments):
    with pytest.raises(Unconfirmed, match="could not be confirmed"):
        getattr(create_derivation(), method)(*arguments, "")


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("equal", (D(H, x), 4 * x)),
        ("equal", (D(E, w), D(E, o) * D(o, w))),
        ("equal", (D(H, x, 2), 4)),
        ("always", (sp.Abs(x), x, x)),
        ("always", (p - 1, sp.log(p), p)),
        ("equal", (0.1 * x + 0.2 * x, 0.3 * x)),
        ("roots", (2 * x - 1, x, [0.5])),
        ("roots", (x**2 + 1, x, [])),
        ("equal", (sp.tanh(x), 2 * sigma(2 * x) - 1)),
        ("equal", (sp.Sum(xs[i] - sp.Sum(xs[i], (i, 1, n)) / n, (i, 1, n)), 0)),
        (
            "equal",
            (D((X * T - Y).T * (X * T - Y) + p * T.T * T, T), 2 * X.T * (X * T - Y) + 2 * p * T),
        ),
        ("equal", (sp.Integral(G, (x, 0, 3)), 9)),
        ("equal", (D(sp.erf(x), x), 2 * sp.exp(-(x**2)) / sp.sqrt(sp.pi))),
    ],
)
def test_true_step_is_accepted_and_displayed(method, arguments):
    derivation = create_derivation()
    getattr(derivation, method)(*arguments, "the reason")
    assert "the reason" in steps(derivation) and "the reason" in derivation._repr_markdown_()


def test_second_derivative_prints_its_order():
    assert tex(D(H, x, 2)) == r"\frac{\partial^{2} H}{\partial x^{2}}"


@pytest.mark.parametrize(
    ("name", "value", "expected_message"), [(H, x, "already defined"), (w, o + 1, "circular")]
)
def test_invalid_definition_is_rejected(name, value, expected_message):
    with pytest.raises(FalseStep, match=expected_message):
        create_derivation().let(name, value, "")


@pytest.mark.parametrize(
    ("conclusion", "multiples", "expected_message"),
    [
        (y >= 0, {y >= 0: 1}, "not an earlier step"),
        (-x >= 0, {x >= 0: -1}, "weight of x >= 0 is -1"),
        (x > 0, {x >= 0: 1}, "It is strict"),
    ],
)
def test_invalid_weighted_sum_is_rejected_with_cause(conclusion, multiples, expected_message):
    derivation = Derivation()
    derivation.assume(x >= 0, "given")
    with pytest.raises(FalseStep, match=expected_message):
        derivation.follows(conclusion, multiples, "")
