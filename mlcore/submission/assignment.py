"""An assignment: its chapters, and the layout that `assignments.yml` declares for its hand-in."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mlcore.core.declarations import load_declarations
from mlcore.core.errors import MlcoreError, quote_names
from mlcore.project import book_config
from mlcore.project.chapter_settings import read_assignments

DECLARATIONS_FILE = "assignments.yml"
STUDENT_PLACEHOLDERS = {"name": "Your Name", "email": "you@example.com", "id": "00000000"}
_FILE_NAME_KEYS = ("archive", "report", "notebook", "script", "readme", "runner")
_STUDENT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class HandInLayout:
    """An entry of `assignments.yml`. A file name may contain `{id}` and `{assignment}`.

    Attributes:
        archive: The zip file's name, or None to write the files separately.
        report: The PDF's name, or None for no report. With `{n}`, each chapter has its own.
        report_outside: Whether the report is written next to the archive instead of inside it.
        notebook: The name of one executed notebook that holds the scripts and the answers.
        script: The name of one Python file with the same content.
        readme: The name of the instructions.
        runner: The name of the shell script that runs every program.
        spaces_allowed: Whether a file name may contain a space.
    """

    archive: str | None = "{id}_{assignment}.zip"
    report: str | None = "report.pdf"
    report_outside: bool = False
    notebook: str | None = None
    script: str | None = None
    readme: str = "README.txt"
    runner: str = "run.sh"
    spaces_allowed: bool = True


@dataclass(frozen=True)
class Assignment:
    """The chapters that share an `assignment:` in their front matter.

    Attributes:
        title: That value.
        chapters: Their paths, in the book's order.
        layout: The hand-in's layout, with `{id}` and `{assignment}` substituted.
        student: The student's `name`, `email` and `id`.
    """

    title: str
    chapters: list[str]
    layout: HandInLayout
    student: dict[str, str]


def find_assignment(root: Path, name: str, student_id: str | None) -> Assignment:
    """Return an assignment of a book.

    Args:
        root: The book's directory.
        name: The assignment's title, in any letter case and with or without its separators.
        student_id: Replaces the id in `_quarto.yml`, unless it is None.

    Raises:
        MlcoreError: If no chapter has that assignment, or the student's id or a declared name is
            not a valid file name.
    """
    student = _read_student(root, student_id)
    titles = read_assignments(root)
    key = _normalize_title(name)
    chapters = [chapter for chapter, title in titles.items() if _normalize_title(title) == key]
    if not chapters:
        available = quote_names(dict.fromkeys(titles.values()), 20) or "none"
        raise MlcoreError(f"No chapter has `assignment: {name}`. The assignments are {available}.")
    title = titles[chapters[0]]
    declarations = load_declarations(root, DECLARATIONS_FILE, HandInLayout)
    layouts = {_normalize_title(declared): layout for declared, layout in declarations.items()}
    layout = _expand_file_names(layouts.get(key, HandInLayout()), title, student["id"])
    return Assignment(title, chapters, layout, student)


def _normalize_title(title: str) -> str:
    """Return "cs101" for "CS 101"."""
    return re.sub(r"[^\w.]|_", "", title).lower()


def _expand_file_names(layout: HandInLayout, title: str, student_id: str) -> HandInLayout:
    safe_title = re.sub(r"[^\w.-]+", "_", title).strip("._")
    file_names: dict[str, Any] = {}
    for key in _FILE_NAME_KEYS:
        if template := getattr(layout, key):
            file_name = template.replace("{id}", student_id).replace("{assignment}", safe_title)
            if re.search(r"[/\\:]|^\.", file_name):
                raise MlcoreError(
                    f"{DECLARATIONS_FILE}: `{key}` is {file_name!r}; expected a file name with no "
                    "directory and no leading dot."
                )
            file_names[key] = file_name
    return replace(layout, **file_names)


def _read_student(root: Path, student_id: str | None) -> dict[str, str]:
    configured = book_config.read_quarto_yml(root).get("student") or {}
    student = {key: str(configured.get(key) or "") for key in STUDENT_PLACEHOLDERS}
    if student_id is not None:
        student["id"] = student_id
    if not _STUDENT_ID.fullmatch(student["id"]):
        raise MlcoreError(
            f"The student id {student['id']!r} cannot be part of a file name. "
            "Use up to 64 letters, digits, dots, hyphens and underscores."
        )
    return student
