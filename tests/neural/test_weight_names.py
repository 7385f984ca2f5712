import pytest

from mlcore import MlcoreError
from mlcore.neural.weight_names import build_layers


def test_weight_names_support_multiple_layers_and_two_digit_units():
    weights = {f"w1_{i}_{j}": 100 * i + j for i in range(12) for j in range(1, 12)}
    weights |= {f"w2_{i}_1": i for i in range(1, 12)} | {"w311": 7}
    first, second, third = build_layers(weights)
    assert (first.weights[10, 0], first.weights[0, 10], first.biases[10]) == (111, 1101, 11)
    assert second.biases is None
    assert third.weights.tolist() == [[7]]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"w111": 1, "w131": 1}, "'w121' is missing"),
        ({f"w1_{i}_1": 1 for i in (*range(10), 11)}, "'w1_10_1' is missing"),
        ({"w1111": 1}, "'w1111' must be named"),
        ({"w101": 1, "w111": 1, "w1_1_1": 2}, "'w111', 'w1_1_1' denote the same weight"),
    ],
)
def test_error_names_invalid_weight(weights, message):
    with pytest.raises(MlcoreError, match=message):
        build_layers(weights)
