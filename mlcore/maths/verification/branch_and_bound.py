"""Decides a scalar inequality by interval branch and bound."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy

from mlcore.maths.arithmetic.errors import NotSymbolicError
from mlcore.maths.verification.float_intervals import (
    REAL_LINE,
    Bounds,
    Box,
    Enclosure,
    compile_enclosure,
)

_MAX_SYMBOLS, _MAX_CANDIDATES = 4, 8
_NODE_EVALUATION_BUDGET = 60_000
_ONE_PERIOD: Bounds = (-4.0, 4.0)
_MIN_DISTANT_MAGNITUDE, _MAX_SPLIT_MAGNITUDE = 1e3, 1e150


class Positivity(NamedTuple):
    """The statement that the sympy `expression` is positive, or zero too if `allows_zero`."""

    expression: Any
    allows_zero: bool


@dataclass
class SearchResult:
    """The outcome of a search.

    Attributes:
        is_proved: Whether the goal holds wherever it is defined and the constraints hold.
        candidates: Values, by symbol, at which it appears to fail.
        is_oscillating: Whether it is undecided where an aperiodic sum of sinusoids continues
            without limit, so that no finite sample is representative.
    """

    is_proved: bool = False
    candidates: list[dict[Any, float]] = field(default_factory=list)
    is_oscillating: bool = False


def search_boxes(goal: Positivity, constraints: Sequence[Positivity]) -> SearchResult:
    """Subdivide the space of the variables of `goal` until it is decided under `constraints`."""
    symbols = list(sympy.ordered(goal.expression.free_symbols))
    for constraint in constraints:
        others = constraint.expression.free_symbols - set(symbols)
        if others != constraint.expression.free_symbols:
            symbols += list(sympy.ordered(others))[: max(_MAX_SYMBOLS - len(symbols), 0)]
    if not 0 < len(symbols) <= _MAX_SYMBOLS:
        return SearchResult()
    try:
        enclose_goal = compile_enclosure(goal.expression, symbols)
    except NotSymbolicError:
        return SearchResult()
    enclosures = _compile_constraints(constraints, symbols)
    expressions = [goal.expression, *(constraint.expression for constraint in enclosures)]
    node_count = sum(1 for x in expressions for _ in sympy.preorder_traversal(x))

    def is_feasible(box: Box) -> bool:
        return not any(_is_refuted(c, enclose(box)) for c, enclose in enclosures.items())

    result = SearchResult()
    queue = deque([(tuple(_find_initial_bounds(x, expressions) for x in symbols), 0)])
    for _ in range(_NODE_EVALUATION_BUDGET // (2 * node_count)):
        if not queue or len(result.candidates) >= _MAX_CANDIDATES:
            break
        box, depth = queue.popleft()
        low, _ = enclose_goal(box)
        if low > 0 or (low == 0 and goal.allows_zero) or not is_feasible(box):
            continue
        centre = tuple((x, x) for x in map(_find_split_point, box))
        if _is_refuted(goal, enclose_goal(centre)) and is_feasible(centre):
            result.candidates.append({s: x for s, (x, _) in zip(symbols, centre, strict=True)})
        axis = depth % len(symbols)
        (start, end), (middle, _) = box[axis], centre[axis]
        for half in ((start, middle), (middle, end)):
            queue.append(((*box[:axis], half, *box[axis + 1 :]), depth + 1))
    result.is_proved = not queue
    angles = {*call.free_symbols for call in goal.expression.atoms(sympy.sin, sympy.cos)}
    result.is_oscillating = any(
        symbol in angles and max(-low, high) > _MIN_DISTANT_MAGNITUDE
        for box, _ in queue
        for symbol, (low, high) in zip(symbols, box, strict=True)
    )
    return result


def _compile_constraints(
    constraints: Sequence[Positivity], symbols: list[Any]
) -> dict[Positivity, Enclosure]:
    """Omit the unsupported constraints, which only enlarges the region that is searched."""
    enclosures = {}
    for constraint in constraints:
        try:
            if constraint.expression.free_symbols <= set(symbols):
                enclosures[constraint] = compile_enclosure(constraint.expression, symbols)
        except NotSymbolicError:
            continue
    return enclosures


def _is_refuted(statement: Positivity, bounds: Bounds) -> bool:
    return bounds[1] < 0 or (bounds[1] == 0 and not statement.allows_zero)


def _find_initial_bounds(symbol: Any, expressions: list[Any]) -> Bounds:
    """Return the real line, narrowed by the sign of `symbol` or the period of `expressions`."""
    if symbol.is_nonnegative:
        return 0.0, math.inf
    for expression in expressions:
        calls = expression.atoms(sympy.sin, sympy.cos)
        periodic = [call for call in calls if call.args[0].diff(symbol).is_Integer]
        is_linear = not any(call.args[0].atoms(sympy.Function) for call in periodic)
        remainder = expression.xreplace({call: sympy.Dummy() for call in periodic})
        if remainder.has(symbol) or not is_linear:
            return REAL_LINE
    return _ONE_PERIOD


def _find_split_point(bounds: Bounds) -> float:
    """Split geometrically if the bounds differ in scale, so that every scale is reached early."""
    low, high = bounds
    if low < 0 < high:
        return 0.0
    if high <= 0 and low:
        return -_find_split_point((-high, -low))
    if high == math.inf:
        return max(low, min(max(4.0, low * low), _MAX_SPLIT_MAGNITUDE))
    if not low:
        return high * min(high, 0.25)
    return math.sqrt(low) * math.sqrt(high) if high > 16 * low else (low + high) / 2
