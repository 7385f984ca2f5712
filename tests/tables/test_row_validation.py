import pytest

from mlcore import MlcoreError, read_table
from tests.tables.helpers import DATA_DIRECTORY, read_columns


def test_note_after_a_trailing_separator_is_rejected():
    with pytest.raises(MlcoreError, match="Row 4 has 'recheck' in field 5"):
        read_table(DATA_DIRECTORY / "trailing_comma_note.csv")


@pytest.mark.parametrize(
    ("content", "line_number"),
    [
        ("a,b,\n1,2,\n3,4,note\n5,6,\n", 3),
        ("a,b\n1,2,note\n3,4,note\n5,6,\n", 2),
        ("a,b\n1,2,note\n1,4,note\n5,6,note\n", 2),
        ("a,b\n1.5,2,7\n2.5,4,8\n3.5,6,9\n", 2),
        ("a,b\n" + "1,2,\n" * 300 + "3,4,note\n", 302),
    ],
    ids=["spreadsheet", "most rows", "repeated first field", "measurements", "after the sample"],
)
def test_value_without_a_column_name_is_rejected(tmp_path, content, line_number):
    with pytest.raises(MlcoreError, match=f"Row {line_number} has .* in field 3"):
        read_columns(tmp_path, content)


@pytest.mark.parametrize("end", [",", ",,,"])
def test_trailing_separators_in_the_rows_only_are_ignored(tmp_path, end):
    assert read_columns(tmp_path, f"a,b\n1,2{end}\n3,4{end}\n") == {"a": [1, 3], "b": [2, 4]}


def test_full_column_without_a_name_is_kept(tmp_path):
    assert read_columns(tmp_path, "a,b,\n1,2,5\n3,4,6\n")["unnamed3"] == [5, 6]
