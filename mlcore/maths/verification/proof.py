"""Proves a relation with a few sympy rewrites of bounded cost; `simplify` may never terminate."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from mlcore.maths.arithmetic.arrays import Value, is_array, list_differences
from mlcore.maths.arithmetic.errors import NotSymbolicError
from mlcore.maths.evaluation.relations import DEFINITENESS_OPERATORS
from mlcore.maths.syntax.nodes import Relation
from mlcore.maths.verification.branch_and_bound import Positivity, search_boxes
from mlcore.maths.verification.constraints import ConstraintSampler
from mlcore.maths.verification.sample_points import SamplePoint
from mlcore.maths.verification.symbolic_evaluator import (
    MAX_SYMBOLIC_TERMS,
    SYMBOLIC_EVALUATION_ERRORS,
    SymbolicEvaluator,
    to_sympy_scalar,
)
from mlcore.maths.verification.term_count import estimate_term_count
from mlcore.maths.verification.zero_points import iter_zeros

_MAX_FACTORIZED_INTEGER = 10**9
_MAX_TRIGONOMETRIC_CALLS = 6
_MAX_INEQUALITY_TERMS, _MAX_FACTORIZED_DEGREE = 40, 8
_MAX_BOX_SEARCHES, _MAX_SOLVED_GOALS = 6, 6


class Prover:
    """Tries to prove the goal of one claim. A failure is no refutation.

    Args:
        sampler: Supplies the claim and its assumptions.
        point: A feasible point, from which `candidates` are derived.

    Attributes:
        candidates: Points at which an inequality appeared to fail. They may be infeasible.
        is_oscillating: Whether an inequality is undecided because it oscillates without limit.
    """

    def __init__(self, sampler: ConstraintSampler, point: SamplePoint) -> None:
        self._sampler = sampler
        self._point = point
        self._search_count = 0
        self._strict_goals: list[tuple[Positivity, SymbolicEvaluator]] = []
        self.candidates: list[SamplePoint] = []
        self.is_oscillating = False

    def prove_goal(self) -> bool:
        """Return whether one alternative of the goal is proved for all values of its variables."""
        return any(all(map(self._prove_relation, option)) for option in self._sampler.goal)

    def generate_zero_points(self) -> Iterator[SamplePoint]:
        """Yield points at which a strict condition that `prove_goal` needed may have equal sides.

        They may be infeasible.
        """
        for goal, evaluator in self._strict_goals[:_MAX_SOLVED_GOALS]:
            for values in iter_zeros(goal.expression, self._sampler.constants):
                point = self._point
                for symbol, value in values.items():
                    point = point.move_to_root(evaluator.keys_by_symbol[symbol], value)
                yield point

    def is_goal_rearrangement(self, equation: Relation) -> bool:
        """Return whether the goal is a multiple of `equation`, and so holds at all its roots."""
        goals = [*alternative for alternative in self._sampler.goal]
        if len(goals) > 1 or not goals[0].is_equation:
            return False
        with suppress(*SYMBOLIC_EVALUATION_ERRORS):
            goal, premise = (
                _evaluate_differences(relation, self._create_evaluator())
                for relation in (goals[0], equation)
            )
            if len(goal) == len(premise) == 1 and premise[0] != 0:
                numerators = [sympy.expand(x[0].as_numer_denom()[0]) for x in (goal, premise)]
                ratio = sympy.factor_terms(numerators[0]) / sympy.factor_terms(numerators[1])
                return bool(ratio.is_number or _prove_zero(numerators[0] + numerators[1]))
        return False

    def _create_evaluator(self) -> SymbolicEvaluator:
        return SymbolicEvaluator(self._sampler.create_evaluator(self._point))

    def _prove_relation(self, relation: Relation) -> bool:
        if relation.operator in DEFINITENESS_OPERATORS:
            return False
        evaluator = self._create_evaluator()
        try:
            differences = _evaluate_differences(relation, evaluator)
        except SYMBOLIC_EVALUATION_ERRORS:
            return False
        if relation.is_equation:
            return all(map(_prove_zero, differences))
        # An inequality must also be defined wherever the assumptions hold.
        comparisons = [(x, relation.operator) for x in differences] + evaluator.domain_conditions
        constraints = self._list_constraints(evaluator)
        goals = dict.fromkeys(_to_positivity(*comparison) for comparison in comparisons)
        self._strict_goals += [(goal, evaluator) for goal in goals if not goal.allows_zero]
        return all(self._prove_positivity(goal, constraints, evaluator) for goal in goals)

    def _list_constraints(self, evaluator: SymbolicEvaluator) -> list[Positivity]:
        """Return those assumptions that have a symbolic form. Omitting one is sound."""
        constraints = []
        for condition in (*self._sampler.assumptions, self._sampler.premise):
            for relation in condition[0] if len(condition) == 1 else ():
                if relation.operator in DEFINITENESS_OPERATORS:
                    continue
                with suppress(*SYMBOLIC_EVALUATION_ERRORS):
                    differences = _evaluate_differences(relation, evaluator)
                    if relation.operator == "≠" and len(differences) > 1:
                        continue  # only one of the entries need differ
                    operators = "≤≥" if relation.is_equation else relation.operator
                    constraints += [_to_positivity(x, o) for x in differences for o in operators]
        return constraints

    def _prove_positivity(
        self, goal: Positivity, constraints: list[Positivity], evaluator: SymbolicEvaluator
    ) -> bool:
        is_assumed = goal in constraints or Positivity(goal.expression, False) in constraints
        if is_assumed or _prove_positive(*goal):
            return True
        self._search_count += 1
        if self._search_count > _MAX_BOX_SEARCHES:
            return False
        result = search_boxes(goal, constraints)
        self.is_oscillating |= result.is_oscillating
        for values in result.candidates:
            point = self._point
            for symbol, value in values.items():
                point = point.move_to_root(evaluator.keys_by_symbol[symbol], Fraction(value))
            self.candidates.append(point)
        return result.is_proved


def _evaluate_differences(relation: Relation, evaluator: SymbolicEvaluator) -> list[Any]:
    """Return the entries of left − right, or raise one of `SYMBOLIC_EVALUATION_ERRORS`."""
    left, right = evaluator.evaluate_sides(relation)
    if relation.is_equation and is_array(left) != is_array(right):
        _require_zero(right if is_array(left) else left)
    differences = [sympy.S(to_sympy_scalar(x)) for x in list_differences(left, right)]
    if sum(map(estimate_term_count, differences)) > MAX_SYMBOLIC_TERMS:
        raise NotSymbolicError
    if any(difference.has(sympy.zoo, sympy.nan, sympy.I) for difference in differences):
        raise NotSymbolicError
    return differences


def _require_zero(scalar: Value) -> None:
    """An array equals a scalar only if both are zero."""
    if scalar != 0:
        raise NotSymbolicError


def _to_positivity(difference: Any, operator: str) -> Positivity:
    if operator == "≠":
        return Positivity(abs(difference), allows_zero=False)
    return Positivity(-difference if operator in "<≤" else difference, operator in "≤≥")


def _prove_zero(expression: Any) -> bool:
    """Expand it as it is, then with logarithms of primes, or else with complex exponentials."""
    if expression == 0 or _is_zero_when_expanded(expression):
        return True
    log_arguments = [log.args[0] for log in expression.atoms(sympy.log)]
    rationals = [x for x in log_arguments if x.is_Rational]
    if log_arguments and all(max(x.p, x.q) < _MAX_FACTORIZED_INTEGER for x in rationals):
        prime_logs = {
            sympy.log(x): sum(n * sympy.log(prime) for prime, n in sympy.factorrat(x).items())
            for x in rationals
            if x > 0
        }
        return _is_zero_when_expanded(expression.xreplace(prime_logs))
    if not 0 < len(expression.atoms(sympy.sin, sympy.cos)) <= _MAX_TRIGONOMETRIC_CALLS:
        return False
    return _is_zero_when_expanded(expression.rewrite(sympy.sin, sympy.cos, sympy.exp))


def _is_zero_when_expanded(expression: Any) -> bool:
    if estimate_term_count(expression) > MAX_SYMBOLIC_TERMS:
        return False
    return bool(sympy.expand(expression.as_numer_denom()[0]) == 0)


def _prove_positive(expression: Any, allow_zero: bool) -> bool:
    if estimate_term_count(expression) > _MAX_INEQUALITY_TERMS:
        return False
    is_polynomial = expression.is_polynomial() and expression.free_symbols
    if is_polynomial and sympy.total_degree(expression) <= _MAX_FACTORIZED_DEGREE:
        expression = sympy.factor(expression)
    return bool(expression.is_nonnegative if allow_zero else expression.is_positive)
