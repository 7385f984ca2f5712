"""Runs a hand-in's script from a chapter, a cell at a time, as it would run outside the book."""

import io
import itertools
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from mlcore.core.directories import get_cache_directory
from mlcore.core.errors import MlcoreError, quote_names
from mlcore.core.outputs import compute_checksum, write_atomically, write_generated_file
from mlcore.execution import events, scripts
from mlcore.show.blocks import abridge_lines
from mlcore.show.text import Markup, code_block, join_markup
from mlcore.tables.canonical_files import build_canonical_files
from mlcore.tables.datasets import Dataset

FIGURES_DIRECTORY = Path("figures")
_instance_ids = itertools.count()


class Program:
    """A script in `programs/`. The script's variables are this object's attributes.

    The script runs in a temporary directory, and the files that it saves there are copied to
    `figures/`.

    Args:
        name: The script's file name, without `.py`.
        data: The contents of the temporary directory: data sets, or paths relative to the book.
        inputs: New values for names that the script defines at its top level.

    Raises:
        MlcoreError: If the script is missing or has a syntax error, does not define one of
            `inputs`, or a path in `data` is outside the book.
    """

    def __init__(self, name: str, *data: Dataset | str, **inputs: Any) -> None:
        self._instance_id = next(_instance_ids)
        self._name = name
        self._script_directory = scripts.find_script_directory(name)
        self._path = self._script_directory / f"{name}.py"
        self._source = scripts.substitute_inputs(scripts.read_source(self._path), inputs)
        self._modules = scripts.read_local_modules(self._source, self._script_directory)
        self._cells = [
            cell for cell in scripts.parse_cells(self._source) if cell.kind == scripts.CODE
        ]
        self._variables: dict[str, Any] = {"__name__": "__main__"}
        self._cell_outputs: list[str] = []  # what each executed cell printed
        self._figures: dict[str, Figure] = {}  # by file name, or by the title of the cell
        self._output_checksums: dict[str, str] = {}
        self._rc_params: Any = {k: v for k, v in mpl.rcParamsDefault.items() if k != "backend"}
        self._numpy_error_state = np.geterr()

        self._data_sets = [item.source.name for item in data if isinstance(item, Dataset)]
        self._data_files = [Path(item).as_posix() for item in data if not isinstance(item, Dataset)]
        self._input_files: dict[str, bytes] = {}
        for item in data:
            files = (
                build_canonical_files(item.source.name)
                if isinstance(item, Dataset)
                else _read_file(item)
            )
            self._input_files |= files
        self._working_directory = _create_working_directory(self._input_files)
        for module in self._modules:
            sys.modules.pop(module, None)  # it may have been edited since it was imported

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._variables:
            raise AttributeError(f"{self._path.name} has not yet set {name!r}. Run its cell first.")
        self._report_use()
        return self._variables[name]

    def run(self, *titles: str, code: bool = True, lines: tuple[int, int] | None = None) -> Markup:
        """Run the script up to the last of the given cells.

        Args:
            titles: The titles of the cells to show. By default, all cells.
            code: Whether to show the cells' code.
            lines: How many first and last lines of the output to show. By default, all lines.

        Returns:
            The cells' code, and what they printed.

        Raises:
            MlcoreError: If a title is unknown, the script raises an exception, or a file that it
                saves would replace one of the author's in `figures/`.
        """
        indices = [self._find_cell_index(title) for title in titles] or range(len(self._cells))
        self._run_through(max(indices, default=-1))
        defined_names: set[str] = set()
        for cell in self._cells[: min(indices, default=0)]:  # collects the earlier cells' names
            scripts.expand_local_imports(cell.source, self._modules, defined_names)
        blocks = []
        for index in indices if code else ():
            source = scripts.expand_local_imports(
                self._cells[index].source, self._modules, defined_names
            )
            chunks = scripts.split_after_definitions(source)
            blocks += [code_block(chunk, "python") for chunk in chunks]
        output = "".join(self._cell_outputs[index] for index in indices).strip("\n")
        if output and lines != (0, 0):
            blocks.append(code_block(abridge_lines(output, *lines) if lines else output))
        return join_markup(list(blocks), "\n")

    def listing(self, *names: str) -> Markup:
        """Return the source of the definitions `names`, from the modules that the script imports.

        Raises:
            MlcoreError: If no such module defines one of `names`.
        """
        self._report_use()
        blocks = []
        for name in names:
            definitions = (scripts.find_definition(text, name) for text in self._modules.values())
            if not (source := next(filter(None, definitions), "")):
                raise MlcoreError(f"No module that {self._path.name} imports defines {name!r}.")
            blocks.append(code_block(source, "python"))
        return join_markup(list(blocks), "\n\n")

    def figure(self, name: str) -> None:
        """Display a figure, running the script as far as is needed to create it.

        Args:
            name: The title of the cell that shows the figure, or the file to which it is saved.

        Raises:
            MlcoreError: If the script creates no such figure, or raises an exception.
        """
        self._report_use()
        is_file_name = name not in [cell.title for cell in self._cells] and Path(name).suffix
        last_index = len(self._cells) - 1 if is_file_name else self._find_cell_index(name)
        for index in range(len(self._cell_outputs), last_index + 1):
            if name not in self._figures:
                self._run_through(index)
        if name not in self._figures:
            raise MlcoreError(f"{self._path.name} neither shows nor saves a figure {name!r}.")
        if "IPython" in sys.modules:
            with mpl.rc_context(self._rc_params | {"svg.hashsalt": "mlcore"}):
                sys.modules["IPython"].display.display(self._figures[name])

    def _report_use(self) -> None:
        """A hand-in holds the program only if visible content uses it."""
        sys.audit("mlcore.note", events.PROGRAM_USE, self._instance_id)

    def _find_cell_index(self, title: str) -> int:
        titles = [cell.title for cell in self._cells]
        if title not in titles:
            raise MlcoreError(
                f"{self._path.name} has no cell {title!r}; its cells are {quote_names(titles, 30)}."
            )
        return titles.index(title)

    def _run_through(self, last_index: int) -> None:
        self._report_use()
        for cell in self._cells[len(self._cell_outputs) : last_index + 1]:
            code = compile("\n" * (cell.first_line - 1) + cell.source, str(self._path), "exec")
            with self._use_script_context(cell.title) as stdout:
                try:
                    exec(code, self._variables)
                except Exception as error:
                    raise MlcoreError(self._format_error(error)) from error
            self._cell_outputs.append(stdout.getvalue())
        self._copy_output_files()
        self._report_results()

    @contextmanager
    def _use_script_context(self, cell_title: str) -> Iterator[io.StringIO]:
        """Hide the chapter's directory and settings from the script, and yield its stdout."""
        original_savefig = Figure.savefig

        def save_and_capture(figure: Figure, file: Any, **options: Any) -> None:
            self._figures[str(file)] = figure
            original_savefig(figure, file, **options)

        def capture_figure(*_args: Any, **_options: Any) -> None:
            self._figures[cell_title] = plt.gcf()
            plt.close("all")

        module_path = [str(self._script_directory), *sys.path]
        with (
            chdir(self._working_directory.name),
            mpl.rc_context(self._rc_params),
            np.errstate(**self._numpy_error_state),
            patch.object(Figure, "savefig", save_and_capture),
            patch.object(plt, "show", capture_figure),
            patch.multiple(sys, path=module_path, argv=[self._path.name], dont_write_bytecode=True),
            redirect_stdout(io.StringIO()) as stdout,
        ):
            yield stdout
            plt.close("all")
            self._rc_params = {name: mpl.rcParams[name] for name in self._rc_params}
            self._numpy_error_state = np.geterr()

    def _format_error(self, error: Exception) -> str:
        directory = self._script_directory
        frames = traceback.extract_tb(error.__traceback__)
        innermost = [frame for frame in frames if Path(frame.filename).parent == directory][-1]
        location = f"{directory.name}/{Path(innermost.filename).name}:{innermost.lineno}"
        return f"{location}: {type(error).__name__}: {error}"

    def _copy_output_files(self) -> None:
        directory = Path(self._working_directory.name)
        for path in filter(Path.is_file, sorted(directory.rglob("*"))):
            name, content = path.relative_to(directory).as_posix(), path.read_bytes()
            if content == self._input_files.get(name):
                continue
            if (checksum := compute_checksum(content)) != self._output_checksums.get(name):
                write_generated_file(FIGURES_DIRECTORY / name, content)
                self._output_checksums[name] = checksum

    def _report_results(self) -> None:
        record = events.ProgramRecord(
            name=self._name,
            source=self._source,
            stdout="".join(self._cell_outputs),
            modules=self._modules,
            output_checksums=self._output_checksums,
            data_sets=self._data_sets,
            data_files=self._data_files,
            instance_id=self._instance_id,
        )
        sys.audit("mlcore.note", events.PROGRAM_RESULT, asdict(record))


def _read_file(name: str) -> dict[str, bytes]:
    path = Path(name)
    if path.is_absolute() or ".." in path.parts:
        raise MlcoreError(
            f"The data file {name} cannot be handed in: expected a relative path inside the book. "
            "Put the file in data/."
        )
    return {path.as_posix(): path.read_bytes()}


def _create_working_directory(files: dict[str, bytes]) -> tempfile.TemporaryDirectory[str]:
    # It is outside the book, because Quarto crashes if a directory vanishes during its scan.
    parent = get_cache_directory() / "programs"
    parent.mkdir(parents=True, exist_ok=True)
    directory = tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
    for name, content in files.items():
        write_atomically(Path(directory.name, name), content)
    return directory
