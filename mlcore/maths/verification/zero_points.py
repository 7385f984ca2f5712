"""Finds the zeros of transcendental expressions, such as π/2 for cos x, which no sample reaches.

An inequality may be undefined at such a point, or a strict one may hold with equality.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from mlcore.maths.arithmetic.scalars import Scalar
from mlcore.maths.verification.periodic_roots import list_distant_roots
from mlcore.maths.verification.real_roots import UnsolvedEquationError, find_real_roots
from mlcore.maths.verification.solution_sets import convert_root_to_scalar

_TRANSCENDENTAL_FUNCTIONS = (sympy.exp, sympy.log, sympy.sin, sympy.cos)
_MAX_OPERATION_COUNT = 12


def iter_zeros(expression: Any, constants: Sequence[Fraction]) -> Iterator[dict[Any, Scalar]]:
    """Yield values, by symbol, at which a short transcendental `expression` may be zero.

    With several symbols, each term must have just one, and all the terms are made zero.
    The zeros of a periodic `expression` include those near `constants`.
    """
    if not expression.has(*_TRANSCENDENTAL_FUNCTIONS) or expression.is_positive:
        return
    if sympy.count_ops(expression) > _MAX_OPERATION_COUNT:
        return
    terms = sympy.Add.make_args(expression) if len(expression.free_symbols) > 1 else [expression]
    if any(len(term.free_symbols) != 1 for term in terms):
        return
    roots = {x: _list_roots(term, x, constants) for term in terms for x in term.free_symbols}
    for values in zip(*roots.values(), strict=False):
        yield dict(zip(roots, values, strict=True))


def _list_roots(expression: Any, x: Any, constants: Sequence[Fraction]) -> list[Scalar]:
    scalars = []
    with suppress(UnsolvedEquationError):
        roots = find_real_roots(expression, x)
        for root in [*roots, *list_distant_roots(expression, x, roots, constants)]:
            scalars.append(convert_root_to_scalar(root))
    return scalars
