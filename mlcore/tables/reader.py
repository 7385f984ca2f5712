"""Reading of CSV, TSV, space-separated text, ARFF and xlsx files."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

import pandas as pd

from mlcore.core.errors import MlcoreError, format_count, log_notice
from mlcore.tables import formats
from mlcore.tables.cell_values import MISSING_MARKERS
from mlcore.tables.column_names import (
    UNNAMED_PREFIX,
    check_unique_names,
    generate_column_names,
    normalize_column_name,
)
from mlcore.tables.layout import Layout, infer_layout
from mlcore.tables.non_data_lines import remove_non_data_lines
from mlcore.tables.spellings import merge_spellings
from mlcore.tables.table_file import TableFile, add_path_to_errors
from mlcore.tables.text_decoding import read_text

MAX_FILE_BYTES = 1 << 30
MAX_COLUMNS = 20_000


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] | None = None,
    categorical: Collection[str] | bool = (),
    row_names: bool = False,
) -> pd.DataFrame:
    """Read a table into numeric and text columns. An option that is None is inferred.

    Args:
        path: A CSV, TSV, space-separated, ARFF or xlsx file.
        sheet: The sheet of a workbook.
        header: Whether the first row names the columns.
        decimal: The decimal mark, "." or ",".
        separator: The field separator: a character, "tab" or "space".
        encoding: The codec of a text file.
        missing: The cells, besides an empty one, that mean a missing value. They replace the
            defaults, such as `NA` and `?`.
        categorical: The columns to keep as verbatim text, or True for all.
        row_names: Keep an unnamed first column of row names.

    Returns:
        Columns of dtype int64, float64 or str, with NaN for missing values.

    Raises:
        MlcoreError: The file is unreadable, too large, malformed or ambiguous.
    """
    file = open_table(
        path,
        sheet=sheet,
        header=header,
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        missing=missing,
    )
    if isinstance(categorical, bool):
        categorical = file.column_names if categorical else ()
    text_columns = {*map(normalize_column_name, categorical), *file.declared_text_columns}
    table = merge_spellings(file.read_columns(text_columns), file.path.name, text_columns)
    if not row_names and file.has_row_names(table):
        log_notice(
            f"{file.path.name}: left out the first column, {table.columns[0]!r}: it names the rows."
        )
        table = table.iloc[:, 1:]
    return table


def open_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] | None = None,
) -> TableFile:
    """Load a file and infer its layout. The parameters and errors are those of `read_table`."""
    path = Path(path)
    declared_text_columns: list[str] = []
    comment_count = 0
    with add_path_to_errors(path):
        if (byte_count := path.stat().st_size) > MAX_FILE_BYTES:
            raise MlcoreError(
                f"The file has {byte_count:,} bytes; the limit is {MAX_FILE_BYTES >> 30} GiB."
            )
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            text, separator = formats.convert_sheet_to_csv(path, sheet), ","
        elif formats.is_arff(text := read_text(path, encoding)):
            text, declared_text_columns = formats.convert_arff_to_csv(text)
            header, separator, missing = True, ",", missing or ()
        else:
            cleaned = remove_non_data_lines(text, header, separator)
            text, comment_count = cleaned.text, cleaned.comment_count
        layout = infer_layout(text, header, separator)
        column_names = _build_column_names(layout)

    if comment_count:
        log_notice(f"{path.name}: skipped {format_count(comment_count, 'comment line')}.")
    if layout.title_line_count:
        title_lines = format_count(layout.title_line_count, "line")
        log_notice(f"{path.name}: skipped {title_lines} above the table.")
    if layout.header is None and header is None:
        log_notice(
            f"{path.name} has no header, so its columns are called column1, column2 and so on."
        )
    missing_markers = MISSING_MARKERS if missing is None else ("", *missing)
    return TableFile(
        path, text, layout, column_names, decimal, missing_markers, declared_text_columns
    )


def _build_column_names(layout: Layout) -> list[str]:
    if layout.column_count > MAX_COLUMNS:
        raise MlcoreError(
            f"The table has {layout.column_count:,} columns; the limit is {MAX_COLUMNS:,}."
        )
    if layout.header is None:
        return generate_column_names(layout.column_count)
    names = [
        normalize_column_name(cell) or f"{UNNAMED_PREFIX}{j + 1}"
        for j, cell in enumerate(layout.header)
    ]
    check_unique_names(names)
    return names
