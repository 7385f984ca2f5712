"""What a chapter did while its report was rendered, from which its hand-in is built."""

import sys
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlcore.core.errors import MlcoreError
from mlcore.execution import dependencies, events
from mlcore.execution.dependencies import (
    DIRECTORY_LISTING,
    EXISTENCE_CHECK,
    READ_ACCESS,
    WRITE_ACCESS,
    Input,
)
from mlcore.execution.events import Event, ProgramRecord
from mlcore.execution.request import Notebook

# The kind of the event that starts a cell or an inline expression, and its index.
type Scope = tuple[str, int]

# Libraries read their own files from these, and do so on any other machine too.
_SYSTEM_DIRECTORIES = (
    "/etc", "/usr", "/System", "/Library", "/private/etc", "/var/db", "C:/Windows",
)  # fmt: skip
_LIBRARY_CONFIG_DIRECTORIES = (
    ".config",
    ".fonts",
    ".jupyter",
    ".local",
    "AppData",
    "Library/Fonts",
)


@dataclass(frozen=True)
class ExecutionRecord:
    """The execution of one chapter.

    Attributes:
        chapter: The chapter's path, relative to the book.
        inputs: The files and environment variables that it used.
        events: What its kernel reported, in order.
        notebook: The chapter as Quarto parsed and executed it.
    """

    chapter: str
    inputs: list[Input]
    events: list[Event]
    notebook: Notebook

    def select_events(self, kind: str, scopes: Container[Scope] | None = None) -> list[Any]:
        """Return the values of the events of `kind` that occurred in `scopes`, or in any scope."""
        values, scope = [], None
        for event_kind, value in self.events:
            if event_kind in (events.CELL_START, events.INLINE_START):
                scope = (event_kind, value)
            elif event_kind == kind and (scopes is None or scope in scopes):
                values.append(value)
        return values

    def select_programs(self, scopes: Container[Scope]) -> list[ProgramRecord]:
        """Return the final results of each script whose `Program` is used in `scopes`."""
        instance_ids = self.select_events(events.PROGRAM_USE, scopes)
        records = [ProgramRecord(**fields) for fields in self.select_events(events.PROGRAM_RESULT)]
        by_name = {record.name: record for record in records if record.instance_id in instance_ids}
        return list(by_name.values())

    def select_input_files(self, root: Path, scopes: Container[Scope]) -> list[str]:
        """Return the files read in `scopes`, except the chapter's outputs. `root` is the book."""
        names = set(self.select_events(events.FILE_READ, scopes))
        names -= dependencies.select_input_names(self.inputs, WRITE_ACCESS)
        return sorted(name for name in names if (root / name).is_file())

    def check_paths_inside(self, root: Path, data_set_paths: set[Path]) -> None:
        """Check that the chapter used no file or directory outside the book.

        Args:
            root: The temporary copy of the book.
            data_set_paths: The resolved files of the chapter's data sets, which may be anywhere.

        Raises:
            MlcoreError: If it used another outside path, which is not a library's.
        """
        output_names = dependencies.select_input_names(self.inputs, WRITE_ACCESS)
        names = dependencies.select_input_names(self.inputs, DIRECTORY_LISTING) - output_names
        for name in dependencies.select_input_names(self.inputs, READ_ACCESS) - output_names:
            if (root / name).is_file() and (root / name).resolve() not in data_set_paths:
                names.add(name)
        # A path that starts with `..` finds no file next to the copy, but is still outside.
        for name in dependencies.select_input_names(self.inputs, READ_ACCESS, EXISTENCE_CHECK):
            if root.parent in Path(name).parents:
                names.add(name)
        for name in sorted(names):
            if Path(name).is_absolute() and not _is_library_path(Path(name)):
                raise MlcoreError(
                    f"{self.chapter} uses {name.replace(str(root.parent), '..')}, which is outside "
                    "the book and cannot be handed in. Put it in data/ and use a relative path."
                )


def _is_library_path(path: Path) -> bool:
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    directories = [*map(Path, _SYSTEM_DIRECTORIES), *prefixes, *map(Path.resolve, prefixes)]
    directories += [Path.home() / name for name in _LIBRARY_CONFIG_DIRECTORIES]
    return any(map(path.is_relative_to, directories)) or "ipython" in path.parts
