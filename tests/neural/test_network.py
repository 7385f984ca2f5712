from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import MlcoreError
from mlcore.neural.network import build_network

ACTIVATION_LOSS_PAIRS = [
    *((name, "squared") for name in ("sigmoid", "tanh", "relu", "linear")),
    ("tanh", "cross-entropy"),
    ("softmax", "cross-entropy"),
]
REFERENCE_ACTIVATIONS = {
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "relu": lambda z: z * (z > 0),
    "tanh": np.tanh,
    "linear": lambda z: z,
    "softmax": np.tanh,  # for the hidden layers
}
LAYER = (np.eye(2), None)


def compute_reference_loss(layers, X, Y, activation, loss):
    for W, b in layers:
        z = X @ W.T + b
        X = REFERENCE_ACTIVATIONS[activation](z)
    if loss == "squared":
        return np.sum((X - Y) ** 2) / 2
    if activation == "softmax":
        return -np.sum(Y * np.log(np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)))
    outputs = REFERENCE_ACTIVATIONS["sigmoid"](z)
    return -np.sum(Y * np.log(outputs) + (1 - Y) * np.log(1 - outputs))


@settings(max_examples=40)
@given(
    st.integers(0, 999),
    st.lists(st.integers(1, 4), min_size=2, max_size=5),
    st.sampled_from(ACTIVATION_LOSS_PAIRS),
)
def test_gradient_matches_finite_differences(seed, sizes, activation_and_loss):
    rng, (activation, loss) = np.random.RandomState(seed), activation_and_loss
    layers = [(rng.randn(n_out, n_in), rng.randn(n_out)) for n_in, n_out in pairwise(sizes)]
    X, Y = rng.randn(3, sizes[0]), np.eye(sizes[-1])[rng.randint(sizes[-1], size=3)]
    names = ["tanh"] * (len(layers) - 1) + ["softmax"] if activation == "softmax" else activation
    net = build_network(layers, names, loss)
    expected_loss = compute_reference_loss(layers, X, Y, activation, loss)
    assert net.compute_losses(X, Y).sum() == pytest.approx(expected_loss)
    for layer, layer_gradient in zip(layers, net.compute_gradient(X, Y), strict=True):
        for parameters, slopes in zip(layer, layer_gradient, strict=True):
            for index in np.ndindex(parameters.shape):
                losses = []
                for shift in (1e-6, -2e-6, 1e-6):  # the last restores the parameter
                    parameters[index] += shift
                    losses.append(compute_reference_loss(layers, X, Y, activation, loss))
                assert slopes[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("layers", "activation", "loss", "message"),
    [
        ([LAYER], "sigmoid", "hinge", "loss must be .*, not 'hinge'"),
        ([], "sigmoid", "squared", r"non-empty list .*, not \[\]"),
        ([3], "sigmoid", "squared", "Layer 1 must be a pair .*, not 3"),
        ([LAYER, ([1, 2, 3], 0)], "sigmoid", "squared", r"\(1, 3\), but layer 1 has 2 units"),
        ([(np.eye(2), [1, 2, 3])], "sigmoid", "squared", "Layer 1 has 3 biases"),
        ([LAYER], ["relu", "relu"], "squared", "lists 2 names; .* a list of 1"),
        ([LAYER], "step", "squared", "activation must be .*, not 'step'"),
        ([LAYER], "softmax", "squared", "loss='squared'; softmax is valid only"),
        ([LAYER], ["relu"], "cross-entropy", "last activation is 'relu'"),
    ],
)
def test_invalid_network_is_rejected(layers, activation, loss, message):
    with pytest.raises(MlcoreError, match=message):
        build_network(layers, activation, loss)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2, 3], [0, 1], r"X has shape \(1, 3\); expected 2 columns"),
        ([1, 2], [1], r"y has shape \(1,\); expected \(1, 2\)"),
        ([1, 2], [-1, 2], "y ranges from -1 to 2"),
        ([[1, 2], [3, 4]], [[0, 1], [1, 1]], "Row 1 of y sums to 2"),
    ],
)
def test_invalid_examples_are_rejected(X, y, message):
    with pytest.raises(MlcoreError, match=message):
        build_network([LAYER], "softmax", "cross-entropy").validate_examples(X, y)
