"""The reasons for which a node is a leaf."""

from enum import IntEnum


class StopReason(IntEnum):
    """Why a node is a leaf. Model files hold these names in lower case."""

    SPLIT = 0  # It is no leaf.
    EMPTY = 1
    PURE = 2
    PURITY = 3  # It is as pure as the recipe's `purity` asks.
    DEPTH = 4
    TOO_FEW_ROWS = 5
    NO_CANDIDATE = 6
    NO_GAIN = 7
    MIN_GAIN = 8
    BY_HAND = 9
    UNKNOWN = 10  # Its model file gives no reason.
    NOT_YET = 11  # Step by step has not come to its split yet.
    # The others are splits that pruning has removed.
    COLLAPSED = 12  # J48's first step: the split saved no training errors.
    STOPPED_EARLY = 13
    ERROR = 14  # by C4.5's estimated errors
    REDUCED_ERROR = 15
    COST_COMPLEXITY = 16
    CP = 17  # by rpart's complexity parameter
    MAX_LEAVES = 18
    DID_NOT_HOLD = 19  # by the tests of splits on unseen rows
    NO_GROUNDS = 20  # by `simplest`
