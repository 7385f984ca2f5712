"""Finds the exact values of one variable at which a claim, or a part of it, changes sign."""

from fractions import Fraction
from typing import Any

import sympy

from mlcore.maths.arithmetic.arrays import Value, list_differences, list_entries
from mlcore.maths.arithmetic.elementary_functions import compute_root
from mlcore.maths.arithmetic.errors import NotSymbolicError
from mlcore.maths.arithmetic.scalars import (
    Dual,
    Interval,
    Scalar,
    compute_reciprocal,
    subtract_scalars,
)
from mlcore.maths.evaluation.evaluator import Evaluator
from mlcore.maths.evaluation.frames import Frame, VariableKey
from mlcore.maths.operators import FLAT_OPERATORS, OPERATORS
from mlcore.maths.syntax.nodes import Cases, Relation, list_relations
from mlcore.maths.verification.real_roots import MAX_COEFFICIENT_RATIO
from mlcore.maths.verification.symbolic_evaluator import (
    SYMBOLIC_EVALUATION_ERRORS,
    SymbolicEvaluator,
)
from mlcore.maths.verification.term_count import estimate_term_count

_MAX_EXPRESSIONS, _MAX_TERMS, _MAX_DEGREE = 24, 200, 16
_ROOT_PRECISION_BITS = 160


class _BranchCollector(SymbolicEvaluator):
    """Collects the `branch_expressions`, whose signs select a branch or bound a domain.

    A subexpression with no symbolic form becomes a dummy symbol, so that collection continues.
    """

    def __init__(self, numeric_evaluator: Evaluator, key: VariableKey) -> None:
        super().__init__(numeric_evaluator, [key])
        self.branch_expressions: list[Scalar] = []

    def apply_operator(self, operator: str, operands: list[Value]) -> Value:
        """Record the sign-sensitive `operands`, and apply `operator`."""
        entry = OPERATORS[operator]
        self.branch_expressions += entry.list_switch_values(*operands)
        self.branch_expressions += [value for value, _ in entry.list_domain_values(*operands)]
        if operator == "power" or operator in FLAT_OPERATORS:
            self.branch_expressions += [*list_entries(operand) for operand in operands]
        try:
            return super().apply_operator(operator, operands)
        except NotSymbolicError:
            return sympy.Dummy(real=True)

    def _evaluate_cases(self, node: Cases, frame: Frame) -> Value:
        for body, condition in node.branches:
            self.evaluate_node(body, frame)
            self.branch_expressions += [
                subtract_scalars(*self.evaluate_sides(relation, frame))
                for relation in list_relations(condition)
            ]
        return sympy.Dummy(real=True)


def find_polynomial_roots(
    relations: list[Relation], key: VariableKey, evaluator: Evaluator, include_branches: bool
) -> list[Fraction | Interval] | None:
    """Return the real values of one variable at which the sides of a relation are equal.

    Args:
        relations: The relations. Only those that are rational in the variable are solved.
        key: The variable.
        evaluator: Supplies the scope, and the values of the other variables.
        include_branches: Whether to add the values at which a subexpression changes branch,
            such as 0 for |x|, and the roots of polynomial factors.

    Returns:
        The roots, with an interval for each irrational one; or None if nothing was solvable.
    """
    collector = _BranchCollector(evaluator, key)
    expressions = []
    for relation in relations:
        try:
            expressions += list_differences(*collector.evaluate_sides(relation))
        except SYMBOLIC_EVALUATION_ERRORS:
            continue
    if include_branches:
        expressions += collector.branch_expressions
    symbol = collector.resolve_free_real(key)
    polynomials = []
    for candidate in list(dict.fromkeys(expressions))[:_MAX_EXPRESSIONS]:
        expression = candidate.primal if isinstance(candidate, Dual) else candidate
        is_univariate = getattr(expression, "free_symbols", None) == {symbol}
        if not is_univariate or estimate_term_count(expression) > _MAX_TERMS:
            continue
        for factor in sympy.Mul.make_args(expression) if include_branches else [expression]:
            if (polynomial := _extract_numerator_polynomial(factor, symbol)) is not None:
                polynomials.append(polynomial)
    return [*_find_real_roots(polynomial) for polynomial in polynomials] if polynomials else None


def _extract_numerator_polynomial(expression: Any, symbol: Any) -> Any:
    """Return the numerator if it is a polynomial over ℚ of a supported degree, else None."""
    numerator = expression.as_numer_denom()[0]
    if not numerator.is_polynomial(symbol):
        return None
    polynomial = sympy.Poly(numerator, symbol)
    is_supported = (
        polynomial.domain in (sympy.ZZ, sympy.QQ) and 0 < polynomial.degree() <= _MAX_DEGREE
    )
    if not is_supported:
        return None
    # Isolating a root may take very long if the coefficients differ greatly in size.
    magnitudes = [abs(_to_fraction(coefficient)) for coefficient in polynomial.coeffs()]
    is_balanced = max(magnitudes) < min(magnitudes) * MAX_COEFFICIENT_RATIO
    return polynomial if is_balanced or polynomial.degree() <= 2 else None


def _find_real_roots(polynomial: Any) -> list[Fraction | Interval]:
    roots: list[Fraction | Interval] = []
    for factor, _ in polynomial.factor_list()[1]:
        coefficients = list(map(_to_fraction, factor.all_coeffs()))
        if factor.degree() == 1:
            roots.append(-coefficients[1] / coefficients[0])
        elif factor.degree() == 2:
            roots += _solve_quadratic(*coefficients)
        else:
            width = sympy.Rational(1, 2**_ROOT_PRECISION_BITS)
            for (low, high), _ in factor.intervals(eps=width, fast=True):
                roots.append(Interval.from_bounds(_to_fraction(low), _to_fraction(high)))
    return roots


def _solve_quadratic(a: Fraction, b: Fraction, c: Fraction) -> list[Interval]:
    """Return the real roots of the irreducible ax² + bx + c, computed without cancellation."""
    discriminant = b * b - 4 * a * c
    if discriminant < 0:
        return []
    q = (compute_root(discriminant) * Fraction(1 if b >= 0 else -1) + b) * Fraction(-1, 2)
    return [q * (1 / a), compute_reciprocal(q) * c]


def _to_fraction(rational: Any) -> Fraction:
    return Fraction(int(rational.p), int(rational.q))
