import numpy as np
import pandas as pd
import pytest

from mlcore.core.errors import collect_notices
from mlcore.tables.problem import read_problem
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, write_table

NOISE = np.random.RandomState(0).normal(size=(2, 30)).round(3)
SORTED_CLASSES = ["a"] * 15 + ["b"] * 15


def select_features(tmp_path, columns):
    return list(read_problem(write_table(tmp_path, pd.DataFrame(columns).to_csv(index=False))).X)


def test_row_counter_with_an_unknown_name_is_excluded():
    with collect_notices() as notices:
        assert list(read_problem(DATA_DIRECTORY / "row_counter.csv").X) == ["色泽", "密度"]
    assert "'编号': it numbers the rows" in notices[0]


@pytest.mark.parametrize("start", [0, 1, 101])
@pytest.mark.parametrize("names", [["Lfd", "x"], ["x", "Lfd"]])
@pytest.mark.parametrize("target", [SORTED_CLASSES, np.sort(NOISE[1])])
def test_row_counter_is_excluded_in_any_position(tmp_path, start, names, target):
    features = {"Lfd": start + np.arange(30), "x": NOISE[0]}
    assert select_features(tmp_path, {name: features[name] for name in names} | {"y": target}) == [
        "x"
    ]


def test_row_counter_of_a_short_categorical_table_is_excluded(tmp_path):
    columns = {"Example": range(1, 7), "sky": ["sun", "rain"] * 3, "y": SORTED_CLASSES[12:18]}
    assert select_features(tmp_path, columns) == ["sky"]


@pytest.mark.parametrize("noise_scale", [0, 0.2, 5])
def test_time_axis_of_a_trend_is_kept(tmp_path, noise_scale):
    month = np.arange(1, 31)
    columns = {"month": month, "x": NOISE[0], "y": 2.5 * month + noise_scale * NOISE[1]}
    assert select_features(tmp_path, columns) == ["month", "x"]


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("pandas_index_shuffled.csv", ["x"]),
        ("unsorted_id_no_header.data", ["column2"]),
        ("mixed_codes_refused_then_memorised.csv", ["member"]),
    ],
)
def test_identifier_column_is_excluded(capsys, name, features):
    with collect_notices() as notices:
        assert run_json_command(capsys, "tree", DATA_DIRECTORY / name)["features"] == features
    assert "Left out column" in notices[-1]


def test_measurement_in_the_first_column_is_kept(tmp_path):
    sizes = np.random.RandomState(0).randint(10_000, 90_000, 40)
    pd.DataFrame({"lot": sizes, "rooms": sizes % 5, "price": sizes / 7}).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert list(read_problem(tmp_path / "t.csv").X) == ["lot", "rooms"]


def test_names_with_some_duplicates_are_excluded(capsys):
    result = run_json_command(
        capsys, "regress", DATA_DIRECTORY / "names_under_80_percent_distinct.csv"
    )
    assert result["intercept"] == pytest.approx(94.441, abs=1e-3)
    assert result["coefficients"] == pytest.approx({"mass": -2.2076}, abs=1e-3)
