"""Loading of the data sets that a book declares. `datasets.NAME()` loads the data set NAME."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from mlcore.core.errors import MlcoreError, format_count, log_notice, quote_names
from mlcore.tables import dataset_sources
from mlcore.tables.dataset_sources import DECLARATIONS_FILE, DatasetSource
from mlcore.tables.formats import list_sheet_names
from mlcore.tables.problem import CLASSIFICATION, REGRESSION, read_problem
from mlcore.tables.reader import read_table
from mlcore.tables.spellings import merge_spellings
from mlcore.tables.text_decoding import read_text

CATEGORIES_FORM = "categories"
WORDS_FORM = "words"
SPLIT_NAMES = ("train", "test")


@dataclass(frozen=True)
class Dataset:
    """A loaded data set, or one split of it.

    Attributes:
        X: The features, as a DataFrame or a sparse array of shape (row_count, feature_count).
        y: The target, of shape (row_count,).
        names: The feature names, which a sparse `X` does not hold.
        source: The files from which it was loaded.
    """

    X: Any
    y: pd.Series
    names: list[str]
    source: DatasetSource

    def __len__(self) -> int:
        return len(self.y)

    def take(self, row_indices: np.ndarray) -> Dataset:
        """Return the rows at the positions `row_indices`. `X` must be a DataFrame."""
        return Dataset(self.X.iloc[row_indices], self.y.iloc[row_indices], self.names, self.source)

    @property
    def is_course(self) -> bool:
        """Whether these are the numbers from which the assignment's expected results come."""
        numbers = np.column_stack([self.X, self.y]).astype("<f8").round(6)
        fingerprint = hashlib.sha256(numbers.tobytes()).hexdigest()[:16]
        return fingerprint == self.source.declaration.course_fingerprint


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("_") or name not in dataset_sources.load_dataset_declarations():
        raise AttributeError(f"{DECLARATIONS_FILE} declares no data set {name!r}.")
    return partial(load_dataset, name)


def load_dataset(name: str, part: str | None = None) -> Dataset | tuple[Dataset, Dataset]:
    """Load a declared data set.

    Args:
        name: Its key in `data/sets.yml`.
        part: One of its `parts`, if it declares any.

    Returns:
        The training and test splits if its form is `categories` or `words`, and else one table.

    Raises:
        MlcoreError: The declaration, `part` or a file is invalid.
    """
    source = dataset_sources.find_dataset_source(name)
    form = source.declaration.form
    if form == CATEGORIES_FORM:
        return _load_categorical_splits(source)
    if form == WORDS_FORM:
        return _load_word_splits(source)
    if form not in (CLASSIFICATION, REGRESSION):
        forms = quote_names([CLASSIFICATION, REGRESSION, CATEGORIES_FORM, WORDS_FORM])
        raise MlcoreError(
            f"{DECLARATIONS_FILE}: {name} has the form {form!r}; expected one of {forms}."
        )
    return _load_table(source, part)


def _load_categorical_splits(source: DatasetSource) -> tuple[Dataset, Dataset]:
    """Return the training and test splits in the two sheets or files of `source`, all as text.

    Raises:
        MlcoreError: A sheet is absent, or the test split lacks a column.
    """
    tables = [_read_categorical_split(source, index) for index in range(len(SPLIT_NAMES))]
    *feature_names, target = tables[0]
    if absent := [name for name in tables[0] if name not in tables[1]]:
        raise MlcoreError(
            f"The test split of the {source.name} data has no column {quote_names(absent)}, which "
            "the training split has."
        )
    merged = merge_spellings(pd.concat(tables, keys=SPLIT_NAMES), f"The {source.name} data")
    splits = []
    for split_name, table in zip(SPLIT_NAMES, tables, strict=True):
        rows = merged.loc[split_name].set_axis(table.index)
        splits.append(Dataset(rows[feature_names], rows[target], feature_names, source))
    return splits[0], splits[1]


def read_integer_matrix(path: Path, column_count: int) -> np.ndarray:
    """Return the headerless file `path` as an array of shape (line_count, `column_count`).

    Raises:
        MlcoreError: A line does not hold `column_count` integers.
    """
    text = read_text(path).rstrip()
    # A blank line among the labels would shift every later article's number.
    if column_count == 1 and (blank_line := re.search(r"^\s*$", text, re.MULTILINE)):
        line_number = 1 + text.count("\n", 0, blank_line.start())
        raise MlcoreError(f"{path.name}: line {line_number} is empty; expected an integer.")
    table = read_table(path, header=False)
    if table.shape[1] != column_count or any(dtype.kind != "i" for dtype in table.dtypes):
        expected = format_count(column_count, "integer")
        raise MlcoreError(f"{path.name} must have exactly {expected} on every line.")
    return np.asarray(table)


def _load_table(source: DatasetSource, part: str | None) -> Dataset:
    declaration = source.declaration
    if part not in declaration.parts and (part or declaration.parts):
        raise MlcoreError(
            f"part is {part!r}; the parts of the {source.name} data are "
            f"{quote_names(declaration.parts) or 'none'}."
        )
    path = source.paths[declaration.parts.index(part) if part else 0]
    is_regression = declaration.form == REGRESSION
    if declaration.index:
        table = read_table(path, row_names=True)
        X, y = table.iloc[:, 1:-1], table.iloc[:, -1]
        if table.shape[1] < 3 or (is_regression and y.dtype.kind not in "iuf"):
            raise MlcoreError(
                f"{path.name} has the columns {quote_names(table)}; expected an index, features "
                "and a numeric target."
            )
    else:
        problem = read_problem(path, declaration.form)
        X, y = problem.X, problem.y
    data = Dataset(X, y, list(X), source)
    return _require_numeric_rows(data) if is_regression or declaration.numeric else data


def _require_numeric_rows(data: Dataset) -> Dataset:
    """Reject text features, and drop the rows that have a missing value."""
    subject = f"The {data.source.name} data"
    if text_names := [name for name in data.names if data.X[name].dtype.kind not in "iuf"]:
        raise MlcoreError(
            f"{subject} must have numeric features, but {quote_names(text_names)} is text."
        )
    is_incomplete = data.X.isna().any(axis=1) | data.y.isna()
    if not is_incomplete.any():
        return data
    log_notice(
        f"{subject}: dropped {is_incomplete.sum():,} of {len(data):,} rows for missing values."
    )
    return data.take(np.flatnonzero(~is_incomplete))


def _read_categorical_split(source: DatasetSource, split_index: int) -> pd.DataFrame:
    """Return the labelled rows of one split, from its own file or from a workbook's sheet."""
    path, sheet = source.paths[split_index % len(source.paths)], None
    if len(source.paths) == 1:
        split_name, sheet_names = SPLIT_NAMES[split_index], list_sheet_names(path)
        sheet = next((name for name in sheet_names if split_name in name.lower()), None)
        if sheet is None:
            raise MlcoreError(
                f"{path.name} has no sheet with {split_name!r} in its name; its sheets are "
                f"{quote_names(sheet_names)}."
            )
    table = read_table(path, sheet=sheet, header=True, categorical=True)
    return table.dropna(subset=table.columns[-1])


def _load_word_splits(source: DatasetSource) -> tuple[Dataset, Dataset]:
    """Return the training and test splits as sparse binary article-word matrices."""
    train_pairs, train_labels, test_pairs, test_labels, vocabulary_path = source.paths[:5]
    vocabulary = [word.strip() for word in read_text(vocabulary_path).rstrip().split("\n")]
    return (
        _load_articles(source, train_pairs, train_labels, vocabulary),
        _load_articles(source, test_pairs, test_labels, vocabulary),
    )


def _load_articles(
    source: DatasetSource, pairs_path: Path, labels_path: Path, vocabulary: list[str]
) -> Dataset:
    pairs = read_integer_matrix(pairs_path, 2)
    labels = read_integer_matrix(labels_path, 1)[:, 0]
    shape = (len(labels), len(vocabulary))
    for ids, max_id, id_kind in zip(pairs.T, shape, ("article", "word"), strict=True):
        if (is_out_of_range := (ids < 1) | (ids > max_id)).any():
            raise MlcoreError(
                f"{pairs_path.name} has the {id_kind} number {ids[is_out_of_range][0]}; expected "
                f"1 to {max_id}."
            )
    coordinates = tuple((pairs - 1).T.astype(np.int32))
    X = csr_array((np.ones(len(pairs), bool), coordinates), shape).astype(np.float64)
    label_names = source.declaration.labels
    y = pd.Series([label_names.get(label, str(label)) for label in labels.tolist()], name="group")
    return Dataset(X, y, vocabulary, source)
