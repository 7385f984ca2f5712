"""The `mlcore regress` command."""

from argparse import Namespace
from functools import partial

import numpy as np
import pandas as pd

from mlcore.cli import tables
from mlcore.core.errors import MlcoreError, format_count
from mlcore.linear.cross_validation import LeastSquaresValidator
from mlcore.linear.inference import discard_rounding_error, summarize_fit
from mlcore.linear.least_squares import build_test_matrix, rmse
from mlcore.show.linear_tables import describe_reference_categories, format_coefficients_table
from mlcore.show.text import linear_equation, number
from mlcore.tables.problem import REGRESSION, Problem


def run_regress(options: Namespace) -> str:
    """Fit least squares as the parsed `options` specify, and return the text or JSON to print.

    Raises:
        MlcoreError: An option or a table is invalid.
    """
    problem = tables.read_training_problem(options, REGRESSION)
    row_count = len(problem.y)
    if row_count < 2:
        raise MlcoreError(f"{options.file.name} has 1 usable row; regression needs at least 2.")
    tables.log_progress(options, f"Fitting and cross-validating on {row_count:,} rows…")
    model = LeastSquaresValidator(problem.X, problem.y)
    fit = model.fit
    fit.report_redundancy(model.terms)

    scores: dict[str, float] = {
        "r2": fit.r2,
        "train_rmse": discard_rounding_error(rmse(model.residuals, 0), fit),
        "loo_rmse": discard_rounding_error(model.compute_rmse(row_count, repeats=1)[0], fit),
        "baseline_rmse": model.baseline_rmse,
    }
    if test := tables.read_test_problem(problem, options):
        scores["test_rows"] = len(test.y)
        scores["test_rmse"] = discard_rounding_error(
            rmse(test.y, _predict_rows(model, test.X)), fit
        )
    if options.predict:
        tables.write_predictions(problem, options, partial(_predict_rows, model))
    format_result = _format_json if options.json else _format_text
    return format_result(model, problem, scores)


def _predict_rows(model: LeastSquaresValidator, X: pd.DataFrame) -> np.ndarray:
    return model.fit.predict(build_test_matrix(model.columns, model.columns.encode_rows(X)))


def _format_json(model: LeastSquaresValidator, problem: Problem, scores: dict[str, float]) -> str:
    terms = summarize_fit(model.fit, model.terms)
    intercept, slopes = terms.iloc[0], terms.iloc[1:]
    result = {
        "rows": len(problem.y),
        "target": problem.y.name,
        "intercept": intercept["estimate"],
        "intercept_std_error": intercept["std_error"],
        "coefficients": slopes["estimate"].to_dict(),
        "std_errors": slopes["std_error"].to_dict(),
        "references": model.columns.reference_categories,
    }
    return tables.format_json(result | scores)


def _format_text(model: LeastSquaresValidator, problem: Problem, scores: dict[str, float]) -> str:
    terms = summarize_fit(model.fit, model.terms)
    estimates = terms["estimate"]
    equation = linear_equation(problem.y.name, estimates.iloc[0], estimates.iloc[1:], model.terms)
    lines = [equation.plain, "", format_coefficients_table(terms, model.fit).plain]
    if model.columns.reference_categories:
        lines += ["", describe_reference_categories(model.columns).plain]
    lines += [
        "",
        f"R²: {number(scores['r2'])}",
        f"RMSE on the {format_count(len(problem.y), 'row')}: {number(scores['train_rmse'])}",
        f"Leave-one-out RMSE: {number(scores['loo_rmse'])}",
        f"The same for predicting the mean: {number(scores['baseline_rmse'])}",
    ]
    if "test_rmse" in scores:
        test_rows = format_count(int(scores["test_rows"]), "row")
        lines.append(f"Test RMSE on {test_rows}: {number(scores['test_rmse'])}")
    return "\n".join(lines)
