"""Tables of a classifier's results for each class."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlcore.show.tables import table
from mlcore.show.text import Markup, join_markup, percent, to_printable

# In characters. If the class names are wider in total, numbers replace them as column headings.
_MAX_HEADINGS_WIDTH = 70


def compute_class_scores(actual: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Compute the recall and precision of each class.

    Args:
        actual: The true labels, of shape (n,).
        predicted: The predicted labels, of shape (n,).

    Returns:
        One row for each class, most frequent first, with the columns `support`, `true_positives`,
        `recall` and `precision`. The precision of a class that is never predicted is NaN.
    """
    y_true, y_predicted = pd.Series(np.asarray(actual)), pd.Series(np.asarray(predicted))
    support = y_true.value_counts()
    correct_labels = y_true[y_true == y_predicted]
    true_positives = correct_labels.value_counts().reindex(support.index, fill_value=0)
    prediction_counts = y_predicted.value_counts().reindex(support.index)
    return pd.DataFrame(
        {
            "support": support,
            "true_positives": true_positives,
            "recall": true_positives / support,
            "precision": true_positives / prediction_counts,
        }
    )


def format_class_scores_table(scores: pd.DataFrame, max_classes: int = 30) -> Markup:
    """Return a table of the first `max_classes` rows of `scores`, from `compute_class_scores`."""
    scores = scores.head(max_classes)
    columns: dict[str, Any] = {
        "Class": [to_printable(label) for label in scores.index],
        "Rows": scores["support"],
        "Found": scores["true_positives"],
    }
    for metric in ("recall", "precision"):
        columns[metric.title()] = [
            None if np.isnan(score) else percent(score, 1) for score in scores[metric]
        ]
    return table(columns)


def describe_low_recall_classes(scores: pd.DataFrame, max_classes: int = 3) -> Markup:
    """List the `max_classes` largest classes in `scores` with a recall below 0.5, or return ""."""
    low_recall = scores[scores["recall"] < 0.5]
    descriptions = []
    for row in low_recall.head(max_classes).itertuples():
        counts = [" (", row.support - row.true_positives, " of its ", row.support, " rows)"]
        descriptions.append(join_markup([to_printable(row.Index), *counts]))
    if len(low_recall) > max_classes:
        descriptions.append(Markup(f"{len(low_recall) - max_classes:,} more"))
    return join_markup([descriptions]) if descriptions else Markup("")


def format_confusion_table(
    actual: ArrayLike, predicted: ArrayLike, max_classes: int = 12
) -> Markup:
    """Return the confusion matrix as a table, with a row for each true class.

    Args:
        actual: The true labels, of shape (n,).
        predicted: The predicted labels, of shape (n,).
        max_classes: With more classes than this, the rarest share one row. They get two columns,
            for correct and incorrect predictions, so that no error is on the diagonal.
    """
    actual, predicted = np.asarray(actual), np.asarray(predicted)
    support = pd.Series(actual).value_counts()
    shows_all_classes = len(support) <= max_classes
    classes = support.index[: max_classes if shows_all_classes else max_classes - 2].sort_values()

    other_index = len(classes)
    row_indices, column_indices = classes.get_indexer(actual), classes.get_indexer(predicted)
    row_indices[row_indices < 0] = other_index
    column_indices[column_indices < 0] = other_index
    column_indices[(column_indices == other_index) & (actual != predicted)] += 1
    matrix = np.zeros((other_index + 1, other_index + 2), int)
    np.add.at(matrix, (row_indices, column_indices), 1)

    names = headings = [to_printable(label) for label in classes]
    if sum(len(name) + 2 for name in names) > _MAX_HEADINGS_WIDTH:
        headings = [f"({k + 1})" for k in range(len(classes))]
        names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    if matrix[:, other_index:].any() or not shows_all_classes:
        names, headings = [*names, "(all others)"], [*headings, "Other, right", "Other, wrong"]
    counts = {heading: matrix[: len(names), j] for j, heading in enumerate(headings)}
    return table({"True ↓  Predicted →": names, **counts})
