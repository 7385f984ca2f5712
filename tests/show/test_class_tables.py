import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from mlcore.show.class_tables import (
    compute_class_scores,
    describe_low_recall_classes,
    format_confusion_table,
)

ACTUAL, PREDICTED = list("aaaabbbc"), list("aaabbaaa")


def test_class_scores_match_scikit_learn():
    precision, recall, _, support = precision_recall_fscore_support(
        ACTUAL, PREDICTED, average=None, zero_division=np.nan
    )
    scores = compute_class_scores(ACTUAL, PREDICTED)[["precision", "recall", "support"]]
    np.testing.assert_allclose(scores.T, [precision, recall, support])


def test_the_confusion_table_matches_scikit_learn():
    _, *rows = format_confusion_table(ACTUAL, PREDICTED).plain.splitlines()
    counts = np.array([row.split()[1:] for row in rows], int)
    np.testing.assert_array_equal(counts, confusion_matrix(ACTUAL, PREDICTED))


def test_classes_with_low_recall_are_listed_with_their_error_counts():
    description = describe_low_recall_classes(compute_class_scores(ACTUAL, PREDICTED))
    assert description.plain == "b (2 of its 3 rows) and c (1 of its 1 rows)"
