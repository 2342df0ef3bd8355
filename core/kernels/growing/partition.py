"""Hand a node's rows to its branches."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel, lean_kernel
from gainly.core.kernels.growing.decisions import last_code_within, n_branches, n_thresholds
from gainly.core.kernels.layout import BRANCH, CODE, Codes, Data, Frontier, Tests
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import EPSILON

# A row without a value is copied into every branch, as a fragment. At most about this many fragments are
# made at a time, and the remaining branches wait for a later call.
FRAGMENTS_AT_ONCE = 500_000
_USUAL_FRAGMENTS = 0.1  # Room for this many fragments per row of a level is allocated at first.


class Sharing(NamedTuple):
    """Working space for a split of up to B branches.

    `plan_branches` fills it in for `copy_rows_to_children`.
    """

    branch_of: Ints  # (rows,) int32, each row's branch, or -1 if it is shared out
    start: Ints  # (B + 1,) where each branch's rows start
    place: Ints  # (B + 1,) where each branch's next row goes, and then the number of rows without a value
    shares: Floats  # (B + 1,) the share that each branch gets of a row without a value
    takers: Ints  # (B,) the branches that get such a share


def sharing_for(n_rows: int, most_branches: int) -> Sharing:
    """Allocate the working space for splitting nodes of up to this many rows and branches."""
    start, place, takers = np.empty((3, most_branches + 1), np.int64)
    return Sharing(np.empty(n_rows, np.int32), start, place, np.empty(most_branches + 1), takers)


@helper
def code_of(codes: Codes, column: int, row: int) -> int:
    slot = codes.slot[column]
    return int(codes.narrow[slot, row] if slot >= 0 else codes.wide[~slot, row])


@helper
def subset_holding(members: Ints, code: int) -> int:
    """The branch whose subset holds a code, or -1 if none does."""
    low, high = 0, len(members)
    while low < high:
        middle = (low + high) // 2
        if members[middle, CODE] < code:
            low = middle + 1
        else:
            high = middle
    if low < len(members) and members[low, CODE] == code:
        return int(members[low, BRANCH])
    return -1


@helper
def range_holding(codes: Codes, tests: Tests, node: int, code: int) -> int:
    """The branch that a number with this code takes: the count of the node's thresholds below it."""
    number = codes.values[codes.value_start[tests.column[node]] + code]
    branch = 0
    while branch < tests.thresholds.shape[1] and number > tests.thresholds[node, branch]:
        branch += 1
    return branch


@helper
def _read_branches(
    cells: Ints, rows: Ints, missing_code: int, is_cut: bool, cut: int, branch_of: Ints
) -> None:
    """Fill `branch_of` with each row's side of the `cut` if `is_cut`, and else its code; -1 if missing."""
    for i in range(len(rows)):
        fetch_cell(cells, rows, i)
        code = cells[np.uint32(rows[i])]
        branch = int(code > cut) if is_cut else code
        branch_of[i] = -1 if code == missing_code else branch


@helper
def find_branches(codes: Codes, tests: Tests, node: int, rows: Ints, branch_of: Ints) -> None:
    """Fill in the branch that each row takes, or -1 if it has no value."""
    column = tests.column[node]
    slot = codes.slot[column]
    missing_code = codes.n_values[column]
    n_cuts = n_thresholds(tests, node)
    is_cut = n_cuts == 1  # One comparison settles this commonest case, as the codes are read.
    cut = last_code_within(codes, column, tests.thresholds[node, 0])
    if slot >= 0:
        _read_branches(codes.narrow[slot], rows, missing_code, is_cut, cut, branch_of)
    else:
        _read_branches(codes.wide[~slot], rows, missing_code, is_cut, cut, branch_of)
    members = tests.members[tests.subset[node, 0] : tests.subset[node, 1]]
    if len(members):
        for i in range(len(rows)):
            branch_of[i] = subset_holding(members, branch_of[i])
    elif n_cuts > 1:
        for i in range(len(rows)):
            if branch_of[i] >= 0:
                branch_of[i] = range_holding(codes, tests, node, branch_of[i])


@helper
def majority_of(class_weights: Floats, tolerance: float) -> int:
    """The heaviest class; a tie goes to the first."""
    winner = 0
    best = 0.0
    for k in range(len(class_weights)):
        if class_weights[k] - best > tolerance:
            winner = k
            best = class_weights[k]
    return winner


@interpretable
@lean_kernel
def majorities(class_weights: Floats, tolerance: float, winners: Ints) -> None:
    """Fill `winners` with each node's heaviest class. A tie goes to the first."""
    for node in range(len(winners)):
        winners[node] = majority_of(class_weights[node], tolerance)


@helper
def total_of(weights: Floats) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


@helper
def weigh_classes(classes: Ints, rows: Ints, weights: Floats, class_weights: Floats) -> None:
    """Fill `class_weights` with the rows' total weight in each class."""
    for k in range(len(class_weights)):
        class_weights[k] = 0.0
    last_class = 0
    total = 0.0  # Rows come class by class, so the sum can stay in a register.
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        row_class = classes[np.uint32(rows[i])]
        if row_class != last_class:
            class_weights[last_class] = total
            total = class_weights[row_class]
            last_class = row_class
        total += weights[i]
    class_weights[last_class] = total


@helper
def _count_two(branch_of: Ints, counts: Ints) -> None:
    """Fill `counts` with the number of rows in the first branch, in the second, and without a value."""
    n_second = 0
    n_missing = 0
    for i in range(len(branch_of)):
        n_second = n_second + (branch_of[i] > 0)
        n_missing = n_missing + (branch_of[i] < 0)
    counts[0] = len(branch_of) - n_second - n_missing
    counts[1] = n_second
    counts[2] = n_missing


@helper
def _count_and_weigh(branch_of: Ints, weights: Floats, counts: Ints, sums: Floats) -> None:
    """Count each branch's rows, and add their weights to `sums`. Rows without a value take the last place."""
    for branch in range(len(counts)):
        counts[branch] = 0
    for i in range(len(branch_of)):
        place = min(np.uint32(branch_of[i]), np.uint32(len(counts) - 1))  # Unsigned, -1 is the largest.
        counts[place] = counts[place] + 1
        sums[place] = sums[place] + weights[i]


@interpretable
@lean_kernel
def plan_branches(
    codes: Codes,
    tests: Tests,
    node: int,
    rows: Ints,
    weights: Floats,
    extra_weights: Floats,
    first: int,
    room: int,
    work: Sharing,
) -> int:
    """Work out each row's branch at a split, and where each branch's rows will go, in `work`.

    Unless the split has a branch for missing values, a row without a value is shared out by the branches'
    weights. `extra_weights` is empty, or holds the weight of further rows that each branch has already.

    Only some branches may be taken: the `first`, and as many after it as keep the number of their rows within
    `room`. Return the number of the branch after the last one taken.
    """
    missing_branch = tests.missing[node]
    branches = n_branches(codes, tests, node)
    branch_of = work.branch_of[: len(rows)]
    start = work.start
    place = work.place[: branches + 1]
    shares = work.shares
    find_branches(codes, tests, node, rows, branch_of)
    if missing_branch >= 0:
        for i in range(len(rows)):
            branch_of[i] = missing_branch if branch_of[i] < 0 else branch_of[i]
    for branch in range(branches + 1):
        place[branch] = 0
        shares[branch] = extra_weights[branch] if branch < len(extra_weights) else 0.0
    # At first, `place` holds counts of rows and `shares` weights. Weights matter only for sharing rows out.
    if branches == 2:
        _count_two(branch_of, place)
    if branches != 2 or place[2]:
        _count_and_weigh(branch_of, weights, place, shares)
    known = total_of(shares[:branches])
    start[first] = 0
    end = first
    for branch in range(first, branches):
        shares[branch] = shares[branch] / known if known >= EPSILON else 1 / branches
        n_fragments = place[branches] if shares[branch] > EPSILON else 0
        start[branch + 1] = start[branch] + place[branch] + n_fragments
        if branch > first and start[branch + 1] > room:
            break
        place[branch] = start[branch]
        end = branch + 1
    return end


@interpretable
@lean_kernel
def copy_rows_to_children(
    rows: Ints,
    weights: Floats,
    first: int,
    end: int,
    branches: int,
    work: Sharing,
    child_rows: Ints,
    child_weights: Floats,
) -> None:
    """Copy a node's rows and weights into its children's arrays, for the branches from `first` up to `end`.

    `plan_branches` must just have filled in `work` for these rows. `branches` is the split's number of
    branches.
    """
    branch_of = work.branch_of
    place = work.place
    shares = work.shares
    takers = work.takers
    n_takers = 0
    if branches == end - first == 2 and not place[branches]:
        # With two branches and no row to share out, both write positions stay in registers.
        left = 0
        right = place[1]
        for i in range(len(rows)):
            branch = branch_of[i]
            position = np.uint64(left + (right - left) * branch)
            child_rows[position] = rows[i]
            child_weights[position] = weights[i]
            left = left + 1 - branch
            right = right + branch
        return
    for branch in range(first, end):
        takers[n_takers] = branch
        n_takers = n_takers + (shares[branch] > EPSILON)
    for i in range(len(rows)):
        branch = branch_of[i]
        if first <= branch < end:
            position = np.uint64(place[np.uint32(branch)])
            place[np.uint32(branch)] += 1
            child_rows[position] = rows[i]
            child_weights[position] = weights[i]
        elif branch < 0:
            for j in range(n_takers):
                taker = np.uint64(takers[j])
                position = np.uint64(place[taker])
                place[taker] += 1
                child_rows[position] = rows[i]
                child_weights[position] = weights[i] * shares[taker]


def rows_of_branch(
    codes: Codes, tests: Tests, node: int, branches: int, at_node: Frontier, branch: int
) -> Frontier:
    """Give those of a node's rows that take one of its branches, with the parts of any shared-out rows."""
    work = sharing_for(len(at_node.rows), branches)
    plan_branches(codes, tests, node, at_node.rows, at_node.weights, np.empty(0), branch, -1, work)
    start = work.start[branch : branch + 2].copy()
    taken = Frontier(start, np.empty(start[1], np.int32), np.empty(start[1]))
    copy_rows_to_children(
        at_node.rows, at_node.weights, branch, branch + 1, branches, work, taken.rows, taken.weights
    )
    return taken


@interpretable
@kernel
def split_frontier(
    data: Data,
    level: Frontier,
    tests: Tests,
    branches: Ints,
    skipped: int,
    room: int,
    work: Sharing,
    class_weights: Floats,
) -> Frontier:
    """Split a level's nodes, and return their children's rows. Fill in the children's `class_weights`.

    The first `skipped` children are left out. The result ends early, after at least one child, if it would
    hold more than about `room` rows.
    """
    capacity = 0
    for node in range(len(branches)):
        if branches[node] > 0:
            capacity += level.start[node + 1] - level.start[node]
    capacity += int(capacity * _USUAL_FRAGMENTS)
    child_rows = np.empty(capacity, np.int32)
    child_weights = np.empty(capacity, np.float64)
    start = np.empty(len(class_weights) + 1, np.int64)
    start[0] = 0
    child = 0
    for node in range(len(branches)):
        if skipped >= branches[node]:
            skipped -= branches[node]
            continue
        low = level.start[node]
        high = level.start[node + 1]
        filled = start[child]
        rows = level.rows[low:high]
        weights = level.weights[low:high]
        end = plan_branches(data.codes, tests, node, rows, weights, weights[:0], skipped, room - filled, work)
        needed = filled + work.start[end]
        if needed > capacity:
            capacity = 2 * needed
            more_rows = np.empty(capacity, np.int32)
            more_weights = np.empty(capacity, np.float64)
            for i in range(filled):
                more_rows[i] = child_rows[i]
                more_weights[i] = child_weights[i]
            child_rows = more_rows
            child_weights = more_weights
        copy_rows_to_children(
            rows, weights, skipped, end, branches[node], work, child_rows[filled:], child_weights[filled:]
        )
        for branch in range(skipped, end):
            child_start = start[child]
            child_end = filled + work.start[branch + 1]
            weigh_classes(
                data.classes,
                child_rows[child_start:child_end],
                child_weights[child_start:child_end],
                class_weights[child],
            )
            child += 1
            start[child] = child_end
        if end < branches[node] or needed > room:
            break
        skipped = 0
    return Frontier(start[: child + 1], child_rows[: start[child]], child_weights[: start[child]])
