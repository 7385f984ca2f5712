"""Finds every branch of the solutions of a claim's equations, so that each can be tested.

Newton's method finds some solutions. A claim that holds at those may still fail at others.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from random import Random
from typing import Any

lazy import sympy

from mlcore.maths.arithmetic.arrays import list_differences
from mlcore.maths.arithmetic.errors import UndefinedValueError
from mlcore.maths.arithmetic.scalars import ZERO, Interval, Scalar, get_midpoint, get_sign
from mlcore.maths.evaluation.frames import Frame, VariableKey
from mlcore.maths.syntax.nodes import Number, Reference
from mlcore.maths.verification.constraints import ConstraintSampler, Equation
from mlcore.maths.verification.sample_points import SamplePoint
lazy from mlcore.maths.verification import periodic_roots, real_roots, symbolic_evaluator

_MAX_SYMBOLS, _MAX_SYSTEM_SIZE, _MAX_SUBSETS = 8, 3, 6
_ROOT_DIGITS, _ROOT_RADIUS = 70, Fraction(1, 2**150)
_MAX_ROOT_MAGNITUDE = 10**300


class SolutionEnumerator:
    """Enumerates the solutions near one point, whose other variables act as generic parameters.

    Args:
        sampler: Supplies the equations.
        base: The point, which need not satisfy them.

    Attributes:
        unsolved: The equations whose solutions `iter_solutions` could not all find.
    """

    def __init__(self, sampler: ConstraintSampler, base: SamplePoint) -> None:
        self._sampler = sampler
        self._base = base.replace_reals({key: get_midpoint(x) for key, x in base.reals.items()})
        self.unsolved: list[Equation] = []

    def iter_solutions(self) -> Iterator[SamplePoint]:
        """Yield candidate solutions, which may be infeasible, and fill `unsolved`."""
        for equations, keys in self._list_systems():
            if not keys:
                self.unsolved += filter(self._has_integer_unknowns, equations)
                continue
            if self._is_affine(equations, keys):
                continue  # Newton's method reaches the whole solution set
            try:
                yield from self._solve_system(equations, keys)
            except (
                real_roots.UnsolvedEquationError,
                *symbolic_evaluator.SYMBOLIC_EVALUATION_ERRORS,
            ):
                if not self._has_affine_unknown(equations, keys):
                    self.unsolved += equations

    def _list_systems(self) -> list[tuple[list[Equation], list[VariableKey]]]:
        """Partition the equations into systems that share no variable."""
        systems: list[tuple[list[Equation], list[VariableKey]]] = []
        for equation in self._sampler.list_open_equations(self._base):
            equations, keys = [equation], self._sampler.find_unknown_keys([equation], self._base)
            for system in [system for system in systems if set(system[1]) & set(keys)]:
                systems.remove(system)
                equations, keys = system[0] + equations, list(dict.fromkeys(system[1] + keys))
            systems.append((equations, keys))
        return systems

    def _has_integer_unknowns(self, equation: Equation) -> bool:
        """Sampling covers an equation such as i = j, but not one such as n² = 10⁶n."""
        relation = equation.relation
        if all(isinstance(side, Reference | Number) for side in (relation.left, relation.right)):
            return False
        names = {name for name, _ in self._base.list_integer_keys()} - self._base.size_names.keys()
        return bool(names & self._sampler.scope.find_unknowns([relation]))

    def _is_affine(self, equations: list[Equation], keys: list[VariableKey]) -> bool:
        """Return whether the second differences in `keys` vanish, at a small and a large scale."""
        rng = Random(0)
        for scale in (Fraction(1, 997), Fraction(10**12, 997)):
            step = {key: rng.randint(100, 999) * rng.choice((1, -1)) * scale for key in keys}
            try:
                before, centre, after = (
                    self._compute_residuals(
                        equations, {key: self._base.reals[key] + k * step[key] for key in keys}
                    )
                    for k in (-1, 0, 1)
                )
                triples = zip(before, centre, after, strict=True)
                if any(get_sign(a + c + b * Fraction(-2)) for a, b, c in triples):
                    return False
            except UndefinedValueError:
                return False
        return True

    def _compute_residuals(
        self, equations: list[Equation], changes: dict[VariableKey, Scalar]
    ) -> list[Scalar]:
        return self._sampler.compute_residuals(equations, self._base.replace_reals(changes))

    def _has_affine_unknown(self, equations: list[Equation], keys: list[VariableKey]) -> bool:
        """Return whether solving for one name at a time reaches the generic solutions.

        That is so if the equations are affine in every name, or in one that is not a factor.
        """
        # At a solution such as x = 0, the equation A²x = 0 would appear to be affine in A.
        rng = Random(1)
        generic = {
            key: self._base.reals[key] or Fraction(rng.randint(100, 999), 997) for key in keys
        }
        self._base = self._base.replace_reals(generic)
        names = dict.fromkeys(name for name, _ in keys)
        groups = [[key for key in keys if key[0] == name] for name in names]
        affine_groups = [group for group in groups if self._is_affine(equations, group)]
        if len(affine_groups) == len(groups):
            return self._base.has_arrays or any(indices for _, indices in keys)
        with suppress(UndefinedValueError):
            for group in affine_groups:
                residuals = self._compute_residuals(equations, dict.fromkeys(group, ZERO))
                is_solvable = len(residuals) > 1 or len(group) > 1
                if is_solvable and len(group) >= len(residuals) and all(map(get_sign, residuals)):
                    return True
        return False

    def _solve_system(
        self, equations: list[Equation], keys: list[VariableKey]
    ) -> Iterator[SamplePoint]:
        residual_count = len(self._sampler.compute_residuals(equations, self._base))
        if residual_count > 1 and (residual_count > _MAX_SYSTEM_SIZE or self._base.has_arrays):
            raise real_roots.UnsolvedEquationError
        keys = [key for key in keys if key[0] in self._sampler.preferred_unknowns] or keys
        evaluator = symbolic_evaluator.SymbolicEvaluator(
            self._sampler.create_evaluator(self._base), keys
        )
        residuals: list[Any] = []
        for relation, index_values in equations:
            sides = evaluator.evaluate_sides(relation, Frame(self._sampler.scope, index_values))
            residuals += map(symbolic_evaluator.to_sympy_scalar, list_differences(*sides))
        keys_by_symbol = {evaluator.resolve_free_real(key): key for key in keys}
        values = {
            symbol: symbolic_evaluator.to_sympy_scalar(self._base.reals[key])
            for symbol, key in keys_by_symbol.items()
        }
        if residual_count == 1:
            solutions = _solve_equation(residuals[0], values, self._sampler.constants)
        else:
            solutions = _solve_equations(residuals, values)
        for solution in solutions:
            yield self._base.replace_reals(
                {
                    keys_by_symbol[symbol]: convert_root_to_scalar(x)
                    for symbol, x in solution.items()
                }
            )


def _solve_equation(
    residual: Any, values: dict[Any, Any], constants: list[Fraction]
) -> Iterator[dict[Any, Any]]:
    """Solve each factor for each of its symbols, with the others at their `values`.

    The roots of a periodic factor include those near `constants`.
    """
    is_complete = True
    for factor in real_roots.list_vanishing_factors(residual):
        symbols = [symbol for symbol in values if factor.has(symbol)]
        centre = _find_quadric_centre(factor, symbols, values)
        if centre:
            yield centre
        is_solved = False
        for origin in filter(None, (values, centre)):
            for symbol in symbols[:_MAX_SYMBOLS]:
                others = {other: x for other, x in origin.items() if other != symbol}
                with suppress(real_roots.UnsolvedEquationError):
                    section = factor.xreplace(others)
                    roots = real_roots.find_real_roots(section, symbol)
                    roots += periodic_roots.list_distant_roots(section, symbol, roots, constants)
                    # A line may miss a bounded surface, unless it passes through the centre.
                    is_solved |= bool(roots) or len(symbols) == 1 or origin is centre
                    yield from (others | {symbol: root} for root in roots)
        is_complete &= is_solved
    if not is_complete:
        raise real_roots.UnsolvedEquationError


def _find_quadric_centre(factor: Any, symbols: list[Any], values: dict[Any, Any]) -> dict[Any, Any]:
    """Return a stationary point of a quadratic `factor` in several `symbols`, or {}."""
    if not 1 < len(symbols) <= _MAX_SYMBOLS or not factor.is_polynomial(*symbols):
        return {}
    if sympy.total_degree(factor, *symbols) != 2:
        return {}
    for solution in sympy.linsolve([factor.diff(symbol) for symbol in symbols], symbols):
        return dict(zip(symbols, solution.xreplace(values), strict=True))
    return {}


def _solve_equations(residuals: list[Any], values: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
    """Solve for each subset of the symbols that makes the system square."""
    is_solved, has_continuum = False, False
    subsets = combinations(values, min(len(residuals), len(values)))
    for symbols in islice(subsets, _MAX_SUBSETS):
        others = {symbol: x for symbol, x in values.items() if symbol not in symbols}
        system = [sympy.S(residual).xreplace(others) for residual in residuals]
        try:
            solutions = real_roots.solve_polynomial_system(system, symbols)
        except real_roots.InfiniteSolutionSetError:
            has_continuum = True
        except real_roots.UnsolvedEquationError:
            continue
        else:
            is_solved |= bool(solutions) or not others
            yield from (dict(zip(symbols, solution, strict=True)) for solution in solutions)
    if has_continuum or not is_solved:
        raise real_roots.UnsolvedEquationError


def convert_root_to_scalar(constant: Any) -> Scalar:
    """Return the sympy `constant` as a fraction, or else as a narrow interval.

    Raises:
        UnsolvedEquationError: It is not real, or its magnitude is extreme.
    """
    if constant.is_Rational:
        return Fraction(int(constant.p), int(constant.q))
    approximation = constant.evalf(_ROOT_DIGITS)
    if not approximation.is_Float or not (
        sympy.Rational(1, _MAX_ROOT_MAGNITUDE) < abs(approximation) < _MAX_ROOT_MAGNITUDE
    ):
        raise real_roots.UnsolvedEquationError
    rational = sympy.Rational(approximation)
    value = Fraction(int(rational.p), int(rational.q))
    radius = abs(value) * _ROOT_RADIUS
    return Interval.from_bounds(value - radius, value + radius)
