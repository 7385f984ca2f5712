"""Rejects braces that group an expression in the source, but are not visible on the page."""

from mlcore.maths.claims import DiagnosticCode
from mlcore.maths.errors import UnsupportedNotationError
from mlcore.maths.semantics.parse_tree import (
    get_atom_kind,
    get_text,
    is_operator_token,
    unwrap_rule,
)
from mlcore.maths.syntax.grammar import ParseNode


def is_plain_group(factor: ParseNode) -> bool:
    """Return whether `factor` is `{…}` without scripts."""
    return get_atom_kind(factor) == "group" and len(factor.children) == 1


def reject_invisible_grouping(
    factor: ParseNode, is_juxtaposed: bool = False, is_divisor: bool = False
) -> None:
    """Check that an operand has the same value with and without its outer braces.

    Args:
        factor: The operand of a product, a sign or a prefix operator.
        is_juxtaposed: Whether it directly follows another factor, as in `2{-1}`.
        is_divisor: Whether it follows a slash, as in `1/{2x}`.

    Raises:
        UnsupportedNotationError: The typeset formula has another precedence than its source.
    """
    if get_atom_kind(factor) != "group":
        return
    group, *scripts = factor.children
    terms = getattr(unwrap_rule(group, "sum"), "children", [])
    has_terms = sum(not is_operator_token(term) for term in terms) > 1
    has_operator_sign = is_juxtaposed and bool(terms) and is_operator_token(terms[0])
    only_factor = unwrap_rule(group, "factor")
    if has_terms or has_operator_sign or (terms and not only_factor and (scripts or is_divisor)):
        raise UnsupportedNotationError(
            f"The braces around `{get_text(group)}` are not typeset as brackets, so the formula "
            "on the page has another precedence.",
            "Put it in round brackets.",
            DiagnosticCode.AMBIGUOUS,
        )
    if only_factor and (scripts or is_juxtaposed or is_divisor):
        reject_invisible_grouping(only_factor, is_juxtaposed, is_divisor or bool(scripts))
