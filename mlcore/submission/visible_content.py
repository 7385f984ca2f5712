"""Finds the cells, inline expressions and answers of a chapter that its report shows.

Each cell and inline expression is replaced with a placeholder word, and Pandoc parses the result.
The visible ones are those whose placeholder is outside comments and hidden elements.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlcore.execution.events import CELL_START, INLINE_START, TRUE_CONDITIONS
from mlcore.execution.request import NotebookCell, parse_cell_options
from mlcore.project import quarto
from mlcore.submission.execution_record import ExecutionRecord, Scope

_INLINE_CODE = re.compile(r"(^|[^`])`\{python\}[ \t]([^`]+)`", re.MULTILINE)  # as in Quarto
_PLACEHOLDER = re.compile(rf"MLCORE({CELL_START}|{INLINE_START})(\d+)X")
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_CONDITION_ATTRIBUTE = re.compile(r"(when|unless)-(format|profile|meta)")
_ELEMENTS_WITH_ATTRIBUTES = ("Div", "Span", "Code", "CodeBlock")
# The text of each value that Python treats as false. The book's filter has the same list.
_FALSE_TEXTS = {"False", "0", "", "None", "none", "undefined", "()", "{}", "[]", "set()", "0.0"}


@dataclass(frozen=True)
class AnswerBlock:
    """An `answer` block of a chapter.

    Attributes:
        heading: Its question number and topic.
        when_expressions: The `when` expressions of the block and of those that enclose it.
        expressions: The inline expressions in its unconditional text.
    """

    heading: str
    when_expressions: list[str]
    expressions: list[str]


@dataclass
class VisibleContent:
    """What a chapter's report shows. A cell counts even if its code or output is not displayed.

    Attributes:
        blocks: The code cells and the answers, in order.
        scopes: The code cells and the inline expressions, as the chapter's events identify them.
    """

    blocks: list[NotebookCell | AnswerBlock] = field(default_factory=list)
    scopes: set[Scope] = field(default_factory=set)


def find_visible_content(root: Path, record: ExecutionRecord) -> VisibleContent:
    """Return the visible content of the chapter in `record`, running Pandoc in `root`."""
    finder = _VisibleContentFinder(record.select_events(TRUE_CONDITIONS))
    markdown = "\n\n".join(map(finder.insert_placeholders, record.notebook["cells"]))
    arguments = ["pandoc", "--from", "markdown", "--to", "json"]
    document = json.loads(quarto.capture_output(root, arguments, markdown))
    finder.visit_node(document["blocks"], [])
    return finder.content


class _VisibleContentFinder:
    def __init__(self, true_condition_lists: list[list[list[str]]]) -> None:
        self.content = VisibleContent()
        self._true_conditions = [*conditions for conditions in true_condition_lists]
        self._code_cells: list[NotebookCell] = []
        self._expressions: list[str] = []
        self._values: dict[int, str] = {}  # the text of each evaluated expression, by index

    def insert_placeholders(self, cell: NotebookCell) -> str:
        """Return `cell` as Markdown. Call this for each cell of the chapter, in order."""
        if cell["cell_type"] == "code":
            placeholder = f"MLCORE{CELL_START}{len(self._code_cells)}X"
            self._code_cells.append(cell)
            classes = re.findall(r"[\w-]+", str(parse_cell_options(cell).get("classes", "")))
            return f"::: {{.{' .'.join(['cell', *classes])}}}\n{placeholder}\n:::"
        source = "".join(cell["source"])
        if cell["cell_type"] != "markdown":
            return source
        results = cell["metadata"].get("user_expressions", [])
        for index, result in enumerate(results, len(self._expressions)):
            mime_bundle = result["result"]["data"]
            text = mime_bundle.get("text/markdown", mime_bundle.get("text/plain", ""))
            self._values[index] = "".join(text).replace("\\", "")
        return _INLINE_CODE.sub(self._replace_inline_code, source)

    def _replace_inline_code(self, match: re.Match[str]) -> str:
        self._expressions.append(match[2])
        return f"{match[1]}MLCORE{INLINE_START}{len(self._expressions) - 1}X"

    def visit_node(self, node: Any, conditions: list[str]) -> None:
        """Collect the content of a node of Pandoc's tree that the `when` `conditions` enclose."""
        if isinstance(node, str):
            for kind, index in _iter_placeholders(node):
                self.content.scopes.add((kind, index))
                if kind == CELL_START:
                    self.content.blocks.append(self._code_cells[index])
        elif isinstance(node, list):
            for child in node:
                self.visit_node(child, conditions)
        elif isinstance(node, dict) and not self._is_hidden(node):
            classes, attributes = _get_classes(node), dict(_get_attributes(node))
            conditions = [*conditions, *self._iter_expressions(attributes.get("when", ""))]
            self.visit_node(_get_children(node), conditions)
            if "answer" in classes:
                labels = filter(None, [attributes.get("question"), attributes.get("topic")])
                heading = f"Answer {self._substitute_values(' '.join(labels))}:"
                expressions = list(self._iter_expressions(node["c"][1]))
                self.content.blocks.append(AnswerBlock(heading, conditions, expressions))

    def _iter_expressions(self, node: Any) -> Iterator[str]:
        """Yield the inline expressions in `node`, except in hidden and `when` elements."""
        if isinstance(node, str):
            scopes = _iter_placeholders(node)
            yield from (self._expressions[index] for kind, index in scopes if kind == INLINE_START)
        elif isinstance(node, list):
            for child in node:
                yield from self._iter_expressions(child)
        elif isinstance(node, dict):
            is_conditional = "when" in dict(_get_attributes(node))
            if not is_conditional and not self._is_hidden(node):
                yield from self._iter_expressions(_get_children(node))

    def _is_hidden(self, node: dict[str, Any]) -> bool:
        classes, attributes = _get_classes(node), _get_attributes(node)
        if (condition := dict(attributes).get("when")) is not None:
            value = self._substitute_values(condition)
            if value in _FALSE_TEXTS or _PLACEHOLDER.search(value):  # false, or not evaluated
                return True
        if "hidden" in classes:
            return True
        if "content-visible" in classes:
            return not self._matches_conditions(attributes)
        return "content-hidden" in classes and self._matches_conditions(attributes)

    def _matches_conditions(self, attributes: list[list[str]]) -> bool:
        """Evaluate Quarto's `when-` and `unless-` attributes. A repeated one is an alternative."""
        matches_by_attribute: defaultdict[str, bool] = defaultdict(bool)
        for name, value in attributes:
            if match := _CONDITION_ATTRIBUTE.fullmatch(name):
                matches_by_attribute[name] |= [match[2], value] in self._true_conditions
        return all(
            is_match == name.startswith("when") for name, is_match in matches_by_attribute.items()
        )

    def _substitute_values(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._values.get(int(match[2]), match[0]), text)


def _iter_placeholders(text: str) -> Iterator[Scope]:
    return ((kind, int(index)) for kind, index in _PLACEHOLDER.findall(text))


def _get_classes(node: dict[str, Any]) -> list[str]:
    return list(node["c"][0][1]) if node.get("t") in _ELEMENTS_WITH_ATTRIBUTES else []


def _get_attributes(node: dict[str, Any]) -> list[list[str]]:
    return list(node["c"][0][2]) if node.get("t") in _ELEMENTS_WITH_ATTRIBUTES else []


def _get_children(node: dict[str, Any]) -> Any:
    if node.get("t") in ("RawBlock", "RawInline"):
        return _HTML_COMMENT.sub("", node["c"][1])
    return list(node.values())
