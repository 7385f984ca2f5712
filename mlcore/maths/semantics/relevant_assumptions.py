"""Selects the assumptions that constrain a claim, so that sampling ignores the others."""

from collections.abc import Iterable

from mlcore.maths.semantics.index_ranges import IndexRanges
from mlcore.maths.semantics.scope import Scope
from mlcore.maths.syntax.nodes import Condition, Forest, Reduction


def select_relevant_assumptions(scope: Scope, roots: Iterable[Forest]) -> list[Condition]:
    """Return the assumptions in `scope` that share a name with `roots`, even transitively."""
    if not scope.assumptions:
        return []
    names = scope.collect_names(roots)
    selected: list[Condition] = []
    remaining = [
        (condition, _find_constrained_names(scope, condition)) for condition in scope.assumptions
    ]
    while connected := [condition for condition, subjects in remaining if subjects & names]:
        remaining = [
            (condition, subjects) for condition, subjects in remaining if not subjects & names
        ]
        selected += connected
        names |= scope.collect_names(connected)
    return selected


def _find_constrained_names(scope: Scope, assumption: Condition) -> set[str]:
    """Return the names in `assumption`, without its indices and sizes unless it has only those."""
    names, ranges = scope.collect_names([assumption]), IndexRanges(scope, [assumption])
    nodes = scope.iter_reachable([assumption])
    bound_indices = {node.index for node in nodes if isinstance(node, Reduction)}
    return names - ranges.size_names - ranges.index_names - bound_indices or names
