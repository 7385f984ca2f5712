"""Input and output shared by `tree` and `regress`: training, test and prediction tables."""

import json
import math
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.cli.arguments import get_layout_options, get_table_options
from mlcore.core.errors import MlcoreError, format_count, log_notice
from mlcore.core.outputs import check_replaceable, write_with_cached_checksum
from mlcore.tables import new_rows
from mlcore.tables.problem import CLASSIFICATION, Problem, read_problem
from mlcore.tables.table_file import TableFile
from mlcore.tables.writer import encode_csv

_PREDICTION_COLUMN = "prediction"
_MIN_BYTES_FOR_PROGRESS = 5_000_000


def list_input_paths(options: Namespace) -> list[Path | None]:
    """Return the files that `options` names as inputs, with None for each that is not given."""
    return [options.file, options.test, options.predict, getattr(options, "prune", None)]


def log_progress(options: Namespace, message: str) -> None:
    """Log `message` if `options.file` is large enough for the command to be slow."""
    if options.file.is_file() and options.file.stat().st_size > _MIN_BYTES_FOR_PROGRESS:
        log_notice(message)


def read_training_problem(options: Namespace, task: str | None, for_tree: bool = False) -> Problem:
    """Read `options.file`, passing `task` and `for_tree` to `read_problem`.

    The output path is validated first, so that an error comes before any slow work.

    Raises:
        MlcoreError: The prediction options or the table are invalid.
    """
    if bool(options.predict) != bool(options.output):
        given, required = (
            ("--predict", "-o OUT.csv") if options.predict else ("-o", "--predict NEW")
        )
        raise MlcoreError(f"{given} requires {required}.")
    if options.output:
        if options.output.suffix.lower() != ".csv":
            raise MlcoreError(f"--output is {options.output}; expected a name that ends in .csv.")
        check_replaceable(options.output, *list_input_paths(options))
    log_progress(options, f"Reading {options.file.name}…")
    return read_problem(options.file, task, for_tree=for_tree, **get_table_options(options))


def read_labelled_problem(
    problem: Problem, options: Namespace, path: Path, sheet: str | None = None
) -> Problem:
    """Read a test or pruning table.

    Args:
        problem: The training problem, whose columns the table must have.
        options: The command's options, which give the file format.
        path: The file.
        sheet: Its sheet, if it is a workbook.

    Raises:
        MlcoreError: The table's columns or labels do not match those of `problem`.
    """
    labelled = new_rows.read_test_problem(problem, _open_table(problem, options, path, sheet))
    if problem.task == CLASSIFICATION:
        new_rows.check_labels(problem.y, labelled.y, path.name)
    return labelled


def read_test_problem(problem: Problem, options: Namespace) -> Problem | None:
    """Return the test rows that `options` names for `problem`, or None if it names none."""
    if not (options.test or options.test_sheet):
        return None
    return read_labelled_problem(problem, options, options.test or options.file, options.test_sheet)


def write_predictions(
    problem: Problem, options: Namespace, predict: Callable[[pd.DataFrame], np.ndarray]
) -> None:
    """Copy the rows of `options.predict` verbatim to `options.output`, with a prediction column.

    Args:
        problem: The training problem.
        options: The command's options.
        predict: Maps features of shape (row_count, feature_count) to (row_count,) predictions.

    Raises:
        MlcoreError: The rows do not match `problem`, or already have a prediction column.
    """
    file = _open_table(problem, options, options.predict, options.predict_sheet)
    if _PREDICTION_COLUMN in file.column_names:
        raise MlcoreError(
            f"{file.path.name} already has a column {_PREDICTION_COLUMN!r}. Rename it."
        )
    X = new_rows.read_features(problem, file)
    usable_rows = X.dropna() if problem.requires_complete_rows else X
    if incomplete_count := len(X) - len(usable_rows):
        rows = format_count(incomplete_count, "row")
        log_notice(f"{rows} with a missing number will have no prediction.")

    text_columns = set(file.column_names) - set(problem.X.select_dtypes("number"))
    decimal_mark = file.infer_decimal_mark(text_columns)
    predictions = pd.Series(predict(usable_rows) if len(usable_rows) else [], usable_rows.index)
    if predictions.dtype.kind == "f":
        predictions = predictions.map(lambda value: f"{value:.15g}".replace(".", decimal_mark))

    cells = file.read_raw_cells()
    is_used_column = cells.ne("").any() | cells.columns.isin(file.layout.header or [])
    cells = cells.loc[:, is_used_column]
    cells[_PREDICTION_COLUMN] = predictions.astype(str).reindex(cells.index, fill_value="")
    content = encode_csv(cells, decimal_mark)
    write_with_cached_checksum(options.output, content, *list_input_paths(options))
    log_notice(f"Wrote {format_count(len(cells), 'row')} to {options.output}")


def format_json(result: Mapping[str, object]) -> str:
    """Return `result` as JSON, with null for each NaN or infinity, which JSON lacks."""

    def replace_non_finite(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: replace_non_finite(item) for key, item in value.items()}
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(replace_non_finite(result))


def _open_table(problem: Problem, options: Namespace, path: Path, sheet: str | None) -> TableFile:
    return new_rows.open_matching_table(problem, path, sheet=sheet, **get_layout_options(options))
