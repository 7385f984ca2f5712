"""Detection of identifier columns (names, codes and row numbers), which a model would memorise."""

import re

import numpy as np
import pandas as pd

from mlcore.core.errors import format_count
from mlcore.tables.column_names import UNNAMED_PREFIX

_MIN_DISTINCT_LABELS = 5
# In a shorter table, a feature is often 1, 2, 3, … by design.
_MIN_ROWS_TO_IGNORE_NAME = 10
_MIN_ROWS_WITH_TEXT_FEATURES = 5
_MIN_SERIAL_NUMBER = 10_000
_COUNTER_STARTS = (0, 1, 100, 101, 1000, 1001)
_ID_NAME = re.compile(rf"(?i:{UNNAMED_PREFIX}.*|(.*[ _.-])?(id|idx|index))|.*[a-z]I[dD]")
# These are ids only if they count the rows, since `n` or `number` may be a measurement.
_COUNTER_NAME = re.compile(
    r"(?i)column1|#|i|n|obs(ervation)?|case|record|sample|seq|row.?(names?)?s?"
    r"|(.*[ _.-]|s|sl|sr|serial|row)?(n[or°º]|num|number)\.?"
)


def detect_identifier_column(
    column: pd.Series,
    target: pd.Series,
    *,
    is_first_column: bool,
    is_classification: bool,
    has_text_features: bool,
) -> str | None:
    """Decide whether a feature only identifies its row.

    Args:
        column: The feature, with the index of `target`.
        target: The values to predict.
        is_first_column: Whether `column` is the table's first.
        is_classification: Whether `target` holds classes.
        has_text_features: Whether any feature of the table is text.

    Returns:
        The reason, as a clause for a notice, or None if `column` is no identifier.
    """
    values, name = column.dropna(), str(column.name)
    distinct_count = values.nunique()
    if 2 * distinct_count <= len(values):
        return None
    if column.dtype.kind not in "iuf":
        if distinct_count < _MIN_DISTINCT_LABELS:
            return None
        return f"it has {distinct_count:,} different values in {format_count(len(values), 'row')}"
    if (values % 1).any():
        return None

    is_dense_range = values.max() - values.min() < 1.1 * distinct_count
    counts_rows = is_dense_range and values.min() in _COUNTER_STARTS
    if _ID_NAME.fullmatch(name) or (counts_rows and _COUNTER_NAME.fullmatch(name)):
        return "it numbers the rows"
    is_textbook_layout = is_first_column and is_classification and has_text_features
    min_rows = _MIN_ROWS_WITH_TEXT_FEATURES if is_textbook_layout else _MIN_ROWS_TO_IGNORE_NAME
    if len(values) < min_rows:
        return None

    target = target[values.index]
    is_counter = counts_rows and values.is_unique and values.is_monotonic_increasing
    if is_counter and (is_classification or _is_sorted_sample(target)):
        return "it numbers the rows"
    # Otherwise a counter that the target follows is a time axis.
    may_be_id = is_first_column and (counts_rows or values.min() >= _MIN_SERIAL_NUMBER)
    is_testable = len(values) >= _MIN_ROWS_TO_IGNORE_NAME
    if may_be_id and is_testable and not _is_rank_correlated(values, target):
        return "it looks like an id, and the target does not rise or fall with it"
    return None


def _is_sorted_sample(target: pd.Series) -> bool:
    """Return whether the rows were sorted by `target`, which makes a row counter its rank.

    The differences of a sorted sample are roughly exponential, so their standard deviation is
    near their mean. Those of a trend that never reverses are much more regular.
    """
    if not (target.is_monotonic_increasing or target.is_monotonic_decreasing):
        return False
    differences = np.abs(np.diff(target))
    return bool(differences.std() > 0.65 * differences.mean())


def _is_rank_correlated(values: pd.Series, target: pd.Series) -> bool:
    """Return whether Spearman's correlation is both significant and large enough to matter."""
    ranks = target.rank()
    correlation = abs(values.rank().corr(ranks)) if ranks.nunique() > 1 else 0
    return bool(correlation > max(0.2, 2.5 / len(values) ** 0.5))
