"""Finds the source file and line that an error refers to."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from mlcore.project import book_config
from mlcore.project.files import read_text

_COMMENT = re.compile(r"<!--.*?-->|^[ \t]*%[^\n]*", re.DOTALL | re.MULTILINE)


def find_source_location(
    root: Path, chapters: Iterable[str], *search_texts: str, line_offset: int = 0
) -> str | None:
    """Find the first of some texts that occurs in the chapters or in the files that they include.

    Args:
        root: The book's directory.
        chapters: The paths of the chapters, relative to `root`.
        search_texts: Tried in order. Whitespace may differ, and a match in a comment comes last.
        line_offset: Added to the line number of the match.

    Returns:
        `file:line`, or None if no text occurs.
    """
    paths = [path for chapter in chapters for path in book_config.expand_chapter(root, chapter)[1]]
    sources = {path: read_text(path) for path in paths}
    for search_text in filter(str.strip, search_texts):
        for path, source in sources.items():
            pattern = _create_pattern(search_text, is_notebook=path.suffix == ".ipynb")
            if match := re.search(pattern, _mask_comments(source)) or re.search(pattern, source):
                name = path.relative_to(root).as_posix() if path.is_relative_to(root) else path
                line_number = 1 + source.count("\n", 0, match.start())
                return f"{name}:{line_number + line_offset}"
    return None


def _create_pattern(search_text: str, is_notebook: bool) -> str:
    encoded = json.dumps(search_text, ensure_ascii=False)[1:-1] if is_notebook else search_text
    pattern = r"\s+".join(map(re.escape, encoded.split()))
    return pattern + r"(?![^\W_])" if search_text[-1].isalnum() else pattern


def _mask_comments(source: str) -> str:
    """Replace the characters of comments by spaces, so that no offset changes."""
    return _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), source)


def explain_failure(root: Path, chapter: str, cause: str, code: str = "", line: int = 0) -> str:
    """Describe an exception in a chapter's code, with its source location.

    Args:
        root: The book's directory.
        chapter: The chapter's path, relative to `root`.
        cause: The exception's type and message.
        code: The cell or inline expression that failed, if it is known.
        line: The failing line within `code`, counted from 1, or 0 for an inline expression.

    Returns:
        A message of up to three lines.
    """
    if not code.strip():
        return f"{chapter} failed.\n{cause}"
    code_lines = code.split("\n")
    if line:
        failing_code = code_lines[min(line, len(code_lines)) - 1].strip()
        blank_line_count = len(code) - len(code.lstrip("\n"))
        line_offset = line - 1 - blank_line_count
        location = find_source_location(
            root, [chapter], code.strip() + "\n```", line_offset=line_offset
        )
        location = location or find_source_location(root, [chapter], failing_code)
    else:
        failing_code = code.strip()
        location = find_source_location(root, [chapter], f"{{python}} {code}`", code)
    return f"{chapter} failed.\n  {location or chapter}: {failing_code}\n  {cause}"
