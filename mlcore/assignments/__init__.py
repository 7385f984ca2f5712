"""The assignments' programs: simple, unoptimised and self-contained.

A module holds definitions. A script calls them, in cells that chapters list and notebooks keep.
"""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from mlcore.tables import dataset_sources

__path__.insert(0, str(Path("programs").resolve()))  # the book's own copies take precedence


class _BookDataDirectory:
    """A substitute for a directory's `Path`: `directory / name` finds the book's data file."""

    def __truediv__(self, name: str) -> Path:
        return dataset_sources.resolve_data_path(name)


class _AssignmentsPackage(ModuleType):
    """Redirects each imported submodule's `DATA` from its sibling directory to the book's data."""

    def __setattr__(self, name: str, module: Any) -> None:
        if hasattr(module, "DATA"):
            module.DATA = _BookDataDirectory()
        super().__setattr__(name, module)


sys.modules[__name__].__class__ = _AssignmentsPackage
