"""Bounds sums and products that have too many terms to evaluate, by interval arithmetic."""

from collections.abc import Hashable
from contextlib import suppress
from fractions import Fraction
from functools import reduce

from mlcore.maths.arithmetic.arrays import Value
from mlcore.maths.arithmetic.elementary_functions import compute_exp, compute_log
from mlcore.maths.arithmetic.errors import TooLargeError, UndefinedValueError
from mlcore.maths.arithmetic.linear_algebra import add_values
from mlcore.maths.arithmetic.scalars import ZERO, Interval, Scalar
from mlcore.maths.evaluation.evaluator import Evaluator
from mlcore.maths.evaluation.frames import Frame
from mlcore.maths.evaluation.relations import compare_values, is_inconclusive
from mlcore.maths.syntax.nodes import Reduction, Reference, Relation
from mlcore.maths.verification.constraints import ConstraintSampler
from mlcore.maths.verification.sample_points import SamplePoint

_SIZES = (10**4, 10**5, 10**6, 10**7, 10**9, 10**18, 10**100)
_BLOCK_COUNT = 20  # approximately, in one sum


class _BlockEvaluator(Evaluator):
    """Evaluates one term for each block of consecutive indices, with an interval as its index."""

    def __init__(self, sampler: ConstraintSampler, point: SamplePoint) -> None:
        super().__init__(sampler.scope, sampler.ranges, point, sampler.budget)
        self._blocks: dict[str, Interval] = {}

    def _evaluate_reference(self, node: Reference, frame: Frame) -> Value:
        if not node.indices and node.name in self._blocks:
            return self._blocks[node.name]
        return super()._evaluate_reference(node, frame)

    def _evaluate_reduction(self, node: Reduction, frame: Frame) -> Value:
        is_supported = node.operator in ("add", "multiply") and not node.excluded_indices
        if self._blocks or not (node.limits and is_supported):
            raise TooLargeError
        start, last = (self.evaluate_integer(limit, frame) for limit in node.limits)
        ratio = 2 ** (1 + last.bit_length() // _BLOCK_COUNT)
        totals: list[Scalar] = []
        while start <= last:
            end = min(last, max(start, 1) * ratio - 1)
            self._blocks = {node.index: Interval.from_bounds(Fraction(start), Fraction(end))}
            term = self.evaluate_node(node.body, frame.bind_indices({node.index: start}))
            summand = term if node.operator == "add" else compute_log(term)
            totals.append(summand * Fraction(end - start + 1))
            start = end + 1
        self._blocks = {}
        total = reduce(add_values, totals, ZERO)
        return total if node.operator == "add" else compute_exp(total)


def is_violated_at_large_size(
    sampler: ConstraintSampler, inequality: Relation, names: list[Hashable]
) -> bool:
    """Return whether the bounds on the sides of `inequality` contradict it at some large size.

    Args:
        sampler: Supplies the constraints and the budget. Its claim has no array or branch.
        inequality: The goal.
        names: The sizes to increase.
    """
    for size in _SIZES:
        point = SamplePoint(sampler.space, 1, dict.fromkeys(names, size), "all_ones")
        if feasible_point := sampler.make_feasible(point):
            with suppress(UndefinedValueError):
                sides = _BlockEvaluator(sampler, feasible_point).evaluate_sides(inequality)
                if not (is_inconclusive(*sides) or compare_values(inequality.operator, *sides)):
                    return True
    return False
