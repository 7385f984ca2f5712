"""Figures: the numbers as typed, with the precision that their digits show."""

from collections.abc import Callable
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any, NamedTuple

from mlcore.maths.syntax.nodes import Matrix, Node, Number, Operation, make_integer, make_operation

PERCENT_BASE = Number(Fraction(100), Fraction(100))  # unlike the typed 100 of 67/100
_MAX_EXPONENT = 400


class Figure(NamedTuple):
    r"""An unsigned number, such as `0.25`, `25\%` or `2.5 \times 10^{-1}`.

    Attributes:
        value: Its exact value.
        unit: The place value of its last digit.
        is_decimal: Whether it has a decimal point or a percent sign.
    """

    value: Fraction
    unit: Fraction
    is_decimal: bool

    @property
    def digit_count(self) -> int:
        """The number of significant digits."""
        return len(str(self.value // self.unit)) if self.value else 0

    def is_rounding_of(self, value: Fraction) -> bool:
        """Return whether the magnitude of `value` rounds to this figure; a tie rounds both ways."""
        return 2 * abs(abs(value) - self.value) <= self.unit


def match_figure(node: Node) -> Figure | None:
    """Return the figure that `node` is, or None."""
    match node:
        case Number(value, resolution):
            return Figure(value, resolution, resolution != 1 and node != PERCENT_BASE)
        case Operation("divide", (Number(value, resolution), divisor)) if divisor == PERCENT_BASE:
            return Figure(value / 100, resolution / 100, True)
        case Operation("multiply" | "dot", (Number(value, resolution), power)):
            if scale := _match_power_of_ten(power):
                return Figure(value * scale, resolution * scale, resolution != 1)
    return None


def is_literal(node: Node) -> bool:
    """Return whether `node` is a signed figure, or a matrix of them."""
    if isinstance(node, Operation) and node.operator in ("negate", "transpose"):
        return is_literal(node.operands[0])
    if isinstance(node, Matrix):
        return all(is_literal(entry) for row in node.rows for entry in row)
    return match_figure(node) is not None


def compute_tolerance(side: Node, is_approximation: bool) -> Node | None:
    """Return how far a value may be from the result `side`, or None if `side` is not a result.

    A result is a signed figure, or a matrix of them, which has a matrix of tolerances. Under =,
    only a decimal with two or more significant digits is rounded; the others have tolerance 0.

    Args:
        side: One side of an equation.
        is_approximation: Whether the equation's sign is ≈.
    """
    match side:
        case Operation("negate", (operand,)) | Operation("transpose", (Matrix() as operand,)):
            tolerance = compute_tolerance(operand, is_approximation)
            if tolerance and side.operator == "transpose":
                return make_operation("transpose", tolerance)
            return tolerance
        case Matrix(rows) if is_literal(side):
            tolerances = tuple(
                tuple(
                    compute_tolerance(entry, is_approximation) or make_integer(0) for entry in row
                )
                for row in rows
            )
            has_result = any(entry != make_integer(0) for row in tolerances for entry in row)
            return replace(side, rows=tolerances) if has_result else None
    figure = match_figure(side)
    if not figure or not (is_approximation or (figure.is_decimal and figure.digit_count > 1)):
        return None
    unit = figure.unit
    # The trailing zeros of 22000 are not significant, but at least two digits are.
    while not figure.is_decimal and figure.value >= 100 * unit and not figure.value % (10 * unit):
        unit *= 10
    return Number(unit / 2)


def replace_figures(tree: Any, get_replacement: Callable[[Node, Figure], Node]) -> Any:
    """Return `tree` with each decimal replaced, in source order, by `get_replacement`."""
    if isinstance(tree, tuple):
        return tuple(replace_figures(part, get_replacement) for part in tree)
    if not isinstance(tree, Node):
        return tree
    match tree:  # the parser reads a · 1.5 × 10^3 as (a · 1.5) × 10^3
        case Operation("multiply", (Operation("multiply" | "dot", (a, Number() as b)), power)):
            if _match_power_of_ten(power):
                tree = make_operation("multiply", a, make_operation("multiply", b, power))
    if figure := match_figure(tree):
        return get_replacement(tree, figure) if figure.is_decimal else tree
    parts = {field.name: getattr(tree, field.name) for field in fields(tree)}
    return replace(tree, **{k: replace_figures(v, get_replacement) for k, v in parts.items()})


def _match_power_of_ten(node: Node) -> Fraction | None:
    match node:
        case Operation("power", (Number(10), Number(exponent))):
            sign = 1
        case Operation("power", (Number(10), Operation("negate", (Number(exponent),)))):
            sign = -1
        case _:
            return None
    is_supported = exponent.denominator == 1 and exponent <= _MAX_EXPONENT
    return Fraction(10) ** (sign * int(exponent)) if is_supported else None
