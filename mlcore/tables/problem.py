"""Selection of a table's target, task, features and rows for supervised learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mlcore.core.errors import MlcoreError, format_count, log_notice, quote_names
from mlcore.tables.column_names import normalize_column_name
from mlcore.tables.identifiers import detect_identifier_column
from mlcore.tables.reader import open_table
from mlcore.tables.spellings import merge_spellings

CLASSIFICATION = "classification"
REGRESSION = "regression"
MISSING_CATEGORY = "missing"  # replaces NaN in a text column, for a model that cannot take NaN
_MAX_INTEGER_CLASSES = 20


@dataclass(frozen=True)
class Problem:
    """A supervised learning problem.

    Attributes:
        X: The features, of shape (row_count, feature_count).
        y: The target, of shape (row_count,), with no missing value.
        task: `CLASSIFICATION` or `REGRESSION`.
        full_table: All rows and columns of the file.
        has_header: Whether the file has a header.
        requires_complete_rows: Whether the model cannot take NaN, so that `X` has none.
    """

    X: pd.DataFrame
    y: pd.Series
    task: str
    full_table: pd.DataFrame
    has_header: bool
    requires_complete_rows: bool


def read_problem(
    path: str | Path,
    task: str | None = None,
    target: str | None = None,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    for_tree: bool = False,
    **format_options: Any,
) -> Problem:
    """Read a table and select its features and rows, with a notice for each exclusion.

    Args:
        path: The file.
        task: `CLASSIFICATION` or `REGRESSION`, or None to infer it from the target.
        target: The column to predict, or None for the last.
        keep: The columns to use even if they are identifiers or have many missing values.
        drop: The columns to exclude.
        categorical: The columns to read as verbatim text.
        for_tree: Whether the model is a tree. Unlike least squares it accepts missing values,
            and it takes a numeric target for classes more readily.
        **format_options: Passed to `open_table`.

    Raises:
        MlcoreError: The file is invalid, a named column is absent, the target does not suit
            `task`, or no feature or row remains.
    """
    file = open_table(path, **format_options)
    target = target and normalize_column_name(target)
    keep = [normalize_column_name(name) for name in keep]
    drop = [normalize_column_name(name) for name in drop]
    categorical = [normalize_column_name(name) for name in categorical]
    text_columns = [*drop, *categorical, *file.declared_text_columns]
    numeric_columns = [target or file.column_names[-1]] if task == REGRESSION else []
    full_table = file.read_columns(text_columns, numeric_columns)
    full_table = merge_spellings(full_table, file.path.name, text_columns)

    target = str(full_table.columns[-1]) if target is None else target
    if unknown := [name for name in (target, *keep, *drop, *categorical) if name not in full_table]:
        raise MlcoreError(
            f"{file.path.name} has no column {quote_names(unknown)}; its columns are "
            f"{quote_names(full_table, 20)}."
        )
    if conflicts := set(drop) & {target, *keep}:
        raise MlcoreError(
            f"--drop names {quote_names(conflicts)}, which is the target or in --keep."
        )

    table = drop_rows(full_table, full_table[target].isna(), f"with no value for {target!r}")
    y = table[target]
    task = _resolve_task(y, task, for_tree)
    X = table.drop(columns=[target, *drop])
    # A single feature is there on purpose, unless it is a long column of text.
    is_single_feature = X.shape[1] == 1 and (len(X) <= 10 or X.dtypes.iloc[0].kind in "iuf")
    X = _drop_empty_columns(X, keep)
    if not is_single_feature:
        X = _drop_identifier_columns(X, y, keep, task, first_column=table.columns[0])
    if X.empty:
        raise MlcoreError(f"No feature remains from which to predict {target!r}.")
    requires_complete_rows = task == REGRESSION and not for_tree
    if requires_complete_rows:
        X = drop_incomplete_rows(_drop_incomplete_columns(fill_missing_categories(X), keep))
    return Problem(
        X=X.reset_index(drop=True),
        y=y[X.index].reset_index(drop=True),
        task=task,
        full_table=full_table,
        has_header=file.layout.header is not None,
        requires_complete_rows=requires_complete_rows,
    )


def fill_missing_categories(X: pd.DataFrame) -> pd.DataFrame:
    """Return `X` with `MISSING_CATEGORY` for each missing value in a text column."""
    return X.fillna(dict.fromkeys(X.select_dtypes(exclude="number"), MISSING_CATEGORY))


def drop_incomplete_rows(X: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `X` that have no missing value, as `drop_rows` does."""
    missing_counts = X.isna().sum().sort_values(ascending=False, kind="stable")
    columns = quote_names(missing_counts.index[missing_counts > 0], 3)
    return drop_rows(X, X.isna().any(axis=1), f"with a missing value in {columns}")


def drop_rows(table: pd.DataFrame, is_dropped: pd.Series, description: str) -> pd.DataFrame:
    """Remove rows from a table, with a notice.

    Args:
        table: The rows.
        is_dropped: A boolean mask over `table`.
        description: The phrase that follows "rows" in the notice.

    Raises:
        MlcoreError: No row would remain.
    """
    if is_dropped.all():
        raise MlcoreError(f"No usable row remains: there are only rows {description}.")
    if not is_dropped.any():
        return table
    log_notice(f"Dropped {format_count(int(is_dropped.sum()), 'row')} {description}.")
    return table[~is_dropped]


def _drop_empty_columns(X: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    empty_names = [name for name in X if name not in keep and X[name].isna().all()]
    if len(empty_names) == 1:
        _log_excluded_column(empty_names[0], "it is empty")
    elif empty_names:
        log_notice(f"Left out {len(empty_names):,} empty columns: {quote_names(empty_names, 3)}.")
    return X.drop(columns=empty_names)


def _drop_identifier_columns(
    X: pd.DataFrame, y: pd.Series, keep: Sequence[str], task: str, first_column: str
) -> pd.DataFrame:
    has_text_features = any(dtype.kind not in "iuf" for dtype in X.dtypes)
    identifier_names = []
    for name, column in X.items():
        if name in keep:
            continue
        reason = detect_identifier_column(
            column,
            y,
            is_first_column=name == first_column,
            is_classification=task == CLASSIFICATION,
            has_text_features=has_text_features,
        )
        if reason:
            _log_excluded_column(name, reason)
            identifier_names.append(name)
    return X.drop(columns=identifier_names)


def _drop_incomplete_columns(X: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    """Drop the column with the most missing values, until at most a fifth of the rows have one."""
    is_missing = X.isna()
    while is_missing.any(axis=1).sum() > max(2, len(X) / 5) and is_missing.shape[1] > 1:
        missing_counts = is_missing.sum().drop(list(keep), errors="ignore")
        if not missing_counts.any():
            break
        name, rows = missing_counts.idxmax(), format_count(missing_counts.max(), "row")
        _log_excluded_column(name, f"its gaps would cost {rows}")
        del is_missing[name]
    return X[is_missing.columns]


def _log_excluded_column(name: str, reason: str) -> None:
    log_notice(f"Left out column {name!r}: {reason}. --keep puts it back.")


def _resolve_task(y: pd.Series, task: str | None, for_tree: bool) -> str:
    """Return `task` if it suits the target `y`, or the inferred task if it is None."""
    if y.dtype.kind not in "iuf":
        if task == REGRESSION:
            raise MlcoreError(
                f"The target {y.name!r} is text, such as {y.iloc[0]!r}; regression needs numbers."
            )
        return CLASSIFICATION
    distinct_count = y.nunique()
    is_integral = bool((y % 1 == 0).all())
    if task is None and not for_tree:
        max_classes = max(2, min(_MAX_INTEGER_CLASSES, len(y) // 3)) if is_integral else 0
    elif is_integral:
        max_classes = max(_MAX_INTEGER_CLASSES, math.isqrt(len(y)))
    else:
        max_classes = max(2, min(10, len(y) // 2))
    if task == CLASSIFICATION and distinct_count > max_classes:
        raise MlcoreError(
            f"The target {y.name!r} is continuous ({distinct_count:,} distinct numbers); "
            f"the maximum is {max_classes:,} classes. Use --categorical if they are class codes."
        )
    return task or (CLASSIFICATION if distinct_count <= max_classes else REGRESSION)
