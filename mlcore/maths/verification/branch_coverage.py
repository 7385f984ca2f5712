"""Tracks which branches of a claim have been tested, and which were too expensive to test.

A branch is one sign of a value that `abs`, `sign`, `max`, `min` or `cases` depends on. A sum that
is empty and one that is not are also two branches.
"""

from collections import defaultdict
from contextlib import suppress
from fractions import Fraction

from mlcore.maths.arithmetic.arrays import Value, is_array, list_differences
from mlcore.maths.arithmetic.errors import TooLargeError, UndefinedValueError
from mlcore.maths.arithmetic.scalars import HALF, Scalar, get_midpoint, get_sign
from mlcore.maths.evaluation.budget import Budget, BudgetExhaustedError
from mlcore.maths.evaluation.evaluator import Evaluator
from mlcore.maths.evaluation.frames import Frame
from mlcore.maths.operators import OPERATORS
from mlcore.maths.semantics.index_ranges import Index
from mlcore.maths.syntax.nodes import (
    Cases,
    Forest,
    Node,
    Operation,
    Reduction,
    Relation,
    list_relations,
)
from mlcore.maths.verification.constraints import ConstraintSampler
from mlcore.maths.verification.sample_points import SamplePoint

type SwitchKey = tuple[int, int]  # the `id` of a node, and the index of a pair of its operands

_BRANCHING_OPERATORS = frozenset(("abs", "sign", "max", "min"))
_SKIPPED_POINT_BUDGET = 1000  # operations
_MAX_MARGIN = Fraction(10**300)


class BranchRecorder(Evaluator):
    """An evaluator of the claim of `sampler` at `point`, which charges `budget`.

    Attributes:
        switch_values: The values whose signs have selected a branch.
    """

    def __init__(self, sampler: ConstraintSampler, point: SamplePoint, budget: Budget) -> None:
        super().__init__(sampler.scope, sampler.ranges, point, budget)
        self.switch_values: dict[SwitchKey, list[Scalar]] = defaultdict(list)

    def apply_node(self, node: Node, operator: str, operands: list[Value]) -> Value:
        """Apply `operator` to `operands`, and record the switch values of `node`."""
        result = super().apply_node(node, operator, operands)
        if operator in _BRANCHING_OPERATORS:
            has_arrays = any(map(is_array, operands))
            for index, value in enumerate(OPERATORS[operator].list_switch_values(*operands)):
                self.switch_values[id(node), 0 if has_arrays else index].append(value)
        return result

    def compare_sides(self, relation: Relation, left: Value, right: Value) -> bool:
        """Return whether `relation` holds for `left` and `right`, and record their difference."""
        if not (is_array(left) or is_array(right)):
            self.switch_values[id(relation), 0] += list_differences(left, right)
        return super().compare_sides(relation, left, right)

    def resolve_range(self, index: Index, tree: Forest, frame: Frame) -> range:
        """Return the range of `index` in `tree` and `frame`, and record whether it is empty."""
        values = super().resolve_range(index, tree, frame)
        if isinstance(index, Reduction) and index.limits:
            self.switch_values[id(index.limits), 0].append(values.stop - values.start - HALF)
        return values

    def collect_branches(self) -> set[tuple[SwitchKey, int]]:
        """Return (key, sign) for each switch value that is not zero."""
        items = self.switch_values.items()
        return {(key, sign) for key, values in items for sign in map(get_sign, values) if sign}


class _ResumingRecorder(BranchRecorder):
    """Also visits the operands that follow one which exceeds the size limits."""

    def _evaluate_operation(self, node: Operation, frame: Frame) -> Value:
        try:
            return super()._evaluate_operation(node, frame)
        except TooLargeError:
            for operand in node.operands[1:]:
                with suppress(UndefinedValueError):
                    self.evaluate_node(operand, frame)
            raise


class BranchCoverage:
    """The branches that the goal of `sampler` has taken, at tested points and at skipped ones.

    `has_branches` is whether the claim has a piecewise operator or `cases`.
    """

    def __init__(self, sampler: ConstraintSampler) -> None:
        self._sampler = sampler
        self._tested: set[tuple[SwitchKey, int]] = set()
        self._skipped: set[tuple[SwitchKey, int]] = set()
        self._last_values: dict[SwitchKey, list[Scalar]] = {}
        self.has_branches = any(
            isinstance(node, Cases) or getattr(node, "operator", "") in _BRANCHING_OPERATORS
            for node in sampler.nodes
        )

    def record_tested_point(self, recorder: BranchRecorder) -> None:
        """Add the branches that `recorder` took at a point where the goal holds."""
        self._tested |= recorder.collect_branches()
        self._last_values = recorder.switch_values

    def record_skipped_point(self, point: SamplePoint) -> None:
        """Add the branches that can be determined at `point`, which is too expensive to test."""
        if not self.has_branches:
            return
        recorder = _ResumingRecorder(self._sampler, point, Budget(_SKIPPED_POINT_BUDGET))
        for relation in list_relations(self._sampler.goal):
            for side in (relation.left, relation.right):
                with suppress(UndefinedValueError, BudgetExhaustedError):
                    recorder.evaluate_node(side)
        self._skipped |= recorder.collect_branches()

    def has_skipped_branch(self) -> bool:
        """Return whether some branch was taken only at points that were too expensive to test."""
        return not self._skipped <= self._tested

    def has_empty_reduction(self) -> bool:
        """Return whether some sum or product had no terms at every tested point."""
        keys = [(id(x.limits), 0) for x in self._sampler.nodes if isinstance(x, Reduction)]
        return any((key, -1) in self._tested and (key, 1) not in self._tested for key in keys)

    def is_one_sided(self, key: SwitchKey) -> bool:
        """Return whether the switch value `key` has had only one sign at the tested points."""
        return not {(key, 1), (key, -1)} <= self._tested

    def compute_margins(self) -> dict[SwitchKey, Fraction]:
        """Return how far each one-sided switch value was from zero at the last tested point."""
        return {
            key: min(_MAX_MARGIN, *(abs(get_midpoint(value)) for value in values))
            for key, values in self._last_values.items()
            if self.is_one_sided(key)
        }
