"""Generates a hand-in's requirements, run script, README and archive."""

import io
import platform
import shlex
import sys
import textwrap
import zipfile
from dataclasses import dataclass
from importlib import metadata

from mlcore.core.errors import MlcoreError
from mlcore.execution import scripts
from mlcore.submission.assignment import Assignment

type FileContents = dict[str, bytes]  # by relative path

REQUIREMENTS_FILE = "requirements.txt"
_RERUN_NOTEBOOK = "rerun.ipynb"
_LINE_WIDTH = 96
_EXECUTABLE_MODE, _REGULAR_MODE = 0o100755, 0o100644


@dataclass(frozen=True)
class ScriptDescription:
    """A script's entry in the README.

    Attributes:
        file_name: The script's file name.
        docstring: Its module docstring, or "".
        output_files: The files that it writes.
    """

    file_name: str
    docstring: str
    output_files: list[str]


def find_requirements(
    sources: dict[str, str], files: FileContents, has_notebook: bool
) -> list[str]:
    """Return `package==version` for each installed package that a hand-in needs.

    Args:
        sources: The hand-in's Python code, by file name.
        files: Its programs, modules and data.
        has_notebook: Whether it holds a notebook, which needs a kernel.

    Raises:
        MlcoreError: If one of `sources` imports mlcore.
    """
    modules = set()
    for name, source in sources.items():
        modules |= scripts.find_imported_modules(source)
        if "mlcore" in modules:
            raise MlcoreError(f"{name} imports mlcore, which a hand-in does not include.")
    modules -= {name.split("/")[0].removesuffix(".py") for name in files}
    if has_notebook:
        modules |= {"ipykernel", "nbclient"}
    if modules and any(name.endswith(".xlsx") for name in files):
        modules.add("openpyxl")  # pandas imports it only to read a workbook
    distributions = metadata.packages_distributions()
    packages = {*distributions.get(name, []) for name in modules - sys.stdlib_module_names}
    return [f"{name}=={metadata.version(name)}" for name in sorted(packages, key=str.lower)]


def format_requirements(requirements: list[str]) -> bytes:
    """Return a requirements file. Of two `requirements` for one package, the last is kept."""
    by_package = {line.partition("==")[0].lower(): line for line in requirements}
    return "".join(f"{by_package[name]}\n" for name in sorted(by_package)).encode()


def format_run_script(script_names: list[str], notebook_name: str | None) -> bytes:
    """Return a shell script that runs each of `script_names`, and `notebook_name` if given."""
    python = '"${PYTHON:-python3}"'
    lines = ["#!/bin/sh", "# Runs everything. PYTHON names the interpreter.", "set -e"]
    lines.append('cd "$(dirname "$0")"')
    lines += [f"MPLBACKEND=Agg {python} {shlex.quote(name)}" for name in script_names]
    if notebook_name:
        arguments = f"--output={_RERUN_NOTEBOOK} {shlex.quote(notebook_name)}"
        lines.append(f"{python} -m jupyter execute {arguments}")
    return "\n".join([*lines, ""]).encode()


def format_readme(
    assignment: Assignment,
    descriptions: list[ScriptDescription],
    requirements: list[str],
    credits: list[str],
    notices: list[str],
) -> bytes:
    """Return a hand-in's README.

    Args:
        assignment: Provides the byline and the file names.
        descriptions: One for each script.
        requirements: The pinned packages.
        credits: The source and licence of each data file.
        notices: Limitations, which are listed first.
    """
    runner, notebook = assignment.layout.runner, assignment.layout.notebook
    lines = [format_byline(assignment), "", *(f"Note: {notice}" for notice in notices)]
    if descriptions or notebook:
        lines += [
            "",
            f"Made with Python {platform.python_version()} on {platform.system()}"
            + (f", and {', '.join(requirements)}." if requirements else "."),
            "Set up, in this folder (on Windows, the second line is env\\Scripts\\activate):",
            "",
            "    python3 -m venv env",
            "    . env/bin/activate",
            f"    pip install -r {REQUIREMENTS_FILE}",
            "",
            f"Then `sh {runner}` reproduces everything. Or run one part:",
            "",
        ]
    for script in descriptions:
        lines += [
            f"    python {script.file_name}",
            "",
            script.docstring or "It prints its results.",
        ]
        if script.output_files:
            lines.append(f"It writes {', '.join(script.output_files)}.")
        lines += [f"What it printed for us is in {get_stdout_file_name(script.file_name)}.", ""]
    if notebook:
        lines += [f"    jupyter execute --output={_RERUN_NOTEBOOK} {notebook}", ""]
        lines += [f"{notebook} is already executed. This saves a new run as {_RERUN_NOTEBOOK}.", ""]
    if credits:
        lines += ["", "Data", "", *[*(credit, "") for credit in credits]]
    text = "\n".join(map(wrap_text, lines)).strip()
    return (text.replace("\n\n\n", "\n\n") + "\n").encode()


def wrap_text(paragraph: str) -> str:
    """Return `paragraph` wrapped at spaces, so that file names and URLs stay intact."""
    return textwrap.fill(paragraph, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def format_byline(assignment: Assignment) -> str:
    """Return one line with the title of `assignment` and its student's details."""
    student = assignment.student
    return f"{assignment.title}: {student['name']}, {student['email']}, student ID {student['id']}"


def get_stdout_file_name(script_name: str) -> str:
    """Return the name of the file that holds what the script `script_name` printed."""
    return f"{script_name.removesuffix('.py')}_output.txt"


def create_zip_archive(files: FileContents) -> bytes:
    """Return a zip archive of `files`, with no timestamps, so that it is reproducible."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (
                _EXECUTABLE_MODE if name.endswith(".sh") else _REGULAR_MODE
            ) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
