"""Gives LaTeX and HTML outputs a Markdown form, because Quarto omits each from some formats."""

import re
from typing import Any

from mlcore.execution.request import NotebookCell

_PORTABLE_TYPES = {"text/markdown", "image/svg+xml", "image/png", "image/jpeg"}
_DEFAULT_REPR = re.compile(r"<[\w.<>]+ (object( at \w+)?|at \w+)>")


def convert_latex_outputs(cell: NotebookCell) -> None:
    """Add raw LaTeX, as Markdown, to the outputs and inline values of `cell` that need it."""
    for output in cell.get("outputs", []):
        mime_bundle = output.get("data", {})
        latex = _get_unsupported_latex(mime_bundle)
        # Quarto itself typesets a cell's output if it is delimited by dollar signs.
        if latex and not (latex.startswith("$") and latex.endswith("$")):
            fence = _create_fence(latex, 3)
            block = f"{fence}{{=latex}}\n{latex.strip()}\n{fence}\n"
            mime_bundle["text/markdown"] = block.splitlines(keepends=True)
    for expression in cell["metadata"].get("user_expressions", []):
        mime_bundle = expression["result"]["data"]
        latex = _get_unsupported_latex(mime_bundle)
        # Quarto prints an inline value's plain text, which is kept if it is meaningful.
        if latex and _DEFAULT_REPR.fullmatch("".join(mime_bundle.get("text/plain", ""))):
            fence = _create_fence(latex, 1)
            mime_bundle["text/markdown"] = f"{fence} {' '.join(latex.split())} {fence}{{=latex}}"


def convert_html_outputs(cell: NotebookCell) -> None:
    """Add raw HTML, as Markdown, to the outputs of `cell` that have no other meaningful form."""
    for output in cell.get("outputs", []):
        mime_bundle = output.get("data", {})
        html = "".join(mime_bundle.get("text/html", ""))
        has_plain_text = not _DEFAULT_REPR.fullmatch("".join(mime_bundle.get("text/plain", "")))
        if html and not has_plain_text and not _has_portable_form(mime_bundle):
            fence = _create_fence(html, 3)
            block = f"::: html-output\n{fence}{{=html}}\n{html.strip()}\n{fence}\n:::\n"
            mime_bundle["text/markdown"] = block.splitlines(keepends=True)


def _has_portable_form(mime_bundle: dict[str, Any]) -> bool:
    """Return whether the bundle has a form that Quarto shows in every format."""
    has_html_table = re.search(r"(?i)<table\b", "".join(mime_bundle.get("text/html", "")))
    return bool(has_html_table or _PORTABLE_TYPES & mime_bundle.keys())


def _get_unsupported_latex(mime_bundle: dict[str, Any]) -> str:
    """Return the bundle's LaTeX, or "" if Quarto shows a richer form in every format."""
    return "" if _has_portable_form(mime_bundle) else "".join(mime_bundle.get("text/latex", ""))


def _create_fence(text: str, minimum_length: int) -> str:
    """Return more backticks than any run of them in `text`."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(minimum_length, longest_run + 1)
