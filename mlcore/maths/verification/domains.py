"""Extracts the explicit bounds and finite sets of values from a condition."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from mlcore.maths.semantics.index_ranges import find_free_indices, find_unindexed_names
from mlcore.maths.semantics.scope import Scope, is_index_pattern
from mlcore.maths.syntax.nodes import Condition, Node, Reduction, Reference, Relation, walk_tree
from mlcore.maths.verification.sample_points import Domain

type ConstantEvaluator = Callable[[Node], Fraction | None]

_MIRRORED_OPERATORS = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


class _Bound(NamedTuple):
    target: Reference
    operator: str
    value: Fraction


def extract_domains(
    condition: Condition, scope: Scope, evaluate_constant: ConstantEvaluator
) -> list[Domain]:
    """Return the domains that a condition states, as in `0 < p < 1` or `y = 0 or y = 1`.

    Args:
        condition: An assumption or a premise.
        scope: The definitions. A defined name has no domain.
        evaluate_constant: Returns the value of a node, or None if it is not a constant.
    """
    domains = _match_domains(condition, scope, evaluate_constant)
    return [replace(x, is_array=scope.has_array_shape(x.target.name)) for x in domains]


def can_generalize_premise(
    scope: Scope, target: Reference, premise: Condition, goal: Condition
) -> bool:
    """Return whether a premise on `target`, such as `x_i > 0`, may be applied to every index.

    That is so if `goal` sums over the same letters, or if it uses no other entry.

    Args:
        scope: The definitions.
        target: The constrained variable, as an index pattern.
        premise: The condition that constrains `target`.
        goal: The condition that is claimed under `premise`.
    """
    letters = find_unindexed_names(target.indices)
    nodes = list(scope.iter_reachable([goal, premise], include_shapes=False))
    bound_letters = {node.index for node in nodes if isinstance(node, Reduction)}
    if letters <= bound_letters:
        return letters.isdisjoint(find_free_indices(goal))
    uses = [node for node in nodes if isinstance(node, Reference) and node.name == target.name]
    direct_uses = [node for node in walk_tree((goal, premise)) if node == target]
    return len(uses) == len(direct_uses)


def _match_domains(
    condition: Condition, scope: Scope, evaluate_constant: ConstantEvaluator
) -> list[Domain]:
    alternatives = [
        [_match_bound(relation, scope, evaluate_constant) for relation in alternative]
        for alternative in condition
    ]
    if len(alternatives) == 1:
        return [
            Domain(target, low=value, excludes_low=operator == ">")
            if operator in "≥>"
            else Domain(target, high=value)
            for target, operator, value in filter(None, alternatives[0])
            if operator in "<≤>≥"
        ]
    bounds = [bounds[0] for bounds in alternatives if len(bounds) == 1 and bounds[0]]
    if len(bounds) != len(alternatives) or len({bound.target for bound in bounds}) != 1:
        return []
    if any(bound.operator != "=" for bound in bounds):
        return []
    return [Domain(bounds[0].target, choices=[bound.value for bound in bounds])]


def _match_bound(
    relation: Relation, scope: Scope, evaluate_constant: ConstantEvaluator
) -> _Bound | None:
    """Match `relation` as a free variable compared with a constant, in either order."""
    mirrored = _MIRRORED_OPERATORS.get(relation.operator, relation.operator)
    for target, operator, other_side in (
        (relation.left, relation.operator, relation.right),
        (relation.right, mirrored, relation.left),
    ):
        if not (isinstance(target, Reference) and is_index_pattern(target)) or scope.is_defined(
            target
        ):
            continue
        if (value := evaluate_constant(other_side)) is not None:
            return _Bound(target, operator, value)
    return None
