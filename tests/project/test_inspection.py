"""The cache of `quarto inspect` is invalidated by each of its inputs, and by nothing else."""

import json
import os
import shutil
import time

import pytest

from mlcore.project import quarto, toolchain
from mlcore.project.inspection import inspect_settings
from tests.support import append_text, write_files


@pytest.fixture
def root(minimal_book, monkeypatch):
    """A book with a cached result. The stand-in for Quarto reports its number of runs."""
    reports = []

    def run_fake_inspect(directory, arguments):
        files = [str(directory / name) for name in ("_quarto.yml", "more.yml", "absent.yml")]
        config = {"run": len(reports) + 1}
        reports.append({"dir": str(directory), "config": config, "files": {"config": files}})
        return json.dumps(reports[-1])

    monkeypatch.setattr(quarto, "capture_output", run_fake_inspect)
    write_files(minimal_book, {"more.yml": "", "_quarto-old.yml": ""})
    assert inspect_settings(minimal_book) == {"run": 1}
    return minimal_book


def test_edit_to_a_chapter_keeps_the_cache(root):
    append_text(root / "chapters/a.qmd", "More prose.\n")
    assert inspect_settings(root) == {"run": 1}


@pytest.mark.parametrize(
    "name",
    [
        "_quarto.yml", "_quarto-new.yml", "_quarto.yml.local", "_environment.local", "more.yml",
        "absent.yml", "_variables.yml", "_extensions/owner/name/_extension.yml",
    ],
)  # fmt: skip
def test_new_or_edited_configuration_file_invalidates_the_cache(root, name):
    write_files(root, {name: "# edited\n"})
    assert inspect_settings(root) == {"run": 2}
    assert inspect_settings(root) == {"run": 2}


def test_deleted_profile_invalidates_the_cache(root):
    (root / "_quarto-old.yml").unlink()
    assert inspect_settings(root) == {"run": 2}


def test_other_profile_invalidates_the_cache(root, monkeypatch):
    monkeypatch.setenv("QUARTO_PROFILE", "old")
    assert inspect_settings(root) == {"run": 2}


def test_other_quarto_version_invalidates_the_cache(root, monkeypatch):
    monkeypatch.setattr(toolchain, "get_quarto_version", lambda: "9.9.9")
    assert inspect_settings(root) == {"run": 2}


def test_copy_of_a_book_depends_on_its_own_files(root, tmp_path_factory):
    copy = shutil.copytree(root, tmp_path_factory.mktemp("copy") / "book")
    assert inspect_settings(copy) == {"run": 1}
    write_files(copy, {"more.yml": "# edited\n"})
    assert inspect_settings(copy) == {"run": 2}


def test_result_is_not_cached_if_a_file_was_saved_after_quarto_started(root):
    write_files(root, {"more.yml": "# edited\n"})
    os.utime(root / "more.yml", (time.time() + 60,) * 2)
    assert [inspect_settings(root)["run"] for _ in range(2)] == [2, 3]
