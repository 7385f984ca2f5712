import pytest

from mlcore import MlcoreError
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, read_columns


def test_years_above_other_numbers_are_a_header(capsys):
    assert run_json_command(capsys, "regress", DATA_DIRECTORY / "years_as_header.csv")["rows"] == 8


def test_spaces_are_the_separator_despite_a_tab_on_each_line(capsys):
    path = DATA_DIRECTORY / "spaces_then_tab_before_quoted_name.data"
    result = run_json_command(capsys, "regress", path, "--target", "column1")
    assert result["intercept"] == pytest.approx(50)
    assert result["coefficients"] == pytest.approx({"column2": -2, "column3": -1})


def test_ambiguous_first_row_requires_the_header_option(tmp_path):
    content = "7,label\n" + "1,a\n2,b\n" * 4
    with pytest.raises(MlcoreError, match="--header or --no-header"):
        read_columns(tmp_path, content)
    assert list(read_columns(tmp_path, content, header=True)) == ["7", "label"]


@pytest.mark.parametrize("separator", ["::", '"', "§"])
def test_invalid_separator_is_rejected(tmp_path, separator):
    with pytest.raises(MlcoreError, match=f"separator is {separator!r}"):
        read_columns(tmp_path, "a,b\n1,2\n", separator=separator)
