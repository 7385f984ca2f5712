"""A data set's files in the canonical format that an assignment's program reads with pandas."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.core.errors import collect_notices
from mlcore.tables import dataset_sources
from mlcore.tables.datasets import (
    CATEGORIES_FORM,
    SPLIT_NAMES,
    WORDS_FORM,
    Dataset,
    load_dataset,
    read_integer_matrix,
)
from mlcore.tables.problem import MISSING_CATEGORY
from mlcore.tables.text_decoding import read_text

_WORD_FILE_COLUMN_COUNTS = (2, 1, 2, 1)  # the pairs and the labels of each split


def build_canonical_files(name: str) -> dict[str, bytes]:
    """Return the content of each declared file of the data set `name`, by file name.

    A file is unchanged if pandas reads it as mlcore does, and is otherwise rewritten.

    Raises:
        MlcoreError: The data set cannot be loaded.
    """
    source = dataset_sources.find_dataset_source(name)
    declaration = source.declaration
    tables: list[Dataset] = []
    parts: list[str | None] = [*declaration.parts] if declaration.parts else [None]
    with collect_notices():  # the chapter has shown them already
        for part in parts:
            loaded = load_dataset(name, part)
            tables += loaded if isinstance(loaded, tuple) else [loaded]
    if declaration.form == WORDS_FORM:
        integer_paths, vocabulary_path = source.paths[:4], source.paths[4]
        contents = [*map(_to_integer_file, integer_paths, _WORD_FILE_COLUMN_COUNTS, strict=True)]
        contents.append(read_text(vocabulary_path).encode())
    elif declaration.form == CATEGORIES_FORM and declaration.files[0].endswith(".xlsx"):
        contents = [_to_workbook_file(source.paths[0], tables)]
    else:
        contents = [*map(_to_csv_file, source.paths, tables, strict=True)]
    return dict(zip(declaration.files, contents, strict=True))


def _to_csv_file(path: Path, data: Dataset) -> bytes:
    table = data.X.join(data.y).reset_index(drop=True)
    if data.source.declaration.index:
        table.insert(0, "Index", table.index + 1, allow_duplicates=True)
    try:
        parsed = pd.read_csv(path, keep_default_na=False, na_values=[""], skip_blank_lines=False)
        pd.testing.assert_frame_equal(parsed, table, check_dtype=False, rtol=1e-12, atol=0)
    except AssertionError, ValueError:
        return str(table.to_csv(index=False, lineterminator="\n")).encode()
    return path.read_bytes()


def _to_workbook_file(path: Path, splits: list[Dataset]) -> bytes:
    tables = [data.X.join(data.y).fillna(MISSING_CATEGORY) for data in splits]
    if path.suffix.lower() == ".xlsx" and _matches_workbook(path, tables):
        return path.read_bytes()
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as workbook:
        for split_name, table in zip(SPLIT_NAMES, tables, strict=True):
            table.to_excel(workbook, sheet_name=split_name, index=False)
            for row in workbook.sheets[split_name].iter_rows():
                for cell in row:
                    cell.data_type = "s"  # or a value that starts with = would be a formula
    return buffer.getvalue()


def _matches_workbook(path: Path, tables: list[pd.DataFrame]) -> bool:
    """Return whether pandas reads the splits at `path` as `tables`, apart from padding."""

    def to_stripped_cells(table: pd.DataFrame) -> np.ndarray:
        return np.char.strip(np.vstack([table.columns, table]).astype(str))

    sheets = pd.read_excel(path, None, dtype=str, keep_default_na=False)
    for split_name, table in zip(SPLIT_NAMES, tables, strict=True):
        sheet = next(sheets[name] for name in sheets if split_name in name.lower())
        if not np.array_equal(to_stripped_cells(sheet), to_stripped_cells(table)):
            return False
    return True


def _to_integer_file(path: Path, column_count: int) -> bytes:
    content = path.read_bytes()
    if re.fullmatch(rb"[\d \t\r\n]*", content):
        return content
    buffer = io.BytesIO()
    np.savetxt(buffer, read_integer_matrix(path, column_count), "%d")
    return buffer.getvalue()
