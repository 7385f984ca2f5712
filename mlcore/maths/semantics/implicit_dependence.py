"""Rejects a total derivative whose value depends on a dependence that no definition states."""

from collections.abc import Sequence

from mlcore.maths.claims import DiagnosticCode
from mlcore.maths.errors import UnsupportedNotationError
from mlcore.maths.semantics.index_ranges import IndexRanges
from mlcore.maths.semantics.scope import Scope
from mlcore.maths.syntax.nodes import (
    Condition,
    Derivative,
    Forest,
    Reference,
    list_relations,
    walk_tree,
)


def reject_implicit_dependence(scope: Scope, tree: Forest, equations: Sequence[Condition]) -> None:
    """Check that each `d/dx` may treat the other names in its body as constants.

    Args:
        scope: The definitions.
        tree: The claim.
        equations: The conditions that hold for it, of which an equation may link two names.

    Raises:
        UnsupportedNotationError: A name in the body of a total derivative may vary with its
            variable, although it is not defined in terms of that variable.
    """
    nodes = scope.iter_reachable([tree], include_shapes=False)
    derivatives = [node for node in nodes if isinstance(node, Derivative) and node.is_total]
    for node in derivatives:
        if isinstance(node.body, Reference) and not scope.is_defined(node.body):
            continue  # the evaluator reports the missing definition
        # A term such as d/dw y² is read together with the other derivatives in w.
        bodies = tuple(other.body for other in derivatives if other.variable == node.variable)
        if names := _find_dependent_names(scope, bodies, node.variable, equations):
            name, variable = min(names), node.variable.name
            raise UnsupportedNotationError(
                f"`{name}` may vary with `{variable}`, but is not defined in terms of it.",
                rf"Define it, as in {name} := …, or write \partial to hold it constant.",
                DiagnosticCode.AMBIGUOUS,
            )


def _find_dependent_names(
    scope: Scope, bodies: Forest, variable: Reference, equations: Sequence[Condition]
) -> set[str]:
    """Return the free names in `bodies` that may vary with `variable`."""
    direct_scope = scope.copy()
    direct_scope.definitions.pop(variable.name, None)
    ranges = IndexRanges(scope, [bodies, variable])
    body_names = direct_scope.find_unknowns([bodies])
    other_names = body_names - ranges.size_names - ranges.index_names - {variable.name}
    if variable.name not in direct_scope.collect_names([bodies]):
        return other_names
    linked_names = scope.find_unknowns([variable])
    name_sets = [
        scope.find_unknowns([relation])
        for relation in list_relations(*equations)
        if relation.is_equation and not any(isinstance(n, Derivative) for n in walk_tree(relation))
    ]
    for _ in name_sets:  # each pass follows one more equation
        linked_names |= {*names for names in name_sets if names & linked_names}
    return other_names & linked_names
