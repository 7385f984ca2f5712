"""Translates the roots of a periodic equation to the periods in which a claim may fail."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import sympy

_DIGITS = 50
_MAX_PHASES, _MAX_CONSTANTS = 4, 4
_MAX_MAGNITUDE = 10**25  # of a root whose sine can be evaluated accurately


def list_distant_roots(
    expression: Any, x: Any, roots: Sequence[Any], constants: Sequence[Fraction]
) -> list[Any]:
    """Return translates of some roots by whole periods, or [] if there is no period.

    Args:
        expression: The left side of an equation whose right side is zero.
        x: Its only symbol.
        roots: Some of its roots, which include every phase.
        constants: The magnitudes in the claim, in order. The translates lie next to them and
            their multiples of π, and very far from zero.
    """
    slopes = [call.args[0].diff(x) for call in expression.atoms(sympy.sin, sympy.cos)]
    slopes = [abs(slope) for slope in slopes if slope.is_number and slope]
    if not slopes:
        return []
    period = 2 * sympy.pi / min(slopes)
    phases = {round(float((root / period).evalf(_DIGITS) % 1), 9) % 1: root for root in roots}
    magnitudes = [sympy.Rational(c) for c in constants[-_MAX_CONSTANTS:] if c < _MAX_MAGNITUDE]
    targets = [*(c, c * sympy.pi) for c in magnitudes if c * sympy.pi > 3 * period]
    translates = []
    for root in list(phases.values())[:_MAX_PHASES]:
        for target in [*(t, -t) for t in (*targets, _MAX_MAGNITUDE)]:
            count = int(sympy.floor(((target - root) / period).evalf(_DIGITS)))
            translates += [root + (count + step) * period for step in (0, 1)]
    return list(dict.fromkeys(translates))
