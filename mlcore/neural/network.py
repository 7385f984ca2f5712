"""A feed-forward network as a list of layers, and its gradient by backpropagation."""

import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mlcore.core.errors import MlcoreError, format_count, quote_names
from mlcore.tables.feature_encoding import to_finite_array

SQUARED_LOSS, CROSS_ENTROPY_LOSS = "squared", "cross-entropy"


class Activation(NamedTuple):
    """An elementwise activation function and its derivative, both of the weighted sums."""

    function: Callable[[np.ndarray], np.ndarray]
    derivative: Callable[[np.ndarray], np.ndarray]


def _apply_sigmoid(z: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -z)))


def _apply_log_softmax(z: np.ndarray) -> np.ndarray:
    return np.asarray(z - np.logaddexp.reduce(z, axis=1, keepdims=True))


ACTIVATIONS = {
    "sigmoid": Activation(_apply_sigmoid, lambda z: _apply_sigmoid(z) * _apply_sigmoid(-z)),
    "tanh": Activation(np.tanh, lambda z: 4 * _apply_sigmoid(2 * z) * _apply_sigmoid(-2 * z)),
    "relu": Activation(lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
    "linear": Activation(lambda z: z, np.ones_like),
}
SOFTMAX = "softmax"  # valid only for the output layer, with cross-entropy loss


class Layer(NamedTuple):
    """The parameters of a fully connected layer, or the loss's gradient with respect to them."""

    weights: np.ndarray  # shape (n_outputs, n_inputs)
    biases: np.ndarray | None  # shape (n_outputs,)


@dataclass(frozen=True)
class Network:
    """A network and its loss. In its methods, X is (n_rows, n_inputs) and Y (n_rows, n_outputs).

    Attributes:
        layers: The layers, from input to output.
        activations: The name of each layer's activation.
        loss_name: `SQUARED_LOSS`, which is ½ (o − y)², or `CROSS_ENTROPY_LOSS`. Either is summed
            over outputs and rows.
    """

    layers: list[Layer]
    activations: list[str]
    loss_name: str

    @property
    def layer_sizes(self) -> list[int]:
        """The number of inputs, then the number of units in each layer."""
        return [self.layers[0].weights.shape[1], *(len(layer.weights) for layer in self.layers)]

    def propagate_forward(self, X: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Return each layer's weighted sums and outputs for `X`, each (n_rows, n_units)."""
        sums, outputs = [], [X]
        for (weights, biases), name in zip(self.layers, self.activations, strict=True):
            z = outputs[-1] @ weights.T + (0 if biases is None else biases)
            sums.append(z)
            outputs.append(
                np.exp(_apply_log_softmax(z)) if name == SOFTMAX else ACTIVATIONS[name].function(z)
            )
        return sums, outputs[1:]

    def compute_losses(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Return the loss of each row of `X` and `Y`, shape (n_rows,)."""
        sums, outputs = self.propagate_forward(X)
        z = sums[-1]
        if self.loss_name == SQUARED_LOSS:
            return np.asarray(np.sum((outputs[-1] - Y) ** 2, axis=1) / 2)
        if self.activations[-1] == SOFTMAX:
            return np.asarray(-np.sum(Y * _apply_log_softmax(z), axis=1))
        return np.asarray(np.sum(Y * np.logaddexp(0, -z) + (1 - Y) * np.logaddexp(0, z), axis=1))

    def compute_deltas(self, X: np.ndarray, Y: np.ndarray) -> list[np.ndarray]:
        """Return ∂loss/∂z for each layer's weighted sums z on `X` and `Y`, (n_rows, n_units)."""
        sums, outputs = self.propagate_forward(X)
        deltas = [outputs[-1] - Y]
        if self.loss_name == SQUARED_LOSS:  # with cross-entropy, this factor cancels
            deltas[0] = deltas[0] * ACTIVATIONS[self.activations[-1]].derivative(sums[-1])
        for k in reversed(range(len(self.layers) - 1)):
            derivative = ACTIVATIONS[self.activations[k]].derivative(sums[k])
            deltas.insert(0, deltas[0] @ self.layers[k + 1].weights * derivative)
        return deltas

    def compute_gradient(self, X: np.ndarray, Y: np.ndarray) -> list[Layer]:
        """Return the gradient of the total loss on `X` and `Y`, in the shape of `layers`."""
        layer_inputs = [X, *self.propagate_forward(X)[1][:-1]]
        deltas = self.compute_deltas(X, Y)
        return [
            Layer(delta.T @ inputs, None if layer.biases is None else delta.sum(axis=0))
            for layer, delta, inputs in zip(self.layers, deltas, layer_inputs, strict=True)
        ]

    def take_gradient_step(self, X: np.ndarray, Y: np.ndarray, rate: float) -> Network:
        """Return the network after one step of gradient descent on `X` and `Y` at `rate`."""
        layers = []
        for layer, slopes in zip(self.layers, self.compute_gradient(X, Y), strict=True):
            biases = None if slopes.biases is None else layer.biases - rate * slopes.biases
            layers.append(Layer(layer.weights - rate * slopes.weights, biases))
        return replace(self, layers=layers)

    def validate_examples(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return `X` and `y` as float matrices with one row per example.

        A flat list is one example, unless the network has a single input or output for it.

        Raises:
            MlcoreError: If a shape does not match the network, or `y` does not suit the loss.
        """
        input_count, output_count = self.layer_sizes[0], self.layer_sizes[-1]
        X = _to_matrix(to_finite_array(X, "X"), input_count)
        Y = _to_matrix(to_finite_array(y, "y"), output_count)
        if X.shape[1:] != (input_count,):
            raise MlcoreError(
                f"X has shape {X.shape}; expected {format_count(input_count, 'column')}, one for "
                "each input of the network."
            )
        if Y.shape != (len(X), output_count):
            raise MlcoreError(
                f"y has shape {np.shape(y)}; expected {(len(X), output_count)}, since X has "
                f"{format_count(len(X), 'row')} and the network has "
                f"{format_count(output_count, 'output')}."
            )
        if self.loss_name == CROSS_ENTROPY_LOSS and (Y.min() < 0 or Y.max() > 1):
            raise MlcoreError(
                f"y ranges from {Y.min():g} to {Y.max():g}; cross-entropy requires [0, 1]."
            )
        if self.activations[-1] == SOFTMAX:
            row_sums = Y.sum(axis=1)
            row = np.abs(row_sums - 1).argmax()
            if abs(row_sums[row] - 1) > 1e-12:
                raise MlcoreError(f"Row {row} of y sums to {row_sums[row]}; softmax requires 1.")
        return X, Y


def _to_matrix(array: np.ndarray, column_count: int) -> np.ndarray:
    return array.reshape(-1, 1) if array.ndim < 2 and column_count == 1 else np.atleast_2d(array)


def build_network(
    layers: Sequence[Any], activation: str | Sequence[str] = "sigmoid", loss: str = SQUARED_LOSS
) -> Network:
    """Validate the description of a network, and return it as a `Network`.

    Args:
        layers: A pair (W, b) for each layer. W is (n_outputs, n_inputs), and b is (n_outputs,), a
            single number, or None for no bias.
        activation: One name for each layer, or one for all. With one name and cross-entropy loss,
            the output layer is sigmoid.
        loss: "squared" or "cross-entropy".

    Raises:
        MlcoreError: If a shape or name is invalid, or the output activation does not suit `loss`.
    """
    loss = str(loss).lower().replace("_", "-").replace(" ", "-")
    if loss not in (SQUARED_LOSS, CROSS_ENTROPY_LOSS):
        raise MlcoreError(f"loss must be {SQUARED_LOSS!r} or {CROSS_ENTROPY_LOSS!r}, not {loss!r}.")
    if not isinstance(layers, Sequence) or not layers:
        raise MlcoreError(
            f"layers must be a non-empty list of pairs (W, b), not {reprlib.repr(layers)}."
        )
    parsed = [_parse_layer(pair, number) for number, pair in enumerate(layers, 1)]
    for number, (previous, layer) in enumerate(pairwise(parsed), 2):
        if layer.weights.shape[1] != len(previous.weights):
            raise MlcoreError(
                f"Layer {number}'s W has shape {layer.weights.shape}, but layer {number - 1} has "
                f"{format_count(len(previous.weights), 'unit')}. W must be (outputs, inputs)."
            )
    return Network(parsed, _resolve_activations(activation, len(parsed), loss), loss)


def _parse_layer(pair: Any, number: int) -> Layer:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise MlcoreError(
            f"Layer {number} must be a pair (W, b), with b=None for no bias, not "
            f"{reprlib.repr(pair)}."
        )
    weights = np.atleast_2d(to_finite_array(pair[0], f"Layer {number}'s W"))
    if weights.ndim > 2:
        raise MlcoreError(f"Layer {number}'s W must be (outputs, inputs), not {weights.shape}.")
    if pair[1] is None:
        return Layer(weights, None)
    biases = to_finite_array(pair[1], f"Layer {number}'s b")
    if biases.ndim and biases.size != len(weights):
        raise MlcoreError(
            f"Layer {number} has {format_count(biases.size, 'bias', 'biases')}, but its W has "
            f"shape {weights.shape}. W must be (outputs, inputs), with one bias for each output."
        )
    return Layer(weights, np.resize(biases, len(weights)))


def _resolve_activations(activation: str | Sequence[str], layer_count: int, loss: str) -> list[str]:
    """Return the validated name of each layer's activation."""
    is_cross_entropy = loss == CROSS_ENTROPY_LOSS
    if isinstance(activation, list | tuple):
        names = [str(name).lower() for name in activation]
    else:
        names = [str(activation).lower()] * layer_count
        if is_cross_entropy and names[-1] in ACTIVATIONS:
            names[-1] = "sigmoid"
    if len(names) != layer_count:
        raise MlcoreError(
            f"activation lists {format_count(len(names), 'name')}; expected a single string, or "
            f"a list of {layer_count}, one for each layer."
        )
    if unknown := [name for name in names if name not in (*ACTIVATIONS, SOFTMAX)]:
        raise MlcoreError(
            f"activation must be one of {quote_names(ACTIVATIONS)}, not {unknown[0]!r}."
        )
    if SOFTMAX in (names[:-1] if is_cross_entropy else names):
        raise MlcoreError(
            f"activation is {names} with {loss=}; softmax is valid only in the last layer, with "
            f"loss={CROSS_ENTROPY_LOSS!r}."
        )
    if is_cross_entropy and names[-1] not in ("sigmoid", SOFTMAX):
        raise MlcoreError(
            f"The last activation is {names[-1]!r}; cross-entropy requires 'sigmoid' or 'softmax'."
        )
    return names
