import numpy as np
import pytest

from mlcore import MlcoreError, read_table
from mlcore.core.errors import collect_notices
from tests.tables.helpers import DATA_DIRECTORY, read_columns

EXPECTED = {"x": [1, 3, 5], "y": [2, 4, 7]}


def test_markdown_delimiter_row_is_skipped():
    table = read_table(DATA_DIRECTORY / "markdown_table.txt")
    assert list(table) == ["sky", "air", "play"]
    assert table.play.tolist() == ["no", "yes", "no", "yes"]


@pytest.mark.parametrize(
    "content",
    [
        "| x | y |\n|:-:|--:|\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 7 |\n",
        "|x|y|\n|-|-|\n|1|2|\n|3|4|\n|5|7|\n",
        "x | y\n--- | ---\n1 | 2\n3 | 4\n5 | 7\n",
        "+---+---+\n| x | y |\n+===+===+\n| 1 | 2 |\n+---+---+\n| 3 | 4 |\n| 5 | 7 |\n+---+---+\n",
        " x | y\n---+---\n 1 | 2\n 3 | 4\n 5 | 7\n",
        "=== ===\nx   y\n=== ===\n1   2\n3   4\n5   7\n=== ===\n",
        "x   y\n--  --\n1   2\n3   4\n5   7\n",
        "x,y\n---,---\n1,2\n3,4\n5,7\n",
        "|   | x | y |\n|--:|--:|--:|\n| 0 | 1 | 2 |\n| 1 | 3 | 4 |\n| 2 | 5 | 7 |\n",
        "```csv\nx,y\n1,2\n3,4\n5,7\n```\n",
    ],
)
def test_rules_and_code_fences_are_skipped(tmp_path, content):
    assert read_columns(tmp_path, content) == EXPECTED


def test_data_row_of_dashes_is_not_a_rule(tmp_path):
    columns = read_columns(tmp_path, "a|b\n+|--\n--|--\n-|+\n+|+\n", header=True)
    assert columns == {"a": ["+", "--", "-", "+"], "b": ["--", "--", "+", "+"]}


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("preamble", ["", "Run 7 of the experiment\n"])
def test_savetxt_header_names_the_columns(tmp_path, delimiter, preamble):
    path = tmp_path / "table.txt"
    header = f"{preamble}x{delimiter}y"
    np.savetxt(path, np.transpose([*EXPECTED.values()]), "%.1f", delimiter, "\n", header, "end")
    assert read_table(path).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "# source: lab, 2020\nx,y\n1,2\n3,4\n5,7\n",
        "x,y\n1,2\n# recalibrated, twice\n3,4\n#end of day\n5,7\n# end\n",
        '#\n# a 5" disk\n#\nx y\n1 2\n# 9 9\n3 4\n5 7\n',
        "# one\n# two\n# three\n# four\n# five words in this line\nx;y\n1;2\n3;4\n5;7\n",
    ],
)
def test_comments_are_skipped_with_a_notice(tmp_path, content):
    with collect_notices() as notices:
        assert read_columns(tmp_path, content) == EXPECTED
    assert len(notices) == 1 and "comment line" in notices[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("#,y\n1,2\n3,4\n", {"#": [1, 3], "y": [2, 4]}),
        ("#\ty\n1\t2\n3\t4\n", {"#": [1, 3], "y": [2, 4]}),
        ("# y\n1 2\n3 4\n", {"#": [1, 3], "y": [2, 4]}),
        ("# of rooms,y\n1,2\n3,4\n", {"# of rooms": [1, 3], "y": [2, 4]}),
        ("c,y\n#ff0000,2\n#aabbcc,4\n", {"c": ["#ff0000", "#aabbcc"], "y": [2, 4]}),
        ("c,y\nred,1\n#tag,2\nblue,4\n", {"c": ["red", "#tag", "blue"], "y": [1, 2, 4]}),
        ('c,y\n"a\n# b\n---\n",2\nd,4\n', {"c": ["a\n# b\n---", "d"], "y": [2, 4]}),
    ],
)
def test_hash_in_a_cell_is_not_a_comment(tmp_path, content, expected):
    assert read_columns(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# x y\n1 2\n", {"x": [1], "y": [2]}),
        ("# who,y\nann,no\nbob,yes\n", {"who": ["ann", "bob"], "y": ["no", "yes"]}),
    ],
)
def test_commented_header_of_a_short_table(tmp_path, content, expected):
    assert read_columns(tmp_path, content) == expected


def test_error_line_numbers_count_the_skipped_lines(tmp_path):
    with pytest.raises(MlcoreError, match="Row 5, column 'y'"):
        read_columns(tmp_path, "# note\nx,y\n1,2\n# note\n3,oops\n5,6\n7,8\n")
