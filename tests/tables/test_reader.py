import csv

import pandas as pd
import pytest

from mlcore import MlcoreError, read_table
from tests.tables.helpers import read_columns, write_table

NUMERIC_TABLE = pd.DataFrame(
    {
        "size": [1200.5, 830.25, -7.5, 15000.125, 3.0, 9.75],
        "rooms": [3, 1, 4, 1, 5, 9],
        "price": [0.5, 1.5, 2.25, 4.0, 8.5, 1.0],
    }
)
MIXED_TABLE = NUMERIC_TABLE.assign(town=["Zürich", "São Paulo", "None", "Zürich", "a, b", "None"])[
    ["size", "town", "rooms", "price"]
]


def format_numbers(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.assign(
        **{
            name: [f"{value:,}".translate(marks) for value in frame[name]]
            for name in ("size", "price")
        }
    )


def format_csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


FILE_VARIANTS = {
    "tabs": lambda table: format_csv(table, sep="\t"),
    "bars": lambda table: format_csv(table, sep="|"),
    "spaces": lambda table: format_csv(table, sep=" "),
    "all quoted": lambda table: format_csv(table, quoting=csv.QUOTE_ALL),
    "decimal commas": lambda table: format_csv(table, sep=";", decimal=","),
    "decimal commas in tabs": lambda table: format_csv(table, sep="\t", decimal=","),
    "decimal commas in spaces": lambda table: format_csv(table, sep=" ", decimal=","),
    "quoted decimal commas": lambda table: format_csv(format_numbers(table, "", ",")),
    "thousands": lambda table: format_csv(format_numbers(table, ",", ".")),
    "German": lambda table: format_csv(format_numbers(table, ".", ","), sep=";"),
    "French": lambda table: format_csv(format_numbers(table, "\u202f", ","), sep=";"),
    "Swiss": lambda table: format_csv(format_numbers(table, "'", "."), sep=";"),
    "BOM": lambda table: format_csv(table).encode("utf-8-sig"),
    "UTF-16": lambda table: format_csv(table, sep="\t").encode("utf-16"),
    "Windows": lambda table: format_csv(table, lineterminator="\r\n").encode("cp1252"),
    "old Mac": lambda table: format_csv(table, lineterminator="\r"),
    "padded": lambda table: format_csv(table.add_suffix(" "), sep=";").replace(";", " ; "),
    "empty rows": lambda table: "\n" + format_csv(table).replace("\n", "\n\n,,\n"),
    "title": lambda table: "Sales, by house\n\n" + format_csv(table, sep="\t"),
    "padded title": lambda table: "Sales,,\n,,\n" + format_csv(table),
    "sep line": lambda table: "sep=;\n" + format_csv(table, sep=";"),
    "trailing separators": lambda table: format_csv(table).replace("\n", ",\n"),
    "R's write.table": lambda table: format_csv(table, index=True, index_label=False),
    "R's write.csv": lambda table: format_csv(table, index=True),
}


with_each_table = pytest.mark.parametrize(
    "table", [NUMERIC_TABLE, MIXED_TABLE], ids=["numeric", "mixed"]
)


@with_each_table
@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variant_round_trips(tmp_path, table, variant):
    path = write_table(tmp_path, FILE_VARIANTS[variant](table))
    pd.testing.assert_frame_equal(read_table(path), table)


@with_each_table
def test_offset_worksheet_round_trips(tmp_path, table):
    table.to_excel(tmp_path / "table.xlsx", index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.xlsx"), table)


@with_each_table
def test_headerless_file_gets_generated_names(tmp_path, table):
    expected = table.set_axis([f"column{j + 1}" for j in range(table.shape[1])], axis=1)
    path = write_table(tmp_path, format_csv(table, header=False))
    pd.testing.assert_frame_equal(read_table(path), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "empty"),
        ("a,b\n1,2\na,b\n3,4\n", "Row 3 repeats the header"),
        ("a,b\n$1,2\n3,4\n", "same currency"),
        ("a,a\n1,2\n", "Two columns"),
        ("a,b\n1,2\n3,oops\n5,6\n7,8\n", "Row 3, column 'b'"),
        ("a,b\n1,#DIV/0!\n3,#DIV/0!\n5,6\n", "Row 2, column 'b'"),
        ("a,b\n1,2\n3,inf\n", "Row 3, column 'b' is infinite"),
        ("a,b\nkg,cm\n1,2\n3,4\n5,6\n", "Row 2 looks like units"),
        ("a,b\nx,2\ny,4\nTotal,6\n", "Row 4 looks like a totals row"),
        ("a,b\n1,2\n3,4\n1,1\n2,2\n7,9\n", "Row 6 looks like a totals row"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 fields"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Row 3 has 3 fields"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "--decimal"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quotation"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    ],
)
def test_invalid_file_is_rejected_with_the_cause(tmp_path, content, message):
    with pytest.raises(MlcoreError, match=message):
        read_columns(tmp_path, content)
