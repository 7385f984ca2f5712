"""The data sets that a book declares: the files of each, and their attribution."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from mlcore.core.declarations import load_declarations
from mlcore.core.errors import MlcoreError, quote_names

EMBEDDED_DATA_DIRECTORY = Path("data/embedded")
OWN_DATA_DIRECTORY = Path("data/own")
DECLARATIONS_FILE = "data/sets.yml"


@dataclass(frozen=True)
class DatasetDeclaration:
    """An entry of `data/sets.yml`. The attributes are its keys, as docs/own-data.md lists them."""

    files: list[str]
    form: str
    status: str = "the book's own"
    alternative: list[str] = field(default_factory=list)  # other files with the same data
    parts: list[str] = field(default_factory=list)  # a name for each file, if each is a table
    numeric: bool = False
    index: bool = False
    labels: dict[int, str] = field(default_factory=dict)
    stand_in: bool = True
    course_fingerprint: str = ""
    credit: str = ""
    source: str = ""
    licence: str = ""
    changes: str = ""

    @property
    def file_groups(self) -> list[list[str]]:
        """The lists of file names, each of which holds the complete data set."""
        return [names for names in (self.files, self.alternative) if names]


@dataclass(frozen=True)
class DatasetSource:
    """The files from which a data set is loaded.

    Attributes:
        name: The data set's key in `data/sets.yml`.
        paths: Its files, in the order of their declaration.
        is_user_supplied: Whether they replace the embedded files.
        declaration: Its entry in `data/sets.yml`.
    """

    name: str
    paths: tuple[Path, ...]
    is_user_supplied: bool
    declaration: DatasetDeclaration

    @property
    def is_stand_in(self) -> bool:
        """Whether these are embedded files that substitute for the course's."""
        return not self.is_user_supplied and self.declaration.stand_in

    @property
    def status(self) -> str:
        """A phrase that tells a reader what the files are."""
        return "supplied by the author" if self.is_user_supplied else self.declaration.status

    @property
    def credit(self) -> str:
        """The attribution and licence, in sentences. A user's file may be the same data."""
        declaration = self.declaration
        if self.is_user_supplied and not declaration.licence:
            return ""
        credit_label = "If it is the course's file, credit" if self.is_user_supplied else "Credit"
        entries = {
            credit_label: declaration.credit,
            "Source": declaration.source,
            "Licence": declaration.licence,
            "Changes": "" if self.is_user_supplied else declaration.changes,
        }
        return " ".join(f"{label}: {text}." for label, text in entries.items() if text)


def load_dataset_declarations(root: Path = Path()) -> dict[str, DatasetDeclaration]:
    """Return the declarations of the book at `root`, by data set name."""
    return load_declarations(root, DECLARATIONS_FILE, DatasetDeclaration)


def list_own_data_directories(root: Path = Path()) -> list[Path]:
    """Return the directories that override the embedded data of the book at `root`, by precedence.

    Raises:
        MlcoreError: `MLCORE_DATA` is not a directory.
    """
    directories = [root / OWN_DATA_DIRECTORY]
    if configured := os.environ.get("MLCORE_DATA"):
        directories.insert(0, root / Path(configured).expanduser())
        if not directories[0].is_dir():
            raise MlcoreError(
                f"The data directory {configured} (from --data or MLCORE_DATA) does not exist."
            )
    return directories


def find_dataset_source(name: str, root: Path = Path()) -> DatasetSource:
    """Locate the files of the data set `name` in the book at `root`, all in one directory.

    Raises:
        MlcoreError: No directory has the files, or one has only some, or has both file groups.
    """
    sys.audit("mlcore.note", "data", name)
    declaration = load_dataset_declarations(root)[name]
    embedded_directory = root / EMBEDDED_DATA_DIRECTORY
    for directory in [*list_own_data_directories(root), embedded_directory]:
        if paths := _find_file_group(name, declaration, directory):
            return DatasetSource(name, paths, directory != embedded_directory, declaration)
    raise MlcoreError(
        f"The {name} data is not in {embedded_directory}. Run from the book's root directory."
    )


def resolve_data_path(file_name: str) -> Path:
    """Return the path of the data set file `file_name`, unless that exists or is undeclared."""
    names = [
        name
        for name, declaration in load_dataset_declarations().items()
        if file_name in declaration.files
    ]
    if names and not Path(file_name).exists():
        for path in find_dataset_source(names[0]).paths:
            if path.name.lower() == file_name.lower():
                return path
    return Path(file_name)


def list_undeclared_files(root: Path = Path()) -> list[Path]:
    """Return the user-supplied files of the book at `root` that belong to no declared data set."""
    file_groups = [
        *declaration.file_groups for declaration in load_dataset_declarations(root).values()
    ]
    declared_names = {name.lower() for group in file_groups for name in group}
    paths = [*_list_files(directory).values() for directory in list_own_data_directories(root)]
    return [path for path in paths if declared_names and path.name.lower() not in declared_names]


def _find_file_group(
    name: str, declaration: DatasetDeclaration, directory: Path
) -> tuple[Path, ...]:
    """Return the paths of the data set `name` in `directory`, or () if it has none of them."""
    for file_name in (*declaration.files, *declaration.alternative):
        sys.audit("mlcore.sought", directory / file_name)  # a dependency, even if it is absent
    paths = _list_files(directory)
    groups = [
        group
        for group in declaration.file_groups
        if any(file_name.lower() in paths for file_name in group)
    ]
    if not groups:
        return ()
    if len(groups) > 1:
        raise MlcoreError(
            f"{directory} has the {name} data in two forms, {quote_names(groups[0])} and "
            f"{quote_names(groups[1])}. Remove one."
        )
    if absent := [file_name for file_name in groups[0] if file_name.lower() not in paths]:
        raise MlcoreError(f"{directory} has part of the {name} data. Add {quote_names(absent)}.")
    return tuple(paths[file_name.lower()] for file_name in groups[0])


def _list_files(directory: Path) -> dict[str, Path]:
    """Return the entries of `directory` by lower-case name, or none if it does not exist."""
    try:
        # Not Path.iterdir: the dependency tracer ignores a listing whose caller is this module.
        names = sorted(os.listdir(directory))  # noqa: PTH208
    except FileNotFoundError, NotADirectoryError:
        return {}
    paths: dict[str, Path] = {}
    for name in names:
        if name.startswith((".", "~$")):  # file managers' metadata and Excel's lock files
            continue
        if (duplicate := paths.setdefault(name.lower(), directory / name)).name != name:
            raise MlcoreError(
                f"{directory} has both {duplicate.name} and {name}, which differ only by letter "
                "case. Remove one."
            )
    return paths
