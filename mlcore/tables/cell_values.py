"""Type inference for columns of raw cells: numbers, categories and missing values."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from mlcore.core.errors import MlcoreError, log_notice, quote_names
from mlcore.tables.number_notation import NUMBER_PATTERNS, SYMBOLS, UNIT_SUFFIX, parse_numbers

MISSING_MARKERS = ("", "?", "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "#N/A")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC)[!?]|#{3,}|Err:\d+")
_ALPHANUMERIC_CODE = re.compile(r"[^\W\d_].*\d.*")  # such as GX 300
_ITEM_LABEL = re.compile(r"\(\d\d?\)")  # such as (1)
_NON_SYMBOLS = re.compile(f"[^{SYMBOLS}]")


class ColumnParser:
    """Converts the columns of one file from raw cells to numbers or text.

    Args:
        decimal_mark: "." or ",".
        missing_markers: The cells that mean a missing value.
    """

    def __init__(self, decimal_mark: str, missing_markers: Collection[str]) -> None:
        self._decimal_mark = decimal_mark
        self._number_pattern = NUMBER_PATTERNS[decimal_mark]
        self._missing_markers = missing_markers
        self._markers_by_text_column: dict[str, set[str]] = {}

    def parse_column(self, cells: pd.Series, force_text: bool, force_numeric: bool) -> pd.Series:
        """Convert one column.

        Args:
            cells: Raw cells, indexed by line number.
            force_text: Keep numbers as text.
            force_numeric: Read numbers that resemble codes, such as `007`, as quantities.

        Returns:
            Floats or strings, with NaN for missing values and the index of `cells`.

        Raises:
            MlcoreError: A numeric column has an invalid cell, or mixes currency or % symbols.
        """
        name = str(cells.name)
        codes, distinct_cells = pd.factorize(cells)
        # An empty cell has the code -1, which selects the "" at the end.
        values = np.array([*(str(cell).strip() for cell in distinct_cells.tolist()), ""], object)
        is_missing = np.array([value in self._missing_markers for value in values])
        if force_text:
            return self._to_text(cells, values, codes, is_missing)

        if unit := self._find_unit(values[~is_missing], len(cells), force_numeric):
            log_notice(f"Column {name!r} is read as numbers, without the unit {unit!r}.")
            values[~is_missing] = [cell.removesuffix(unit).rstrip() for cell in values[~is_missing]]
        is_numeric = ~is_missing & [bool(self._number_pattern.fullmatch(cell)) for cell in values]
        is_text = ~is_missing & ~is_numeric
        if is_text.any():
            if is_numeric.any():
                text_cells = pd.Series(values[codes], cells.index)[is_text[codes]]
                number_count = int(is_numeric[codes].sum())
                _check_mixed_column(name, text_cells, number_count, int(is_numeric.sum()))
        elif not force_numeric and (code := _find_numeric_code(values[is_numeric])):
            log_notice(f"Column {name!r} has codes such as {code}, so it is read as categories.")
        else:
            _check_symbols(name, values[is_numeric])
            numbers = np.full(len(values), np.nan)
            numbers[is_numeric] = parse_numbers(values[is_numeric], self._decimal_mark)
            return pd.Series(numbers[codes], cells.index)
        return self._to_text(cells, values, codes, is_missing)

    def report_missing_markers(self, file_name: str) -> None:
        """Log the markers found in the text columns of `file_name`, where `NA` may be a value."""
        if self._markers_by_text_column:
            markers = quote_names(sorted(set().union(*self._markers_by_text_column.values())))
            columns = quote_names(self._markers_by_text_column, 3)
            log_notice(
                f"{file_name}: {markers} counts as missing in {columns}. "
                "If it is a value, list the words for a gap with --missing, or give --missing ''."
            )

    def _to_text(
        self, cells: pd.Series, values: np.ndarray, codes: np.ndarray, is_missing: np.ndarray
    ) -> pd.Series:
        is_missing = is_missing | [bool(_SPREADSHEET_ERROR.fullmatch(value)) for value in values]
        if markers := set(values[is_missing]) - {"", "?"}:
            self._markers_by_text_column[str(cells.name)] = markers
        return pd.Series(np.where(is_missing, np.nan, values)[codes], cells.index, dtype="str")

    def _find_unit(self, values: np.ndarray, row_count: int, force_numeric: bool) -> str:
        """Return the unit that follows a number in each of `values`, as in `12.5 kg`, or "".

        A few recurring values, such as `2 doors` and `4 doors`, are categories.
        """
        suffix = UNIT_SUFFIX.search(values[0]) if len(values) else None
        if not suffix or not (force_numeric or _is_continuous(len(values), row_count)):
            return ""
        unit = suffix[0].strip()
        numbers = (value.removesuffix(unit).rstrip() for value in values)
        is_shared = all(value.endswith(unit) for value in values)
        return unit if is_shared and all(map(self._number_pattern.fullmatch, numbers)) else ""


def _is_continuous(distinct_count: int, row_count: int) -> bool:
    """Return whether a column has too many distinct numbers to hold categories."""
    return distinct_count > min(20, max(4, row_count // 2))


def _find_numeric_code(numbers: np.ndarray) -> str:
    """Return a cell that shows `numbers` to be codes, such as `007` or `(1)`, or ""."""
    if all(map(_ITEM_LABEL.fullmatch, numbers)):
        return str(next(iter(numbers), ""))
    if all(map(str.isdigit, numbers)):
        return next((str(cell) for cell in numbers if len(cell) > 1 and cell[0] == "0"), "")
    return ""


def _check_symbols(name: str, numbers: np.ndarray) -> None:
    examples = {_NON_SYMBOLS.sub("", cell): cell for cell in numbers}
    if len(examples) > 1:
        raise MlcoreError(
            f"Column {name!r} has {quote_names(examples.values(), 3)}; expected the same currency "
            "or % symbol on every number, or none."
        )


def _check_mixed_column(
    name: str, text_cells: pd.Series, number_count: int, distinct_number_count: int
) -> None:
    """Raise `MlcoreError` if the `text_cells` of a column with numbers are likely typos.

    The column holds categories if it has several codes, or text among few distinct numbers.
    """
    line_number, cell = next(text_cells.items())
    description = f"Row {line_number}, column {name!r}: {cell!r} is not a number"
    has_codes = sum(bool(_ALPHANUMERIC_CODE.fullmatch(text)) for text in text_cells.unique()) > 2
    is_text_rare = len(text_cells) <= max(1, number_count // 10)
    is_continuous = _is_continuous(distinct_number_count, number_count + len(text_cells))
    is_typo = number_count > len(text_cells) and (is_text_rare or is_continuous) and not has_codes
    if is_typo or _SPREADSHEET_ERROR.fullmatch(cell):
        raise MlcoreError(
            f"{description}. Correct it, declare it a missing value with --missing, or read the "
            "column as categories with --categorical."
        )
    if 4 * number_count >= len(text_cells):
        log_notice(f"{description}, so the column is read as categories.")
