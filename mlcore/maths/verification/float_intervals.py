"""Encloses the range of a sympy expression over a box, in outward-rounded floating point.

Unlike the evaluator's intervals, these may be wide or unbounded. An enclosure covers the points
of the box at which the expression is defined.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import sympy

from mlcore.maths.arithmetic.errors import NotSymbolicError

type Bounds = tuple[float, float]
type Box = tuple[Bounds, ...]
type Enclosure = Callable[[Box], Bounds]

REAL_LINE: Bounds = (-math.inf, math.inf)
_RELATIVE_ERROR = 1e-15  # several units in the last place, which covers the C library's functions
_TINY, _HUGE = 1e-300, 1e300
_MAX_EXPONENT, _MAX_PERIODIC_ARGUMENT, _PHASE_ERROR = 690, 1e8, 1e-6


def compile_enclosure(expression: Any, symbols: Sequence[Any]) -> Enclosure:
    """Return a function from bounds on `symbols` to bounds on `expression`.

    Raises:
        NotSymbolicError: `expression` contains an unsupported function.
    """
    if expression.is_Symbol:
        index = symbols.index(expression)
        return lambda box: box[index]
    if expression.is_Rational or expression.is_NumberSymbol:
        if expression and not _TINY < abs(expression) < _HUGE:
            raise NotSymbolicError
        value = float(expression)
        bounds = (value, value) if expression.is_Integer and abs(value) < 2**53 else None
        constant = bounds or _round_outwards(value, value)
        return lambda box: constant
    if expression.is_Pow and expression.exp.is_Integer:
        base = compile_enclosure(expression.base, symbols)
        exponent = int(expression.exp)
        return lambda box: _raise_to_integer(base(box), exponent)
    if expression.func not in _FUNCTIONS:
        raise NotSymbolicError
    if expression.is_Pow and not expression.exp.is_number and not expression.base.is_nonnegative:
        raise NotSymbolicError  # a negative base has a value at integer exponents
    function = _FUNCTIONS[expression.func]
    operands = [compile_enclosure(argument, symbols) for argument in expression.args]
    return lambda box: function(*[operand(box) for operand in operands])


def _round_outwards(low: float, high: float) -> Bounds:
    """Widen the bounds. Zero stays exact, so a caller must handle underflow."""
    low, high = min(low, _HUGE), max(high, -_HUGE)
    return low - abs(low) * _RELATIVE_ERROR, high + abs(high) * _RELATIVE_ERROR


def _add_bounds(a: Bounds, b: Bounds) -> Bounds:
    return _round_outwards(a[0] + b[0], a[1] + b[1])


def _multiply_bounds(a: Bounds, b: Bounds) -> Bounds:
    products = []
    for x in a:
        for y in b:
            product = x * y if x and y else 0.0
            if x and y and abs(product) < _TINY:
                products += [0.0, math.copysign(_TINY, product)]
            products.append(product)
    return _round_outwards(min(products), max(products))


def _enclose_absolute_value(x: Bounds) -> Bounds:
    low, high = x
    return max(low, -high, 0.0), max(-low, high)


def _enclose_reciprocal(x: Bounds) -> Bounds:
    low, high = x
    if high <= 0 and low:
        negated_low, negated_high = _enclose_reciprocal((-high, -low))
        return -negated_high, -negated_low
    if low < 0 or not high:
        return REAL_LINE
    return _round_outwards(1 / high if high < _HUGE else 0.0, 1 / low if low else math.inf)


def _raise_to_integer(base: Bounds, exponent: int) -> Bounds:
    if exponent < 0:
        return _enclose_reciprocal(_raise_to_integer(base, -exponent))
    if exponent == 1:
        return base
    magnitude = _enclose_absolute_value(base)
    square = _multiply_bounds(magnitude, magnitude)
    even_power = _raise_to_integer(square, exponent // 2)
    return _multiply_bounds(even_power, base) if exponent % 2 else even_power


def _enclose_exp(x: Bounds) -> Bounds:
    low, high = x
    return _round_outwards(
        math.exp(min(low, _MAX_EXPONENT)) if low > -_MAX_EXPONENT else 0.0,
        math.exp(max(high, -_MAX_EXPONENT)) if high < _MAX_EXPONENT else math.inf,
    )


def _enclose_log(x: Bounds) -> Bounds:
    low, high = x
    if high <= 0:
        return REAL_LINE
    return _round_outwards(math.log(low) if low > 0 else -math.inf, math.log(high))


def _enclose_power(base: Bounds, exponent: Bounds) -> Bounds:
    return _enclose_exp(_multiply_bounds(_enclose_log(base), exponent))


def _enclose_sinusoid(function: Callable[[float], float], peak: float, x: Bounds) -> Bounds:
    """`function` has the period 2π, and its maximum at `peak`."""
    low, high = x
    if max(-low, high) > _MAX_PERIODIC_ARGUMENT:
        return -1.0, 1.0

    def contains_phase(phase: float) -> bool:
        first_turn = math.ceil((low - phase) / math.tau - _PHASE_ERROR)
        return first_turn <= (high - phase) / math.tau + _PHASE_ERROR

    minimum, maximum = _round_outwards(*sorted((function(low), function(high))))
    return (
        -1.0 if contains_phase(peak + math.pi) else minimum,
        1.0 if contains_phase(peak) else maximum,
    )


_FUNCTIONS: dict[Any, Callable[..., Bounds]] = {
    sympy.Add: lambda *terms: reduce(_add_bounds, terms),
    sympy.Mul: lambda *factors: reduce(_multiply_bounds, factors),
    sympy.Pow: _enclose_power,
    sympy.Abs: _enclose_absolute_value,
    sympy.exp: _enclose_exp,
    sympy.log: _enclose_log,
    sympy.sin: partial(_enclose_sinusoid, math.sin, math.pi / 2),
    sympy.cos: partial(_enclose_sinusoid, math.cos, 0.0),
    sympy.atan: lambda x: _round_outwards(math.atan(x[0]), math.atan(x[1])),
}
