"""The hyperparameters of a tree."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from mlcore.core.errors import MlcoreError, quote_names

ENTROPY, GINI, GAIN_RATIO, SQUARED_ERROR = "entropy", "gini", "gain_ratio", "squared_error"
CLASSIFICATION_CRITERIA = (ENTROPY, GINI, GAIN_RATIO)


@dataclass(frozen=True)
class TreeSettings:
    """The split criterion, stopping rules and pruning of a tree.

    Attributes:
        criterion: One of `CLASSIFICATION_CRITERIA`, or `SQUARED_ERROR` for regression.
        max_depth: The maximum number of splits on a path, or None for no limit.
        min_samples_split: The minimum size of an internal node. A float is a fraction of the rows.
        min_samples_leaf: The minimum size of a leaf, likewise.
        min_gain: The minimum gain of a split, not weighted by the node's size.
        ccp_alpha: The cost of a leaf in cost-complexity pruning. 0 disables pruning.
    """

    criterion: str = ENTROPY
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_gain: float = 0.0
    ccp_alpha: float = 0.0

    def validate_values(self, is_regression: bool) -> None:
        """Raise `MlcoreError` if a setting is out of range, or does not suit `is_regression`."""
        criteria = (SQUARED_ERROR,) if is_regression else CLASSIFICATION_CRITERIA
        if self.criterion not in criteria:
            raise self._make_error("criterion", f"one of {quote_names(criteria)}")
        if self.max_depth is not None and not _is_integer_at_least(self.max_depth, 0):
            raise self._make_error("max_depth", "None or an integer >= 0")
        for name, minimum in (("min_samples_split", 2), ("min_samples_leaf", 1)):
            size = getattr(self, name)
            is_fraction = isinstance(size, float) and 0 < size <= 1
            if not (is_fraction or _is_integer_at_least(size, minimum)):
                raise self._make_error(name, f"an integer >= {minimum} or a float in (0, 1]")
        for name in ("min_gain", "ccp_alpha"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and float(value) >= 0):
                raise self._make_error(name, "a number >= 0")

    def resolve_min_sizes(self, row_count: int) -> tuple[int, int]:
        """Return `min_samples_split` and `min_samples_leaf` as counts, for `row_count` rows."""
        min_split, min_leaf = (
            size if isinstance(size, Integral) else math.ceil(size * row_count)
            for size in (self.min_samples_split, self.min_samples_leaf)
        )
        return int(min(max(min_split, 2 * min_leaf), row_count + 1)), int(min(min_leaf, row_count))

    def _make_error(self, name: str, expected: str) -> MlcoreError:
        return MlcoreError(f"{name} must be {expected}, not {getattr(self, name)!r}.")


def _is_integer_at_least(value: object, minimum: int) -> bool:
    return isinstance(value, Integral) and int(value) >= minimum
