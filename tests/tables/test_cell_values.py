import numpy as np
import pytest

from mlcore import MlcoreError, read_table
from mlcore.core.errors import collect_notices
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, read_columns, write_table


def read_values(tmp_path, cells):
    content = "x;y\n" + "".join(f"{cell};a\n" for cell in cells)
    return read_columns(tmp_path, content)["x"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["(200)", "110"], [-200, 110]),
        (["(200)", "(1,500.25)"], [-200, -1500.25]),
        (["(1.500,25)", "3,5"], [-1500.25, 3.5]),
        (["($2.50)", "$ (3.00)", "$-4.00", "-$5.00", "$6.00"], [-2.5, -3, -4, -5, 6]),
        (["(12%)", "(3)%", "4%"], [-12, -3, 4]),
        (["–2", "−3", "+4"], [-2, -3, 4]),
        (["₹5", "₹7"], [5, 7]),
        (["1,5 kg", "2 kg", "-3 kg", "4 kg", "5 kg"], [1.5, 2, -3, 4, 5]),
    ],
)
def test_number_notation_is_parsed(tmp_path, cells, expected):
    assert read_values(tmp_path, cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["(1)", "(2)", "(3)"],
        ["2 doors", "4 doors"] * 4,
        ["2", "3", "4", "5more"] * 4,
        ["1 kg", "2 kg", "3 g", "4 kg", "5 kg"],
    ],
)
def test_labels_with_digits_are_categories(tmp_path, cells):
    assert read_values(tmp_path, cells) == cells


def test_unknown_notation_among_distinct_numbers_is_rejected(tmp_path):
    with pytest.raises(MlcoreError, match="Row 2, column 'x': '200-' is not a number"):
        read_values(tmp_path, ["200-", "90-", "20-", "110", "260", "350", "510", "700"])


def test_missing_markers_are_nan_and_other_words_are_text(tmp_path):
    table = read_table(write_table(tmp_path, "x,c\n1,None\nNA,null\nn/a,TRUE\n?,?\n,007\n 2 ,NA\n"))
    assert table.x.tolist() == pytest.approx([1, np.nan, np.nan, np.nan, 2], nan_ok=True)
    assert table.c.tolist()[:4] == ["None", "null", "TRUE", "007"]


def test_missing_option_makes_na_a_class(capsys):
    with collect_notices() as notices:
        assert (
            run_json_command(capsys, "tree", DATA_DIRECTORY / "NA_is_a_real_class.csv")["rows"] < 8
        )
    assert "--missing" in notices[0]
    assert (
        run_json_command(
            capsys, "tree", DATA_DIRECTORY / "NA_is_a_real_class.csv", "--missing", ""
        )["rows"]
        == 8
    )


def test_ambiguous_comma_after_the_sample_is_rejected():
    with pytest.raises(MlcoreError, match="--decimal"):
        read_table(DATA_DIRECTORY / "late_ambiguous_comma.csv")


def test_integers_with_leading_zeros_are_categories(capsys):
    result = run_json_command(capsys, "regress", DATA_DIRECTORY / "leading_zeros.csv")
    assert result["references"] == {"zip": "00501"} and "zip=02139" in result["coefficients"]
