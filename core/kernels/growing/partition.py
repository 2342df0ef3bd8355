"""Hand a node's rows to its branches."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel, lean_kernel
from gainly.core.kernels.growing.decisions import last_code_within, n_branches, n_thresholds
from gainly.core.kernels.layout import BRANCH, CODE, Codes, Data, Frontier, Tests
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import EPSILON

# A row without a value is copied into every branch. So many copies are made at a time, and the others later.
FRAGMENTS_AT_ONCE = 500_000
_USUAL_FRAGMENTS = 0.1  # for each row of a level


class Sharing(NamedTuple):
    """Working space for a split of up to B branches. `count_shares` fills it in for `deal`."""

    branch_of: Ints  # (rows,) int32
    start: Ints  # (B + 1,) of each branch's rows
    place: Ints  # (B + 1,) where each branch's next row goes, and then the number of rows without a value
    shares: Floats  # (B + 1,) of a row without a value
    takers: Ints  # (B,) the branches that get such a share


def sharing_for(n_rows: int, most_branches: int) -> Sharing:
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
    return int(members[low, BRANCH]) if low < len(members) and members[low, CODE] == code else -1


@helper
def range_holding(codes: Codes, tests: Tests, node: int, code: int) -> int:
    """The branch that a number with this code takes: the count of the node's thresholds below it."""
    number = codes.values[codes.value_start[tests.column[node]] + code]
    branch = 0
    while branch < tests.thresholds.shape[1] and number > tests.thresholds[node, branch]:
        branch += 1
    return branch


@helper
def _read_branches(cells: Ints, rows: Ints, missing: int, is_cut: bool, cut: int, branch_of: Ints) -> None:
    for i in range(len(rows)):
        fetch_cell(cells, rows, i)
        code = cells[np.uint32(rows[i])]
        branch_of[i] = -1 if code == missing else int(code > cut) if is_cut else code


@helper
def find_branches(codes: Codes, tests: Tests, node: int, rows: Ints, branch_of: Ints) -> None:
    """Fill in the branch that each row takes, or -1 if it has no value."""
    column = tests.column[node]
    slot = codes.slot[column]
    missing = codes.n_values[column]
    n_cuts = n_thresholds(tests, node)
    is_cut = n_cuts == 1  # One comparison settles this commonest case, as the codes are read.
    cut = last_code_within(codes, column, tests.thresholds[node, 0])
    if slot >= 0:
        _read_branches(codes.narrow[slot], rows, missing, is_cut, cut, branch_of)
    else:
        _read_branches(codes.wide[~slot], rows, missing, is_cut, cut, branch_of)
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
    for k in range(len(class_weights)):
        class_weights[k] = 0.0
    last, total = 0, 0.0  # Rows come class by class, so the sum can stay in a register.
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        row_class = classes[np.uint32(rows[i])]
        if row_class != last:
            class_weights[last], total, last = total, class_weights[row_class], row_class
        total += weights[i]
    class_weights[last] = total


@helper
def _count_two(branch_of: Ints, counts: Ints) -> None:
    second = 0
    missing = 0
    for i in range(len(branch_of)):
        second = second + (branch_of[i] > 0)
        missing = missing + (branch_of[i] < 0)
    counts[0] = len(branch_of) - second - missing
    counts[1] = second
    counts[2] = missing


@helper
def _count_and_weigh(branch_of: Ints, weights: Floats, counts: Ints, sums: Floats) -> None:
    """Count each branch's rows, and add their weights to `sums`. Rows without a value take the last place."""
    for branch in range(len(counts)):
        counts[branch] = 0
    for i in range(len(branch_of)):
        at = min(np.uint32(branch_of[i]), np.uint32(len(counts) - 1))
        counts[at] = counts[at] + 1
        sums[at] = sums[at] + weights[i]


@interpretable
@lean_kernel
def count_shares(
    codes: Codes,
    tests: Tests,
    node: int,
    rows: Ints,
    weights: Floats,
    ahead: Floats,
    first: int,
    room: int,
    work: Sharing,
) -> int:
    """Count the rows of a split's branches. Without a branch for it, a missing value takes part of each.

    `ahead` is empty, or holds the weight of further rows that each branch has already. The branches taken
    are the `first`, and as many after it as keep all their rows within `room`. Return the end of them.
    """
    missing = tests.missing[node]
    branches = n_branches(codes, tests, node)
    branch_of = work.branch_of[: len(rows)]
    start = work.start
    place = work.place[: branches + 1]
    shares = work.shares
    find_branches(codes, tests, node, rows, branch_of)
    for i in range(len(rows) if missing >= 0 else 0):
        branch_of[i] = missing if branch_of[i] < 0 else branch_of[i]
    for branch in range(branches + 1):
        place[branch] = 0
        shares[branch] = ahead[branch] if branch < len(ahead) else 0.0
    if branches == 2:
        _count_two(branch_of, place)
    if branches != 2 or place[2]:
        _count_and_weigh(branch_of, weights, place, shares)
    known = total_of(shares[:branches])
    start[first] = 0
    end = first
    for branch in range(first, branches):
        shares[branch] = shares[branch] / known if known >= EPSILON else 1 / branches
        start[branch + 1] = start[branch] + place[branch] + place[branches] * (shares[branch] > EPSILON)
        if branch > first and start[branch + 1] > room:
            break
        place[branch] = start[branch]
        end = branch + 1
    return end


@interpretable
@lean_kernel
def deal(
    rows: Ints,
    weights: Floats,
    first: int,
    end: int,
    branches: int,
    work: Sharing,
    child_rows: Ints,
    child_weights: Floats,
) -> None:
    """Write out the rows that were just counted."""
    branch_of = work.branch_of
    place = work.place
    shares = work.shares
    takers = work.takers
    n_takers = 0
    if branches == end - first == 2 and not place[branches]:
        left, right = 0, place[1]  # Both write positions stay in registers.
        for i in range(len(rows)):
            branch = branch_of[i]
            at = np.uint64(left + (right - left) * branch)
            child_rows[at] = rows[i]
            child_weights[at] = weights[i]
            left, right = left + 1 - branch, right + branch
        return
    for branch in range(first, end):
        takers[n_takers] = branch
        n_takers = n_takers + (shares[branch] > EPSILON)
    for i in range(len(rows)):
        branch = branch_of[i]
        if first <= branch < end:
            at = np.uint64(place[np.uint32(branch)])
            place[np.uint32(branch)] += 1
            child_rows[at] = rows[i]
            child_weights[at] = weights[i]
        elif branch < 0:
            for j in range(n_takers):
                taker = np.uint64(takers[j])
                at = np.uint64(place[taker])
                place[taker] += 1
                child_rows[at] = rows[i]
                child_weights[at] = weights[i] * shares[taker]


def rows_of_branch(
    codes: Codes, tests: Tests, node: int, branches: int, at: Frontier, branch: int
) -> Frontier:
    """Those of the rows `at` a node that take one of its branches."""
    work = sharing_for(len(at.rows), branches)
    count_shares(codes, tests, node, at.rows, at.weights, np.empty(0), branch, -1, work)
    start = work.start[branch : branch + 2].copy()
    taken = Frontier(start, np.empty(start[1], np.int32), np.empty(start[1]))
    deal(at.rows, at.weights, branch, branch + 1, branches, work, taken.rows, taken.weights)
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
    """The children after the `skipped` ones, as many as have room. Their `class_weights` are filled in."""
    size = 0
    for node in range(len(branches)):
        size += (level.start[node + 1] - level.start[node]) * (branches[node] > 0)
    size += int(size * _USUAL_FRAGMENTS)
    child_rows = np.empty(size, np.int32)
    child_weights = np.empty(size, np.float64)
    start = np.empty(len(class_weights) + 1, np.int64)
    start[0] = child = 0
    for node in range(len(branches)):
        if skipped >= branches[node]:
            skipped -= branches[node]
            continue
        low = level.start[node]
        high = level.start[node + 1]
        filled = start[child]
        rows = level.rows[low:high]
        weights = level.weights[low:high]
        end = count_shares(data.codes, tests, node, rows, weights, weights[:0], skipped, room - filled, work)
        needed = filled + work.start[end]
        if needed > size:
            size = 2 * needed
            more_rows = np.empty(size, np.int32)
            more_weights = np.empty(size, np.float64)
            for i in range(filled):
                more_rows[i] = child_rows[i]
                more_weights[i] = child_weights[i]
            child_rows = more_rows
            child_weights = more_weights
        deal(rows, weights, skipped, end, branches[node], work, child_rows[filled:], child_weights[filled:])
        for branch in range(skipped, end):
            low, high = start[child], filled + work.start[branch + 1]
            weigh_classes(data.classes, child_rows[low:high], child_weights[low:high], class_weights[child])
            child += 1
            start[child] = high
        if end < branches[node] or needed > room:
            break
        skipped = 0
    return Frontier(start[: child + 1], child_rows[: start[child]], child_weights[: start[child]])
