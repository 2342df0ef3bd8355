"""The arrays that kernels take. N is rows, F columns and C classes.

A code is the integer that stands for a value of a column. A column is narrow if its codes fit in a byte, and
else wide. A row whose value is missing may be shared out: a part of its weight goes down each branch.
"""

from typing import NamedTuple

from gainly.core.support.arrays import Flags, Floats, Ints


class Codes(NamedTuple):
    """A table as integers. In a column with V values, V means missing and V + 1 an unseen category."""

    narrow: Ints  # (columns whose codes fit a byte, N) uint8
    wide: Ints  # (the other columns, N) int32
    slot: Ints  # (F,) a column's place in `narrow`, or the complement (~) of its place in `wide`
    n_values: Ints  # (F,) V for each column
    is_number: Flags  # (F,) its codes stand for numbers, which the search cuts at a threshold
    is_ordered: Flags  # (F,) a number, or a category whose two-way splits join only neighbours
    keeps_missing: Flags  # (F,) its missing values count as one more value, and are not shared out
    values: Floats  # the ascending values of each number column, end to end
    value_start: Ints  # (F + 1,) where each column starts in `values`

    def of(self, column: int) -> Ints:
        """Give every row's code in one column."""
        slot = self.slot[column]
        codes: Ints = self.narrow[slot] if slot >= 0 else self.wide[~slot]
        return codes


class Bins(NamedTuple):
    """The narrow columns row by row, for counting them all in one pass.

    A category with two values and none missing is a flag, and takes one bit. The other columns list their
    bins, except that of the commonest code, which subtraction recovers.
    """

    flagged: Ints  # uint32, the column of each flag
    unflagged: Ints  # the columns that are not flags
    flags: Ints  # (N, words) uint64; flag 64 w + 8 i + j is bit i of byte j of word w
    start: Ints  # (F + 1,) code k of column j is bin start[j] + k; flags and wide columns have no bins
    commonest: Ints  # (F,) each column's commonest code
    row_start: Ints  # (N + 1,) where each row starts in `of_rows`
    of_rows: Ints  # the bins of each row, end to end, uint32


class Data(NamedTuple):
    """The training rows, in the forms that scoring and splitting read."""

    codes: Codes
    bins: Bins
    classes: Ints  # (N,) int32
    n_classes: int
    many_valued: Flags  # (F,) categories that J48 leaves out of the average gain
    n_log_n: Floats  # (N + 1,) k log2 k


class Frontier(NamedTuple):
    """The rows of several nodes, end to end. A row with a missing value can be in several of them."""

    start: Ints  # (nodes + 1,) where each node starts in `rows` and `weights`
    rows: Ints  # int32
    weights: Floats


# A member is one value of a subset. An array of members has a line for each, with these two columns.
CODE, BRANCH = range(2)


class Tests(NamedTuple):
    """How each of several nodes shares out its rows.

    A number is cut into ranges at its thresholds. The values of a category are sorted into subsets by its
    members. A node with neither has a branch for each value.
    """

    column: Ints  # -1 at a leaf
    thresholds: Floats  # (nodes, the most that a node has) ascending, and then NaN
    subset: Ints  # (nodes, 2) the start and the end of each node's lines in `members`
    members: Ints  # (lines, 2) int32: the values that reached each node, by ascending code
    missing: Ints  # the branch for missing values, or -1 where they are shared out


class Nodes(NamedTuple):
    """A tree, root first. A node's children lie side by side, after it."""

    statistics: Floats  # (nodes, C) class weights, or (nodes, 3) the weight, the mean and the squared error
    tests: Tests
    others: Ints  # the branch for a value that no subset names
    first_child: Ints
    branches: Ints  # the number of children
    stop: Ints  # 0 at a split, else why the node is a leaf


class SplitRules(NamedTuple):
    """How candidates are scored and chosen."""

    criterion: int  # a code from `recipe/criteria.py`
    above_average: bool  # Only a candidate with at least the average gain can win.
    j48: bool  # Follow the rules of J48, which is Weka's C4.5.
    min_leaf: float  # the least weight that two of the branches must each get
    tolerance: float  # Weights that differ by less are equal.
    tie: float  # Scores that differ by no more are equal.
    two_way: bool  # A category is split into two subsets.


# The verdicts: what became of a column at a node. The first two are candidates. PENALISED means that J48's
# penalty for the number of cuts left it no gain.
ELIGIBLE, BELOW_AVERAGE, ONE_VALUE, TOO_FEW_ROWS, PENALISED = range(5)


class Scores(NamedTuple):
    """The scores at a node, one entry per column. They mean nothing where the verdict is ONE_VALUE."""

    verdict: Ints
    gain: Floats  # after the penalty
    penalty: Floats  # J48's, for a number: log2(admissible cuts) / the node's weight
    split_information: Floats
    ratio: Floats  # the gain ratio
    score: Floats  # what the criterion ranks by
    known: Floats  # the weight of the rows that have a value
    below: Ints  # for a number, the codes on either side of the best cut; -1 if there is none
    above: Ints
    n_members: Ints  # how many lines of `members` hold a column's best subsets
    member_start: Ints  # where those lines start
    members: Ints  # As in `Tests`. A number that keeps its missing values has one member, for them.


class BestSplits(NamedTuple):
    """The best split of each node of a level."""

    column: Ints  # -1 if none wins
    gain: Floats
    below: Ints  # for a number, the codes on either side of the cut
    above: Ints
    candidates: Ints  # how many columns were candidates
    n_members: Ints  # how many lines of `members` the node has
    members: Ints  # As in `Tests`. A node's lines start at the position where its rows do in the level.
