"""Finds Markdown whose text Quarto or Pandoc would drop or misprint without an error."""

import re
from collections.abc import Iterator
from pathlib import Path

from mlcore.project.includes import expand_includes

_CODE_BLOCK_OR_COMMENT = re.compile(
    r"<!--.*?-->|^[ >]*(`{3,}|~{3,}).*?^[ >]*\1[`~]*[ ]*$", re.DOTALL | re.MULTILINE
)
_CAPTION_WITH_CODE = re.compile(r"^#\| *\w+-cap:.*`\{python\} ", re.MULTILINE)
_FOOTNOTE_DEFINITION = re.compile(r"^(\[\^[^\]\s]+\]):", re.MULTILINE)
_PIPE_TABLE = re.compile(
    r"^(?=.*\|)(?P<rule>[ |:]*-[ |:-]*)\n(?P<rows>(?:.*\|.*\n)+)", re.MULTILINE
)
# A bar inside one of these does not end a cell.
_PROTECTED_TEXT = re.compile(r"(`+).*?\1|\$.*?\$|\\\(.*?\\\)|\\\[.*?\\\]|\\.")


def find_source_errors(root: Path, chapter: str) -> list[str]:
    """Return a `file:line: message` for each such error in `chapter`, a path relative to `root`."""
    lines, _ = expand_includes(root / chapter, root)
    messages = []
    source = "".join(f"{line.text}\n" for line in lines)
    for offset, message in _iter_errors(source):
        path, line_number = lines[source.count("\n", 0, offset)].location
        messages.append(
            f"{path.relative_to(root, walk_up=True).as_posix()}:{line_number}: {message}"
        )
    return messages


def _iter_errors(source: str) -> Iterator[tuple[int, str]]:
    """Yield the offset in `source` and the message of each error."""
    for block in _CODE_BLOCK_OR_COMMENT.finditer(source):
        is_cell = block[0].startswith("```{python}")
        if is_cell and (caption := _CAPTION_WITH_CODE.search(source, *block.span())):
            yield caption.start(), (
                "inline code does not run in a cell option. Put the cell in a `::: {#fig-name}` "
                "block, with the caption as its last paragraph."
            )  # fmt: skip
    prose = _CODE_BLOCK_OR_COMMENT.sub(lambda block: re.sub(".", " ", block[0]), source)
    for definition in _FOOTNOTE_DEFINITION.finditer(prose):
        if source.count(definition[1]) == 1:
            yield definition.start(), f"nothing refers to the footnote {definition[1]}"
    for table in _PIPE_TABLE.finditer(prose):
        column_count, offset = _count_cells(table["rule"]), table.start("rows")
        for row in table["rows"].splitlines(keepends=True):
            if (cell_count := _count_cells(row)) > column_count:
                yield offset, (
                    f"this row has {cell_count} cells, but its table has {column_count} columns. "
                    r"Write a literal bar as \|."
                )  # fmt: skip
            offset += len(row)


def _count_cells(row: str) -> int:
    """Empty cells at the end are not counted, since they hold nothing to lose."""
    return _PROTECTED_TEXT.sub("x", row).strip().removeprefix("|").rstrip("| ").count("|") + 1
