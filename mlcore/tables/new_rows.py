"""Reading of test and prediction tables, with the columns and types of a training table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlcore.core.errors import MlcoreError, collect_notices, format_count, log_notice, quote_names
from mlcore.tables.problem import Problem, drop_incomplete_rows, drop_rows, fill_missing_categories
from mlcore.tables.reader import open_table
from mlcore.tables.spellings import normalize_spelling, replace_spellings
from mlcore.tables.table_file import TableFile

_MAX_UNKNOWN_LABEL_FRACTION = 0.1


def open_matching_table(problem: Problem, path: Path, **format_options: Any) -> TableFile:
    """Open a table whose columns match those of `problem` by name, or by position if unnamed.

    Args:
        problem: The training problem.
        path: The file.
        **format_options: Passed to `open_table`.

    Raises:
        MlcoreError: The file is invalid, or has no header and the wrong number of columns.
    """
    if problem.has_header:
        header_options: dict[str, Any] = {"header": True} | format_options
        with collect_notices() as notices:
            file = open_table(path, **header_options)
        if not set(file.column_names).isdisjoint(problem.X):
            for notice in notices:
                log_notice(notice)
            return file
    else:
        format_options["header"] = False
    with collect_notices():
        file = open_table(path, **format_options)
    return _assign_names_by_position(problem, file) if file.layout.header is None else file


def read_features(problem: Problem, file: TableFile) -> pd.DataFrame:
    """Return the features of `problem` for every row of `file`, in order.

    Raises:
        MlcoreError: A feature is absent, or is text where `problem` has numbers.
    """
    X = _read_matching_columns(file, problem.X, keep_missing_rows=True)
    return fill_missing_categories(X) if problem.requires_complete_rows else X


def read_test_problem(problem: Problem, file: TableFile) -> Problem:
    """Return `problem` with the rows of `file` that can be scored in place of its own.

    Raises:
        MlcoreError: A column is absent or has the wrong type, or no row can be scored.
    """
    target = problem.y.name
    table = _read_matching_columns(file, problem.X.join(problem.y), keep_missing_rows=False)
    description = f"of {file.path.name} with no value for {target!r}"
    table = drop_rows(table, table[target].isna(), description)
    X = table[list(problem.X)]
    if problem.requires_complete_rows:
        X = drop_incomplete_rows(fill_missing_categories(X))
    return replace(problem, X=X, y=table[target][X.index])


def check_labels(training_labels: pd.Series, labels: pd.Series, file_name: str) -> None:
    """Log the `labels` of `file_name` that are not in `training_labels`; they count as errors.

    Raises:
        MlcoreError: They are frequent and a class is absent, which suggests a renamed class.
    """
    is_unknown = ~labels.isin(training_labels)
    if not is_unknown.any():
        return
    unknown = quote_names(labels[is_unknown].unique(), 4)
    if is_unknown.mean() > _MAX_UNKNOWN_LABEL_FRACTION and not training_labels.isin(labels).all():
        classes = quote_names(training_labels.unique(), 4)
        raise MlcoreError(f"{file_name}: the label {unknown} is none of the classes, {classes}.")
    rows = format_count(int(is_unknown.sum()), "row")
    log_notice(
        f"{file_name}: no training row has the label {unknown}, so {rows} can only be wrong."
    )


def _assign_names_by_position(problem: Problem, file: TableFile) -> TableFile:
    all_names = list(problem.full_table)
    names_without_target = [name for name in all_names if name != problem.y.name]
    field_count = len(file.column_names)
    # Trailing separators add fields that hold no value.
    used_field_count = max(
        j + 1 for row in file.layout.sample_rows for j, cell in enumerate(row) if cell
    )
    for names in (all_names, names_without_target):
        if len(names) in (used_field_count, field_count):
            return file.with_column_names(names + [""] * (field_count - len(names)))
    raise MlcoreError(
        f"{file.path.name} has no header and {format_count(used_field_count, 'column')}; expected "
        f"the {len(all_names)} columns of the training table in order, with or without the target."
    )


def _read_matching_columns(
    file: TableFile, training_table: pd.DataFrame, keep_missing_rows: bool
) -> pd.DataFrame:
    if absent := [name for name in training_table if name not in file.column_names]:
        raise MlcoreError(
            f"{file.path.name} has no column {quote_names(absent)}, which the training table has."
        )
    numeric_columns = list(training_table.select_dtypes("number"))
    text_columns = set(file.column_names) - set(numeric_columns)
    table = file.read_columns(text_columns, numeric_columns, keep_missing_rows)
    table = table[list(training_table)]
    for name in training_table:
        if name not in numeric_columns:
            table[name] = _match_spellings(table[name], training_table[name], file.path.name)
        elif table[name].dtype.kind not in "iuf":
            raise MlcoreError(
                f"{file.path.name}: column {name!r} is text; expected numbers, as in training."
            )
    return table


def _match_spellings(column: pd.Series, training_column: pd.Series, file_name: str) -> pd.Series:
    """Replace each unseen value by the training value with the same key, if there is just one."""
    known_values = pd.Series(training_column.dropna().unique())
    values_by_key = known_values.set_axis(known_values.map(_compute_spelling_key))
    values_by_key = values_by_key[~values_by_key.index.duplicated(keep=False)]
    replacements = {
        value: values_by_key[key]
        for value in column[column.notna() & ~column.isin(known_values)].unique()
        if (key := _compute_spelling_key(value)) in values_by_key
    }
    return replace_spellings(column, replacements, file_name)


def _compute_spelling_key(value: str) -> str:
    """Return `value` normalized and case-folded, without a number's leading zeros or final `.0`."""
    return re.sub(r"^0+(?=\d+$)|\.0$", "", normalize_spelling(value).casefold())
