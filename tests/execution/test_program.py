from pathlib import Path

import pytest

from mlcore import MlcoreError
from mlcore.execution.program import Program
from tests.support import append_text, write_files

SCRIPT = "# %% Save\ntext = 'first'\nwith open('out.txt', 'w') as file:\n    file.write(text)\n"


@pytest.fixture(autouse=True)
def book_directory(tmp_path, monkeypatch):
    write_files(tmp_path, {"programs/saver.py": SCRIPT})
    monkeypatch.chdir(tmp_path)


def test_program_replaces_its_earlier_output():
    Program("saver").run()
    Program("saver", text="second").run()
    assert Path("figures/out.txt").read_text() == "second"


def test_program_keeps_the_authors_file():
    write_files(Path(), {"figures/out.txt": "mine"})
    with pytest.raises(MlcoreError, match=r"figures.out\.txt is in the way"):
        Program("saver").run()
    assert Path("figures/out.txt").read_text() == "mine"


def test_program_keeps_its_output_once_edited():
    Program("saver").run()
    append_text(Path("figures/out.txt"), " and edited")
    with pytest.raises(MlcoreError, match=r"figures.out\.txt is in the way"):
        Program("saver").run()
    assert Path("figures/out.txt").read_text() == "first and edited"


def test_unknown_cell_title_lists_the_titles():
    with pytest.raises(MlcoreError, match="has no cell 'Load'; its cells are 'Save'"):
        Program("saver").run("Load")
