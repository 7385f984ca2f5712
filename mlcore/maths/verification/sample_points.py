"""The seeded random points at which a claim is tested."""

import math
from collections.abc import Callable, Hashable, Mapping
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random

from mlcore.maths.arithmetic.errors import IndexOutOfRangeError
from mlcore.maths.arithmetic.scalars import ZERO, Interval, Scalar, get_midpoint
from mlcore.maths.evaluation.frames import VariableKey
from mlcore.maths.semantics.scope import match_indices
from mlcore.maths.syntax.nodes import Forest, Reference

# Successive seeds cycle through these. Integers are first, for the clearest counterexample.
_DISTRIBUTIONS = (
    "integer", "moderate", "probability", "negative", "literal",
    "mixed", "wide_range", "all_equal", "near_literal", "mixed",
)  # fmt: skip
_MIXED_DISTRIBUTIONS = ("moderate", "integer", "wide_range", "literal", "probability")
_EXTREME_SIZE_DISTRIBUTIONS = ("wide_range", "literal", "near_literal")
_PATTERNS = ("all_ones", "one_large", "alternating", "opposite")  # these are not random
_DEGENERATE_DISTRIBUTIONS = ("literal", "all_equal", *_PATTERNS)
_MAX_SIZE = 120
# A seed modulo 10 → the ends of their ranges that successive free indices take.
_INDEX_POSITIONS = {1: (0, 0), 2: (-1, -1), 3: (0, -1), 5: (-1, 0)}


@dataclass
class Domain:
    """An explicit constraint on one variable, which sampling satisfies without rejection.

    Attributes:
        target: The variable, as an index pattern.
        low: Its lower bound, if any.
        high: Its upper bound, if any.
        excludes_low: Whether the lower bound is strict.
        choices: Its possible values, if they are a finite set.
        is_array: Whether `target` is an array, so that the constraint applies to its entries.
    """

    target: Reference
    low: Fraction | None = None
    high: Fraction | None = None
    excludes_low: bool = False
    choices: list[Fraction] = field(default_factory=list)
    is_array: bool = False


@dataclass
class SampleSpace:
    """What all the points for one claim have in common.

    Attributes:
        claim: The goal and the premise.
        domains: The explicit constraints on the variables.
        literals: The numbers in the claim, near which its behaviour may change.
        has_arrays: Whether the claim involves an array.
    """

    claim: Forest
    domains: list[Domain]
    literals: list[Fraction]
    has_arrays: bool

    def find_domains(self, key: VariableKey) -> list[Domain]:
        """Return the domains that apply to the variable `key`."""
        name, indices = key
        return [
            domain
            for domain in self.domains
            if domain.target.name == name
            and match_indices(domain.target, indices[: len(domain.target.indices)]) is not None
            and (domain.is_array or len(indices) == len(domain.target.indices))
        ]

    def get_choices(self, key: VariableKey) -> list[Fraction]:
        """Return the finite set to which the variable `key` is restricted, or [] if it is not."""
        return next((domain.choices for domain in self.find_domains(key) if domain.choices), [])

    def get_bounds(self, key: VariableKey) -> tuple[Fraction | None, Fraction | None]:
        """Return the lower and upper bounds of the variable `key`; None where it has none."""
        domains = self.find_domains(key)
        return (
            max((domain.low for domain in domains if domain.low is not None), default=None),
            min((domain.high for domain in domains if domain.high is not None), default=None),
        )

    def get_min_size(self, name: Hashable) -> int:
        """Return the least value of the size `name`: 1, unless its domain states another."""
        key: VariableKey = (name if isinstance(name, str) else "", ())
        low, _ = self.get_bounds(key)
        return math.ceil(min(self.get_choices(key), default=1 if low is None else low))

    def is_continuous(self, key: VariableKey) -> bool:
        """Return whether the variable `key` is not restricted to a finite set."""
        return not self.get_choices(key)


class SamplePoint:
    """A `VariableAssignment` that samples each value when it is first requested.

    Args:
        space: The constraints on the values.
        seed: Seeds the generator.
        sizes: Values for some of the sizes, which are otherwise small and random.
        distribution: The distribution of the real variables. By default, `seed` selects it.

    Attributes:
        reals: The real variables that have been sampled.
        integers: The sizes, free indices and integer variables that have been sampled.
        size_names: The keys of `integers` that are sizes, as an ordered set.
        index_ranges: The range of each key of `integers` that is a free index.
        accessed_keys: The real variables that have been requested, as an ordered set.
        fixed_names: The variables that should keep their values when equations are solved.
        is_degenerate: Whether the values are special by construction: zero, equal or extreme.
        is_edge_case: Whether the values or the sizes were chosen, rather than drawn at random.
    """

    def __init__(
        self,
        space: SampleSpace,
        seed: int,
        sizes: Mapping[Hashable, int] = frozendict(),
        distribution: str = "",
    ) -> None:
        self.space = space
        self.seed = seed
        self.claim = space.claim
        self.has_arrays = space.has_arrays
        self.reals: dict[VariableKey, Scalar] = {}
        self.integers: dict[Hashable, int] = {}
        self.size_names: dict[Hashable, None] = {}
        self.index_ranges: dict[str, range] = {}
        self.accessed_keys: dict[VariableKey, None] = {}
        self.fixed_names: frozenset[str] = frozenset()
        self._rng = Random(seed)
        self._sizes = sizes
        self._distribution = distribution or _DISTRIBUTIONS[seed % len(_DISTRIBUTIONS)]
        self._unused_sizes: list[int] = []
        self.is_degenerate = self._distribution in _DEGENERATE_DISTRIBUTIONS
        self.is_edge_case = bool(sizes) or self.is_degenerate

    @property
    def is_approximate(self) -> bool:
        """Whether a value is an inexact solution of an equation."""
        return any(isinstance(value, Interval) for value in self.reals.values())

    @property
    def has_unit_dimension(self) -> bool:
        """Whether a size is 1, so that an array may have been unwrapped to a scalar."""
        if not self.has_arrays:
            return False
        return 1 in self._sizes.values() or 1 in map(self.integers.get, self.size_names)

    def replace_reals(self, changes: Mapping[VariableKey, Scalar]) -> SamplePoint:
        """Return a copy in which the variables in `changes` have new values."""
        point = copy(self)
        point.reals, point.integers = {**self.reals, **changes}, dict(self.integers)
        point.size_names, point.index_ranges = dict(self.size_names), dict(self.index_ranges)
        point.accessed_keys = {}
        return point

    def degenerate_reals(self, changes: Mapping[VariableKey, Scalar]) -> SamplePoint:
        """Return a copy with the special values in `changes`, which solving should preserve."""
        point = self.replace_reals(changes)
        point.fixed_names = frozenset(name for name, _ in changes)
        point.is_degenerate = point.is_edge_case = True
        return point

    def replace_seed(self, seed: int) -> SamplePoint:
        """Return a copy with the same values and another `seed`."""
        point = self.replace_reals({})
        point.seed = seed
        return point

    def replace_integer(self, name: str, value: int) -> SamplePoint:
        """Return a copy in which the integer `name` is `value`, or a size's minimum if more."""
        point = self.replace_reals({})
        if name in self.size_names:
            value = max(value, self.space.get_min_size(name))
            point.is_edge_case = True
            for index_name in self.index_ranges:  # their ranges may change
                del point.integers[index_name], point.index_ranges[index_name]
        point.integers[name] = value
        return point

    def move_to_root(self, key: VariableKey, root: Scalar) -> SamplePoint:
        """Return a copy in which `key` is `root`, which is rounded if `key` is an integer."""
        name, indices = key
        if indices or name not in self.integers:
            return self.replace_reals({key: root})
        value = round(get_midpoint(root))
        if name in self.index_ranges and value not in self.index_ranges[name]:
            return self
        return self.replace_integer(name, value)

    def list_integer_keys(self) -> list[VariableKey]:
        """Return the named sizes and the integer variables that have been sampled."""
        names = (name for name in self.integers if name not in self.index_ranges)
        return [(name, ()) for name in names if isinstance(name, str)]

    def list_continuous_keys(self) -> list[VariableKey]:
        """Return the sampled real variables that are not restricted to a finite set."""
        return list(filter(self.space.is_continuous, self.reals))

    def get_real(self, key: VariableKey) -> Scalar:
        """Return the value of the real variable `key`."""
        self.accessed_keys[key] = None
        if key not in self.reals:
            self.reals[key] = self._sample_in_domain(key)
        return self.reals[key]

    def get_integer(self, name: str) -> Fraction:
        """Return the value of the integer variable `name`."""
        if name not in self.integers:
            scale = 3 if self._distribution == "moderate" else 1
            self.integers[name] = round(self._sample_in_domain((name, ())) * scale)
        return Fraction(self.integers[name])

    def get_size(self, name: Hashable) -> int:
        """Return the size `name`. Sizes are mostly distinct, to expose a missing transpose."""
        if name not in self.integers:
            self.size_names[name] = None
            self.integers[name] = self._sample_size(name)
        return self.integers[name]

    def _sample_size(self, name: Hashable) -> int:
        key: VariableKey = (name if isinstance(name, str) else "", ())
        if choices := [int(x) for x in self.space.get_choices(key)]:
            return self._rng.choice(choices)
        low, high = self.space.get_bounds(key)
        if name in self._sizes:
            size = self._sizes[name] if high is None else min(self._sizes[name], int(high))
            return max(size, self.space.get_min_size(name))
        self._unused_sizes = self._unused_sizes or self._rng.sample([2, 3, 4], 3)
        size = self._unused_sizes.pop()
        if self.seed % 5 == 4 or self.seed >= 60:  # the assumptions may require other sizes
            size = self._rng.randint(2, 6)
        if not self.has_arrays and self._distribution in _EXTREME_SIZE_DISTRIBUTIONS:
            near_literals = [int(x) + step for x in self.space.literals for step in (0, 1)]
            size = self._rng.choice(
                [1, 7, 12, 25, *(n for n in near_literals if 0 < n <= _MAX_SIZE)]
            )
        return size if low is None or size >= low else int(low) + max(size - 2, 0)

    def get_index(self, name: str, compute_range: Callable[[], range]) -> Fraction:
        """Return the free index `name`, in `compute_range()`. Some seeds make i = j."""
        if name not in self.integers:
            candidates = compute_range()
            if not candidates and any(self.integers[size] < 1 for size in self.size_names):
                raise IndexOutOfRangeError
            candidates = candidates or range(1, 2)
            other_values = [self.integers[other] for other in self.index_ranges]
            repeated = [x for x in other_values if x in candidates and self.seed % 3 == 1]
            if positions := _INDEX_POSITIONS.get(self.seed % 10):
                self.integers[name] = candidates[positions[len(other_values) % 2]]
            else:
                self.integers[name] = self._rng.choice(repeated or candidates)
            self.index_ranges[name] = candidates
        return Fraction(self.integers[name])

    def is_positive(self, key: VariableKey) -> bool:
        """Return whether the lower bound of the variable `key` excludes zero."""
        domains = self.space.find_domains(key)
        return any(d.low is not None and (d.low, d.excludes_low) > (ZERO, False) for d in domains)

    def is_nonnegative(self, key: VariableKey) -> bool:
        """Return whether the variable `key` has a lower bound of zero or more."""
        return any(d.low is not None and d.low >= 0 for d in self.space.find_domains(key))

    def _sample_in_domain(self, key: VariableKey) -> Fraction:
        if choices := self.space.get_choices(key):
            return self._rng.choice(choices)
        low, high = self.space.get_bounds(key)
        if self._distribution in _PATTERNS:
            x = self._compute_pattern_value(key)
            if (low is None or x > low) and (high is None or x < high):
                return x
            if low is not None and high is not None:
                return low + (high - low) * (x if x > 0 else -x / 10**18) / 2
        else:
            x = self._sample_distribution(self._distribution)
        if (low is None or x >= low) and (high is None or x <= high):
            return x
        if low is not None and high is not None:
            return low + (high - low) * self._sample_distribution("probability")
        return low + abs(x) if low is not None else (high or 0) - abs(x)

    def _compute_pattern_value(self, key: VariableKey) -> Fraction:
        name, indices = key
        match self._distribution:
            case "one_large" if set(indices) - {1}:
                return Fraction(1, 10**18)
            case "alternating":
                return Fraction(-1) ** sum(indices)
            case "opposite" if indices:  # the first array is negative, and the others positive
                first_name = next((other for other, entry in self.reals if entry), name)
                return Fraction(-1 if name == first_name else 1)
        return Fraction(1)

    def _sample_distribution(self, distribution: str) -> Fraction:
        rng = self._rng
        magnitude = Fraction(rng.randint(100, 2999), 1000)
        sign = rng.choice((1, -1))
        match distribution:
            case "integer":
                return Fraction(rng.randint(2, 7) * rng.choice((1, 1, -1)))
            case "probability":
                return Fraction(rng.randint(20, 980), 1000 * rng.choice((1, 1, 3)))
            case "negative":
                return -magnitude
            case "literal":
                return rng.choice([Fraction(0), *self.space.literals]) * rng.choice((1, 1, -1))
            case "near_literal":
                offset = rng.choice((Fraction(1, 10**9), Fraction(1, 1000), magnitude)) * sign
                return self._sample_distribution("literal") + offset
            case "wide_range":
                return magnitude * sign * Fraction(10) ** rng.randint(-4, 4)
            case "all_equal" if self.reals:
                rationals = (x for x in self.reals.values() if isinstance(x, Fraction | int))
                return Fraction(next(rationals, 1))
            case "mixed":
                return self._sample_distribution(rng.choice(_MIXED_DISTRIBUTIONS))
            case _:
                return magnitude * sign
