from pathlib import Path

import pandas as pd
import pytest

from mlcore import MlcoreError
from mlcore.tables import dataset_sources, datasets
from tests.support import SHARED_DATA_DIRECTORY
from tests.tables.helpers import write_table


@pytest.fixture
def own_directory(embedded):
    directory = Path("data/own")
    directory.mkdir()
    return directory


def test_own_file_replaces_the_embedded_one_in_any_letter_case(own_directory):
    (own_directory / "X06SIMPLE.CSV").write_text(",a,y\n1,5,1\n2,6,2\n3,9,4\n")
    fish = datasets.fish()
    assert (fish.names, fish.y.tolist(), fish.source.is_stand_in) == (["a"], [1, 2, 4], False)


def test_undeclared_own_file_is_listed(own_directory):
    for name in ("X06SIMPLE.CSV", "notes.txt"):
        (own_directory / name).touch()
    assert dataset_sources.list_undeclared_files() == [own_directory / "notes.txt"]


def test_incomplete_own_data_set_is_rejected(own_directory):
    (own_directory / "occupancy_a.csv").touch()
    with pytest.raises(MlcoreError, match=r"occupancy_B\.csv"):
        datasets.occupancy("A")


def test_spellings_are_merged_across_the_splits(own_directory):
    write_table(own_directory, "a,y\nlow,yes\nlow,yes\n", "dataset for part 1 - Training Data.csv")
    write_table(own_directory, "a,y\nLow,YES\n", "dataset for part 1 - Test Data.csv")
    _, test = datasets.cars()
    assert (test.X.a.tolist(), test.y.tolist()) == (["low"], ["yes"])


@pytest.mark.skipif(
    not SHARED_DATA_DIRECTORY.is_dir(), reason="the courses' files are not available"
)
def test_course_csv_files_equal_the_course_workbook(embedded, monkeypatch):
    features = []
    for directory_name in ("other", "course"):
        monkeypatch.setenv("MLCORE_DATA", str(SHARED_DATA_DIRECTORY / directory_name))
        features.append(datasets.cars()[0].X)
    pd.testing.assert_frame_equal(*features)
