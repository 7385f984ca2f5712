"""The assignments' programs, against the library, scikit-learn and finite differences."""

import ast
import re
import runpy
import subprocess
import sys
from functools import partial
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from mlcore import DecisionTree, depth_curve
from mlcore.assignments import cs486, cs6140, id3, pa3
from mlcore.execution import scripts
from mlcore.linear.descent import batch_descent
from mlcore.project.files import PACKAGED_PROGRAMS_DIRECTORY
from tests.support import SHARED_DATA_DIRECTORY, write_files

PROGRAMS = {path.stem: path.read_text() for path in PACKAGED_PROGRAMS_DIRECTORY.glob("[!_]*.py")}
ALLOWED_IMPORTS = {"numpy", "pandas", "matplotlib", *PROGRAMS, *sys.stdlib_module_names}
FIRST_ML_LIBRARY_CELL = {
    "cs6140_q1": "scikit-learn's tree",
    "cs6140_q2": "Training by batch descent",  # provided by the assignment
    "ml_a2_part1": "Task B: scikit-learn",
    "ml_a2_part2": "Task B: scikit-learn",
    "pa3_part2": "The sweep",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_imports_ml_libraries_only_where_assignment_requires(name):
    from_scratch = PROGRAMS[name].split(f"# %% {FIRST_ML_LIBRARY_CELL.get(name)}\n")[0]
    assert scripts.find_imported_modules(from_scratch) <= ALLOWED_IMPORTS
    assert scripts.find_imported_modules(PROGRAMS[name]) <= ALLOWED_IMPORTS | {"sklearn", "scipy"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_defines_no_classes(name):
    assert not any(isinstance(node, ast.ClassDef) for node in ast.walk(ast.parse(PROGRAMS[name])))


def make_integer_data(seed):
    rng = np.random.RandomState(seed)
    X = pd.DataFrame(rng.randint(0, 4, (rng.randint(5, 40), 3))).add_prefix("x")
    return X, rng.randint(0, 3, len(X))


@settings(max_examples=40)
@given(st.integers(0, 999))
def test_cs6140_tree_matches_library(seed):
    X, y = make_integer_data(seed)
    tree, X_test = cs6140.grow_tree(X, y), make_integer_data(seed + 1)[0] + 0.3
    labels = [cs6140.classify(tree, row) for row in X_test.to_dict("records")]
    assert labels == DecisionTree().fit(X, y).predict(X_test).tolist()


@settings(max_examples=40)
@given(st.integers(0, 999))
def test_id3_tree_matches_library(seed):
    X, y = make_integer_data(seed)
    for criterion in ("entropy", "gini"):
        tree = id3.grow(X.to_numpy(str), y, getattr(id3, criterion), max_depth=2)
        model = DecisionTree(criterion, max_depth=2).fit(X.astype(str), y)
        assert id3.tree_text(tree, list(X)) == model.to_text()


def test_cs486_cross_validation_calls_train_tree_and_equals_refitting(tmp_path):
    X, y = make_integer_data(3)
    data = X.assign(y=y)
    with mock.patch.object(cs486, "train_tree", wraps=cs486.train_tree) as train_tree:
        best = cs486.cross_validation(data, tmp_path / "cv.png")
    assert train_tree.call_count == 5 and (tmp_path / "cv.png").exists()
    curve = cs486.accuracy_curve(data).set_index("depth")
    folds = np.array_split(np.random.RandomState(0).permutation(len(data)), 5)
    for depth in curve.index:
        trees = [cs486.train_tree(SimpleNamespace(), data.drop(fold), depth) for fold in folds]
        scores = map(
            cs486.get_prediction_accuracy, trees, [data.iloc[fold] for fold in folds], strict=True
        )
        assert curve.validation[depth] == pytest.approx(np.mean(list(scores)))
    assert best == curve.validation.idxmax()
    assert curve.train.tolist() == pytest.approx(depth_curve(X, y, shallowest=0).train.tolist())


def test_pa3_exact_errors_equal_refitting():
    X, y = make_integer_data(5)
    loo_predictions = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    test_predictions = LinearRegression().fit(X, y).predict(X + 1)
    expected = np.mean((loo_predictions - y) ** 2), np.mean((test_predictions - y) ** 2)
    assert pa3.exact_errors(X, y, X + 1, y) == pytest.approx(expected)


@pytest.mark.parametrize("script", ["a3_closed_form", "a3_folds"])
def test_a3_script_accepts_csv_path_argument(script, tmp_path):
    X, _ = make_integer_data(7)
    X.assign(same=1, y=1 + X.x0 - 2 * X.x2).to_csv(tmp_path / "other.csv")
    command = [
        sys.executable,
        "-B",
        PACKAGED_PROGRAMS_DIRECTORY / f"{script}.py",
        tmp_path / "other.csv",
    ]
    stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"RMSE.* 0\.0000\b", stdout.splitlines()[-1])


def test_cs6140_provided_cells_can_replace_program_cells(tmp_path, monkeypatch, capsys):
    assignment_path = SHARED_DATA_DIRECTORY.parent / "assignments" / "cs6140.txt"
    if not assignment_path.exists():
        pytest.skip("the assignment's text is not in ../shared/assignments")
    text = assignment_path.read_text()
    cell_pattern = (
        r"(?s)# Do not change the code in this cell\n(.*?)\n\n(?=# Do not|def |-----|min cost)"
    )
    data, scatter, batch, stochastic, curves = re.findall(cell_pattern, text)
    provided_cells = {
        "The data": data,
        "The scatter plot": scatter,
        "The cost": re.search(r"(?s)def compute_cost.*?return cost", text)[0],
        "Training by batch descent": batch,
        "Training by stochastic descent": stochastic,
        "The cost curves": curves,
    }
    cells = [c for c in scripts.parse_cells(PROGRAMS["cs6140_q2"]) if c.kind == scripts.CODE]
    assert [cell.title for cell in cells if cell.title in provided_cells] == list(provided_cells)
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    results = []
    for replacements in ({}, provided_cells):
        defined_names = set()
        program_cells = {
            c.title: scripts.expand_local_imports(c.source, PROGRAMS, defined_names) for c in cells
        }
        write_files(tmp_path, {"notebook.py": "\n\n".join((program_cells | replacements).values())})
        with sys.modules["matplotlib"].rc_context():
            results.append(runpy.run_path(tmp_path / "notebook.py"))
        stdout = capsys.readouterr().out
        assert stdout.count("iteration: ") == 100 + 80 and stdout.count("min cost with") == 2
    for name in ("output_var", "x_test", "cost_batch", "params_store_batch", "params_hat", "cost"):
        assert results[0][name] == pytest.approx(results[1][name])


def test_pa3_step_equals_finite_difference_gradient():
    X, y = np.random.RandomState(0).rand(20, 3), np.arange(20.0)
    cost = partial(pa3.mean_square_error_multivariate, X, y)
    slopes = np.array([(cost(step) - cost(-step)) / 2e-6 for step in 1e-6 * np.eye(4)])
    assert pa3.gradient_descent_multivariate(X, y, 1, 1)[1] == pytest.approx(-slopes)


def test_pa3_descent_matches_closed_form():
    X, y = np.random.RandomState(0).rand(20, 3), np.arange(20.0)
    _, theta = pa3.gradient_descent_multivariate(X, y, 0.1, 50)
    assert theta == pytest.approx(batch_descent(X, y, 0.1, 50))
    costs, intercept, slope = pa3.gradient_descent(X[:, 0], y, 0.1, 50)
    assert [intercept, slope] == pytest.approx(batch_descent(X[:, 0], y, 0.1, 50))
    assert len(costs) == 50
    assert costs[-1] == pytest.approx(np.mean((intercept + slope * X[:, 0] - y) ** 2) / 2)


def test_cs6140_descent_records_before_updating_and_does_not_mutate_start(capsys):
    x, start = np.arange(100.0), np.array([20.0, 80.0])
    y = 15 * x + 152.4
    _, costs, path = cs6140.linear_regression_using_batch_gradient_descent(x, y, start, 1e-3, 5)
    sgd_theta, sgd_costs, sgd_path = cs6140.lin_reg_stoch_gradient_descent(x, y, start, 1e-3)
    assert start.tolist() == path[:, 0].tolist() == [20, 80]
    assert (path.shape, sgd_path.shape) == ((2, 5), (2, 100))
    assert costs[0] == sgd_costs[0] == pytest.approx(np.mean((65 * x - 132.4) ** 2))
    assert sgd_path[:, 1] == pytest.approx([20 + 1e-5 * 132.4, 80])
    assert sgd_theta == pytest.approx(path[:, 1])
    assert "iteration: 4\ncost: " in capsys.readouterr().out
