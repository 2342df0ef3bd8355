"""What the scans for classes and for numbers share. None of it allocates."""

from gainly.core.kernels.compile import helper
from gainly.core.kernels.layout import BRANCH, CODE, BestSplits, Scores
from gainly.core.support.arrays import Floats, Ints


@helper
def sort_positions(keys: Floats, order: Ints) -> None:
    """Fill `order` with the positions that sort the first `len(order)` keys, as a stable argsort would.

    This is Shell's sort.
    """
    for i in range(len(order)):
        order[i] = i
    gap = 1
    while 3 * gap < len(order):
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(order)):
            moved = order[i]
            j = i
            while j >= gap and (
                keys[order[j - gap]] > keys[moved]
                or (keys[order[j - gap]] == keys[moved] and order[j - gap] > moved)
            ):
                order[j] = order[j - gap]
                j -= gap
            order[j] = moved
        gap //= 3


@helper
def count_turns(is_ordered: bool, lists_missing: bool) -> int:
    """Count the fixed orders in which a category's values are tried. An unordered category has none.

    An ordered one has its own order. If its missing values count as a value, they come last in that, and
    first in a second order.
    """
    if not is_ordered:
        return 0
    return 2 if lists_missing else 1


@helper
def set_member(members: Ints, line: int, code: int, branch: int) -> None:
    """Record in one line of `members` that the value with this code takes this branch."""
    members[line, CODE] = code
    members[line, BRANCH] = branch


@helper
def mark_members(codes: Ints, order: Ints, n_before: int, members: Ints) -> None:
    """Write two subsets into `members`: the first `n_before` values in `order`, and the rest.

    The subset that holds the lowest code takes the first branch.
    """
    for i in range(len(order)):
        set_member(members, order[i], codes[order[i]], int(i >= n_before))
    flipped = members[0, BRANCH]
    for i in range(len(order)):
        members[i, BRANCH] ^= flipped


@helper
def note_cut(trace: Floats, below: int, above: int, gain: float, is_admissible: bool) -> None:
    """Record a cut in `trace[below]`, as its gain, the code above it and whether it is admissible.

    If the cut is scored with the missing values on each side in turn, the better of the two is kept.
    """
    if is_admissible > trace[below, 2] or (is_admissible == trace[below, 2] and gain >= trace[below, 0]):
        trace[below, 0] = gain
        trace[below, 1] = above
        trace[below, 2] = is_admissible


@helper
def keep_winner(scores: Scores, column: int, node: int, start: int, best_splits: BestSplits) -> None:
    """Copy the winning column's split from `scores` into `best_splits`. A column of -1 means no winner.

    `start` is where the node's rows start in the level, and so where its members go.
    """
    best_splits.column[node] = column
    if column >= 0:
        best_splits.gain[node] = scores.gain[column]
        best_splits.n_members[node] = scores.n_members[column]
        best_splits.below[node] = scores.below[column]
        best_splits.above[node] = scores.above[column]
        for i in range(scores.n_members[column]):
            line = scores.member_start[column] + i
            set_member(
                best_splits.members, start + i, scores.members[line, CODE], scores.members[line, BRANCH]
            )
