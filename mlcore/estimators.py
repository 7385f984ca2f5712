"""Estimators with scikit-learn's interface. They work with its tools, but do not require it."""

import inspect
import sys
import warnings
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags
lazy from sklearn.utils.metadata_routing import MetadataRequest

from mlcore.core.errors import MlcoreError, quote_names
from mlcore.linear.inference import summarize_fit
from mlcore.linear.least_squares import build_design_matrix, build_test_matrix, fit_least_squares
from mlcore.show import tree_text
from mlcore.tables.feature_encoding import (
    FeatureSchema,
    infer_feature_schema,
    validate_numeric_target,
    validate_target,
)
from mlcore.trees.examples import Examples, encode_regression_examples, examples
from mlcore.trees.growth import grow_with_settings
from mlcore.trees.pruning import prune_reduced_error
from mlcore.trees.settings import SQUARED_ERROR, TreeSettings
from mlcore.trees.tree import Tree
lazy from mlcore.show.drawings import draw_tree
lazy from mlcore.show.explorer import format_outline_html
lazy from mlcore.show.export import save

_MAX_DISPLAYED_NODES = 4_000


class _Estimator:
    """The parameter and fitted-state protocol that scikit-learn expects."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters by name. `deep` has no effect."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Set `params` and return the estimator. An unknown name raises `MlcoreError`."""
        known = self.get_params()
        if unknown := params.keys() - known.keys():
            raise MlcoreError(
                f"{type(self).__name__} has no parameter {quote_names(unknown)}; "
                f"valid parameters: {quote_names(known) or 'none'}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"

    def _set_columns(self, columns: FeatureSchema) -> None:
        self.columns_, self.n_features_in_ = columns, len(columns.names)
        vars(self).pop("feature_names_in_", None)
        if columns.has_column_names:
            self.feature_names_in_ = np.array(columns.names, object)

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            error_type = _get_not_fitted_error_type()
            raise error_type(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _encode_features(self, X: Any) -> Any:
        self._check_fitted()
        return self.columns_.encode_rows(X, type(self).__name__)

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the request that makes scikit-learn pass `sample_weight` to `score`."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request


def _get_not_fitted_error_type() -> type[Exception]:
    """Return `MlcoreError`, combined with scikit-learn's `NotFittedError` if that is imported."""
    sklearn_exceptions = sys.modules.get("sklearn.exceptions")
    if not sklearn_exceptions:
        return MlcoreError
    return type("NotFittedError", (MlcoreError, sklearn_exceptions.NotFittedError), {})


def _warn_if_column_vector(y: Any) -> None:
    """Emit scikit-learn's warning for a `y` of shape (n_rows, 1), if scikit-learn is imported."""
    sklearn_exceptions = sys.modules.get("sklearn.exceptions")
    if sklearn_exceptions and np.asarray(y).shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, sklearn_exceptions.DataConversionWarning, stacklevel=3)


def _compute_r2(y: Any, predicted: np.ndarray, weights: Any) -> float:
    actual = validate_numeric_target(y, len(predicted))
    mse = np.average((actual - predicted) ** 2, weights=weights)
    variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
    return float(1 - mse / variance if variance else mse == 0)


class _TreeEstimator(_Estimator):
    """The methods common to classification and regression trees."""

    @property
    def settings(self) -> TreeSettings:
        """The parameters as `TreeSettings`."""
        return replace(TreeSettings(SQUARED_ERROR), **self.get_params())

    def encode_examples(self, X: Any, y: Any) -> Examples:
        """Return `X` and `y`, validated and encoded for this kind of tree."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree, and return the estimator.

        Args:
            X: An array, DataFrame or sparse matrix, shape (n_rows, n_features). A text or
                categorical column gets one branch per value. Missing values take the branch that
                scores better.
            y: The class labels or targets, shape (n_rows,).

        Raises:
            MlcoreError: If `X`, `y` or a parameter is invalid.
        """
        _warn_if_column_vector(y)
        return self._set_tree(grow_with_settings(self.encode_examples(X, y), self.settings))

    def _set_tree(self, tree: Tree) -> Self:
        self.tree_ = tree
        self.depth_, self.n_leaves_ = tree.depth, tree.leaves
        self._set_columns(tree.columns)
        return self

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the total gain, shape (n_features,)."""
        return self.tree_.compute_importances()

    def prune(self, X: Any, y: Any) -> Self:
        """Return a copy without the subtrees that do not reduce the error on `X` and `y`.

        Raises:
            MlcoreError: If `X` or `y` is invalid or empty, or `y` has none of the tree's classes.
        """
        matrix = self._encode_features(X)
        targets = self.tree_.encode_target(y, matrix.shape[0])
        if not len(targets):
            raise MlcoreError("X has 0 rows; pruning requires at least 1.")
        if not self.tree_.is_regression and targets.max() < 0:
            raise MlcoreError(
                f"The labels in y are {quote_names(pd.unique(np.ravel(y)))}; pruning requires at "
                f"least one of the tree's classes, {quote_names(self.tree_.classes)}."
            )
        return copy(self)._set_tree(prune_reduced_error(self.tree_, matrix, targets))

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted class label or target for each row of `X`, shape (n_rows,).

        Raises:
            MlcoreError: If the tree is not fitted, or `X` does not have its columns.
        """
        terminal_nodes = self._route_rows(X)
        return self.tree_.get_predictions(terminal_nodes)

    def _route_rows(self, X: Any) -> np.ndarray:
        matrix = self._encode_features(X)
        return self.tree_.find_terminal_nodes(matrix)

    def to_text(self, counts: bool = False) -> str:
        """Return the tree as one line per branch, with training row counts if `counts`."""
        self._check_fitted()
        return tree_text.to_text(self.tree_, counts)

    def save_drawing(self, path: str | Path) -> None:
        """Draw the complete tree to `path`, a .pdf, .svg or .png file."""
        self._check_fitted()
        save(draw_tree(self.tree_), path)

    def _repr_html_(self) -> str | None:
        if not hasattr(self, "tree_"):
            return None
        truncated = self.tree_.truncate_to_node_count(_MAX_DISPLAYED_NODES)
        if truncated.depth == self.depth_:
            return format_outline_html(truncated)
        notice = f"<p>Cut at depth {truncated.depth} of {self.depth_}.</p>"
        return notice + format_outline_html(truncated)

    def _get_input_tags(self) -> InputTags:
        return InputTags(sparse=True, allow_nan=True, categorical=True, string=True)


@dataclass(eq=False, repr=False)
class DecisionTree(_TreeEstimator):
    """A classification tree with exact splits.

    Args:
        criterion: "entropy", "gini" or "gain_ratio".
        max_depth: The maximum number of splits on a path, or None for no limit.
        min_samples_split: The minimum size of an internal node. A float is a fraction of the rows.
        min_samples_leaf: The minimum size of a leaf, likewise.
        min_gain: The minimum gain of a split, not weighted by the node's size.
        ccp_alpha: The cost of a leaf in cost-complexity pruning. 0 disables pruning.

    Attributes:
        tree_: The fitted `Tree`.
        classes_: The sorted class labels.
        depth_: The number of splits on the longest path.
        n_leaves_: The number of leaves.
    """

    criterion: str = "entropy"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_gain: float = 0.0
    ccp_alpha: float = 0.0

    def encode_examples(self, X: Any, y: Any) -> Examples:
        """Return `X` and the class labels `y`, validated and encoded."""
        return examples(X, y)

    def _set_tree(self, tree: Tree) -> Self:
        self.classes_ = tree.classes
        return super()._set_tree(tree)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the training fraction of each of `classes_` at the node of each row of `X`.

        The result has shape (n_rows, n_classes).
        """
        row_indices, nodes = pd.factorize(self._route_rows(X))
        tree = self.tree_
        fractions = [tree.counts(node) / tree.size(node) for node in nodes]
        probabilities: np.ndarray = np.reshape(fractions, (-1, len(self.classes_)))[row_indices]
        return probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on `X` and `y`, with rows weighted by `sample_weight`."""
        predicted = self.predict(X)
        return float(
            np.average(predicted == validate_target(y, len(predicted)), weights=sample_weight)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = {"classifier_tags": ClassifierTags(), "input_tags": self._get_input_tags()}
        return Tags("classifier", TargetTags(True), **tags)


@dataclass(eq=False, repr=False)
class RegressionTree(_TreeEstimator):
    """A regression tree with exact splits that minimise squared error. A leaf predicts its mean.

    The parameters, `tree_`, `depth_` and `n_leaves_` are as for `DecisionTree`.
    """

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    ccp_alpha: float = 0.0

    def encode_examples(self, X: Any, y: Any) -> Examples:
        """Return `X` and the numeric targets `y`, validated and encoded."""
        return encode_regression_examples(X, y)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on `X` and `y`, with rows weighted by `sample_weight`."""
        return _compute_r2(y, self.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = {"regressor_tags": RegressorTags(), "input_tags": self._get_input_tags()}
        return Tags("regressor", TargetTags(True), **tags)


class LinearRegression(_Estimator):
    """Ordinary least squares with an intercept.

    Attributes:
        terms_: The names of the regressors. A text column has one 0/1 term per non-reference value.
        references_: Each text column's reference category, which is its first in sorted order.
        coef_: One slope for each of `terms_`.
        intercept_: The intercept.
        r2_: R² on the training rows.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, log any constant or collinear terms, and return the estimator.

        Args:
            X: An array or DataFrame, shape (n_rows, n_features).
            y: The targets, shape (n_rows,).

        Raises:
            MlcoreError: If `X` is sparse, or `X` or `y` has missing or invalid values.
        """
        self.columns_, matrix = infer_feature_schema(X)
        self.terms_, design_matrix = build_design_matrix(self.columns_, matrix)
        _warn_if_column_vector(y)
        self.fit_ = fit_least_squares(design_matrix, validate_numeric_target(y, len(design_matrix)))
        self.r2_, self.references_ = self.fit_.r2, self.columns_.reference_categories
        self.intercept_, self.coef_ = self.fit_.intercept, self.fit_.coefficients
        self._set_columns(self.columns_)
        self.fit_.report_redundancy(self.terms_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted target for each row of `X`, shape (n_rows,).

        Raises:
            MlcoreError: If the model is not fitted, or `X` lacks a column or has missing values.
        """
        matrix = self._encode_features(X)
        return self.fit_.predict(build_test_matrix(self.columns_, matrix))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on `X` and `y`, with rows weighted by `sample_weight`."""
        return _compute_r2(y, self.predict(X), sample_weight)

    def summary(self) -> pd.DataFrame:
        """Return the coefficient table, as described for `inference.summarize_fit`."""
        self._check_fitted()
        return summarize_fit(self.fit_, self.terms_)

    def __sklearn_tags__(self) -> Tags:
        return Tags("regressor", TargetTags(True), regressor_tags=RegressorTags())
