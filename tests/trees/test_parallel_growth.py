import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlcore import DecisionTree
from mlcore.show import tree_text
from mlcore.trees import parallel_growth


@pytest.mark.parametrize("kind", ["dense", "sparse", "text"])
def test_parallel_tree_equals_serial_tree(kind, monkeypatch):
    rng = np.random.RandomState(0)
    X = rng.randint(-4, 5, (3000, 6)).astype(float)
    y = (X[:, 0] + X[:, 1] + rng.randn(3000) > 0) + (X[:, 2] > 2) * 2
    X = {"dense": X, "sparse": sparse.csc_array(X), "text": pd.DataFrame(X).astype({1: str})}[kind]
    serial = DecisionTree().fit(X, y)
    monkeypatch.setattr(parallel_growth, "MIN_PARALLEL_CELLS", 10)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    parallel = DecisionTree().fit(X, y)
    assert parallel.to_text(True) == serial.to_text(True)
    truncated = parallel.tree_.cut(3)
    assert tree_text.to_text(truncated) == DecisionTree(max_depth=3).fit(X, y).to_text()
