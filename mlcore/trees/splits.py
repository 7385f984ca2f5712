"""The kinds of split at an internal node."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class ThresholdSplit:
    """A numeric split: values at or below `value` take branch 0, and the others branch 1.

    Attributes:
        value: The threshold.
        below: The largest training value in branch 0.
        above: The smallest training value in branch 1.
        missing_branch: The branch of missing values, or None if no training value was missing.
    """

    value: float
    below: float
    above: float
    missing_branch: int | None


@dataclass(frozen=True)
class MissingValueSplit:
    """A split in which missing values take branch 1, and all others branch 0."""


@dataclass(frozen=True)
class CategoricalSplit:
    """A split with one branch for each category among the node's training rows."""

    _categories: pd.Index
    _branch_codes: np.ndarray

    def get_category(self, branch: int) -> Any:
        """Return the category of `branch`, or None for the branch of missing values."""
        code = self._branch_codes[branch]
        return None if math.isinf(code) else self._categories[int(code)]


Split = ThresholdSplit | MissingValueSplit | CategoricalSplit
