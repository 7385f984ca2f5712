"""A book's `.gitignore` matches generated files and `data/own/`, and nothing else."""

import subprocess

import pytest

from tests.support import run_mlcore

AUTHOR_FILES = [
    "figures/photo.png", "figures/t1.pdf", "figures/notes.txt", "writeup.qmd", "writeup.pdf",
    "writeup.bib", "index.html", "index.tex", "index.typ", "chapters/widget.html",
    "chapters/homework.ipynb", "chapters/homework_files/images/photo.png", "data/notes.csv",
]  # fmt: skip
IGNORED_FILES = [
    ".quarto/mlcore/session.json", "_build/index.html", "_output/writeup.pdf", "data/own/key.csv",
    "chapters/homework.quarto_ipynb", "chapters/homework.quarto_ipynb_1", "handin/0_HW1.zip",
    "chapters/homework_files/figure-html/plot.svg", "programs/__pycache__/a.pyc",
]  # fmt: skip


def run_git(root, *arguments):
    command = ["git", "-c", "core.excludesFile=", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.splitlines()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    run_mlcore("init", root, "--blank")
    run_git(root, "init")
    return root


def test_only_generated_and_private_files_are_ignored(repository):
    assert run_git(repository, "check-ignore", *AUTHOR_FILES, *IGNORED_FILES) == IGNORED_FILES
