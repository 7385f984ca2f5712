"""`agree`, the numeric counterpart of a derivation's checked step."""

import numpy as np
import pytest

from mlcore.core.checks import FalseStep, agree


@pytest.mark.parametrize("other", [[1, 2.001], [1, np.nan], [1]])
def test_different_results_raise_false_step(other):
    with pytest.raises(FalseStep):
        agree([1, 2], other, "the result")


@pytest.mark.parametrize(
    ("first", "second"),
    [(5, np.inf), ([1e-10], [5e-10]), (np.ones((2, 3)), np.ones((3, 2))), (1 + 2j, 1 - 5j)],
)
def test_agreement_requires_equal_magnitude_shape_and_imaginary_part(first, second):
    agree(second, second, "the result")
    with pytest.raises(FalseStep):
        agree(first, second, "the result")


def test_rounding_error_agrees_with_zero():
    assert agree(0.1 + 0.2 - 0.3, 0, "the difference") is None
