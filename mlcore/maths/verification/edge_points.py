"""Generates the points that random sampling misses: extreme sizes, and degenerate values."""

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from itertools import combinations, islice, product
from math import prod

from mlcore.maths.arithmetic.scalars import ONE, ZERO, get_midpoint
from mlcore.maths.evaluation.frames import VariableKey
from mlcore.maths.verification.sample_points import SamplePoint, SampleSpace

type Sizes = dict[Hashable, int]
type _Transform = Callable[[tuple[int, ...], Fraction], Fraction]  # of an entry's indices and value

_MAX_NAMES, _MAX_LITERALS, _MAX_COMBINATIONS = 5, 4, 256
_MAX_SMALL_SIZE, _MAX_SWEPT_SIZE, _MAX_SWEPT_INTEGER = 6, 12, 64
_TINY = Fraction(1, 10**9)
_SCALE_FACTORS = [
    sign * Fraction(10) ** exponent for exponent in (3, -3, 1, 9, -9, 60, -60) for sign in (1, -1)
]
_DIVERGING_EXPONENTS = (100, 400, 1600)
_LARGE_INTEGERS = (30, 100, 300, 1000, 10**6, 10**18, 10**100, 10**1000)


def list_small_sizes(space: SampleSpace, size_names: list[Hashable]) -> list[Sizes]:
    """Return assignments to `size_names` that make each of them 1, the smallest and the largest.

    A size that `space` allows to be less than 1 also takes its minimum, and 0.
    """
    assignments = [dict.fromkeys(size_names, 1)]
    for name in size_names:
        min_size = space.get_min_size(name)
        assignments += [{name: size} for size in sorted({min_size, 0}) if min_size < 1]
    if len(size_names) > 1:
        assignments += [{name: 1} for name in size_names[:_MAX_NAMES]]
        for names in (size_names, size_names[::-1]):
            assignments.append({name: size for size, name in enumerate(names, 2)})
    return assignments


def list_size_directions(size_names: list[Hashable]) -> list[list[Hashable]]:
    """Return the subsets of `size_names` to make large together: each name, and then all."""
    directions = [[name] for name in size_names[:_MAX_NAMES]]
    return [*directions, size_names] if len(size_names) > 1 else directions


def list_constant_sizes(constants: list[Fraction]) -> list[int]:
    """Return those `constants`, rounded down, that exceed the sizes of the random points."""
    sizes = sorted({int(x) for x in constants if x >= _MAX_SMALL_SIZE})
    return list(dict.fromkeys([*sizes[:_MAX_LITERALS], *sizes[-1:]]))


def generate_choice_points(base: SamplePoint) -> Iterator[SamplePoint]:
    """Yield variants of `base` that cover the finite sets to which variables are restricted."""
    choices = _collect_choices(base)
    first_combinations = islice(product(*choices.values()), _MAX_COMBINATIONS)
    for combination in [[x[-1] for x in choices.values()], *first_combinations] if choices else ():
        point = base
        for key, value in zip(choices, combination, strict=True):
            point = point.move_to_root(key, value)
        yield point


def has_too_many_choices(base: SamplePoint) -> bool:
    """Return whether `generate_choice_points` omits some combinations of values for `base`."""
    return prod(map(len, _collect_choices(base).values())) > _MAX_COMBINATIONS


def _collect_choices(base: SamplePoint) -> dict[VariableKey, list[Fraction]]:
    keys = [*base.reals, *base.list_integer_keys()]
    return {key: values for key in keys if (values := base.space.get_choices(key))}


def list_growth_distributions(base: SamplePoint, varies_signs: bool) -> list[str]:
    """Return the distributions of a `SamplePoint` that differ for the variables of `base`.

    Those with negative values are included only if `varies_signs`.
    """
    keys = [key for key in base.reals if key[1]]
    if not keys:
        return ["all_ones"]
    if varies_signs and not all(map(base.is_nonnegative, keys)):
        return ["all_ones", "one_large", "alternating", "opposite"]
    return ["all_ones", "one_large"]


def generate_index_points(base: SamplePoint, constants: list[Fraction]) -> Iterator[SamplePoint]:
    """Yield variants of `base` that cover its index ranges, starting near `constants`."""
    neighbours = [int(x) + step for x in constants for step in (0, 1, -1)]
    values_by_name = {
        name: list(dict.fromkeys([*(x for x in neighbours if x in values), *values]))
        for name, values in base.index_ranges.items()
    }
    for name, values in values_by_name.items():
        yield from (base.replace_integer(name, value) for value in values)
    for first, second in combinations(values_by_name, 2):
        pairs = product(*(values_by_name[name][:_MAX_SWEPT_SIZE] for name in (first, second)))
        yield from (base.replace_integer(first, i).replace_integer(second, j) for i, j in pairs)


def generate_degenerate_points(base: SamplePoint) -> Iterator[SamplePoint]:
    """Yield variants of `base` with zero, rank-deficient, equal, bounding and extreme values."""
    yield from generate_singular_points(base)
    groups, selections = _group_keys(base)
    for keys in groups:
        yield from _generate_bounding_points(base, keys)
    yield from _generate_corner_points(base)
    for factor in _SCALE_FACTORS:
        for keys in selections:
            yield base.degenerate_reals({key: base.reals[key] * factor for key in keys})
    yield from _generate_integer_points(base)


def _group_keys(base: SamplePoint) -> tuple[list[list[VariableKey]], list[list[VariableKey]]]:
    """Return the continuous variables of each name; and those groups, preceded by their union."""
    keys_by_name: dict[str, list[VariableKey]] = {}
    for key in base.list_continuous_keys():
        keys_by_name.setdefault(key[0], []).append(key)
    groups = list(keys_by_name.values())[:_MAX_NAMES]
    return groups, [base.list_continuous_keys(), *groups] if len(groups) > 1 else groups


def generate_singular_points(base: SamplePoint) -> Iterator[SamplePoint]:
    """Yield variants of `base` with zero, rank-deficient and equal values."""
    groups, selections = _group_keys(base)

    def transform_values(keys: list[VariableKey], transform: _Transform) -> SamplePoint:
        return base.degenerate_reals(
            {key: transform(key[1], get_midpoint(base.reals[key])) for key in keys}
        )

    yield from (base.degenerate_reals(dict.fromkeys(keys, ZERO)) for keys in selections)
    for keys in selections:
        yield base.degenerate_reals(dict.fromkeys(keys, ONE))
        if any(indices for _, indices in keys):
            for transform in _ARRAY_TRANSFORMS:
                yield transform_values(keys, transform)
    for first, second in combinations(groups, 2):
        for factor in (ONE, -ONE, 2 * ONE):
            values = (get_midpoint(base.reals[key]) * factor for key in first)
            yield base.degenerate_reals(dict(zip(second, values, strict=False)))


def list_diverging_sequences(base: SamplePoint) -> list[list[SamplePoint]]:
    """Return sequences of variants of `base` in which one variable tends to ±∞ or to 0."""
    return [
        [
            base.degenerate_reals({key: sign * Fraction(10) ** (direction * exponent)})
            for exponent in _DIVERGING_EXPONENTS
        ]
        for key in base.list_continuous_keys()[:_MAX_NAMES]
        for sign, direction in ((1, 1), (-1, 1), (1, -1))
    ]


def _generate_bounding_points(base: SamplePoint, keys: list[VariableKey]) -> Iterator[SamplePoint]:
    low, high = base.space.get_bounds(keys[0])
    for bound, direction in ((low, 1), (high, -1)):
        if bound is None:
            continue
        for offset in (ZERO, _TINY, _TINY**10):
            for selection in [keys, keys[:1]] if len(keys) > 1 else [keys]:
                yield base.degenerate_reals(dict.fromkeys(selection, bound + direction * offset))


def _generate_corner_points(base: SamplePoint) -> Iterator[SamplePoint]:
    """Yield points with several scalars just inside their lower bounds, and then upper ones."""
    bounds = {key: base.space.get_bounds(key) for key in base.list_continuous_keys() if not key[1]}
    for side, offset in enumerate((_TINY, -_TINY)):
        values = {key: x + offset for key, pair in bounds.items() if (x := pair[side]) is not None}
        if len(values) > 1:
            yield base.degenerate_reals(values)


def _generate_integer_points(base: SamplePoint) -> Iterator[SamplePoint]:
    literals = [int(x) + step for x in base.space.literals[-_MAX_LITERALS:] for step in (-1, 0, 1)]
    for name, _ in base.list_integer_keys()[:_MAX_NAMES]:
        if name in base.size_names and base.has_arrays:
            continue
        if name in base.size_names:
            values = [max(x, 1) for x in (*range(_MAX_SWEPT_SIZE + 1), *literals)]
        else:
            magnitudes = [*literals, *_LARGE_INTEGERS, *range(_MAX_SWEPT_INTEGER + 1)]
            values = [sign * x for x in magnitudes for sign in (1, -1)]
        for value in dict.fromkeys(values):
            yield base.replace_integer(name, value)


def _is_first_entry(indices: tuple[int, ...]) -> bool:
    return all(index == 1 for index in indices)


_ARRAY_TRANSFORMS: list[_Transform] = [
    lambda indices, x: x if _is_first_entry(indices) else ZERO,  # one non-zero entry
    lambda indices, x: x if _is_first_entry(indices) else x * _TINY,  # the same, kept positive
    lambda indices, x: ZERO if indices[:1] == (1,) else x,  # a zero row, which lowers the rank
    lambda indices, x: ZERO if indices[-1:] == (1,) else x,  # a zero column
    lambda indices, x: Fraction(len(set(indices)) == 1),  # the identity matrix
    lambda indices, x: x if indices == (1, 2) else ZERO,  # a nilpotent matrix
    lambda indices, x: (-ONE) ** sum(indices),  # rank one, with entries that cancel
    lambda indices, x: Fraction(sum(indices)),  # increasing
    lambda indices, x: Fraction(-sum(indices)),  # decreasing
    lambda indices, x: Fraction(-2) ** min(sum(indices), 64),  # alternating and growing
]
