"""Timing, and printing the results as Markdown tables."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from threadpoolctl import threadpool_limits

type Workload = Callable[[], Any]
type Timer = Callable[[], float]  # runs a workload once, and returns its duration in seconds

_MIN_ROUNDS, _MAX_ROUNDS = 3, 200


def measure_once(workload: Workload) -> float:
    """Run `workload`, and return its wall-clock duration in seconds."""
    start = time.perf_counter()
    workload()
    return time.perf_counter() - start


def measure_medians(*workloads: Workload, min_total_seconds: float = 3) -> list[float]:
    """Return `run_interleaved` for `workloads` that run in this process. Warm them up first."""
    timers = (partial(measure_once, workload) for workload in workloads)
    return run_interleaved(*timers, min_total_seconds=min_total_seconds)


def run_interleaved(*timers: Timer, min_total_seconds: float = 3) -> list[float]:
    """Return the median of each of `timers`, over rounds that last `min_total_seconds` in all.

    Each round runs every timer once, so that a change in system load affects them equally.
    """
    rounds: list[list[float]] = []
    while len(rounds) < _MIN_ROUNDS or (
        sum(map(sum, rounds)) < min_total_seconds and len(rounds) < _MAX_ROUNDS
    ):
        rounds.append([timer() for timer in timers])
    return [statistics.median(durations) for durations in zip(*rounds, strict=True)]


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Limit mlcore, BLAS and OpenMP to one thread, in this process and its children."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1):
        yield


def run_python(*arguments: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Run Python with `arguments` in `cwd`, capturing its output. Exit if it fails."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return process


def run_mlcore(*arguments: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Run `mlcore` with `arguments` in `cwd`, as `run_python` does."""
    return run_python("-m", "mlcore", *arguments, cwd=cwd)


def format_seconds(duration: float) -> str:
    """Return `duration` in s or ms, to three significant digits."""
    return f"{duration:.3g} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


def print_table_header(*columns: str) -> None:
    """Start a Markdown table with the headings `columns`."""
    print()
    print_table_row(*columns)
    print("|---" * len(columns) + "|")


def print_table_row(*cells: object) -> None:
    """Print `cells` as a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
