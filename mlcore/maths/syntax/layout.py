"""Removal of the tokens that only arrange a formula on the page."""

import re

from mlcore.maths.syntax.tokens import CLOSING_KINDS, OPENING_KINDS, RELATION_KINDS, Token, Tokens

_LAYOUT_ENVIRONMENT = re.compile(
    r"(fl)?align(ed)?(at)?|displaymath|gather(ed)?|split|equation|eqnarray|multline|array"
)
_KINDS_BEFORE_ARGUMENT = ("SUPERSCRIPT", "SUBSCRIPT", "FRAC", "RBRACE", "SQRT")


def is_layout_start(token: Token) -> bool:
    """Return whether `token` begins an alignment environment."""
    return token.kind == "BEGIN" and bool(_LAYOUT_ENVIRONMENT.fullmatch(token.text))


def strip_layout(tokens: Tokens) -> Tokens:
    r"""Return `tokens` without the `\begin` and `\end` of alignment environments.

    Row breaks, `&` and wide spaces are removed inside brackets, and kept elsewhere.
    """
    output: Tokens = []
    layout_flags: list[bool] = []  # whether each open bracket is a layout environment
    matrix_depth = 0
    for token in tokens:
        is_break = token.kind in ("ROW_BREAK", "AMPERSAND", "WIDE_SPACE")
        if is_break and any(layout_flags) and not (all(layout_flags) or matrix_depth):
            continue  # a long bracketed expression spans several rows
        if token.kind in OPENING_KINDS:
            is_layout = is_layout_start(token) and all(layout_flags)  # else an array is a matrix
            layout_flags.append(is_layout)
            if not is_layout:
                matrix_depth += token.kind == "BEGIN"
                output.append(token)
        elif not (token.kind in CLOSING_KINDS and layout_flags and layout_flags.pop()):
            matrix_depth -= token.kind == "END"
            output.append(token)
    return _unwrap_relations(_remove_empty_groups(output))


def _remove_empty_groups(tokens: Tokens) -> Tokens:
    """Remove each `{}` that is not an argument; it only adjusts the spacing of an operator."""
    removed_indices = set()
    for index in range(len(tokens) - 1):
        is_empty_group = (tokens[index].kind, tokens[index + 1].kind) == ("LBRACE", "RBRACE")
        if is_empty_group and (not index or tokens[index - 1].kind not in _KINDS_BEFORE_ARGUMENT):
            removed_indices |= {index, index + 1}
    return [token for index, token in enumerate(tokens) if index not in removed_indices]


def _unwrap_relations(tokens: Tokens) -> Tokens:
    r"""Remove the braces of a group that starts with a relation, as in `{=}` or `\boxed{= 2}`."""
    output: Tokens = []
    is_removed: list[bool] = []  # for each open brace
    for index, token in enumerate(tokens):
        if token.kind == "LBRACE":
            starts_with_relation = any(t.kind in RELATION_KINDS for t in tokens[index + 1 :][:1])
            is_script = bool(output) and output[-1].kind in ("SUPERSCRIPT", "SUBSCRIPT")
            is_removed.append(starts_with_relation and not is_script)
            if is_removed[-1]:
                continue
        elif token.kind == "RBRACE" and is_removed and is_removed.pop():
            continue
        output.append(token)
    return output
