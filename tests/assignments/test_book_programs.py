"""How a book runs a program, supplies its data and guards its results."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlcore import MlcoreError
from mlcore.chapter import Program, guard
from mlcore.tables import dataset_sources, datasets
from mlcore.tables.canonical_files import build_canonical_files
from tests.support import write_files


def test_program_receives_normalised_data_file(embedded):
    clean = Path("data/embedded/x06Simple.csv").read_bytes()
    assert build_canonical_files("fish") == {"x06Simple.csv": clean}
    expected = Program("a3_closed_form", datasets.fish()).run(code=False)
    write_files(Path("data/own"), {"x06simple.CSV": b"My fish\n\n" + clean.replace(b",", b";")})
    assert Program("a3_closed_form", datasets.fish()).run(code=False) == expected


def test_book_program_runs_and_error_names_its_line(embedded):
    script = "rate = 1\n# %% One\nprint(open('data/n.txt').read(), rate)\n# %% Two\n\n1 / 0\n"
    write_files(Path(), {"programs/mine.py": script, "data/n.txt": "7"})
    program = Program("mine", "data/n.txt", rate=2)
    assert program.run("One").plain == "print(open('data/n.txt').read(), rate)\n7 2"
    with pytest.raises(MlcoreError, match=r"programs/mine\.py:6: ZeroDivisionError"):
        program.run("Two")
    with pytest.raises(MlcoreError, match="no input 'speed'"):
        Program("mine", speed=1)


def test_book_declares_its_own_data_sets(embedded):
    write_files(Path("data"), {"sets.yml": "bees:\n  files: [b.csv]\n  form: regression\n"})
    write_files(Path("data/own"), {"b.csv": "x,y\n1,2\n2,5\n"})
    assert datasets.bees().y.tolist() == [2, 5] and not hasattr(datasets, "iris")
    write_files(Path("data"), {"sets.yml": "bees:\n  file: b.csv\n"})
    with pytest.raises(MlcoreError, match="bees has the unknown key 'file'"):
        dataset_sources.load_dataset_declarations()


@pytest.mark.parametrize(
    ("value", "should_pass"),
    [(np.nan, False), ([False, False], False), ([True, False], False), ([], False), (None, False),
     (pd.Series([True, pd.NA]), False), ((k < 2 for k in range(3)), False), ({"a"}, True),
     (np.ones((2, 2), bool), True), (np.True_, True), (2, True)],
)  # fmt: skip
def test_guard_passes_only_if_every_item_is_true(value, should_pass, capsys):
    guard(value, "it is so")
    assert ("Rewrite" not in capsys.readouterr().out) == should_pass
