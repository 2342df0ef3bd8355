"""The arrays with which a tree that keeps trends is grown. F is columns, C classes, and M the most nodes."""

from typing import NamedTuple

from gainly.core.kernels.layout import Codes, SplitRules
from gainly.core.support.arrays import Flags, Floats, Ints

# A column's cuts are divided into this many stretches. The best cut in each is a candidate, since the very
# best may break a trend. Where values are missing, they are tried on each side.
STRETCHES = 8
CANDIDATES_PER_COLUMN = 2 * STRETCHES
# A region's categories are bits. They share these, which can only make regions seem to meet.
VALUE_BITS = 62
EVERY_VALUE = (1 << VALUE_BITS) - 1
UNSEEN, MISSING = 1, 2  # the bits of `Regions.others`
# The entries of `Growth.counts`
N_NODES, N_LEAVES, N_SUBSETS, N_SCORED, N_QUEUED, N_LISTS = range(6)
# A candidate's fields. Its number tells its column, and settles ties. For a category without an order, BELOW
# is the place of the last value on the first side, when the node's values are ordered by a class's share.
NUMBER, BELOW, ABOVE, MISSING_SIDE, LARGER_SIDE = range(5)


class Problem(NamedTuple):
    """The rows to grow on, and what the tree must keep to."""

    codes: Codes
    classes: Ints
    numbers: Floats  # the target under regression, and else empty
    weights: Floats
    rule: SplitRules
    logs: Floats  # as in `Data.n_log_n`
    positive: int  # the class whose rate must keep the trends; -1 under regression
    trend_columns: Ints
    trend_signs: Ints  # 1 if the rate must rise with the column, and -1 if it must fall
    others_follow_missing: bool  # If not, a new value follows the largest branch.
    most_depth: float
    least_to_split: float  # the weight that a node needs
    asks_for_cuts: Flags  # (F,) The caller chooses this column's cut points, which are not plain midpoints.


class Regions(NamedTuple):
    """Several sets of one column's values. Numbers, and the codes of ordered values, lie in (low, high]."""

    low: Floats
    high: Floats
    values: Ints  # a bit for each category, and none if no known value belongs
    others: Ints  # the bits UNSEEN and MISSING


class Growth(NamedTuple):
    """A tree as it grows. A node's children lie side by side, in the order in which they were made."""

    counts: Ints
    rows: Ints  # int32, node by node
    by_code: Ints  # (wide columns, rows) int32: each node's rows by a column's codes; empty while copying
    start: Ints  # (M,) where a node's rows start
    end: Ints
    parent: Ints
    depth: Ints
    first_child: Ints
    branches: Ints  # 0 at a leaf
    column: Ints
    thresholds: Floats  # (M, the most that a node has) ascending, and then NaN
    missing: Ints  # the branch for missing values
    subset: Ints  # a category's line in `sides`
    sides: Ints  # (splits of a category, codes) int16, the branch that each code takes
    is_forced: Flags
    statistics: Floats
    rate: Floats  # what must keep the trends: the mean, or the rate of the class of interest
    rate_bounds: Floats  # (M, 2) No leaf at or under the node has a lower rate, or a higher one.
    reach: Regions  # (M,) the values in its parent's column that can reach a node


class Queue(NamedTuple):
    """The leaves that can be split, each with a list of its best candidates that have not been tried."""

    heap: Ints  # of leaves, with the one whose next candidate gains most on top
    list_of: Ints  # (M,) the number of a leaf's list, or -1
    next_gain: Floats  # (M,)
    gains: Floats  # (lists, length) descending
    fields: Ints  # (lists, length, 5) int32
    position: Ints  # (lists,) of the next candidate
    n_found: Ints  # (lists,) It exceeds the length if some did not fit.


class Space(NamedTuple):
    """Working space."""

    branch_of_row: Ints  # int16, for every row of the dataset
    rows: Ints  # int32
    weights: Floats
    by_branch: Ints  # (3, most branches + 1) where each starts, where its next row goes, and its last code
    branch_weights: Floats
    table: Floats  # (most codes, C) the class weights of the values that are present
    cells: Floats  # the same memory as one line
    present: Ints  # their codes
    order: Ints  # their positions, in the order in which they are cut
    keys: Floats  # by which they are ordered
    by_class: Floats  # (3, C) the weights of the missing values, of all values, and of those before a cut
    region: Regions  # (F,) of one leaf. Between uses it holds every value.
    pending: Ints  # (M,) a stack of nodes
    pending_ranges: Floats  # (M, 2) their ranges in the trend's column
