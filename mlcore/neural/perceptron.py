"""The perceptron learning rule. It is exact for arrays of integers or fractions."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np


class PerceptronStep(NamedTuple):
    """The presentation of one training row.

    Attributes:
        epoch: The epoch, from 1.
        row: The row's index.
        weights: The weights before the step, with the bias first.
        update_sign: 1, 0 or -1: the multiple of rate × (1, x) that is added to the weights.
    """

    epoch: int
    row: int
    weights: np.ndarray
    update_sign: int


def compute_update_sign(weighted_sum: Any, label: int, is_signed: bool) -> int:
    """Return the direction of the update for a row with `weighted_sum` and `label`, or 0 for none.

    If `is_signed`, the labels are ±1 and a sum of 0 is a misclassification for both. Otherwise
    they are 0 and 1, and a sum of 0 predicts 1.
    """
    if is_signed:
        return label if label * weighted_sum <= 0 else 0
    return label - int(weighted_sum >= 0)


def iter_perceptron_steps(
    inputs: np.ndarray, labels: list[int], initial_weights: np.ndarray, rate: Any
) -> Iterator[PerceptronStep]:
    """Yield each step until an epoch makes no update, which never happens for inseparable data.

    Args:
        inputs: Shape (n_rows, 1 + n_features), with a first column of ones.
        labels: One for each row, either 0 and 1, or ±1.
        initial_weights: Shape (1 + n_features,).
        rate: The learning rate.
    """
    weights, is_signed = initial_weights, -1 in labels
    for epoch in count(1):
        has_converged = True
        for row, (x, label) in enumerate(zip(inputs, labels, strict=True)):
            sign = compute_update_sign(weights @ x, label, is_signed)
            yield PerceptronStep(epoch, row, weights, sign)
            if sign:
                weights, has_converged = weights + rate * sign * x, False
        if has_converged:
            return
