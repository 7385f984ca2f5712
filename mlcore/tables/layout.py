"""Inference of a text table's layout: its separator, title lines, header and column count."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from mlcore.core.errors import MlcoreError
from mlcore.tables.header_detection import is_header
from mlcore.tables.number_notation import is_number

_SEPARATORS = ("\t", ";", "|", ",", " ")  # in order of preference: the last two also occur in cells
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 4_000_000


class Row(NamedTuple):
    """A row's stripped `cells`, and the 1-based `line_number` on which it starts."""

    line_number: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """The position and shape of a table in a text.

    Attributes:
        separator: The field separator. A space stands for any run of spaces and tabs.
        title_line_count: The number of non-empty lines above the table.
        first_data_line: The 1-based line number of the first data row.
        header: One name for each column, possibly empty, or None if there is no header.
        header_field_count: The number of columns that the header spans. It is less than
            `column_count` if only the data rows end in a separator.
        has_implicit_row_names: Whether the header omits the field above row names, as R does.
        sample_rows: The cells of the first data rows.
        column_count: The number of fields in a data row.
    """

    separator: str
    title_line_count: int
    first_data_line: int
    header: list[str] | None
    header_field_count: int
    has_implicit_row_names: bool
    sample_rows: list[list[str]]
    column_count: int


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the non-empty rows of `text`, split at `separator`.

    Raises:
        MlcoreError: A quoted field is not closed.
    """
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line_number = 1
    try:
        for fields in reader:
            cells = [field.strip() for field in fields]
            if any(cells):
                yield Row(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error:
        raise MlcoreError(
            f"Line {line_number} opens a quotation mark that is never closed."
        ) from None


def infer_layout(text: str, has_header: bool | None, separator: str | None) -> Layout:
    """Infer the layout of a table from its first rows.

    Args:
        text: The table, with any title lines.
        has_header: Whether it has a header, or None to infer it.
        separator: A character, "tab" or "space", or None to infer it.

    Raises:
        MlcoreError: `separator` is invalid, the table is empty, or its header is ambiguous.
    """
    separator, rows = _sample_rows(text, separator)
    column_count = _find_modal_width(rows)
    cell_rows = [row.cells for row in rows]
    title_line_count = next(
        (i for i in range(len(rows)) if not _is_title(cell_rows[i:], column_count)), 0
    )
    first_row, *later_rows = cell_rows[title_line_count:]
    has_row_names = len(first_row) == column_count - 1 and _has_row_names(later_rows, column_count)
    if has_header is None:
        has_header = has_row_names or is_header(first_row, later_rows, strict=True)

    header, header_field_count, first_data_index = None, column_count, title_line_count
    if has_header:
        if not later_rows:
            raise MlcoreError("The table is empty: it has a header and no rows.")
        names = ["", *first_row] if has_row_names else first_row
        header_field_count = len(names)
        if any(names[column_count:]):
            column_count = len(names)
        header = (names + [""] * column_count)[:column_count]
        first_data_index += 1
    return Layout(
        separator=separator,
        title_line_count=title_line_count,
        first_data_line=rows[first_data_index].line_number,
        header=header,
        header_field_count=header_field_count,
        has_implicit_row_names=has_header and has_row_names,
        sample_rows=cell_rows[first_data_index:],
        column_count=column_count,
    )


def _sample_rows(text: str, separator: str | None) -> tuple[str, list[Row]]:
    """Return the given or inferred separator, and the first rows of `text` as it splits them."""
    candidates = _SEPARATORS if separator is None else (_parse_separator(separator),)
    text_sample = text[:_SAMPLE_CHARACTERS]
    samples = {
        candidate: list(islice(split_rows(text_sample, candidate), _SAMPLE_ROWS))
        for candidate in candidates
    }
    if not all(samples.values()):
        raise MlcoreError("The table is empty: the file has no values.")
    separator = _choose_separator(samples)
    return separator, samples[separator]


def _parse_separator(separator: str) -> str:
    character = _SEPARATOR_NAMES.get(separator, separator)
    if len(character) != 1 or character in '"\n' or not character.isascii():
        raise MlcoreError(
            f"separator is {separator!r}; expected 'tab', 'space', or one ASCII character other "
            "than a quotation mark or a line break."
        )
    return character


def _choose_separator(samples: dict[str, list[Row]]) -> str:
    """Return the first separator that gives most rows one width, unless spaces clearly fit."""
    consistent = [separator for separator, rows in samples.items() if _has_consistent_width(rows)]
    if " " in consistent:
        if consistent[0] == "," and _has_only_decimal_commas(samples[" "]):
            return " "
        if consistent[0] == "\t" and _has_unsplit_numbers(samples["\t"]):
            return " "
    splitting = [separator for separator, rows in samples.items() if _find_modal_width(rows) > 1]
    if consistent or splitting:
        return (consistent or splitting)[0]
    return "," if "," in samples else next(iter(samples))


def _find_modal_width(rows: list[Row]) -> int:
    """Return the most common field count. Later rows win a tie, since titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _has_consistent_width(rows: list[Row]) -> bool:
    """Return whether at least half of `rows` have the same number of fields, and more than one."""
    width = _find_modal_width(rows)
    return width > 1 and 2 * sum(len(row.cells) == width for row in rows) >= len(rows)


def _has_unsplit_numbers(rows: list[Row]) -> bool:
    """Return whether most of `rows` have a cell such as `18.0  8  307`."""

    def is_number_list(cell: str) -> bool:
        return " " in cell and all(map(is_number, cell.split())) and not is_number(cell)

    return 2 * sum(any(map(is_number_list, row.cells)) for row in rows) > len(rows)


def _has_only_decimal_commas(space_separated_rows: list[Row]) -> bool:
    """Return whether every comma is inside a number or a quoted field, as in `1,5 2,5 "a, b"`."""
    cells = [*row.cells for row in space_separated_rows]
    comma_cells = [cell for cell in cells if "," in cell and " " not in cell]
    return bool(comma_cells) and all(is_number(cell) and cell[-1] != "," for cell in comma_cells)


def _has_row_names(rows: list[list[str]], column_count: int) -> bool:
    """Return whether each row has `column_count` fields, of which the first is a unique name.

    An empty last field is a trailing separator, which leaves no field for a name.
    """
    full_rows = [cells for cells in rows if len(cells) == column_count]
    names = [cells[0] for cells in full_rows]
    is_measurement = any(is_number(name) and not name.isdigit() for name in names)
    is_unique = len(set(names)) == len(names) and all(names)
    return bool(names) and is_unique and not is_measurement and all(row[-1] for row in full_rows)


def _is_title(rows: list[list[str]], column_count: int) -> bool:
    """Return whether the first of `rows` is a title above a table of `column_count` columns."""
    cells, *later_rows = rows
    field_count = len(cells)
    if column_count == 1 or not later_rows:
        return False
    if field_count == column_count and any(map(is_number, cells)):
        return False

    def is_above_header() -> bool:
        return is_header(later_rows[0], later_rows[1:])

    if field_count == column_count - 1 and all(cells) and not is_above_header():
        return False  # R's header
    spans_values = 1 < field_count < column_count and not any(later_rows[0][field_count:])
    is_wide_enough = field_count > column_count or spans_values
    if is_wide_enough and is_header(cells, later_rows) and not is_above_header():
        return False  # a header with too many fields, or above rows that end in separators
    has_single_value = sum(map(bool, cells)) == 1 and (column_count > 2 or bool(cells[0]))
    if has_single_value or field_count < column_count - 1:
        return True
    return field_count != column_count and len(later_rows) > 1 and is_above_header()
