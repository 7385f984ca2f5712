"""Makes an IPython shell display numbers, names and collections as a reader writes them."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from mlcore.show.text import is_collection, to_markup

# As a cell's value, any other collection keeps Python's own layout, which suits large ones.
_CELL_VALUE_TYPES = (str, int, float, list, np.number, np.bool_)


def install_value_formatters(shell: Any) -> None:
    """Register the formatters for cell values and inline expressions in `shell`."""
    formatters = shell.display_formatter.formatters
    for value_type in _CELL_VALUE_TYPES:
        formatters["text/markdown"].for_type(value_type, _format_markdown)
    for scalar_type in set(np.sctypeDict.values()):
        if issubclass(scalar_type, np.number | np.bool_):
            formatters["text/plain"].for_type(scalar_type, _print_without_type)
    shell.user_expressions = _with_inline_formatter(
        shell.user_expressions, formatters["text/markdown"]
    )


def _with_inline_formatter(
    evaluate: Callable[[dict[str, str]], Any], formatter: Any
) -> Callable[[dict[str, str]], Any]:
    """Wrap the shell's `user_expressions`, through which Quarto evaluates inline code."""

    def evaluate_inline(expressions: dict[str, str]) -> Any:
        formatter.for_type(object, _format_inline_value)
        try:
            return evaluate(expressions)
        finally:
            formatter.pop(object)

    return evaluate_inline


def _format_markdown(value: Any) -> str:
    return str(to_markup(value))


def _format_inline_value(value: Any) -> Any:
    """Return Markdown for `value`, or None to leave it to the shell's other formatters."""
    if hasattr(type(value), "_repr_markdown_"):
        return value._repr_markdown_()
    if isinstance(value, Number | np.generic) or is_collection(value):
        return _format_markdown(value)
    return None


def _print_without_type(value: np.generic, printer: Any, is_cycle: bool) -> None:
    """Print `6.5` for `np.float64(6.5)`."""
    printer.text(str(value))
