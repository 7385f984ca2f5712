"""Inference of whether a table's first row is a header."""

import re
from itertools import zip_longest
from typing import NamedTuple

from mlcore.core.errors import MlcoreError, quote_names
from mlcore.tables.cell_values import MISSING_MARKERS
from mlcore.tables.number_notation import is_number


class _Column(NamedTuple):
    first_cell: str
    later_cells: list[str]  # without missing values


def is_header(first_row: list[str], later_rows: list[list[str]], strict: bool = False) -> bool:
    """Return whether `first_row` names the columns of `later_rows`.

    The first rule that applies decides.

    Raises:
        MlcoreError: `strict` is true, and the numeric and text columns disagree.
    """
    if _is_column_numbering(first_row):
        return True
    columns = _collect_columns(first_row, later_rows)
    if not columns:
        return not all(map(is_number, filter(None, first_row)))

    numeric_columns = [column for column in columns if _is_mostly_numeric(column)]
    text_columns = [column for column in columns if not _is_mostly_numeric(column)]
    if any(not is_number(column.first_cell) for column in numeric_columns):
        return True  # text above numbers
    if len(numeric_columns) > 1 and all(map(_has_year_as_name, numeric_columns)):
        return True
    recurring_count = sum(map(_is_first_cell_recurring, text_columns))
    if not numeric_columns:
        return 2 * recurring_count <= len(text_columns)
    if strict and not recurring_count and any(map(_is_first_cell_outlier, text_columns)):
        raise MlcoreError(
            f"The first row ({quote_names(first_row, 3)}) may be a header or data. "
            "Pass --header or --no-header."
        )
    return False  # numbers above numbers


def _is_column_numbering(row: list[str]) -> bool:
    """Return whether `row` is `0, 1, 2`, as pandas names an array's columns, or `(1), (2)`."""
    indices = range(len(row))
    is_zero_based = len(row) > 2 and row == [str(j) for j in indices]
    return is_zero_based or row == [f"({j + 1})" for j in indices]


def _collect_columns(first_row: list[str], later_rows: list[list[str]]) -> list[_Column]:
    """Return the columns that have a value both in `first_row` and in `later_rows`."""
    columns = []
    for first_cell, cells in zip(first_row, zip_longest(*later_rows, fillvalue=""), strict=False):
        later_cells = [cell for cell in cells if cell not in MISSING_MARKERS]
        if first_cell not in MISSING_MARKERS and later_cells:
            columns.append(_Column(first_cell, later_cells))
    return columns


def _is_mostly_numeric(column: _Column) -> bool:
    return 2 * sum(map(is_number, column.later_cells)) > len(column.later_cells)


def _has_year_as_name(column: _Column) -> bool:
    return _is_year(column.first_cell) and not any(map(_is_year, column.later_cells[:3]))


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[89]|20)\d\d", cell))


def _is_first_cell_recurring(column: _Column) -> bool:
    """Return whether the first cell recurs, or is a code with the pattern of a later cell."""
    cell, later_cells = column
    pattern = _replace_digits(cell)
    return cell in later_cells or (pattern != cell and pattern in map(_replace_digits, later_cells))


def _is_first_cell_outlier(column: _Column) -> bool:
    """Return whether the first cell is absent from a column with few distinct values."""
    cell, later_cells = column
    return cell not in later_cells and 4 * len(set(later_cells)) <= len(later_cells)


def _replace_digits(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)
