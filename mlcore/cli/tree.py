"""The `mlcore tree` command."""

from argparse import Namespace
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mlcore.cli import tables
from mlcore.core.errors import MlcoreError, format_count, log_notice
from mlcore.core.outputs import check_replaceable, write_with_checksum
from mlcore.core.sampling import Fold
from mlcore.show import tree_text
from mlcore.show.text import number, percent, to_printable
from mlcore.tables.problem import REGRESSION, Problem
from mlcore.trees import selection
from mlcore.trees.examples import Examples, encode_regression_examples, examples
from mlcore.trees.growth import grow_with_settings
from mlcore.trees.pruning import prune_reduced_error
from mlcore.trees.settings import ENTROPY, SQUARED_ERROR, TreeSettings
from mlcore.trees.splits import ThresholdSplit
from mlcore.trees.tree import Tree
from mlcore.trees.validation_curves import compute_depth_curve, select_best_depth
lazy from mlcore.show.drawings import draw_tree
lazy from mlcore.show.export import get_image_format, render_image

_CROSS_VALIDATE = "cv"
_SCORE_LABELS = {
    "train": "Training {}",
    "validation": "Cross-validated {}",
    "grouped": "Cross-validated {} with each row's copies kept in one fold",
    "test": "Test {}",
}


@dataclass
class _TreeResult:
    """A fitted tree and the figures to print.

    Attributes:
        tree: The tree.
        details: The optional JSON entries, such as the selected `max_depth`.
        scores: The accuracy or RMSE, for keys of `_SCORE_LABELS`.
    """

    tree: Tree
    details: dict[str, float] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)


def run_tree(options: Namespace) -> str:
    """Fit a tree as the parsed `options` specify, and return the text or JSON to print.

    Raises:
        MlcoreError: An option or a table is invalid.
    """
    if options.draw:
        get_image_format(options.draw)  # rejects an unknown suffix before any slow work
        check_replaceable(options.draw, *tables.list_input_paths(options))
    problem = tables.read_training_problem(options, options.task, for_tree=True)
    create_examples = encode_regression_examples if problem.task == REGRESSION else examples
    data = create_examples(problem.X, problem.y)
    result = _fit_tree(data, _build_settings(options, problem), options)
    if options.prune:
        pruning_problem = tables.read_labelled_problem(problem, options, options.prune)
        result.details["leaves_before_pruning"] = result.tree.leaves
        result.tree = prune_reduced_error(
            result.tree, *_encode_problem(result.tree, pruning_problem)
        )

    tree = result.tree
    result.scores["train"] = data.score_predictions(tree.predict_values(data.X))
    if test := tables.read_test_problem(problem, options):
        matrix, y = _encode_problem(tree, test)
        result.details["test_rows"] = len(y)
        result.scores["test"] = replace(data, y=y).score_predictions(tree.predict_values(matrix))
    # Rendered before any file is written, so that a failure leaves no partial output.
    drawing = render_image(draw_tree(tree), options.draw) if options.draw else b""
    if options.predict:
        tables.write_predictions(problem, options, tree.predict)
    if options.draw:
        write_with_checksum(options.draw, drawing)
    format_result = _format_json if options.json else _format_text
    return format_result(result, problem)


def _encode_problem(tree: Tree, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    return tree.columns.encode_rows(problem.X), tree.encode_target(problem.y, len(problem.y))


def _build_settings(options: Namespace, problem: Problem) -> TreeSettings:
    if is_regression := problem.task == REGRESSION:
        reason = f"The target {problem.y.name!r} is continuous"
        if options.criterion:
            raise MlcoreError(f"{reason}, but --criterion {options.criterion} is for classes.")
        if not options.task:
            log_notice(
                f"{reason}, so this is a regression tree. --categorical makes its values classes."
            )
    if options.max_depth == options.ccp_alpha == _CROSS_VALIDATE:
        raise MlcoreError("Pass cv to either --max-depth or --ccp-alpha, not both.")
    return TreeSettings(
        criterion=SQUARED_ERROR if is_regression else options.criterion or ENTROPY,
        max_depth=None if options.max_depth == _CROSS_VALIDATE else options.max_depth,
        min_samples_split=options.min_samples_split,
        min_samples_leaf=options.min_samples_leaf,
        min_gain=options.min_gain,
        ccp_alpha=0.0 if options.ccp_alpha == _CROSS_VALIDATE else options.ccp_alpha,
    )


def _fit_tree(data: Examples, settings: TreeSettings, options: Namespace) -> _TreeResult:
    """Grow a tree, and cross-validate its depth or alpha if `options` asks for it."""
    row_count = len(data.y)
    if options.max_depth == _CROSS_VALIDATE:
        cross_validate, min_row_count = _select_depth, 2
    elif options.ccp_alpha == _CROSS_VALIDATE:
        cross_validate, min_row_count = _select_alpha, selection.MIN_NESTED_CV_ROWS
    else:
        tables.log_progress(options, f"Growing a tree on {row_count:,} rows…")
        return _TreeResult(grow_with_settings(data, settings))

    if row_count < min_row_count:
        raise MlcoreError(
            f"{options.file.name} has {format_count(row_count, 'usable row')}; cross-validation "
            f"needs at least {min_row_count}."
        )
    tables.log_progress(options, f"Cross-validating on {row_count:,} rows…")
    result = cross_validate(data, settings, selection.make_default_folds(row_count))
    if grouped_folds := selection.make_duplicate_grouped_folds(data):
        grouped_score = cross_validate(data, settings, grouped_folds).scores["validation"]
        if selection.is_large_score_difference(result.scores["validation"], grouped_score, data):
            result.scores["grouped"] = grouped_score
    return result


def _select_depth(data: Examples, settings: TreeSettings, folds: list[Fold]) -> _TreeResult:
    curve = compute_depth_curve(data, settings, folds)
    max_depth = select_best_depth(curve)
    grow_tree = partial(grow_with_settings, settings=replace(settings, max_depth=max_depth))
    score = float(curve["validation"].max())
    if data.is_regression or settings.ccp_alpha:  # the curve is of R², and of unpruned trees
        score = data.score_predictions(selection.predict_out_of_fold(data, grow_tree, folds))
    return _TreeResult(grow_tree(data), {"max_depth": max_depth}, {"validation": score})


def _select_alpha(data: Examples, settings: TreeSettings, folds: list[Fold]) -> _TreeResult:
    selected = selection.select_pruned_tree(data, settings, folds)
    score = data.score_predictions(selection.predict_nested_cv(data, settings, folds))
    return _TreeResult(selected.tree, {"ccp_alpha": selected.alpha}, {"validation": score})


def _format_json(result: _TreeResult, problem: Problem) -> str:
    tree = result.tree
    root_split = tree.get_split()
    threshold = root_split.value if isinstance(root_split, ThresholdSplit) else None
    description = {
        "rows": len(problem.y),
        "features": list(problem.X),
        "target": problem.y.name,
        "task": problem.task,
        "criterion": tree.criterion,
        "depth": tree.depth,
        "leaves": tree.leaves,
        "root": {"feature": tree.feature(), "threshold": threshold, "gain": tree.gain()},
    }
    metric = "rmse" if tree.is_regression else "accuracy"
    scores = {f"{key}_{metric}": score for key, score in result.scores.items()}
    return tables.format_json(description | result.details | scores)


def _format_text(result: _TreeResult, problem: Problem) -> str:
    tree = result.tree
    rows = format_count(len(problem.y), "row")
    features = format_count(problem.X.shape[1], "feature")
    size_line = f"Depth {tree.depth}, {format_count(tree.leaves, 'leaf', 'leaves')}"
    if "leaves_before_pruning" in result.details:
        size_line += f", pruned from {result.details['leaves_before_pruning']:,}"
    if "ccp_alpha" in result.details:
        size_line += f", at alpha {number(result.details['ccp_alpha'])}"
    lines = [
        tree_text.to_text(tree, with_counts=True),
        "",
        f"{to_printable(problem.y.name)} from {features} and {rows}; "
        f"counts are {tree_text.format_counts_legend(tree)}",
        size_line,
        f"Root: {tree_text.test(tree)}, gain {number(tree.gain())} ({tree.criterion})",
    ]
    for key, label in _SCORE_LABELS.items():
        if key not in result.scores:
            continue
        if tree.is_regression:
            lines.append(f"{label.format('RMSE')}: {number(result.scores[key])}")
        else:
            lines.append(f"{label.format('accuracy')}: {percent(result.scores[key])}")
    return "\n".join(lines)
