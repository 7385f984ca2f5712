"""The symbols for a network's weights and units, in its equations and in its drawing."""

from mlcore.neural.network import Network
from mlcore.neural.weight_names import WeightIndex, get_weight, list_weight_indices
from mlcore.show.drawings import Drawing, draw_network
from mlcore.show.plain_maths import convert_tex_to_text
from mlcore.show.text import number

_MAX_DRAWN_LAYER_SIZE = 12
_NAMED_WEIGHT_LEGEND = (
    "The weight $w_{lij}$ in layer $l$ leads from unit $i$ to unit $j$, and unit 0 is a constant 1."
)
_MATRIX_WEIGHT_LEGEND = (
    "The weight $w^{(l)}_{ji}$ in layer $l$ leads to unit $j$ from unit $i$, and $b$ is a bias."
)


class NetworkNotation:
    """Formats the symbols of one network. Units count from 1, and layer 0 is the input.

    Attributes:
        network: The network.
        has_named_weights: Whether the weights were given by name, as w<layer><from><to>.
        legend: A sentence that explains a weight's indices.
    """

    def __init__(self, network: Network, has_named_weights: bool) -> None:
        self.network = network
        self.has_named_weights = has_named_weights
        self.legend = _NAMED_WEIGHT_LEGEND if has_named_weights else _MATRIX_WEIGHT_LEGEND
        self._output_layer = len(network.layers)
        self._index_separator = "," if max(*network.layer_sizes, self._output_layer) > 9 else ""

    def format_weight(self, index: WeightIndex, letter: str = "w") -> str:
        """Return the TeX of `letter` with the indices of the weight at `index`."""
        layer, source, target = index
        if self.has_named_weights:
            return f"{letter}_{{{self._index_separator.join(map(str, index))}}}"
        if letter == "w" and not source:
            return format_unit_symbol("b", layer, target)
        return f"{letter}^{{({layer})}}_{{{target}{self._index_separator}{source}}}"

    def format_unit_output(self, layer: int, unit: int) -> str:
        """Return the TeX symbol for the output of `unit` in `layer`."""
        if layer == 0:
            return f"x_{{{unit}}}"
        if layer == self._output_layer:
            return f"o_{{{unit}}}"
        return format_unit_symbol("h", layer, unit) if self._output_layer > 2 else f"h_{{{unit}}}"

    def create_drawing(self) -> Drawing | None:
        """Return a drawing of the network with its weights, or None if a layer is too large."""
        layers, layer_sizes = self.network.layers, self.network.layer_sizes
        if max(layer_sizes) > _MAX_DRAWN_LAYER_SIZE:
            return None
        unit_labels = [
            [
                convert_tex_to_text(self.format_unit_output(layer, unit))
                for unit in range(1, size + 1)
            ]
            for layer, size in enumerate(layer_sizes)
        ]
        weight_labels = {}
        for index in list_weight_indices(layers):
            label = number(get_weight(layers, index)).plain
            if self.has_named_weights:
                label = f"{convert_tex_to_text(self.format_weight(index))} = {label}"
            weight_labels[index] = label
        return draw_network(unit_labels, weight_labels)


def format_unit_symbol(letter: str, layer: int, unit: int) -> str:
    """Return the TeX of `letter` with the superscript `layer` and the subscript `unit`."""
    return f"{letter}^{{({layer})}}_{{{unit}}}"
