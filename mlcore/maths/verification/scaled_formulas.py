"""Recognizes a formula for a defined name that has a sign or a constant factor, as `2L = …`."""

from mlcore.maths.semantics.definitions import is_formula
from mlcore.maths.semantics.scope import Scope
from mlcore.maths.syntax.nodes import Condition, Node, Operation, Reference, list_relations

_SCALING_OPERATORS = ("negate", "add", "multiply", "dot", "divide")


def is_scaled_formula(scope: Scope, condition: Condition) -> bool:
    """Return whether `condition` gives a multiple of a name that `scope` defines explicitly."""
    relations = list_relations(condition)
    if len(relations) != 1 or not relations[0].is_equation:
        return False
    sides = relations[0].left, relations[0].right
    return any(
        is_formula(scope, _strip_constants(scope, side), other_side)
        and not isinstance(other_side, Reference)  # x = 2f(x) is solved for a fixed point
        and scope.find_unknowns([other_side]) <= scope.find_unknowns([side])
        for side, other_side in (sides, sides[::-1])
    )


def _strip_constants(scope: Scope, node: Node) -> Node:
    """Return `node` without its sign, its constant factors and its constant terms."""
    if not (isinstance(node, Operation) and node.operator in _SCALING_OPERATORS):
        return node
    operands = [operand for operand in node.operands if scope.find_unknowns([operand])]
    return _strip_constants(scope, operands[0]) if len(operands) == 1 else node
