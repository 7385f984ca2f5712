"""mlcore against scikit-learn and YDF, on one thread each, with the results compared."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import distribution
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.datasets import randhie

from benchmarks.measure import (
    Timer,
    Workload,
    format_seconds,
    limit_to_one_thread,
    measure_once,
    print_table_header,
    print_table_row,
    run_interleaved,
    run_mlcore,
    run_python,
)
from benchmarks.ydf_client import YDF_PYTHON, start_ydf_worker
from mlcore import DecisionTree, RegressionTree, depth_curve, pruning_curve, s_fold_rmse
from mlcore.core.sampling import generate_permutations, make_folds
from mlcore.tables import datasets

type ResultCheck = Callable[[Any, Any], Any]  # whether mlcore's and the peer's results agree

SKLEARN_SCRIPT = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
table = pd.read_csv(sys.argv[1])
X, y = table.iloc[:, :-1], table.iloc[:, -1]
tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
print(export_text(tree, feature_names=list(X), max_depth=999), tree.score(X, y), sep="\\n")
"""


def report_speedup(name: str, peer: str, target: float, ours: Workload, peer_timer: Timer) -> None:
    """Time `ours` against `peer_timer`, and print the row `name` with the `target` speed-up."""
    durations = run_interleaved(partial(measure_once, ours), peer_timer)
    speedup = f"{durations[1] / durations[0]:.1f}×"
    print_table_row(name, peer, *map(format_seconds, durations), speedup, f"{target:g}×")


def compare_with_peer(
    name: str, peer: str, target: float, ours: Workload, theirs: Workload, check: ResultCheck
) -> None:
    """Warm up `ours` and `theirs`, `check` their results, and call `report_speedup`."""
    assert check(ours(), theirs()), f"{name}: the results of mlcore and {peer} differ"
    report_speedup(name, peer, target, ours, partial(measure_once, theirs))


def compare_with_ydf(
    name: str,
    target: float,
    model: DecisionTree | RegressionTree,
    X: np.ndarray,
    y: np.ndarray,
    check: ResultCheck,
) -> None:
    """Like `compare_with_peer`, for fitting `model` and YDF's tree to `X` and `y`."""
    if not YDF_PYTHON:
        print_table_row(name, "YDF", "", "skipped: YDF_PYTHON is unset", "", f"{target:g}×")
        return
    task = "REGRESSION" if isinstance(model, RegressionTree) else "CLASSIFICATION"
    fit_model = partial(model.fit, X, y)
    with start_ydf_worker(YDF_PYTHON, X, y, task) as (result, timer):
        assert check(fit_model(), result), f"{name}: the results of mlcore and YDF differ"
        report_speedup(name, f"YDF {result['version']}", target, fit_model, timer)


def compare_classification_trees(
    data_name: str, X: Any, y: Any, target: float, ydf_target: float | None
) -> None:
    """Compare full trees of `X` and `y` with scikit-learn's, and YDF's if `ydf_target` is given."""

    def is_equivalent(ours: DecisionTree, leaf_count: int, accuracy: float) -> bool:
        # Ties and float32 let a peer's tree differ slightly in size. In a small tree, the seed that
        # breaks scikit-learn's ties alone changes the size by several leaves.
        has_similar_size = abs(leaf_count - ours.n_leaves_) <= max(5, 0.06 * ours.n_leaves_)
        return has_similar_size and abs(accuracy - ours.score(X, y)) < 1e-3

    for criterion in ("entropy", "gini"):
        compare_with_peer(
            f"Full tree, {data_name}, {criterion}", "scikit-learn", target,
            partial(DecisionTree(criterion).fit, X, y),
            partial(DecisionTreeClassifier(criterion=criterion, random_state=0).fit, X, y),
            lambda ours, theirs: is_equivalent(ours, theirs.get_n_leaves(), theirs.score(X, y)),
        )  # fmt: skip
    if ydf_target:  # YDF has no Gini criterion
        compare_with_ydf(
            f"Full tree, {data_name}, entropy", ydf_target, DecisionTree(), X, y,
            lambda ours, theirs: is_equivalent(ours, theirs["leaf_count"], theirs["accuracy"]),
        )  # fmt: skip


def compare_regression_trees(
    data_name: str, X: Any, y: Any, target: float, ydf_target: float | None
) -> None:
    """Like `compare_classification_trees`, for numeric `y`."""

    def is_equivalent(ours: RegressionTree, predicted: Any) -> bool:
        return bool(np.mean((ours.predict(X) - predicted) ** 2) < 1e-3 * np.var(y))

    name = f"Full regression tree, {data_name}"
    compare_with_peer(
        name, "scikit-learn", target,
        lambda: RegressionTree().fit(X, y),
        lambda: DecisionTreeRegressor(random_state=0).fit(X, y),
        lambda ours, theirs: is_equivalent(ours, theirs.predict(X)),
    )  # fmt: skip
    if ydf_target:
        compare_with_ydf(
            name, ydf_target, RegressionTree(), X, y,
            lambda ours, theirs: is_equivalent(ours, theirs["predictions"]),
        )  # fmt: skip


def load_regression_data_sets() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield (name, X, y) of real data sets, with numeric columns only, as scikit-learn requires."""
    islp_directory = distribution("ISLP").locate_file("ISLP/data")
    bikeshare = pd.read_csv(f"{islp_directory}/Bikeshare.csv")
    for name, table, target_column in (
        ("weekly returns", pd.read_csv(f"{islp_directory}/Weekly.csv"), "Today"),
        ("Bikeshare", bikeshare.drop(columns=["casual", "registered"]), "bikers"),
        ("RAND health", randhie.load_pandas().data, "mdvis"),
    ):
        features = table.select_dtypes("number").astype(float)
        y = features.pop(target_column).to_numpy()
        yield f"{name}, {len(y):,} × {features.shape[1]}", features.to_numpy(), y


def compare_alpha_selection(X: np.ndarray, y: np.ndarray) -> None:
    """Compare `pruning_curve` on `X` and `y` with a grid search over the pruning path."""
    tree, folds = DecisionTreeClassifier(criterion="entropy", random_state=0), make_folds(len(y), 5)

    def run_grid_search() -> Any:
        path = np.unique(tree.cost_complexity_pruning_path(X, y).ccp_alphas.clip(0))
        return GridSearchCV(tree, {"ccp_alpha": path}, cv=folds).fit(X, y).best_score_

    compare_with_peer(
        "Choosing α by five folds, occupancy B", "`GridSearchCV` over its path", 200,
        lambda: pruning_curve(DecisionTree(), X, y)["validation"].max(), run_grid_search,
        lambda ours, theirs: abs(ours - theirs) < 0.004,
    )  # fmt: skip


def compare_prediction(X: np.ndarray, y: np.ndarray) -> None:
    """Compare the prediction of a million resampled rows by full trees of `X` and `y`."""
    ours = DecisionTree().fit(X, y)
    theirs = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
    X_test = X[np.random.RandomState(0).randint(len(X), size=1_000_000)]
    compare_with_peer(
        "Predicting 1,000,000 rows", "scikit-learn", 1.5,
        lambda: ours.predict(X_test), lambda: theirs.predict(X_test), np.array_equal,
    )  # fmt: skip


def compare_depth_curves(X: np.ndarray, y: np.ndarray) -> None:
    """Compare `depth_curve` on `X` and `y` with scikit-learn's `validation_curve`."""
    depths, folds = depth_curve(X, y)["depth"], make_folds(len(y), 5)
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    compare_with_peer(
        "Five-fold depth curve, occupancy B", "`validation_curve`", 50,
        lambda: depth_curve(X, y),
        lambda: validation_curve(tree, X, y, param_name="max_depth", param_range=depths, cv=folds),
        lambda ours, theirs: np.allclose(ours["validation"], theirs[1].mean(axis=1), atol=0.004),
    )  # fmt: skip


def compare_s_fold_rmse(data_name: str, X: np.ndarray, y: np.ndarray, target: float) -> None:
    """Compare `s_fold_rmse` on `X` and `y` with refitting a scikit-learn pipeline."""
    model, indices = make_pipeline(StandardScaler(), LinearRegression()), np.arange(len(y))

    def run_cross_validation() -> list[float]:
        errors, orders = [], generate_permutations(len(y))
        for _ in range(20):
            held_out_rows = np.array_split(next(orders), 5)
            folds = [(np.delete(indices, held_out), held_out) for held_out in held_out_rows]
            errors.append(np.sqrt(np.mean((y - cross_val_predict(model, X, y, cv=folds)) ** 2)))
        return errors

    compare_with_peer(
        f"Five-fold RMSE, 20 repeats, {data_name}", "`cross_val_predict`", target,
        lambda: s_fold_rmse(X, y), run_cross_validation, np.allclose,
    )  # fmt: skip


def compare_tree_command() -> None:
    """Compare `mlcore tree` with `SKLEARN_SCRIPT`, including interpreter start-up."""
    path = datasets.occupancy("A").source.paths[0]
    accuracy = json.loads(run_mlcore("tree", path, "--json").stdout)["train_accuracy"]
    compare_with_peer(
        "`mlcore tree`, occupancy A, whole process", "a pandas and scikit-learn script", 1,
        lambda: run_mlcore("tree", path), lambda: run_python("-c", SKLEARN_SCRIPT, path),
        lambda _, theirs: float(theirs.stdout.split()[-1]) == accuracy,
    )  # fmt: skip


def to_arrays(data: datasets.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the X and y of `data` as NumPy arrays."""
    return data.X.to_numpy(float), data.y.to_numpy()


def run() -> None:
    """Print the table of speed-ups."""
    print_table_header("Work", "Against", "mlcore", "Peer", "Ratio", "Target")
    X, y = make_classification(100_000, 20, n_informative=10, random_state=0)
    regression = make_regression(100_000, 20, n_informative=10, noise=10, random_state=0)
    occupancy = {name: to_arrays(datasets.occupancy(name)) for name in "AB"}
    articles = datasets.newsgroups()[0]
    noise = np.random.RandomState(0).randn(10_000, 21)
    with limit_to_one_thread():
        compare_classification_trees("100,000 × 20", X, y, 25, 3)
        for name, arrays in occupancy.items():
            compare_classification_trees(f"occupancy {name}", *arrays, 4, 2)
        compare_classification_trees("newsgroups", articles.X, articles.y.factorize()[0], 3, None)
        compare_regression_trees("100,000 × 20", regression[0], regression[1], 15, 3)
        for data_set in load_regression_data_sets():
            compare_regression_trees(*data_set, 4, None)
        compare_prediction(X, y)
        compare_alpha_selection(*occupancy["B"])
        compare_depth_curves(*occupancy["B"])
        compare_s_fold_rmse("fish", *to_arrays(datasets.fish()), 20)
        compare_s_fold_rmse("10,000 × 20", noise[:, :20].copy(), noise.sum(axis=1), 5)
        compare_tree_command()
