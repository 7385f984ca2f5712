"""Running `ydf_worker.py` under the interpreter that the variable YDF_PYTHON names."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Timer

YDF_PYTHON = os.environ.get("YDF_PYTHON")
_WORKER_SCRIPT = Path(__file__).with_name("ydf_worker.py")


@contextmanager
def start_ydf_worker(
    interpreter: str, X: np.ndarray, y: np.ndarray, task: str
) -> Iterator[tuple[dict[str, Any], Timer]]:
    """Train YDF on `X` and `y` under `interpreter`. `task` is CLASSIFICATION or REGRESSION.

    Yields:
        The worker's description of its tree, and a timer that makes it train again. The duration
        is measured in the worker, so it excludes start-up and communication.
    """
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory, "data.npz")
        np.savez(data_path, X=X, y=y)
        command = [interpreter, str(_WORKER_SCRIPT), str(data_path), task]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as worker:

            def read_reply() -> Any:
                assert worker.stdout
                if not (line := worker.stdout.readline()):
                    sys.exit(f"The YDF worker under {interpreter} exited with {worker.wait()}.")
                return json.loads(line)

            def time_training() -> float:
                print(file=worker.stdin, flush=True)
                return float(read_reply())

            yield read_reply(), time_training
