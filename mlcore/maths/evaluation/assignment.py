"""The interface through which the evaluator obtains the values of free variables."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Protocol

from mlcore.maths.arithmetic.scalars import Scalar
from mlcore.maths.evaluation.frames import VariableKey
from mlcore.maths.syntax.nodes import Forest


class VariableAssignment(Protocol):
    """The values of one claim's free variables. Repeated requests give the same value.

    Attributes:
        claim: The claim's goal and premise, from which a free index's range is inferred.
        has_arrays: Whether the claim involves an array, so that `I` is the identity matrix.
    """

    claim: Forest
    has_arrays: bool

    @property
    def has_unit_dimension(self) -> bool:
        """Whether a sampled size is 1, so that an array may have been unwrapped to a scalar."""

    def get_real(self, key: VariableKey) -> Scalar:
        """Return the value of the real variable `key`."""

    def get_integer(self, name: str) -> Fraction:
        """Return the value of the integer variable `name`."""

    def get_size(self, name: Hashable) -> int:
        """Return the positive value of the size `name`, which is a symbol or an index group."""

    def get_index(self, name: str, compute_range: Callable[[], range]) -> Fraction:
        """Return the value of the free index `name`, which is in `compute_range()`."""

    def is_positive(self, key: VariableKey) -> bool:
        """Return whether the assumptions state that the real variable `key` exceeds zero."""

    def is_nonnegative(self, key: VariableKey) -> bool:
        """Return whether the assumptions bound the real variable `key` below by zero or more."""
