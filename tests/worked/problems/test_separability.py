"""The last of 20 points decides each result, and is outside the initial subset of 16."""

import numpy as np

from mlcore.worked.framework.formatted_numbers import to_fraction_array
from mlcore.worked.problems.separability import check_separability

INPUTS = to_fraction_array(np.c_[np.ones(20), np.arange(20)])


def test_weights_separate_every_point():
    signs = np.array([-1] * 19 + [1])
    certificate = check_separability(INPUTS, signs.tolist())
    assert all(signs * (INPUTS @ certificate.weights) > 0)


def test_multipliers_cancel_the_signed_inputs():
    signs = np.array([-1] * 8 + [1] * 11 + [-1])
    certificate = check_separability(INPUTS, signs.tolist())
    assert certificate.weights is None
    assert min(certificate.multipliers) >= 0
    assert certificate.multipliers[-1] > 0
    assert ((signs * certificate.multipliers) @ INPUTS).tolist() == [0, 0]
