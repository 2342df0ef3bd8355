"""What the scans for classes and for numbers share. None of it allocates."""

from gainly.core.kernels.compile import helper
from gainly.core.kernels.layout import BRANCH, CODE, BestSplits, Scores
from gainly.core.support.arrays import Floats, Ints


@helper
def sort_positions(keys: Floats, order: Ints) -> None:
    """Fill `order` with the positions of the first keys, ascending and stable. This is Shell's sort."""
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
def set_member(members: Ints, line: int, code: int, branch: int) -> None:
    members[line, CODE] = code
    members[line, BRANCH] = branch


@helper
def mark_members(codes: Ints, order: Ints, n_before: int, members: Ints) -> None:
    """Write the subsets on either side of a place in an order. The first value takes the first branch."""
    for i in range(len(order)):
        set_member(members, order[i], codes[order[i]], int(i >= n_before))
    flipped = members[0, BRANCH]
    for i in range(len(order)):
        members[i, BRANCH] ^= flipped


@helper
def note_cut(trace: Floats, below: int, above: int, gain: float, is_admissible: bool) -> None:
    """Record a cut's score. If it is scored with the missing values on each side, the better is kept."""
    if is_admissible > trace[below, 2] or (is_admissible == trace[below, 2] and gain >= trace[below, 0]):
        trace[below, 0] = gain
        trace[below, 1] = above
        trace[below, 2] = is_admissible


@helper
def keep_winner(scores: Scores, column: int, node: int, start: int, best_splits: BestSplits) -> None:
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
