import pytest

from mlcore.project import quarto
from tests.support import write_files


@pytest.fixture
def minimal_book(tmp_path, monkeypatch):
    """A Quarto book with no theme, and a chapter that it does not list yet."""
    monkeypatch.delenv("QUARTO_PROFILE", raising=False)
    config = "project: {type: book}\nbook:\n  title: T\n  chapters: [index.qmd, chapters/a.qmd]\n"
    chapters = dict.fromkeys(["index.qmd", "chapters/a.qmd", "chapters/b.qmd"], "# Title\n")
    write_files(tmp_path, {"_quarto.yml": config} | chapters)
    return tmp_path


@pytest.fixture
def quarto_calls(monkeypatch):
    """The arguments of each captured run of the real Quarto."""
    calls, capture_output = [], quarto.capture_output

    def record_call(*arguments):
        calls.append(arguments)
        return capture_output(*arguments)

    monkeypatch.setattr(quarto, "capture_output", record_call)
    return calls
