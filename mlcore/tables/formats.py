"""Conversion of ARFF files and workbooks to CSV text, so that one parser serves every format."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

lazy import arff
lazy from openpyxl import Workbook, load_workbook
lazy from openpyxl.worksheet.worksheet import Worksheet

from mlcore.core.errors import MlcoreError, log_notice, quote_names

type _CellGrid = list[list[object]]

_SHEET_SAMPLE_ROWS = 99
_ARFF_ATTRIBUTE = re.compile(
    r"""(?imx)^[ \t]*@attribute\s+(?P<name>'.*?'|".*?"|[^\s{]+)[ \t]*
    (?P<type>(?:'.*?'|".*?"|[^%'"\n])*+).*"""
)
_ARFF_WEIGHT = re.compile(r"(?m),[ \t]*(\{[ \t]*[\d.eE+-]+[ \t]*\})[ \t]*(%.*)?$")


def is_arff(text: str) -> bool:
    """Return whether `text` starts with an ARFF `@relation`, after any comments."""
    return bool(re.match(r"(?i)(\s*%.*\n)*\s*@relation\s", text))


def convert_arff_to_csv(text: str) -> tuple[str, list[str]]:
    """Return the ARFF file `text` as CSV, and the names of its non-numeric attributes.

    Raises:
        MlcoreError: `text` is invalid ARFF, or has instance weights.
    """
    if weight := _ARFF_WEIGHT.search(text):
        line_number = 1 + text.count("\n", 0, weight.start())
        raise MlcoreError(
            f"Row {line_number} has the instance weight {weight[1]}; weights are not supported. "
            "Remove them, or repeat the rows."
        )
    try:
        relation = arff.loads(_ARFF_ATTRIBUTE.sub(_normalize_arff_attribute, text))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise MlcoreError(f"Invalid ARFF: {error}") from None
    types = dict(relation["attributes"])
    text_columns = [name for name in types if types[name] != "NUMERIC"]
    return _format_csv([list(types), *relation["data"]]), text_columns


def _normalize_arff_attribute(declaration: re.Match[str]) -> str:
    """Rewrite a declaration for liac-arff.

    It rejects comments, tabs and dates, and truncates the values of an `integer` attribute, all of
    which Weka reads.
    """
    attribute_type = re.sub(r"(?i)^date\b.*", "string", declaration["type"])
    attribute_type = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", attribute_type)
    return f"@attribute {declaration['name']} {attribute_type}"


def list_sheet_names(path: Path) -> list[str]:
    """Return the names of all sheets in the workbook at `path`."""
    return list(_open_workbook(path, read_only=True).sheetnames)


def convert_sheet_to_csv(path: Path, sheet_name: str | None) -> str:
    """Return one sheet of a workbook as CSV.

    Args:
        path: The workbook.
        sheet_name: The sheet, in any letter case, or None for the first visible one with a table.

    Raises:
        MlcoreError: The workbook is corrupt, or has no such sheet.
    """
    workbook = _open_workbook(path, read_only=False)
    available = f"the sheets are {quote_names(workbook.sheetnames)}"
    if sheet_name:
        for sheet in workbook.worksheets:
            if sheet.title.strip().casefold() == sheet_name.strip().casefold():
                return _format_csv(_read_cells(sheet))
        raise MlcoreError(f"There is no sheet {sheet_name!r}; {available}.")

    visible_sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    if len(visible_sheets) == 1:
        return _format_csv(_read_cells(visible_sheets[0]))
    for sheet in visible_sheets:
        if _contains_table(rows := _read_cells(sheet)):
            log_notice(f"{path.name}: read the sheet {sheet.title!r}; --sheet picks another.")
            return _format_csv(rows)
    raise MlcoreError(f"No visible sheet contains a table; {available}.")


def _open_workbook(path: Path, read_only: bool) -> Workbook:
    content = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            return load_workbook(content, read_only, data_only=True, keep_links=False)
    except Exception as error:  # a corrupt archive can fail in the zip, XML or workbook layer
        raise MlcoreError(f"Cannot open {path.name} as a workbook: {error}.") from None


def _read_cells(sheet: Worksheet) -> _CellGrid:
    """Return the values of `sheet`. A vertical merge fills its rows; a horizontal is a title."""
    rows = [list(row) for row in sheet.values]
    for merged_range in sheet.merged_cells.ranges:
        left, top, right, bottom = merged_range.bounds
        if left == right:
            for row in rows[top:bottom]:
                row[left - 1] = rows[top - 1][left - 1]
    return rows


def _contains_table(rows: _CellGrid) -> bool:
    """Return whether at least two of the first rows have at least two values."""
    value_counts = [sum(cell is not None for cell in row) for row in rows[:_SHEET_SAMPLE_ROWS]]
    return sum(count > 1 for count in value_counts) > 1


def _format_csv(rows: Iterable[list[object]]) -> str:
    def strip_zero_fraction(cell: object) -> object:
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows(map(strip_zero_fraction, row) for row in rows)
    return buffer.getvalue()
