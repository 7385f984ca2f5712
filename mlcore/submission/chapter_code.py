"""Converts a chapter's own cells to a program, for a chapter that runs no `Program`."""

import ast
import re
from typing import Any

from mlcore.execution import scripts
from mlcore.execution.request import NotebookCell, parse_cell_options, strip_cell_options
from mlcore.submission.visible_content import AnswerBlock

_NUMBER_FORMATTERS = {"fixed", "number", "percent", "tex"}
# The names that `from mlcore.chapter import *` re-exports from other packages.
_REEXPORT_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "SimpleNamespace": "from types import SimpleNamespace",
}


class LibraryDependencyError(Exception):
    """The chapter computes with mlcore or IPython. The message is the line that does so."""


def build_program(blocks: list[NotebookCell | AnswerBlock]) -> tuple[str, str]:
    """Assemble a program, omitting the statements that only display or check a result.

    Args:
        blocks: A chapter's visible cells and answers, in order.

    Returns:
        The program's source ("" if no code remains), and lines that it must print.

    Raises:
        LibraryDependencyError: If a statement that computes a result needs mlcore or IPython.
    """
    mlcore_names: set[str] = set()
    cell_sources, expected_stdout = [], ""
    for block in blocks:
        if isinstance(block, AnswerBlock):
            cell_sources.append(_convert_answer(block, mlcore_names))
        elif block.get("outputs") or parse_cell_options(block).get("eval") is not False:
            cell_sources.append(_convert_cell(block, mlcore_names))
            if "print(" in cell_sources[-1] and not _has_mlcore_print(block, mlcore_names):
                expected_stdout += _get_stdout(block)
    body = "\n\n".join(f"# %%\n{source}" for source in cell_sources if source)
    module = ast.parse(body)
    if not module.body:
        return "", expected_stdout
    bound_names = {*scripts.find_bound_names(statement) for statement in module.body}
    unbound_names = scripts.find_referenced_names(module) - bound_names
    imports = [line for name, line in _REEXPORT_IMPORTS.items() if name in unbound_names]
    return "\n".join([*imports, "", body]).strip() + "\n", expected_stdout


def _get_stdout(cell: NotebookCell) -> str:
    streams = (output for output in cell["outputs"] if output.get("name") == "stdout")
    return "".join("".join(stream["text"]) for stream in streams)


def _has_mlcore_print(cell: NotebookCell, mlcore_names: set[str]) -> bool:
    """Return whether a statement of `cell` both prints and uses mlcore."""
    name_sets = map(scripts.find_referenced_names, ast.parse(strip_cell_options(cell)).body)
    return any("print" in names and names & mlcore_names for names in name_sets)


def _convert_cell(cell: NotebookCell, mlcore_names: set[str]) -> str:
    """Return the code of `cell` without mlcore, and update `mlcore_names` with its bindings."""
    source = strip_cell_options(cell)
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:  # an IPython magic
        raise LibraryDependencyError(str(error.text).strip()) from None
    lines: list[str | None] = list(source.split("\n"))  # None marks a removed line
    for statement in statements:
        line_slice = scripts.get_line_slice(statement)
        blank_lines = [None] * (line_slice.stop - line_slice.start)
        text = ast.get_source_segment(source, statement) or ""
        if not _uses_mlcore(statement, mlcore_names):
            mlcore_names -= scripts.find_bound_names(statement)
            if statement is statements[-1] and _has_text_result(cell):
                lines[line_slice] = [f"print({text})", *blank_lines[1:]]
            continue
        shares_line = sum(other.lineno == statement.lineno for other in statements) > 1
        if shares_line or not _is_removable(statement):
            raise LibraryDependencyError(text.split("\n")[0])
        if not isinstance(statement, ast.Expr):
            mlcore_names |= _find_mlcore_bindings(statement)
        lines[line_slice] = blank_lines
    return "\n".join(line for line in lines if line is not None).strip()


def _uses_mlcore(statement: ast.stmt, mlcore_names: set[str]) -> bool:
    # A local variable or a parameter may shadow a name such as `table`.
    parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    local_names = scripts.find_assigned_names(statement) | parameters
    free_names = scripts.find_referenced_names(statement) - local_names
    return bool(free_names & mlcore_names) or "mlcore" in scripts.find_imported_modules(
        ast.unparse(statement)
    )


def _is_removable(statement: ast.stmt) -> bool:
    """Imports, bare expressions and worked solutions serve only the report."""
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
        return bool(re.fullmatch(r"worked\.\w+", ast.unparse(statement.value.func)))
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.Expr)


def _find_mlcore_bindings(statement: ast.stmt) -> set[str]:
    if not (isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"):
        return scripts.find_bound_names(statement)
    namespace: dict[str, Any] = {}
    exec(ast.unparse(statement), namespace)
    return namespace.keys() - _REEXPORT_IMPORTS.keys()


def _has_text_result(cell: NotebookCell) -> bool:
    outputs = cell["outputs"]
    has_result = any(output["output_type"] == "execute_result" for output in outputs)
    mime_types = [*output.get("data", {}) for output in outputs]
    return has_result and not any("image" in mime_type for mime_type in mime_types)


def _parse_without_formatter(expression: str, mlcore_names: set[str]) -> ast.expr:
    """Return `x` for `percent(x)`, because the program cannot import mlcore's formatters."""
    node = ast.parse(expression.strip(), mode="eval").body
    if isinstance(node, ast.Call) and ast.unparse(node.func) in _NUMBER_FORMATTERS & mlcore_names:
        return node.args[0]
    return node


def _convert_answer(answer: AnswerBlock, mlcore_names: set[str]) -> str:
    """Return a statement that prints the inline values of `answer`, or "" if it has none."""

    def needs_mlcore(node: ast.expr) -> bool:
        return bool(scripts.find_referenced_names(node) & mlcore_names)

    values = [_parse_without_formatter(text, mlcore_names) for text in answer.expressions]
    values = [value for value in values if not needs_mlcore(value)]
    conditions = [ast.parse(text.strip(), mode="eval").body for text in answer.when_expressions]
    if not values or any(map(needs_mlcore, conditions)):
        return ""
    call = f"print({', '.join([repr(answer.heading), *map(ast.unparse, values)])})"
    if not conditions:
        return call
    return f"if {ast.unparse(ast.BoolOp(ast.And(), conditions))}:\n    {call}"
