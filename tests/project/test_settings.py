"""Quarto's settings are read into a typed configuration."""

from pathlib import Path

import pytest

from mlcore.project.settings import BookConfig


def test_chapters_are_flattened_normalised_and_followed_by_the_appendices():
    part = {"part": "part.qmd", "chapters": ["./a.ipynb", {"href": "b.md", "text": "B"}]}
    book = {"appendices": ["z.qmd"], "chapters": ["index.qmd", part, "---", "a.ipynb"]}
    config = BookConfig.from_settings({"book": book})
    assert config.chapters == ["index.qmd", "part.qmd", "a.ipynb", "b.md", "z.qmd"]


@pytest.mark.parametrize("scripts", ["a.py", ["a.py"]])
def test_single_script_and_list_are_equivalent(scripts):
    config = BookConfig.from_settings({"project": {"pre-render": scripts}})
    assert config.pre_render_scripts == ("a.py",)


def test_null_keys_have_their_defaults():
    assert BookConfig.from_settings({"book": None, "format": None}) == BookConfig()


@pytest.mark.parametrize(
    ("book", "expected"),
    [
        ({"title": "A: b (c)?"}, "A--b--c--.pdf"),  # as rendered by Quarto 1.9.38
        ({"title": "T", "output-file": "my report"}, "my-report.pdf"),
        ({"title": 2027}, "2027.pdf"),
        ({}, "course.pdf"),
    ],
)
def test_pdf_name_is_quartos(book, expected):
    assert BookConfig.from_settings({"book": book}).get_pdf_name(Path("course")) == expected
