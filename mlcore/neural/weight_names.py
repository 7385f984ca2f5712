"""Weights named w<layer><from><to>, where unit 0 is the constant input 1 that carries the bias."""

import re
from collections.abc import Mapping
from itertools import product

import numpy as np

from mlcore.core.errors import MlcoreError, quote_names
from mlcore.neural.network import Layer
from mlcore.tables.feature_encoding import to_finite_array

WeightIndex = tuple[int, int, int]  # the layer, source unit and target unit, each from 1


def parse_weight_name(name: str) -> WeightIndex:
    """Return the index of a `name` such as w102, or w1_0_12 where a number has several digits.

    Raises:
        MlcoreError: If `name` has neither form, or its layer or target unit is 0.
    """
    match = re.fullmatch(r"w(\d)(\d)(\d)|w_?(\d{1,3})_(\d{1,3})_(\d{1,3})", str(name))
    layer, source, target = map(int, filter(None, match.groups())) if match else (0, 0, 0)
    if not (layer and target):
        raise MlcoreError(
            f"The weight {name!r} must be named w<layer><from><to>, such as w102 or w1_0_2, "
            "with <layer> and <to> at least 1."
        )
    return layer, source, target


def _format_weight_name(index: WeightIndex) -> str:
    separator = "_" if max(index) > 9 else ""
    return "w" + separator.join(map(str, index))


def build_layers(weights: Mapping[str, float]) -> list[Layer]:
    """Return the fully connected layers that `weights`, a value for each name, describe.

    Raises:
        MlcoreError: If a name or value is invalid, or a weight is duplicated or missing.
    """
    values = to_finite_array(list(weights.values()), "The weights")
    indices = [parse_weight_name(name) for name in weights]
    value_by_index = dict(zip(indices, values, strict=True))
    if len(value_by_index) < len(weights):
        duplicate = max(indices, key=indices.count)
        names = quote_names(name for name in weights if parse_weight_name(name) == duplicate)
        raise MlcoreError(f"The names {names} denote the same weight; expected one name for each.")
    return [_build_layer(value_by_index, layer) for layer in range(1, max(indices)[0] + 1)]


def _build_layer(value_by_index: dict[WeightIndex, float], layer: int) -> Layer:
    connections = [index[1:] for index in value_by_index if index[0] == layer] or [(1, 1)]
    sources, targets = zip(*connections, strict=True)
    has_bias = 0 in sources
    expected_sources = range(0 if has_bias else 1, max(1, *sources) + 1)
    expected = list(product([layer], expected_sources, range(1, max(targets) + 1)))
    if missing := [_format_weight_name(index) for index in expected if index not in value_by_index]:
        raise MlcoreError(
            f"The weight {quote_names(missing)} is missing; layer {layer} must be fully connected."
        )
    values = [value_by_index[index] for index in expected]
    matrix = np.reshape(values, (len(expected_sources), -1)).T
    return Layer(matrix[:, 1:], matrix[:, 0]) if has_bias else Layer(matrix, None)


def get_weight(layers: list[Layer], index: WeightIndex) -> float:
    """Return the weight or bias of `layers` at `index`."""
    layer, source, target = index
    weights, biases = layers[layer - 1]
    if source == 0 and biases is not None:
        return float(biases[target - 1])
    return float(weights[target - 1, source - 1])


def list_weight_indices(layers: list[Layer]) -> list[WeightIndex]:
    """Return the index of every weight in `layers`, by target unit, with each unit's bias last."""
    indices = []
    for layer, (weights, biases) in enumerate(layers, 1):
        sources = list(range(1, weights.shape[1] + 1))
        if biases is not None:
            sources.append(0)
        for target in range(1, len(weights) + 1):
            indices += [(layer, source, target) for source in sources]
    return indices
