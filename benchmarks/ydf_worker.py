"""Train and time YDF's exact CART learner: `python ydf_worker.py DATA.npz TASK`.

YDF has no build for Python 3.15, so this script runs under another interpreter and imports nothing
from the project. DATA.npz holds X and y, and TASK is CLASSIFICATION or REGRESSION.

It trains once and prints a JSON line that describes the tree. Then, for each line on standard
input, it trains again and prints the duration in seconds.
"""

import json
import sys
import time

import numpy as np
import ydf


def main() -> None:
    data, task = np.load(sys.argv[1]), ydf.Task[sys.argv[2]]
    table = {f"x{j}": column.copy() for j, column in enumerate(data["X"].T)} | {"y": data["y"]}
    learner = ydf.CartLearner(
        label="y", task=task, num_threads=1, validation_ratio=0.0, max_depth=-1, min_examples=1
    )
    model = learner.train(table, verbose=0)
    result = {"version": ydf.__version__, "leaf_count": (model.num_nodes() + 1) // 2}
    if task == ydf.Task.REGRESSION:
        result["predictions"] = model.predict(table).tolist()
    else:
        result["accuracy"] = model.evaluate(table).accuracy
    print(json.dumps(result), flush=True)

    for _ in sys.stdin:
        start = time.perf_counter()
        learner.train(table, verbose=0)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
