"""The arrays of the search for a compact tree. N is distinct rows, F columns and C classes.

A tree is a matrix with a line per node, in preorder, so that a subtree is a slice. A line holds the child,
0 or 1, that each bin of the node's column goes to; then the column, or -1 at a leaf; then what is held fixed.
"""

from typing import NamedTuple

from gainly.core.support.arrays import Flags, Floats, Ints

MOST_BINS = 256  # of a column. Its last bin holds the missing values.
COLUMN = MOST_BINS
HELD = MOST_BINS + 1
LINE = MOST_BINS + 2
FREE, COLUMN_HELD, TEST_HELD = range(3)  # All above a held node is held too. A held leaf stays a leaf.

# How a leaf's loss is measured. SQUARES is the Gini index for classes, and the squared error for numbers.
ERRORS, ENTROPY, SQUARES = range(3)


class Problem(NamedTuple):
    by_row: Ints  # (N, F) uint8, each cell's bin
    by_column: Ints  # (F, N) the same
    first_bin: Ints  # (F + 1,) uint32
    is_ordered: Flags  # (F,)
    classes: Ints  # (N,) uint32; all 0 for numbers
    weights: Floats
    amounts: Floats  # what a row adds to its class: its weight, or that times its number
    n_log_n: Floats
    log_choices: Floats  # (F,) the logarithm of the number of tests to choose from
    has_shares: bool  # What a row's weight exceeds its amount by belongs to class 0.


class Objective(NamedTuple):
    """The search minimises the leaves' losses, plus allowances for having fitted noise."""

    measure: int
    costs: Floats  # (actual, predicted), or empty where each error costs 1
    prior: Floats  # (C,) what the class weights of a leaf are smoothed by, under ENTROPY
    min_leaf: float
    price: float  # of a split, for each unit of `log_choices`
    optimism: float  # A leaf is charged this many standard deviations of its errors.
    tie: float
    error_weight: float = 0.0  # Under ENTROPY, the errors or their costs are added, times this.


class Space(NamedTuple):
    """Working space. A line of statistics holds C amounts, the weight, and a loss."""

    statistics: Floats  # (bins, C + 2), all zero between nodes
    differences: Floats  # (bins, 2) the same without the amounts
    sums: Floats  # (4, C + 2)
    order: Ints  # (3, MOST_BINS + 1)
    keys: Floats  # (MOST_BINS,)
    losses: Floats  # (3, N) each row's loss where it is, where it might be, and a spare
    rows: Ints  # (2, N) uint32
    work: Ints  # (1,) steps taken so far
