"""Checks for rows that are not data. Each is rejected with its line number, and never repaired."""

import re

import numpy as np
import pandas as pd

from mlcore.core.errors import MlcoreError, format_count, quote_names
from mlcore.tables.cell_values import MISSING_MARKERS
from mlcore.tables.layout import Layout, split_rows
from mlcore.tables.number_notation import is_number

_TOTAL_LABEL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?", re.IGNORECASE)
_UNITS_SAMPLE_ROWS = 9


def reject_ragged_rows(text: str, layout: Layout) -> None:
    """Raise `MlcoreError` if a data row of `text` has too few or too many fields for `layout`.

    pandas silently pads a short row, which would put its values under the wrong names.
    """
    named_positions = [j + 1 for j, name in enumerate(layout.header or []) if name]
    min_field_count = max(named_positions, default=layout.column_count)
    for line_number, cells in split_rows(text, layout.separator):
        is_ragged = len(cells) < min_field_count or any(cells[layout.column_count :])
        if is_ragged and line_number >= layout.first_data_line:
            raise MlcoreError(
                f"Row {line_number} has {format_count(len(cells), 'field')}; expected "
                f"{layout.column_count}. It starts with {cells[0][:30]!r}."
            )


def reject_unnamed_values(table: pd.DataFrame, layout: Layout) -> None:
    """Raise `MlcoreError` if `table` has a note, or a value beyond the header of `layout`.

    A note is a value in a mostly empty column after the last named one. It would otherwise become
    a feature, or the default target.
    """
    header = layout.header or []
    for index in reversed(range(len(header))):
        if header[index]:
            return
        values = table.iloc[:, index].dropna()
        if len(values) and (index >= layout.header_field_count or 2 * len(values) <= len(table)):
            raise MlcoreError(
                f"Row {values.index[0]} has {str(values.iloc[0])!r} in field {index + 1}, which "
                "has no name in the header. Name the column, or delete the value."
            )


def reject_units_row(layout: Layout, numeric_indices: list[int]) -> None:
    """Raise `MlcoreError` if the first row of `layout` is text in the `numeric_indices` columns."""
    padding = [""] * layout.column_count
    first_row, *later_rows = [row + padding for row in layout.sample_rows[:_UNITS_SAMPLE_ROWS]]
    cells = [first_row[j] for j in numeric_indices if all(is_number(row[j]) for row in later_rows)]
    units = [cell for cell in cells if cell not in MISSING_MARKERS]
    if later_rows and len(units) > 1 and not any(map(is_number, cells)):
        raise MlcoreError(
            f"Row {layout.first_data_line} looks like units or a second header "
            f"({quote_names(units, 3)}). Delete it, or merge it into the header."
        )


def reject_labelled_totals_row(text_columns: pd.DataFrame) -> None:
    """Raise `MlcoreError` if only the last row of `text_columns` has a label such as `Total`."""
    for name, last_cell in text_columns.dropna(how="all").tail(1).items():
        for line_number, cell in last_cell.dropna().items():
            is_total = _TOTAL_LABEL.fullmatch(str(cell).strip())
            if is_total and (text_columns[name] == cell).sum() == 1:
                raise MlcoreError(
                    f"Row {line_number} looks like a totals row ({cell!r}). Delete it."
                )


def reject_repeated_header(text_columns: pd.DataFrame) -> None:
    """Raise `MlcoreError` if a row of `text_columns` equals the column names."""
    if text_columns.shape[1] < 2:
        return
    candidates = text_columns[text_columns.iloc[:, 0].isin(text_columns.columns[:1])]
    is_repeat = (candidates == text_columns.columns).all(axis=1)
    if is_repeat.any():
        raise MlcoreError(f"Row {is_repeat.idxmax()} repeats the header. Delete it.")


def reject_unlabelled_totals_row(table: pd.DataFrame) -> None:
    """Raise `MlcoreError` if the numbers in the last row of `table` are the sums of those above."""
    numbers = table.select_dtypes("number")
    last_row = numbers.iloc[-1].dropna()
    sums = numbers[last_row.index].iloc[:-1].sum()
    # One matching sum can be a coincidence. A second one, or an empty cell, confirms it.
    evidence_count = (last_row != 0).sum() + table.iloc[-1].isna().any()
    is_testable = len(table) > 4 and last_row.any() and evidence_count > 1
    if is_testable and np.allclose(last_row, sums, rtol=1e-4, atol=0):
        raise MlcoreError(
            f"Row {table.index[-1]} looks like a totals row: it sums the rows above. Delete it."
        )
