"""Searches for the points at which a claim changes branch, in any number of variables.

A switch value is a scalar whose sign selects a branch, bounds a domain or decides an inequality.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from mlcore.maths.arithmetic.arrays import Value, list_differences, list_entries, unwrap_identity
from mlcore.maths.arithmetic.errors import UndefinedValueError
from mlcore.maths.arithmetic.scalars import ZERO, Scalar, get_midpoint
from mlcore.maths.errors import UnsupportedNotationError
from mlcore.maths.evaluation.evaluator import Evaluator
from mlcore.maths.evaluation.frames import Frame, VariableKey
from mlcore.maths.operators import FLAT_OPERATORS, OPERATORS
from mlcore.maths.syntax.nodes import Cases, Node, Number, Operation, Reduction, Relation
from mlcore.maths.verification.constraints import ConstraintSampler
from mlcore.maths.verification.equation_solver import solve_equations
from mlcore.maths.verification.sample_points import SamplePoint

type _Values = dict[VariableKey, Fraction]
type _Objective = Callable[[_Values], Fraction]

_MAX_VARIABLES, _MAX_NEWTON_STEPS, _MAX_VALUES_PER_NODE = 16, 14, 2
_MAX_SECANT_VARIABLES, _MAX_SYSTEM_SIZE = 3, 25
_DIFFERENCE_STEP, _MAX_DENOMINATOR = Fraction(1, 2**60), 10**24
_OVERSHOOTS = (Fraction(1, 10**9), Fraction(1, 1000), Fraction(1))
_MIN_PROGRESS = Fraction(9, 10)
# These undo a square or a periodic function, and so introduce a branch that has no operator.
_INVERSE_OPERATORS = {"root", "arcsin", "arccos", "arctan"}


def has_switches(nodes: list[Node]) -> bool:
    """Return whether an expression made of `nodes` may be analytic only piecewise."""
    squared_norms = {
        id(node.operands[0])
        for node in nodes
        if isinstance(node, Operation) and node.operator == "power" and _is_two(node.operands[1])
    }
    return any(
        _is_switch(node)
        for node in nodes
        if not (id(node) in squared_norms and getattr(node, "operator", "") in ("norm", "norm2"))
    )


def _is_two(node: Node) -> bool:
    return isinstance(node, Number) and node.value == 2


def _is_switch(node: Node) -> bool:
    if isinstance(node, Operation) and node.operator == "power":
        exponent = node.operands[1]
        if isinstance(exponent, Operation) and exponent.operator == "negate":
            exponent = exponent.operands[0]
        is_integer = isinstance(exponent, Number) and exponent.value.denominator == 1
        return not is_integer and isinstance(node.operands[0], Operation)
    if isinstance(node, Operation | Reduction) and node.operator in OPERATORS:
        return node.operator in _INVERSE_OPERATORS or OPERATORS[node.operator].is_piecewise
    return isinstance(node, Cases)


class SwitchRecorder(Evaluator):
    """Records the switch values of each node, by its `id`, in the order of evaluation.

    Attributes:
        switch_values: The values that matter individually.
        joint_values: The entries of a norm or of a sum of powers, which matter when all are zero.
    """

    def __init__(self, sampler: ConstraintSampler, point: SamplePoint) -> None:
        super().__init__(sampler.scope, sampler.ranges, point, sampler.budget)
        self.switch_values: dict[int, list[Scalar]] = {}
        self.joint_values: dict[int, list[Scalar]] = {}
        self._includes_domains = not all(relation.is_equation for relation in sampler.relations)
        for relation in sampler.relations:
            with suppress(UndefinedValueError):
                if relation.is_equation:
                    self.evaluate_sides(relation)
                else:
                    self._evaluate_relation(relation, None)

    def apply_node(self, node: Node, operator: str, operands: list[Value]) -> Value:
        """Record the switch values of `node`, and apply `operator` to `operands`."""
        values = OPERATORS[operator].list_switch_values(*operands)
        if self._includes_domains or operator == "root":
            values += [x for x, _ in OPERATORS[operator].list_domain_values(*operands)]
        first_entries = list_entries(unwrap_identity(operands[0]))
        if operator in FLAT_OPERATORS or (operator == "power" and _is_switch(node)):
            values += first_entries
        if operator.startswith("norm") or operator in ("power", "abs"):
            self.joint_values.setdefault(id(node), []).extend(first_entries)
        if values:
            self.switch_values.setdefault(id(node), []).extend(values)
        return super().apply_node(node, operator, operands)

    def _evaluate_relation(self, relation: Relation, frame: Frame | None) -> bool:
        left, right = self.evaluate_sides(relation, frame)
        if getattr(left, "shape", None) == getattr(right, "shape", None) or not (
            hasattr(left, "shape") and hasattr(right, "shape")
        ):
            differences = list_differences(left, right)
            self.switch_values.setdefault(id(relation), []).extend(differences)
            if relation.operator in "=≠":
                self.joint_values.setdefault(id(relation), []).extend(differences)
        return self.compare_sides(relation, left, right)


def generate_switch_points(sampler: ConstraintSampler, start: SamplePoint) -> Iterator[SamplePoint]:
    """Yield points at and beyond the zeros of the switch values of the claim of `sampler`.

    The search begins at `start`. The points may be infeasible.
    """
    recorder = SwitchRecorder(sampler, start)
    keys = start.list_continuous_keys()
    if not keys:
        return
    for node_id, values in recorder.joint_values.items():
        if len(values) <= _MAX_SYSTEM_SIZE:
            yield from _generate_joint_zeros(sampler, start, node_id, len(values))
    initial_values = {key: get_midpoint(start.reals[key]) for key in keys[:_MAX_VARIABLES]}
    for index in range(_MAX_VALUES_PER_NODE):
        for node_id, values in recorder.switch_values.items():
            if index >= len(values):
                continue
            objective = partial(_compute_switch_value, sampler, start, node_id, index)
            with suppress(UndefinedValueError):
                yield from map(start.replace_reals, _search_zero(objective, initial_values))


def _compute_switch_value(
    sampler: ConstraintSampler, start: SamplePoint, node_id: int, index: int, changes: _Values
) -> Fraction:
    point = sampler.construct_values(start.replace_reals(changes))
    values = SwitchRecorder(sampler, point).switch_values.get(node_id, [])
    if index >= len(values):
        raise UndefinedValueError
    return get_midpoint(values[index])


def _generate_joint_zeros(
    sampler: ConstraintSampler, start: SamplePoint, node_id: int, value_count: int
) -> Iterator[SamplePoint]:
    """Yield points at which all the values of a node are zero, if they are affine in one name."""

    def compute_residuals(point: SamplePoint) -> list[Scalar]:
        values = SwitchRecorder(sampler, point).joint_values.get(node_id, [])
        if len(values) != value_count:
            raise UndefinedValueError
        return values

    keys = start.list_continuous_keys()
    for name in list(dict.fromkeys(name for name, _ in keys))[:_MAX_SECANT_VARIABLES]:
        unknowns = [key for key in keys if key[0] == name][:_MAX_SYSTEM_SIZE]
        # Newton's method needs a derivative, which an operator such as x! may not have.
        with suppress(UndefinedValueError, UnsupportedNotationError):
            yield solve_equations(start, compute_residuals, unknowns, max_steps=1)


def _search_zero(objective: _Objective, start: _Values) -> Iterator[_Values]:
    """Yield values near a zero of `objective`, by Newton's method with finite differences."""
    values, residual = start, objective(start)
    for step_index in range(_MAX_NEWTON_STEPS):
        gradient = {
            key: slope
            for key, x in values.items()
            if (slope := objective(values | {key: x + _DIFFERENCE_STEP}) - residual)
        }
        gradient = {key: slope / _DIFFERENCE_STEP for key, slope in gradient.items()}
        if not step_index:
            yield from _generate_secant_points(start, residual, gradient)
        if not gradient or not residual:
            break
        scale = residual / sum((slope * slope for slope in gradient.values()), ZERO)
        step = {key: -slope * scale for key, slope in gradient.items()}
        candidates = _evaluate_steps(objective, values, step)
        if not candidates:
            break
        if crossings := [x for x, value in candidates if value * residual < 0]:
            yield crossings[0]
        best_values, best_residual = min(candidates, key=lambda candidate: abs(candidate[1]))
        if abs(best_residual) > abs(residual) * _MIN_PROGRESS:
            break
        values, residual = best_values, best_residual
        if abs(scale) * max(map(abs, gradient.values())) < _OVERSHOOTS[0]:
            break
    if values is not start:
        for denominator in (1, 1000):
            yield {key: x.limit_denominator(denominator) for key, x in values.items()}
        yield from _generate_overshoots(start, values)


def _evaluate_steps(
    objective: _Objective, values: _Values, step: _Values
) -> list[tuple[_Values, Fraction]]:
    """Try the Newton step; its double, which suits a double root; and a damped one."""
    candidates = []
    for factor in (1, 2, Fraction(1, 4)):
        moved = {
            key: _shorten_fraction(x + factor * step.get(key, ZERO)) for key, x in values.items()
        }
        with suppress(UndefinedValueError):
            candidates.append((moved, objective(moved)))
    return candidates


def _generate_secant_points(
    start: _Values, residual: Fraction, gradient: _Values
) -> Iterator[_Values]:
    """Change one variable at a time, which reaches the zero exactly if the objective is affine."""
    keys = list(gradient)
    for key in dict.fromkeys([*keys[:_MAX_SECANT_VARIABLES], *keys[-1:]]):
        root = _shorten_fraction(start[key] - residual / gradient[key])
        yield from _generate_overshoots(start, start | {key: root})


def _generate_overshoots(start: _Values, end: _Values) -> Iterator[_Values]:
    yield end
    for overshoot in (*_OVERSHOOTS, -_OVERSHOOTS[0]):
        yield {key: x + (x - start[key]) * overshoot for key, x in end.items()}


def _shorten_fraction(x: Fraction) -> Fraction:
    return x.limit_denominator(_MAX_DENOMINATOR) if abs(x) > _DIFFERENCE_STEP else ZERO
