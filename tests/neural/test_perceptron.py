import numpy as np
import pytest
from sklearn.linear_model import Perceptron

from mlcore.neural.perceptron import compute_update_sign, iter_perceptron_steps


def test_final_weights_match_sklearn():
    X = np.random.RandomState(0).randint(-5, 6, (20, 3))
    labels = np.where(X @ [2, -1, 1] > 0.5, 1, -1)
    inputs = np.column_stack([np.ones(20, int), X])
    *_, last = iter_perceptron_steps(inputs, labels.tolist(), np.zeros(4, int), 1)
    reference = Perceptron(shuffle=False, tol=None, max_iter=last.epoch).fit(X, labels)
    assert last.weights.tolist() == [*reference.intercept_, *reference.coef_[0]]
    assert reference.score(X, labels) == 1


@pytest.mark.parametrize(
    ("label", "is_signed", "expected"),
    [(1, True, 1), (-1, True, -1), (1, False, 0), (0, False, -1)],
)
def test_update_sign_for_zero_weighted_sum(label, is_signed, expected):
    assert compute_update_sign(0, label, is_signed) == expected
