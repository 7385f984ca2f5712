"""Each interface on simulated tables of increasing size, on all cores."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.measure import (
    Workload,
    format_seconds,
    measure_medians,
    measure_once,
    print_table_header,
    print_table_row,
    run_mlcore,
)
from mlcore import DecisionTree, LinearRegression, depth_curve, read_table, s_fold_rmse

ROW_COUNTS = (150, 100_000, 1_000_000)
_MAX_REPEATED_SECONDS = 4  # a slower workload is timed only once


def make_numeric_data(
    row_count: int, column_count: int = 20, class_count: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Return a normal X, shape (`row_count`, `column_count`), and `class_count` equal classes."""
    rng = np.random.RandomState(0)
    X = rng.randn(row_count, column_count)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + 0.2 * rng.randn(row_count)
    return X, signal.argsort().argsort() * class_count // row_count


def make_wide_data(row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return X and y with 2,000 columns and 1% of `row_count` rows, but at least 150."""
    return make_numeric_data(max(150, row_count // 100), 2000)


def make_mixed_data(row_count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return X and y of `row_count` rows: 3 text and 7 numeric columns, one with missing values."""
    X, y = make_numeric_data(row_count, 10)
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    frame.loc[::20, "x1"] = np.nan
    for name, category_count in (("x3", 4), ("x8", 12), ("x9", 40)):
        codes = (frame[name].rank(pct=True) * category_count).astype(int)
        frame[name] = "kind " + codes.astype(str)
    return frame, y


def make_sparse_data(row_count: int) -> tuple[Any, np.ndarray]:
    """Return X and y of `row_count` rows with 20 of 20,000 words. Common words determine y."""
    ids = (20_000 ** np.random.RandomState(0).rand(row_count, 20)).astype(np.int32)
    X = sparse.csr_array((np.ones(ids.size), ids.ravel(), np.arange(0, ids.size + 1, 20)))
    return X, ((ids == 3) | (ids == 7) | (ids == 40)).any(axis=1) ^ (ids == 90).any(axis=1)


DATA_GENERATORS: dict[str, Callable[[int], tuple[Any, Any]]] = {
    "20 columns of numbers": make_numeric_data,
    "20 columns, 100 classes": partial(make_numeric_data, class_count=100),
    "10 columns with text and gaps": make_mixed_data,
    "2,000 columns, a hundredth of the rows": make_wide_data,
    "20,000 sparse columns": make_sparse_data,
}


def time_workload(workload: Workload) -> str:
    """Return the formatted median duration of `workload`, or its first if that is long."""
    duration = measure_once(workload)
    if duration <= _MAX_REPEATED_SECONDS:
        duration = measure_medians(workload, min_total_seconds=1)[0]
    return format_seconds(duration)


def measure_memory_ratio(X: Any, y: Any) -> float:
    """Return the peak allocation of a fit to `X` and `y`, numba's included, over the size of X."""
    if isinstance(X, pd.DataFrame):
        input_bytes = X.memory_usage().sum()
    else:
        input_bytes = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
    tracemalloc.start()
    DecisionTree().fit(X, y)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return float(peak_bytes / input_bytes)


def build_workloads(row_count: int, directory: Path) -> dict[str, Workload]:
    """Return the workloads other than fitting, on `row_count` rows, with files in `directory`."""
    X, y = make_numeric_data(row_count)
    frame, labels = make_mixed_data(row_count)
    full_tree = DecisionTree().fit(frame, labels)
    shallow_tree = DecisionTree(max_depth=4).fit(frame, labels)
    csv_path = directory / f"{row_count}.csv"
    frame.assign(y=labels).to_csv(csv_path, index=False)
    run_report = partial(run_mlcore, "report", csv_path, "-o", directory / "report.pdf")
    return {
        "`predict`, text and gaps": partial(full_tree.predict, frame),
        "`to_text`, full tree": full_tree.to_text,
        "`save_drawing`, depth 4": partial(shallow_tree.save_drawing, directory / "tree.pdf"),
        "`depth_curve`, text and gaps": partial(depth_curve, frame, labels),
        "`LinearRegression.fit`, 20 columns": partial(LinearRegression().fit, X, y),
        "`s_fold_rmse`, 20 columns": partial(s_fold_rmse, X, y),
        "`read_table`, 11 columns": partial(read_table, csv_path),
        "`mlcore tree`": partial(run_mlcore, "tree", csv_path),
        "`mlcore regress`": partial(run_mlcore, "regress", csv_path, "--target", "x0"),
        "`mlcore report`, a class": run_report,
        "`mlcore report`, a number": partial(run_report, "--target", "x0"),
    }


def run() -> None:
    """Print the tables of durations by row count."""
    columns = [f"{row_count:,} rows" for row_count in ROW_COUNTS]
    print_table_header("Full tree on", *columns, "Extra memory ÷ input")
    for name, make_data in DATA_GENERATORS.items():
        durations = [time_workload(partial(DecisionTree().fit, *make_data(n))) for n in ROW_COUNTS]
        print_table_row(name, *durations, f"{measure_memory_ratio(*make_data(ROW_COUNTS[-1])):.1f}")
    print_table_header("Work", *columns)
    with tempfile.TemporaryDirectory() as directory:
        workloads_by_size = [build_workloads(n, Path(directory)) for n in ROW_COUNTS]
        for name in workloads_by_size[0]:
            print_table_row(name, *(time_workload(each[name]) for each in workloads_by_size))
