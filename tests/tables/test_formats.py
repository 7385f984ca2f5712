import re

import pandas as pd
import pytest

from mlcore import MlcoreError, read_table
from mlcore.tables.problem import read_problem
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, read_columns


def test_arff_date_is_text():
    table = read_table(DATA_DIRECTORY / "date_attribute.arff")
    assert table.iloc[1].tolist() == [2, "2024-02-01", 5]


def test_arff_instance_weights_are_rejected():
    with pytest.raises(MlcoreError, match=r"Row 5 has the instance weight \{2\}"):
        read_table(DATA_DIRECTORY / "instance_weights.arff")


@pytest.mark.parametrize("declaration", ["\tx\tinteger", " x REAL [0,9]", " 'x' numeric % cm"])
def test_arff_numeric_attribute_keeps_its_fraction(tmp_path, declaration):
    content = f"@relation r\n@attribute{declaration}\n@attribute c {{a,A}}\n@data\n1.5,a\n2,A\n"
    assert read_columns(tmp_path, content) == {"x": [1.5, 2], "c": ["a", "A"]}


def test_arff_keeps_its_names_and_types():
    text = (DATA_DIRECTORY / "comments_after_data.arff").read_text()
    declared = re.findall(r"(?im)^@attribute\s+'?([^'\s]+)'?\s+(\S)", text)
    table = read_table(DATA_DIRECTORY / "comments_after_data.arff")
    assert list(table) == [name for name, _ in declared]
    assert [table[name].dtype == "str" for name in table] == [kind == "{" for _, kind in declared]


def test_arff_attribute_comment_is_ignored(tmp_path):
    attributes = "@attribute '% fat' real % it's by weight\n@attribute c {'5%', b} % low < 100\n"
    (tmp_path / "t.arff").write_text(f"@relation r\n{attributes}@data\n1,'5%'\n2,b\n")
    assert read_table(tmp_path / "t.arff").to_dict("list") == {"% fat": [1, 2], "c": ["5%", "b"]}


def test_merged_cell_fills_its_rows(capsys):
    result = run_json_command(capsys, "regress", DATA_DIRECTORY / "merged_cells_in_feature.xlsx")
    assert (result["rows"], result["coefficients"]["water"]) == (12, pytest.approx(3))


def test_spreadsheet_error_in_a_text_column_is_missing():
    problem = read_problem(DATA_DIRECTORY / "error_cell_in_class.xlsx")
    assert "#N/A" not in set(problem.y) and len(problem.y) < len(problem.full_table)


@pytest.fixture
def workbook_path(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as workbook:
        pd.DataFrame({"Read me": ["A note"]}).to_excel(workbook, sheet_name="Notes", index=False)
        for name, value in {"First": 1, "Second": 2}.items():
            pd.DataFrame({"x": [value], "y": [0]}).to_excel(workbook, sheet_name=name, index=False)
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(("sheet", "expected"), [(None, 1), ("second", 2)])
def test_sheet_is_the_named_one_or_the_first_with_a_table(workbook_path, sheet, expected):
    assert read_table(workbook_path, sheet=sheet).x.tolist() == [expected]


def test_unknown_sheet_error_lists_the_sheets(workbook_path):
    with pytest.raises(MlcoreError, match=r"no sheet 'Third'.*'Notes', 'First', 'Second'"):
        read_table(workbook_path, sheet="Third")
