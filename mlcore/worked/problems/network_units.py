"""Terms for a network's activations, their derivatives, and its loss."""

import sympy as sp

from mlcore.neural.network import SOFTMAX, SQUARED_LOSS
from mlcore.worked.framework.terms import (
    Term,
    apply_exp,
    apply_function,
    apply_log,
    apply_named_function,
    make_integer_term,
    subtract_terms,
    sum_terms,
)
from mlcore.worked.framework.tex_fragments import TexFragment


def apply_activation(activation: str, z: Term, layer_sums: list[Term]) -> Term:
    """Return the output of a unit.

    Args:
        activation: The name of the activation function.
        z: The unit's weighted sum.
        layer_sums: The weighted sums of all the units in its layer, which softmax requires.
    """
    if activation == "sigmoid":
        return apply_named_function(r"\sigma", lambda value: 1 / (1 + sp.exp(-value)), z)
    if activation == "tanh":
        return apply_named_function(r"\tanh", sp.tanh, z)
    if activation == "relu":
        return apply_function(
            lambda value: sp.Max(0, value),
            lambda operand: TexFragment(rf"\max(0, {operand.tex})"),
            z,
        )
    if activation == SOFTMAX:
        return apply_exp(z) / sum_terms(map(apply_exp, layer_sums))
    return z


def multiply_by_derivative(signal: Term, activation: str, output: Term) -> Term:
    """Return `signal` times the derivative of `activation`, expressed in the unit's `output`."""
    if activation == "sigmoid":
        return signal * output * (1 - output)
    if activation == "tanh":
        return signal * (1 - output**2)
    if activation == "relu":
        return signal * int(output.value > 0)
    return signal


def make_loss_term(
    outputs: list[Term], targets: list[Term], loss_name: str, output_activation: str
) -> Term:
    """Return the loss of one example.

    Args:
        outputs: The network's outputs.
        targets: One target for each output.
        loss_name: "squared" or "cross-entropy".
        output_activation: The last layer's activation. Cross-entropy is categorical for softmax,
            and otherwise binary at each output.
    """
    pairs = zip(outputs, targets, strict=True)
    if loss_name == SQUARED_LOSS:
        half = make_integer_term(1) / 2
        return sum_terms(half * (output - target) ** 2 for output, target in pairs)
    addends = []
    for output, target in pairs:
        addends.append(target * apply_log(output))
        if output_activation != SOFTMAX:
            addends.append((1 - target) * apply_log(1 - output))
    return subtract_terms(-addends[0], addends[1:])
