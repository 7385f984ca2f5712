"""The numba kernel that grows classification and regression trees.

Each cell of X is packed into a 64-bit *entry*: its rank in its column, its row's class and its row
index. Each column is sorted once. A node owns one *segment* of each column's entries, and a split
partitions every segment stably and in place, so no node sorts again. A sparse column stores no
zeros: its *implicit zeros* are the node's rows that are absent from its segment.

The score of a child is `term_sum * weight[size] - offset[size]`, which is minus its size times its
impurity, up to a constant. For classification, `term_sum` is the sum of `term[count]` over the
classes, and `ImpurityTables` makes the score entropy or Gini. For regression it is the square of
the sum of the child's targets, centred on the node's mean.

The functions share a file because numba invalidates its cache only when the caller's file changes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from mlcore.trees.jit import jit_cached_without_refcounts

ROW_BITS, CLASS_BITS = 24, 14
MAX_ROWS, MAX_CLASSES = 1 << ROW_BITS, 1 << CLASS_BITS
RANK_SHIFT = ROW_BITS + CLASS_BITS
POSITIVE_FLAG = 1 << 62  # set in the entries of values above zero
MISSING_RANK = (1 << 25) - 1  # above the rank of every value
TIE_TOLERANCE = 1e-10  # between gains; for regression, as a fraction of the variance
NO_SPLIT = 1 << 62  # above every position and every split code
IMPLICIT_ZERO_ROW = -1  # in `row_below` or `row_above`: the value is an implicit zero
MISSING_VALUE_ROW = -2  # in `row_above`: the split separates missing values from all others

# The sweeps over a segment. Positive values are swept in descending order, so that implicit zeros
# never have to be counted. Missing values are not moved, are moved first, or are moved alone.
ASCENDING, DESCENDING, ASCENDING_WITH_MISSING, DESCENDING_WITH_MISSING, MISSING_ONLY = range(5)

NODE_DTYPE = np.dtype(
    [
        ("value", np.float64),  # the mean target, or the index of the majority class
        ("impurity", np.float64),  # exactly 0 if all targets are equal
        ("parent", np.int32),
        ("depth", np.int32),
        ("start", np.int32),  # the node's rows are [start, start + size) of the final row order
        ("size", np.int32),
        ("feature", np.int32),  # -1 at a leaf
        ("first_child", np.int32),  # siblings have consecutive indices
        ("row_below", np.int32),  # the rows with the nearest values on each side of the threshold
        ("row_above", np.int32),
        ("child_count", np.int16),
        ("missing_branch", np.int8),  # -1 if no training value was missing
        ("is_tied", np.bool_),  # whether another split had the same score
    ],
    align=True,
)


class ImpurityTables(NamedTuple):
    """An impurity criterion as lookup tables, each indexed by a row count."""

    term: np.ndarray  # k log k for entropy, k² for Gini
    increment: np.ndarray  # term[k + 1] - term[k]
    weight: np.ndarray
    offset: np.ndarray  # infinite for a size below min_samples_leaf
    pure_score: float  # the score per row of a pure child


class GrowthLimits(NamedTuple):
    """The stopping rules, with sizes as row counts."""

    max_depth: int
    min_samples_split: int
    min_gain: float
    use_gain_ratio: bool
    max_children: int


class GrowthContext(NamedTuple):
    """The data and parameters that all subtrees of one tree share."""

    entries: np.ndarray  # the sorted columns, followed by one entry for each row
    rows_offset: int  # the index in `entries` of the first of those row entries
    is_categorical: np.ndarray  # by feature
    class_count: int  # 0 for regression
    targets: np.ndarray  # by row; empty for classification
    centred_targets: np.ndarray  # each row's target minus the mean of its deepest node so far
    tables: ImpurityTables
    limits: GrowthLimits


class ScratchBuffers(NamedTuple):
    """Preallocated working arrays for one subtree."""

    class_counts: np.ndarray  # by class: the node's rows
    moved_counts: np.ndarray  # by class: the rows that the current sweep has moved
    present_classes: np.ndarray  # the classes that occur in the node
    scores: np.ndarray  # by segment; NaN if the segment is constant
    row_branch: np.ndarray  # by row: the branch that it takes
    temporary_entries: np.ndarray  # for `_partition_segment`
    size_terms: np.ndarray  # for `_score_dense_segment`: the part of a score that depends on size
    count_terms: np.ndarray  # likewise, on the counts of the two classes in the left child
    branch_bounds: np.ndarray  # branch b of the last partition is [bounds[b], bounds[b + 1])
    stack_slots: np.ndarray  # by branch: the child's index in `stack`, or -1 for a leaf
    stack: np.ndarray  # the nodes to split, as (node, first segment, last segment + 1)


class Segment(NamedTuple):
    """The half-open range [start, end) of `GrowthContext.entries`."""

    start: int
    end: int


class NodeStatistics(NamedTuple):
    """The totals of the node that is being split."""

    size: int
    class_count: int  # of the classes that occur in the node
    term_sum: float


class Sweep(NamedTuple):
    """A pass that moves `count` entries, from index `start`, from one child to the other."""

    start: int
    count: int
    step: int  # 1 or -1
    premoved: Segment  # moved before the first split is scored
    can_split_at_end: bool  # whether any row remains after the last entry is moved


# Nothing compiled here allocates, so reference counting is disabled: it would double the cost of a
# small node.
_jit_helper = njit(
    nogil=True,
    error_model="numpy",
    _nrt=False,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    forceinline=True,
)
# Inlined before compilation. Each call level is otherwise optimised again in its caller, which is
# most of the compile time.
_jit_inline = njit(inline="always", error_model="numpy")
_unsigned = np.uint64  # an unsigned index avoids numba's check for negative indices
_BOUNDARY_PENALTY = np.array([-np.inf, 0.0])  # indexed by whether two adjacent values differ


@_jit_helper
def _get_row(entry: int) -> int:
    return entry & (MAX_ROWS - 1)


@_jit_helper
def _get_class(entry: int) -> int:
    return (entry >> ROW_BITS) & (MAX_CLASSES - 1)


@_jit_helper
def _score_child(term_sum: float, size: int, tables: ImpurityTables) -> float:
    return term_sum * tables.weight[_unsigned(size)] - tables.offset[_unsigned(size)]


@jit_cached_without_refcounts
def pack_entries(
    values: np.ndarray, rows: np.ndarray, bounds: np.ndarray, y: np.ndarray, entries: np.ndarray
) -> None:
    """Pack sorted columns into entries.

    Args:
        values: The concatenated columns, each ascending, with missing values as infinity.
        rows: The row index of each of `values`.
        bounds: Column j is `values[bounds[j]:bounds[j + 1]]`.
        y: The class index of each row.
        entries: The output, with one item for each of `values`.
    """
    for column in range(len(bounds) - 1):
        rank, previous = -1, -np.inf
        for i in range(bounds[column], bounds[column + 1]):
            value, row = values[_unsigned(i)], rows[_unsigned(i)]
            rank += value != previous
            previous = value
            key = MISSING_RANK << RANK_SHIFT if value == np.inf else rank << RANK_SHIFT
            key |= POSITIVE_FLAG * (value > 0)
            entries[_unsigned(i)] = key | np.int64(y[_unsigned(row)]) << ROW_BITS | row


@_jit_helper
def _move_entry(
    entry: int, sums: tuple[float, float, float], context: GrowthContext, buffers: ScratchBuffers
) -> tuple[float, float, float]:
    """Return `sums` after the row of `entry` is moved to the other child.

    `sums` holds the term sums of the moved and the remaining rows, and the moved rows' target sum.
    """
    moved_terms, remaining_terms, moved_sum = sums
    if not context.class_count:
        moved_sum += context.centred_targets[_unsigned(_get_row(entry))]
        return moved_sum * moved_sum, moved_sum * moved_sum, moved_sum
    label = _unsigned(_get_class(entry))
    moved_count = buffers.moved_counts[label]
    buffers.moved_counts[label] = moved_count + 1
    remaining_terms -= context.tables.increment[
        _unsigned(buffers.class_counts[label] - moved_count - 1)
    ]
    return moved_terms + context.tables.increment[moved_count], remaining_terms, moved_sum


@_jit_helper
def _run_sweep(
    context: GrowthContext,
    sweep: Sweep,
    parent: NodeStatistics,
    buffers: ScratchBuffers,
    min_score: float,
) -> tuple[float, int, int]:
    """Move the entries of `sweep` one at a time, and score the split after each.

    Returns:
        The best score, the lowest position that scores at least `min_score`, and the number of
        such positions.
    """
    entries = context.entries
    for k in range(parent.class_count):
        buffers.moved_counts[buffers.present_classes[k]] = 0
    sums, moved_size = (0.0, parent.term_sum, 0.0), sweep.premoved.end - sweep.premoved.start
    for i in range(sweep.premoved.start, sweep.premoved.end):
        sums = _move_entry(entries[_unsigned(i)], sums, context, buffers)

    best_score, lowest_position, match_count = -np.inf, NO_SPLIT, 0
    position, entry = sweep.start, entries[_unsigned(sweep.start)]
    for steps_left in range(sweep.count - 1, -1, -1):
        sums = _move_entry(entry, sums, context, buffers)
        moved_size += 1
        position += sweep.step
        if steps_left:
            next_entry = entries[_unsigned(position)]
            is_boundary = (next_entry ^ entry) >> RANK_SHIFT != 0
            entry = next_entry
        else:
            is_boundary = sweep.can_split_at_end
        # Scored unconditionally: where values repeat, a branch here would often be mispredicted.
        score = _score_child(sums[0], moved_size, context.tables)
        remaining_score = _score_child(sums[1], parent.size - moved_size, context.tables)
        score += remaining_score + _BOUNDARY_PENALTY[_unsigned(is_boundary)]
        best_score = score if score > best_score else best_score
        if score >= min_score:
            lowest_position = min(lowest_position, position + (sweep.step < 0))
            match_count += 1
    return best_score, lowest_position, match_count


@_jit_helper
def _find_missing_start(entries: np.ndarray, segment: Segment) -> int:
    """Return the index of the first missing value in `segment`, or its end if there is none."""
    end = segment.end
    while end > segment.start and entries[_unsigned(end - 1)] >> RANK_SHIFT == MISSING_RANK:
        end -= 1
    return end


@_jit_helper
def _encode_split(position: int, zeros_go_left: bool, missing_go_left: bool) -> int:
    """Return a split code: one integer that orders splits by ascending threshold."""
    return position << 2 | zeros_go_left << 1 | missing_go_left


@_jit_helper
def _score_thresholds(
    context: GrowthContext,
    segment: Segment,
    parent: NodeStatistics,
    buffers: ScratchBuffers,
    min_score: float,
) -> tuple[float, int, int]:
    """Score every threshold of a numeric segment.

    Returns:
        The best score, the lowest code of a split that scores at least `min_score`, and the number
        of such splits.
    """
    missing_start = _find_missing_start(context.entries, segment)
    has_zeros = segment.end - segment.start < parent.size
    descending_start = segment.start if has_zeros else missing_start
    while descending_start < missing_start and context.entries[descending_start] < POSITIVE_FLAG:
        descending_start += 1

    best_score, lowest_code, match_count = -np.inf, NO_SPLIT, 0
    for kind in range(MISSING_ONLY + 1 if missing_start < segment.end else DESCENDING + has_zeros):
        is_descending = kind in (DESCENDING, DESCENDING_WITH_MISSING)
        moves_missing = ASCENDING_WITH_MISSING <= kind <= DESCENDING_WITH_MISSING
        premoved = Segment(missing_start, segment.end if moves_missing else missing_start)
        if kind == MISSING_ONLY:
            count = segment.end - missing_start
            sweep = Sweep(missing_start, count if count < parent.size else 0, 1, premoved, True)
        elif is_descending:
            sweep = Sweep(
                missing_start - 1, missing_start - descending_start, -1, premoved, has_zeros
            )
        else:
            sweep = Sweep(segment.start, descending_start - segment.start, 1, premoved, has_zeros)
        if sweep.count:
            score, position, sweep_matches = _run_sweep(context, sweep, parent, buffers, min_score)
            best_score, match_count = max(best_score, score), match_count + sweep_matches
            if sweep_matches and kind == MISSING_ONLY:
                lowest_code = min(lowest_code, _encode_split(missing_start, True, False))
            elif sweep_matches:
                lowest_code = min(
                    lowest_code,
                    _encode_split(position, is_descending, moves_missing != is_descending),
                )
    return best_score, lowest_code, match_count


@_jit_helper
def _prepare_dense_scoring(
    context: GrowthContext, parent: NodeStatistics, buffers: ScratchBuffers
) -> None:
    """Fill `buffers.size_terms` and `buffers.count_terms`, once for all segments of a node."""
    size, is_entropy = parent.size, parent.class_count and not context.tables.pure_score
    for left_size in range(1, size):
        offset = (
            context.tables.offset[_unsigned(left_size)]
            + context.tables.offset[_unsigned(size - left_size)]
        )
        weight = (
            context.tables.weight[_unsigned(left_size)]
            + context.tables.weight[_unsigned(size - left_size)]
        )
        if is_entropy:
            buffers.size_terms[_unsigned(left_size)] = offset
        else:  # a non-zero offset excludes the split, and NaN loses every comparison
            buffers.size_terms[_unsigned(left_size)] = np.nan if offset else weight
    start = 0
    for k in range(2 if is_entropy else 0):
        class_size = np.int64(buffers.class_counts[buffers.present_classes[k]])
        for left_size in range(class_size + 1):
            buffers.count_terms[_unsigned(start + left_size)] = (
                context.tables.term[_unsigned(left_size)]
                + context.tables.term[_unsigned(class_size - left_size)]
            )
        start = class_size + 1


@_jit_helper
def _score_dense_segment(
    context: GrowthContext, segment: Segment, parent: NodeStatistics, buffers: ScratchBuffers
) -> float:
    """Return the best score that `_score_thresholds` would find, in half its time.

    `segment` must have no missing values or implicit zeros, and `parent` at most two classes.
    """
    entries, size_terms, best_score = context.entries, buffers.size_terms, -np.inf
    label = buffers.present_classes[0] if context.class_count else 0
    class_size = np.int64(buffers.class_counts[label])
    entry, left_count, left_sum = entries[_unsigned(segment.start)], 0, 0.0
    if not context.class_count:
        for left_size in range(1, parent.size):
            next_entry = entries[_unsigned(segment.start + left_size)]
            left_sum += context.centred_targets[_unsigned(_get_row(entry))]
            score = left_sum * left_sum * size_terms[_unsigned(left_size)] + _get_penalty(
                entry, next_entry
            )
            best_score, entry = score if score > best_score else best_score, next_entry
        return best_score
    if context.tables.pure_score:  # with two classes, Gini is twice the variance of a 0/1 target
        for left_size in range(1, parent.size):
            next_entry = entries[_unsigned(segment.start + left_size)]
            left_count += _get_class(entry) == label
            excess = float(left_count * parent.size - left_size * class_size)
            score = excess * excess * size_terms[_unsigned(left_size)] + _get_penalty(
                entry, next_entry
            )
            best_score, entry = score if score > best_score else best_score, next_entry
        return (parent.term_sum + 2 * best_score / parent.size) / parent.size
    for left_size in range(1, parent.size):
        next_entry = entries[_unsigned(segment.start + left_size)]
        left_count += _get_class(entry) == label
        score = (
            buffers.count_terms[_unsigned(left_count)]
            + buffers.count_terms[_unsigned(class_size + 1 + left_size - left_count)]
        )
        score += _get_penalty(entry, next_entry) - size_terms[_unsigned(left_size)]
        best_score, entry = score if score > best_score else best_score, next_entry
    return best_score


@_jit_helper
def _get_penalty(entry: int, next_entry: int) -> float:
    """Return -inf if the entries have equal values, else 0. A branch would be mispredicted."""
    return _BOUNDARY_PENALTY[_unsigned((next_entry ^ entry) >> RANK_SHIFT != 0)]


@_jit_helper
def _score_categories(context: GrowthContext, segment: Segment, buffers: ScratchBuffers) -> float:
    """Return the score of one branch per category. Missing values form one category."""
    entries, score, start = context.entries, 0.0, segment.start
    while start < segment.end:
        end, sums = start, (0.0, 0.0, 0.0)
        while end < segment.end and entries[end] >> RANK_SHIFT == entries[start] >> RANK_SHIFT:
            buffers.moved_counts[_get_class(entries[end])] = 0
            end += 1
        for i in range(start, end):
            sums = _move_entry(entries[i], sums, context, buffers)
        score += _score_child(sums[0], end - start, context.tables)
        start = end
    return score


@_jit_helper
def _assign_category_branches(
    entries: np.ndarray, segment: Segment, node: np.void, row_branch: np.ndarray
) -> None:
    """Record a multiway split of `segment` in `node` and `row_branch`."""
    branch = 0
    for i in range(segment.start, segment.end):
        branch += i > segment.start and entries[i] >> RANK_SHIFT != entries[i - 1] >> RANK_SHIFT
        row_branch[_get_row(entries[i])] = branch
    node["child_count"], node["missing_branch"], node["row_below"], node["row_above"] = (
        branch + 1, -1, 0, 0,
    )  # fmt: skip


@_jit_helper
def _assign_threshold_branches(
    context: GrowthContext, segment: Segment, split_code: int, node: np.void, row_branch: np.ndarray
) -> None:
    """Record the binary split `split_code` of `segment` in `node` and `row_branch`."""
    entries, start, end = context.entries, segment.start, segment.end
    position, zeros_go_left, missing_go_left = split_code >> 2, split_code >> 1 & 1, split_code & 1
    missing_start = _find_missing_start(entries, segment)
    has_zeros = end - start < node["size"]
    if has_zeros:
        rows_start = context.rows_offset + node["start"]
        for i in range(rows_start, rows_start + node["size"]):
            row_branch[_get_row(entries[i])] = 1 - zeros_go_left
    for i in range(start, end):
        row_branch[_get_row(entries[_unsigned(i)])] = (
            i >= position if i < missing_start else 1 - missing_go_left
        )

    is_zero_below = (
        has_zeros and zeros_go_left and (position == start or entries[position - 1] < POSITIVE_FLAG)
    )
    is_zero_above = (
        has_zeros
        and not zeros_go_left
        and (position == missing_start or entries[position] >= POSITIVE_FLAG)
    )
    node["row_below"] = IMPLICIT_ZERO_ROW if is_zero_below else _get_row(entries[position - 1])
    if is_zero_above:
        node["row_above"] = IMPLICIT_ZERO_ROW
    else:
        node["row_above"] = (
            MISSING_VALUE_ROW if position == missing_start else _get_row(entries[position])
        )
    node["child_count"], node["missing_branch"] = (
        2,
        1 - missing_go_left if missing_start < end else -1,
    )


@_jit_helper
def _partition_segment(
    entries: np.ndarray, segment: Segment, child_count: int, buffers: ScratchBuffers
) -> None:
    """Stably partition `segment` by `buffers.row_branch`, and set `buffers.branch_bounds`."""
    start, end, row_branch, temporary, bounds = (
        segment.start,
        segment.end,
        buffers.row_branch,
        buffers.temporary_entries,
        buffers.branch_bounds,
    )
    if child_count == 2:  # branchless, since half of the jumps would be mispredicted
        left_end, right_size = start, 0
        for i in range(start, end):
            entry = entries[_unsigned(i)]
            goes_right = row_branch[_unsigned(_get_row(entry))]
            entries[_unsigned(left_end)] = temporary[_unsigned(right_size)] = entry
            left_end += 1 - goes_right
            right_size += goes_right
        for i in range(right_size):
            entries[_unsigned(left_end + i)] = temporary[i]
        bounds[0], bounds[1], bounds[2] = start, left_end, end
        return
    for branch in range(child_count + 2):  # a counting sort
        bounds[branch] = 0
    for i in range(start, end):
        temporary[i - start] = entries[i]
        bounds[row_branch[_get_row(entries[i])] + 2] += 1
    bounds[0] = bounds[1] = start
    for branch in range(2, child_count + 2):
        bounds[branch] += bounds[branch - 1]
    for i in range(end - start):
        slot = row_branch[_get_row(temporary[i])] + 1
        entries[bounds[slot]] = temporary[i]
        bounds[slot] += 1


@_jit_helper
def _get_row_segment(node: np.void, context: GrowthContext) -> Segment:
    """Return the segment that has one entry for each row of `node`."""
    return Segment(
        context.rows_offset + node["start"], context.rows_offset + node["start"] + node["size"]
    )


@_jit_helper
def _count_classes(
    context: GrowthContext, rows: Segment, buffers: ScratchBuffers
) -> NodeStatistics:
    """Fill `buffers.class_counts` and `buffers.present_classes`, and return the node's totals."""
    class_count, term_sum = 0, 0.0
    if context.class_count:
        for i in range(rows.start, rows.end):
            buffers.class_counts[_unsigned(_get_class(context.entries[_unsigned(i)]))] = 0
        for i in range(rows.start, rows.end):
            label = _unsigned(_get_class(context.entries[_unsigned(i)]))
            buffers.present_classes[class_count] = label
            class_count += buffers.class_counts[label] == 0
            buffers.class_counts[label] += 1
    for k in range(class_count):
        term_sum += context.tables.term[buffers.class_counts[buffers.present_classes[k]]]
    return NodeStatistics(rows.end - rows.start, class_count, term_sum)


@_jit_helper
def _compute_target_moments(node: np.void, context: GrowthContext, rows: Segment) -> None:
    """Set the mean and variance of `node`, and its rows of `context.centred_targets`.

    Sums are relative to the first target and then to the mean, so an offset costs no precision.
    """
    origin, total, squares = context.targets[_get_row(context.entries[rows.start])], 0.0, 0.0
    for i in range(rows.start, rows.end):
        total += context.targets[_unsigned(_get_row(context.entries[_unsigned(i)]))] - origin
    shift = total / node["size"]
    for i in range(rows.start, rows.end):
        row = _unsigned(_get_row(context.entries[_unsigned(i)]))
        context.centred_targets[row] = context.targets[row] - origin - shift
        squares += context.centred_targets[row] * context.centred_targets[row]
    node["value"], node["impurity"] = origin + shift, squares / node["size"]


@_jit_helper
def _initialize_leaf(node: np.void, context: GrowthContext, buffers: ScratchBuffers) -> None:
    """Make `node` a leaf, and compute its value and impurity."""
    rows = _get_row_segment(node, context)
    node["feature"] = node["first_child"] = node["missing_branch"] = -1
    node["child_count"] = node["row_below"] = node["row_above"] = node["is_tied"] = 0
    if not context.class_count:
        return _compute_target_moments(node, context, rows)
    size, class_count, term_sum = _count_classes(context, rows, buffers)
    majority = buffers.present_classes[0]
    for k in range(1, class_count):
        label = buffers.present_classes[k]
        margin = np.int64(buffers.class_counts[label]) - np.int64(buffers.class_counts[majority])
        if margin > 0 or (margin == 0 and label < majority):
            majority = label
    node["value"] = majority
    node["impurity"] = (
        context.tables.pure_score - _score_child(term_sum, size, context.tables) / size
        if class_count > 1
        else 0.0
    )


@_jit_inline
def _score_segments(
    context: GrowthContext,
    segments: np.ndarray,
    parent: NodeStatistics,
    buffers: ScratchBuffers,
    perfect_score: float,
) -> float:
    """Store each segment's best score in `buffers.scores`, and return the maximum.

    Scoring stops once two segments reach `perfect_score`: the best split and its tie are known.
    """
    best_score, perfect_count, scores = -np.inf, 0, buffers.scores
    is_prepared = False
    for k in range(len(segments)):
        segment = Segment(segments[k, 1], segments[k, 2])
        ranks_differ = (
            context.entries[_unsigned(segment.start)] ^ context.entries[_unsigned(segment.end - 1)]
        ) >> RANK_SHIFT
        if segment.end - segment.start == parent.size and not ranks_differ:
            scores[k] = np.nan
            continue
        if perfect_count > 1:
            scores[k] = -np.inf
        elif context.is_categorical[segments[k, 0]]:
            scores[k] = _score_categories(context, segment, buffers)
        elif (
            parent.class_count <= 2
            and _find_missing_start(context.entries, segment) - segment.start == parent.size
        ):
            if not is_prepared:
                _prepare_dense_scoring(context, parent, buffers)
                is_prepared = True
            scores[k] = _score_dense_segment(context, segment, parent, buffers)
        else:
            scores[k] = _score_thresholds(context, segment, parent, buffers, np.inf)[0]
        best_score, perfect_count = (
            max(best_score, scores[k]),
            perfect_count + (scores[k] >= perfect_score),
        )
    return best_score


@_jit_helper
def _compute_split_information(
    context: GrowthContext, node: np.void, buffers: ScratchBuffers
) -> float:
    """Return the node's size times the entropy of its children's sizes. `term` must be k log k."""
    rows = _get_row_segment(node, context)
    for branch in range(node["child_count"]):
        buffers.branch_bounds[branch] = 0
    for i in range(rows.start, rows.end):
        buffers.branch_bounds[buffers.row_branch[_get_row(context.entries[i])]] += 1
    information = context.tables.term[node["size"]]
    for branch in range(node["child_count"]):
        information -= context.tables.term[buffers.branch_bounds[branch]]
    return information


@_jit_helper
def _apply_split(
    node: np.void,
    context: GrowthContext,
    feature_segment: np.ndarray,
    parent: NodeStatistics,
    buffers: ScratchBuffers,
    min_score: float,
) -> bool:
    """Record the first split of a (feature, start, end) that scores at least `min_score`.

    Returns:
        Whether another split of that segment also does.
    """
    node["feature"], segment = feature_segment[0], Segment(feature_segment[1], feature_segment[2])
    if context.is_categorical[feature_segment[0]]:
        _assign_category_branches(context.entries, segment, node, buffers.row_branch)
        return False
    _, split_code, match_count = _score_thresholds(context, segment, parent, buffers, min_score)
    _assign_threshold_branches(context, segment, split_code, node, buffers.row_branch)
    return match_count > 1


@_jit_inline
def _choose_split(
    node: np.void, context: GrowthContext, segments: np.ndarray, buffers: ScratchBuffers
) -> None:
    """Record the best split in `node`, or leave it a leaf. A tie goes to the first segment.

    With gain ratio, only segments of at least average gain are compared, as in C4.5.
    """
    parent = _count_classes(context, _get_row_segment(node, context), buffers)
    scores, use_gain_ratio = buffers.scores, context.limits.use_gain_ratio
    total_impurity = node["impurity"] * parent.size
    leaf_score = (
        context.tables.pure_score * parent.size - total_impurity if context.class_count else 0.0
    )
    tolerance = TIE_TOLERANCE * (parent.size if context.class_count else total_impurity)
    perfect_score = np.inf if use_gain_ratio else leaf_score + total_impurity - tolerance / 2
    best_score = _score_segments(context, segments, parent, buffers, perfect_score)
    if best_score == -np.inf:
        return

    min_score = (
        _compute_mean_score(scores, len(segments)) if use_gain_ratio else best_score
    ) - tolerance
    best_index, best_ratio, is_tied = -1, -np.inf, False
    for k in range(len(segments)):
        if scores[k] >= min_score:
            ratio = 0.0
            if use_gain_ratio:
                _apply_split(node, context, segments[k], parent, buffers, scores[k] - tolerance)
                ratio = (scores[k] - leaf_score) / _compute_split_information(
                    context, node, buffers
                )
            if ratio > best_ratio + TIE_TOLERANCE:
                best_index, best_ratio, is_tied = k, ratio, False
            elif ratio >= best_ratio - TIE_TOLERANCE:
                is_tied = True
    if scores[best_index] - leaf_score < context.limits.min_gain * parent.size - tolerance:
        node["feature"], node["child_count"] = -1, 0
    else:
        min_score = scores[best_index] - tolerance if use_gain_ratio else min_score
        node["is_tied"] = (
            _apply_split(node, context, segments[best_index], parent, buffers, min_score) or is_tied
        )


@_jit_helper
def _compute_mean_score(scores: np.ndarray, segment_count: int) -> float:
    """Return the mean score of the segments that have a valid split."""
    total, count = 0.0, 0
    for k in range(segment_count):
        if scores[k] > -np.inf:
            total, count = total + scores[k], count + 1
    return total / count


@_jit_helper
def _can_split(node: np.void, limits: GrowthLimits) -> bool:
    return (
        node["impurity"] > 0
        and node["depth"] < limits.max_depth
        and node["size"] >= limits.min_samples_split
    )


def allocate_buffers(context: GrowthContext, row_count: int, segment_count: int) -> ScratchBuffers:
    """Return buffers for a subtree of `row_count` rows and `segment_count` segments."""
    max_children = context.limits.max_children
    class_counts, moved_counts, present_classes = np.empty((3, context.class_count + 1), np.uint32)
    return ScratchBuffers(
        class_counts,
        moved_counts,
        present_classes,
        scores=np.empty(segment_count),
        row_branch=np.empty(len(context.entries) - context.rows_offset, np.uint16),
        temporary_entries=np.empty(row_count + 1, np.int64),
        size_terms=np.empty(row_count),
        count_terms=np.empty(row_count + 2),
        branch_bounds=np.empty(max_children + 2, np.int64),
        stack_slots=np.empty(max_children, np.int64),
        # The largest child is popped last, so a node that is popped before a sibling has at most
        # half its parent's rows. The stack thus holds the children of at most ROW_BITS + 1 nodes.
        stack=np.empty((min(row_count, (ROW_BITS + 1) * max_children), 3), np.int64),
    )


@jit_cached_without_refcounts
def split_nodes(
    context: GrowthContext,
    buffers: ScratchBuffers,
    nodes: np.ndarray,
    segments: np.ndarray,
    node_count: int,
    stack_size: int,
    root_only: bool,
) -> tuple[int, int, int]:
    """Split the nodes on `buffers.stack` and their descendants, depth first.

    Args:
        context: The data and parameters. Its entries are partitioned in place.
        buffers: The result of `allocate_buffers`, with the nodes to split on its stack.
        nodes: The subtree's `NODE_DTYPE` records, with capacity for the new nodes.
        segments: Shape (capacity, 3), as (feature, start, end). The stack indexes its rows.
        node_count: The number of `nodes` in use.
        stack_size: The number of nodes on the stack.
        root_only: Whether to stop after the first split.

    Returns:
        The new `node_count` and `stack_size`, and the capacity that `segments` needs for the call
        to be resumed, or 0 if it has finished.
    """
    entries, bounds, stack_slots, stack = (
        context.entries,
        buffers.branch_bounds,
        buffers.stack_slots,
        buffers.stack,
    )
    if node_count == 1:
        _initialize_leaf(nodes[0], context, buffers)
        if not _can_split(nodes[0], context.limits):
            return 1, 0, 0
    while stack_size and not (root_only and node_count > 1):
        stack_size -= 1
        index, start, end = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        node = nodes[index]
        _choose_split(node, context, segments[start:end], buffers)
        child_count = np.int64(node["child_count"])
        if not child_count:
            continue
        required_capacity = start + child_count * (end - start)
        if required_capacity > len(segments):
            return node_count, stack_size + 1, required_capacity

        # Create the children.
        _partition_segment(entries, _get_row_segment(node, context), child_count, buffers)
        node["first_child"], largest_branch = node_count, 0
        for branch in range(child_count):
            child = nodes[node_count + branch]
            child["parent"], child["depth"] = index, node["depth"] + 1
            child["start"], child["size"] = (
                bounds[branch] - context.rows_offset,
                bounds[branch + 1] - bounds[branch],
            )
            _initialize_leaf(child, context, buffers)
            if child["size"] > nodes[node_count + largest_branch]["size"]:
                largest_branch = branch

        # Push those that can be split, the largest first.
        next_free = start
        for offset in range(child_count):
            branch = (largest_branch + offset) % child_count
            stack_slots[branch] = -1
            if _can_split(nodes[node_count + branch], context.limits):
                stack_slots[branch] = stack_size
                stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = (
                    node_count + branch, next_free, next_free,
                )  # fmt: skip
                stack_size, next_free = stack_size + 1, next_free + end - start
        node_count += child_count
        if next_free == start:
            continue

        # Distribute each non-constant segment among them.
        for k in range(start, end):
            if np.isnan(buffers.scores[k - start]):
                continue
            feature = segments[k, 0]
            _partition_segment(
                entries, Segment(segments[k, 1], segments[k, 2]), child_count, buffers
            )
            for branch in range(child_count):
                if stack_slots[branch] >= 0 and bounds[branch] < bounds[branch + 1]:
                    slot = stack[stack_slots[branch], 2]
                    segments[slot, 0], segments[slot, 1], segments[slot, 2] = (
                        feature, bounds[branch], bounds[branch + 1],
                    )  # fmt: skip
                    stack[stack_slots[branch], 2] += 1
    return node_count, stack_size, 0
