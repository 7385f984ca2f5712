"""An enclosure contains the value at each point of its box, with mpmath as the oracle."""

import math
from random import Random

import mpmath
import pytest
import sympy

from mlcore.maths.verification.float_intervals import compile_enclosure

x, y = sympy.symbols("x y", real=True)
EXPRESSIONS = [
    x**3 - 2 * x * y + y**2,
    1 / (x - y) + x**-2,
    sympy.exp(-(x**2)) * y,
    sympy.log(x) + sympy.sqrt(y),
    sympy.sin(3 * x) - sympy.cos(x * y),
    sympy.atan(x) * abs(y - sympy.pi) + 2**x,
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_enclosure_contains_values(expression):
    rng = Random(0)
    enclose = compile_enclosure(expression, [x, y])
    evaluate = sympy.lambdify([x, y], expression, "mpmath")
    checked_count = 0
    for _ in range(500):
        point = [rng.choice((1, -1)) * 10 ** rng.uniform(-3, 3) for _ in "xy"]
        widths = (0, 1e-9, 0.1, 2, 50, math.inf)
        box = tuple((value - rng.choice(widths), value + rng.choice(widths)) for value in point)
        with mpmath.workdps(50):
            value = evaluate(*map(mpmath.mpf, point))
        if isinstance(value, mpmath.mpf):
            low, high = enclose(box)
            assert low <= value <= high, box
            checked_count += 1
    assert checked_count > 100
