"""Expanding Quarto's `include` shortcodes without Quarto, keeping the origin of each line.

`mlcore check` must run without Quarto. Besides, `quarto inspect` lists the included files but not
their positions.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

lazy from mlcore.project.files import read_text

_INCLUDE = re.compile(r"""\s*\{\{<\s*include\s+\\?["']?(.+?)\\?["']?\s*>\}\}\s*""")
_MAX_INCLUDE_COUNT = 1000  # repeated nested includes grow exponentially


class SourceLocation(NamedTuple):
    """A file's `path`, and a 1-based `line_number` in it."""

    path: Path
    line_number: int


class SourceLine(NamedTuple):
    """The `text` of one line, without its line ending, and its `location`."""

    text: str
    location: SourceLocation


def split_source_lines(text: str, path: Path) -> list[SourceLine]:
    """Return the lines of `text`, which is the content of the file at `path`."""
    numbered_lines = enumerate(text.split("\n"), 1)
    return [SourceLine(line, SourceLocation(path, number)) for number, line in numbered_lines]


def _read_raw_lines(path: Path) -> list[SourceLine]:
    """A notebook's shortcodes are inside JSON strings, so each is repeated on a line of its own."""
    lines = split_source_lines(read_text(path), path)
    if path.suffix != ".ipynb":
        return lines
    return lines + [
        SourceLine(shortcode[0], line.location)
        for line in lines
        for shortcode in _INCLUDE.finditer(line.text)
    ]


def expand_includes(
    path: Path,
    root: Path | None = None,
    read_lines: Callable[[Path], list[SourceLine]] = _read_raw_lines,
) -> tuple[list[SourceLine], list[Path]]:
    """Replace each line that is an `include` shortcode with the lines of the included file.

    As in Quarto, a relative path starts from the directory of `path`, even in a nested include.
    A missing or circular include stays as it is, for Quarto to report.

    Args:
        path: The document.
        root: The directory from which a path with a leading slash starts. By default, it is the
            nearest one with a `_quarto.yml`, or else that of the document.
        read_lines: The function that reads one file.

    Returns:
        The expanded lines, and the files that were read, starting with `path`.
    """
    files = [path]

    def resolve_target(name: str) -> Path:
        if name.startswith("/"):
            return (root or _find_project_directory(path.parent)) / name[1:]
        return path.parent / name

    def expand_file(current: Path, ancestors: list[Path]) -> Iterator[SourceLine]:
        for line in read_lines(current):
            shortcode = _INCLUDE.fullmatch(line.text)
            has_capacity = len(files) <= _MAX_INCLUDE_COUNT
            target = resolve_target(shortcode[1]) if shortcode and has_capacity else None
            if target and target.is_file() and target not in ancestors:
                files.append(target)
                yield from expand_file(target, [*ancestors, target])
            else:
                yield line

    return list(expand_file(path, [path])), files


def _find_project_directory(start: Path) -> Path:
    candidates = (start, *start.resolve().parents)
    return next((path for path in candidates if (path / "_quarto.yml").exists()), start)
