"""Parsing of a table's cells, once its layout is known."""

import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.core.errors import MlcoreError
from mlcore.tables import number_notation, row_validation
from mlcore.tables.cell_values import ColumnParser
from mlcore.tables.column_names import UNNAMED_PREFIX, generate_column_names
from mlcore.tables.layout import Layout, split_rows

_LEADING_ZERO = re.compile(r"0(?<![\w.]0)\d")
_TYPE_SAMPLE_ROWS = 50


@contextmanager
def add_path_to_errors(path: Path) -> Iterator[None]:
    """Re-raise an `OSError` or `MlcoreError` as an `MlcoreError` that names the file `path`."""
    try:
        yield
    except OSError as error:
        raise MlcoreError(f"Cannot read {path}: {error.strerror}.") from None
    except MlcoreError as error:
        raise MlcoreError(f"{path.name}: {error}") from None


@dataclass(frozen=True)
class TableFile:
    """A file whose layout is known, and whose cells are not yet parsed.

    Attributes:
        path: The file.
        text: Its content, as delimited text.
        layout: The position and shape of the table in `text`.
        column_names: A unique name for each field of a row.
        explicit_decimal_mark: The mark that the user gave, or None to infer it.
        missing_markers: The cells that mean a missing value.
        declared_text_columns: The columns that the file (ARFF) declares as not numeric.
    """

    path: Path
    text: str
    layout: Layout
    column_names: list[str]
    explicit_decimal_mark: str | None
    missing_markers: Collection[str]
    declared_text_columns: Collection[str]

    @property
    def data_text(self) -> str:
        """The text from the first data row to the end."""
        return self.text.split("\n", self.layout.first_data_line - 1)[-1]

    def with_column_names(self, names: Sequence[str]) -> TableFile:
        """Return a copy that has `names` as its header."""
        layout = replace(self.layout, header=list(names), header_field_count=len(names))
        return replace(self, column_names=list(names), layout=layout)

    def infer_decimal_mark(self, text_columns: Collection[str] = ()) -> str:
        """Return the decimal mark of the columns that are not in `text_columns`.

        The rows after the layout's sample are read only if the sample is ambiguous.

        Raises:
            MlcoreError: The whole table is ambiguous.
        """
        separator = self.layout.separator
        is_included = [name not in text_columns for name in self.column_names]

        def select_cells(rows: Iterable[list[str]]) -> Iterator[str]:
            return (*compress(row, is_included) for row in rows)

        mark = self.explicit_decimal_mark or number_notation.find_majority_decimal_mark(
            select_cells(self.layout.sample_rows)
        )
        if mark or separator == "," or not re.search(r"\d[.,]\d", self.data_text):
            return mark or "."
        all_rows = (row.cells for row in split_rows(self.data_text, separator))
        return number_notation.infer_decimal_mark(select_cells(all_rows), separator)

    def read_raw_cells(self) -> pd.DataFrame:
        """Return the cells as strings, with the rows of `read_columns(keep_missing_rows=True)`."""
        with add_path_to_errors(self.path):
            cells = self._parse_csv([], ".")
        return _drop_blank_rows(cells).fillna("").reset_index(drop=True)

    def read_columns(
        self,
        text_columns: Collection[str] = (),
        numeric_columns: Collection[str] = (),
        keep_missing_rows: bool = False,
    ) -> pd.DataFrame:
        """Parse the table into numeric and text columns, with NaN for missing values.

        Args:
            text_columns: The columns to keep as text.
            numeric_columns: The columns that are quantities even if they have leading zeros.
            keep_missing_rows: Keep the rows that consist of missing-value markers.

        Raises:
            MlcoreError: The table is empty, or has an invalid row or cell.
        """
        with add_path_to_errors(self.path):
            text_columns = {*text_columns, *self.declared_text_columns}
            table = self._parse_columns(text_columns, numeric_columns, keep_missing_rows)
            row_validation.reject_unnamed_values(table, self.layout)
            table = pd.DataFrame(
                {name: _convert_to_integers(table[name]) for name in self._select_columns(table)}
            )
            if table.empty:
                raise MlcoreError("The table is empty: every value is missing.")
            if self.layout.header is None:
                table.columns = generate_column_names(table.shape[1])
            row_validation.reject_unlabelled_totals_row(table)
        return table.reset_index(drop=True)

    def has_row_names(self, table: pd.DataFrame) -> bool:
        """Return whether the first column of `table` is row names, as R and pandas write them."""
        if self.layout.has_implicit_row_names:
            return True
        column = table.iloc[:, 0]
        is_unnamed = re.fullmatch(rf"{UNNAMED_PREFIX}\d+", column.name) and table.shape[1] > 2
        return bool(is_unnamed and column.dtype.kind != "f" and column.is_unique)

    def _parse_columns(
        self, text_columns: set[str], numeric_columns: Collection[str], keep_missing_rows: bool
    ) -> pd.DataFrame:
        """Return every field of the data rows, indexed by line number."""
        decimal_mark = self.infer_decimal_mark(text_columns)
        numeric_indices = self._find_numeric_indices(text_columns)
        row_validation.reject_units_row(self.layout, numeric_indices)
        if keep_missing_rows:
            table = self._parse_csv([], decimal_mark)
        else:
            table = self._parse_plain_numbers(numeric_indices, decimal_mark)
        if table.shape[1] > 1 and table.iloc[:, -1].isna().any():
            row_validation.reject_ragged_rows(self.text, self.layout)

        unparsed_names = [name for name, dtype in table.dtypes.items() if dtype.kind not in "iuf"]
        if keep_missing_rows:
            table = _drop_blank_rows(table)
        row_validation.reject_labelled_totals_row(table[unparsed_names])
        row_validation.reject_repeated_header(table[unparsed_names])
        parser = ColumnParser(decimal_mark, self.missing_markers)
        for name in unparsed_names:
            table[name] = parser.parse_column(
                table[name], force_text=name in text_columns, force_numeric=name in numeric_columns
            )
        parser.report_missing_markers(self.path.name)
        return table if keep_missing_rows else table.dropna(how="all")

    def _select_columns(self, table: pd.DataFrame) -> list[str]:
        """Return the columns that have a name in the header, or a value."""
        header = self.layout.header or [""] * len(self.column_names)
        return [
            name
            for name, header_cell in zip(self.column_names, header, strict=True)
            if header_cell or table[name].notna().any()
        ]

    def _find_numeric_indices(self, text_columns: set[str]) -> list[int]:
        """Return the indices of the columns that have a number in their first rows."""
        columns = zip_longest(*self.layout.sample_rows[:_TYPE_SAMPLE_ROWS], fillvalue="")
        return [
            j
            for j, (name, cells) in enumerate(zip(self.column_names, columns, strict=False))
            if name not in text_columns and any(map(number_notation.is_number, cells))
        ]

    def _parse_plain_numbers(self, numeric_indices: list[int], decimal_mark: str) -> pd.DataFrame:
        """Let pandas convert numbers, which is fast, unless it could drop a leading zero."""
        table = self._parse_csv(numeric_indices, decimal_mark)
        integer_names = _find_integer_columns(table)
        if integer_names and _LEADING_ZERO.search(self.data_text):
            indices = [j for j in numeric_indices if self.column_names[j] not in integer_names]
            return self._parse_csv(indices, decimal_mark)
        return table

    def _parse_csv(self, numeric_indices: list[int], decimal_mark: str) -> pd.DataFrame:
        """Return the rows by line number. Of `numeric_indices`, pandas converts plain columns."""
        separator, indices = self.layout.separator, range(self.layout.column_count)
        missing_markers = {
            j: self.missing_markers if j in numeric_indices else [""] for j in indices
        }
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                table = pd.read_csv(
                    io.BytesIO(self.data_text.encode()),
                    sep=r"\s+" if separator == " " else separator,
                    names=indices,
                    index_col=False,
                    dtype=dict.fromkeys(set(indices) - set(numeric_indices), object),
                    decimal=decimal_mark if decimal_mark != separator else "\x01",
                    keep_default_na=False,
                    na_values=missing_markers,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=False,
                )
        except pd.errors.ParserError, pd.errors.ParserWarning:
            row_validation.reject_ragged_rows(self.text, self.layout)
            raise MlcoreError(
                f"A quotation mark is never closed, or a row has more than {len(indices)} fields."
            ) from None
        table.index += self.layout.first_data_line
        return table.set_axis(self.column_names, axis=1)


def _find_integer_columns(table: pd.DataFrame) -> list[str]:
    numbers = table.select_dtypes("number")
    return [name for name, x in numbers.items() if (x.isna() | (x == np.rint(x))).all()]


def _drop_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[cells.fillna("").map(str.strip).ne("").any(axis=1)]


def _convert_to_integers(column: pd.Series) -> pd.Series:
    """Return `column` as int64 if it is floats that are all integers, and reject an infinity."""
    if column.dtype.kind != "f":
        return column
    numbers = column.to_numpy()
    if (is_infinite := np.isinf(numbers)).any():
        line_number = column.index[is_infinite.argmax()]
        raise MlcoreError(
            f"Row {line_number}, column {column.name!r} is infinite; expected a finite number or "
            "an empty cell."
        )
    is_integral = (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all()
    return column.astype(np.int64) if is_integral else column
