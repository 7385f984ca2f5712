"""Running large jobs on several threads. No result depends on the number of cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

MIN_PARALLEL_CELLS = 400_000  # below this many matrix cells, threads cost more than they save


def get_core_count() -> int:
    """Return OMP_NUM_THREADS, which joblib sets, or else the number of usable cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit):
        return int(limit)
    return os.process_cpu_count() or 1


def map_parallel[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], cell_count: int
) -> list[Result]:
    """Return the result of `function` for each of `jobs`, in order.

    Threads are used if `cell_count`, the total size of the jobs, is at least `MIN_PARALLEL_CELLS`.
    """
    if cell_count < MIN_PARALLEL_CELLS or get_core_count() == 1:
        return [function(job) for job in jobs]
    with ThreadPoolExecutor(get_core_count()) as pool:
        return list(pool.map(function, jobs))
