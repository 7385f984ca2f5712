"""Formats formulas and derivations as TeX in Markdown."""

import re
import textwrap
from numbers import Integral, Real
from typing import Any

import numpy as np

from mlcore.core.solution_marker import mark_solution_lines
from mlcore.show.plain_maths import convert_tex_to_text
from mlcore.show.text import Markup, number, to_markup
lazy from mlcore.derive.steps import Derivation
lazy from mlcore.maths.sympy_printing import to_latex

_PLAIN_RELATIONS = {r"\ge": ">=", r"\le": "<=", r"\in": "in"}
# An escaped character, display maths, inline maths, or an emphasis marker.
_MARKDOWN_TOKEN = r"(?s)\\(.)|\$\$(.+?)\$\$|\$(.+?)\$|&#(\d+);|\*"


def tex(value: Any, digits: int = 4) -> Markup:
    """Return `value` as TeX, for use between dollar signs.

    Args:
        value: A number, a sympy expression, or an array. One of shape (n,) becomes a column.
        digits: The significant digits of each floating-point number.
    """
    if getattr(value, "is_Float", False):
        value = float(value)
    if hasattr(value, "free_symbols"):
        return Markup(to_latex(value), str(value.tolist() if hasattr(value, "tolist") else value))
    if isinstance(value, Real):
        plain = number(value, digits)
        if isinstance(value, Integral) or "×" not in plain:
            return Markup(plain.replace(",", "{,}").replace("−", "-"), plain)
        mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
        return Markup(rf"{mantissa} \times 10^{{{int(exponent)}}}", plain)
    rows = [[tex(cell, digits) for cell in row] for row in np.reshape(value, (len(value), -1))]
    body = r" \\ ".join(" & ".join(row) for row in rows)
    plain_cells = to_markup([cell.plain for row in rows for cell in row])
    return Markup(rf"\begin{{bmatrix}}{body}\end{{bmatrix}}", plain_cells.plain)


def maths(source: str) -> Markup:
    """Return the TeX `source` as inline maths, for an inline value or a table's cell."""
    return Markup(f"${source}$", convert_tex_to_text(source))


def to_markup_with_maths(markdown: str) -> Markup:
    """Return `markdown`, which may contain maths, with its plain text for a terminal."""

    def to_plain_text(token: re.Match[str]) -> str:
        escaped_character, display_maths, inline_maths, code_point = token.groups("")
        if code_point:
            return chr(int(code_point))
        if display_maths:
            return textwrap.indent(convert_tex_to_text(display_maths), "    ")
        return escaped_character or convert_tex_to_text(inline_maths)

    return Markup(markdown, re.sub(_MARKDOWN_TOKEN, to_plain_text, markdown))


def steps(derivation: Derivation) -> Markup:
    """Return `derivation` as a table with each step's left side, right side and reason."""
    rows = ["| | | |", f"|{'-' * 22}:|:{'-' * 46}|:{'-' * 30}|"]
    plain_lines = []
    for step in derivation.steps:
        left = Markup("") if step.left is None else tex(step.left)
        right = tex(step.right)
        left_cell = rf"$\displaystyle {left}$" if left else ""
        right_cell = rf"$\displaystyle {{}} {step.relation} {right}$"
        rows.append(f"| {left_cell} | {right_cell} | {step.reason} |")
        relation = _PLAIN_RELATIONS.get(step.relation, step.relation)
        plain_lines.append(f"{left.plain or '   '} {relation} {right.plain}    ({step.reason})")
    plain = mark_solution_lines("\n".join(plain_lines).replace("$", ""))
    return Markup("\n::: derivation\n" + "\n".join(rows) + "\n:::\n", plain)
