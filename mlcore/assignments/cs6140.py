"""A decision tree from scratch, and a line by gradient descent. `params` is (intercept, slope)."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd


def entropy(y: np.ndarray) -> float:
    """The entropy of some labels, in bits."""
    p = np.unique(y, return_counts=True)[1] / len(y)
    return float(np.sum(p * np.log2(1 / p)))


def information_gain(y: np.ndarray, goes_left: np.ndarray) -> float:
    """The entropy that a split removes, each side being weighted by its size."""
    share = goes_left.mean()
    return entropy(y) - share * entropy(y[goes_left]) - (1 - share) * entropy(y[~goes_left])


def best_split(X: pd.DataFrame, y: np.ndarray) -> tuple[Any, Any]:
    """The feature and threshold with the most gain, or (None, None) if no feature varies."""
    best_feature, best_threshold, best_gain = None, None, -1.0
    for feature in X:
        column = X[feature].to_numpy(float)
        values = np.unique(column)
        for threshold in (values[:-1] + values[1:]) / 2:
            gain = information_gain(y, column <= threshold)
            if gain > best_gain + 1e-10:  # of equal splits, the first is kept
                best_feature, best_threshold, best_gain = feature, threshold, gain
    return best_feature, best_threshold


def grow_tree(X: pd.DataFrame, y: np.ndarray) -> SimpleNamespace:
    """Split, and then grow each side in the same way, until the labels agree."""
    labels, counts = np.unique(y, return_counts=True)
    node = SimpleNamespace(label=labels[counts.argmax()], size=len(y), children=[])
    node.feature, node.threshold = best_split(X, y) if len(labels) > 1 else (None, None)
    if node.feature is not None:
        left = X[node.feature].to_numpy(float) <= node.threshold
        node.children = [grow_tree(X[left], y[left]), grow_tree(X[~left], y[~left])]
    return node


def classify(node: SimpleNamespace, row: Any) -> Any:
    """The label of the leaf that a row reaches."""
    if not node.children:
        return node.label
    return classify(node.children[0 if row[node.feature] <= node.threshold else 1], row)


def print_tree(node: SimpleNamespace, level: int = 0) -> None:
    """One line a branch, with a bar for each level."""
    for child, sign in zip(node.children, ("<=", ">"), strict=False):
        leaf = "" if child.children else f" : {child.label} ({child.size})"
        print(f"{'| ' * level}{node.feature} {sign} {node.threshold:.7g}{leaf}")
        print_tree(child, level + 1)


def compute_cost(ip: np.ndarray, op: np.ndarray, params: np.ndarray) -> float:
    """The mean squared error, with no factor of a half."""
    return float(np.mean((params[0] + params[1] * np.asarray(ip) - op) ** 2))


def print_progress(iteration: int, cost: float) -> None:
    """One entry of the trace."""
    print("-" * 26, f"iteration: {iteration}", f"cost: {cost}", sep="\n")


def linear_regression_using_batch_gradient_descent(
    ip: np.ndarray, op: np.ndarray, params: np.ndarray, alpha: float, max_iter: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make `max_iter` passes over the samples, recording cost and parameters before each."""
    params = np.array(params, float)  # a copy: the caller's start stays as it was
    cost, params_store = np.zeros(max_iter), np.zeros((2, max_iter))
    for iteration in range(max_iter):
        cost[iteration], params_store[:, iteration] = compute_cost(ip, op, params), params
        print_progress(iteration, cost[iteration])
        for x, y in zip(ip, op, strict=True):  # the update is inside this loop, as given
            params += alpha / len(ip) * (y - params @ [1, x]) * np.array([1, x])
    return params, cost, params_store


def lin_reg_stoch_gradient_descent(
    ip: np.ndarray, op: np.ndarray, params: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make one pass, recording cost and parameters before each sample's update."""
    params = np.array(params, float)
    cost, params_store = np.zeros(len(ip)), np.zeros((2, len(ip)))
    for i, (x, y) in enumerate(zip(ip, op, strict=True)):
        cost[i], params_store[:, i] = compute_cost(ip, op, params), params
        print_progress(i, cost[i])
        params += alpha / len(ip) * (y - params @ [1, x]) * np.array([1, x])
    return params, cost, params_store
