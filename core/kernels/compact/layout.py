"""The arrays of the search for a compact tree. N is distinct rows, F columns and C classes.

A tree is a matrix with a line per node, in preorder, so that a subtree is a slice. A line holds the child,
0 or 1, that each bin of the node's column goes to; then the column, or -1 at a leaf; then what is held fixed.
A split's first child is the next line, and its second child follows the first child's subtree.
"""

from typing import NamedTuple

from gainly.core.support.arrays import Flags, Floats, Ints

MOST_BINS = 256  # of a column. Its last bin holds the missing values.
COLUMN = MOST_BINS  # where a line holds its node's column
HELD = MOST_BINS + 1  # where a line holds FREE, COLUMN_HELD, TEST_HELD or PART_HELD
LINE = MOST_BINS + 2  # the length of a line

# What the search may not change at a node: nothing, its column, or its whole test.
# All above a held node is held too. A held leaf stays a leaf.
# A forced split with more than two branches is several two-way tests. Those below its first are PART_HELD.
FREE, COLUMN_HELD, TEST_HELD, PART_HELD = range(4)

# How a leaf's loss is measured. SQUARES is the Gini index for classes, and the squared error for numbers.
ERRORS, ENTROPY, SQUARES = range(3)


class Problem(NamedTuple):
    """The training rows as the search sees them: each cell as a bin, and equal rows merged into one."""

    by_row: Ints  # (N, F) uint8, each cell's bin
    by_column: Ints  # (F, N) `by_row` transposed
    first_bin: Ints  # (F + 1,) uint32, where each column's bins start in `Space.statistics`
    is_ordered: Flags  # (F,)
    classes: Ints  # (N,) uint32; all 0 for numbers
    weights: Floats
    amounts: Floats  # what a row adds to its class: its weight, or that times its number
    n_log_n: Floats  # k ln k for whole numbers k
    log_choices: Floats  # (F,) the logarithm of the number of tests to choose from
    has_shares: bool  # A row gives only its amount to its class, and the rest of its weight to class 0.


class Objective(NamedTuple):
    """The score that the search minimises: the leaves' losses, plus allowances for having fitted noise."""

    measure: int  # ERRORS, ENTROPY or SQUARES
    costs: Floats  # (actual, predicted), or empty where each error costs 1
    prior: Floats  # (C,) what the class weights of a leaf are smoothed by, under ENTROPY
    min_leaf: float  # the least weight of a leaf
    price: float  # of a split, for each unit of `log_choices`
    optimism: float  # A leaf is charged this many standard deviations of its errors.
    tie: float  # Scores that differ by no more are equal.
    error_weight: float = 0.0  # Under ENTROPY, the errors or their costs are added, times this.


class Space(NamedTuple):
    """Working space. A line of statistics holds C amounts, the weight, and a loss."""

    statistics: Floats  # (bins, C + 2), all zero between nodes
    differences: Floats  # (bins, 2) only the weight and the loss, for a test between two subtrees
    sums: Floats  # (4, C + 2) the node's statistics, its two sides', and the classes left to order values by
    order: Ints  # (3, MOST_BINS + 1) the bins that have rows, those bins sorted, and a held column
    keys: Floats  # (MOST_BINS,) what a category's bins are sorted by
    losses: Floats  # (3, N) each row's loss where it is, where it might be, and a spare
    rows: Ints  # (2, N) uint32, a list of rows to work on, and a spare for `divide`
    work: Ints  # (1,) the effort so far, in steps. A step is about the time to count one cell.
