"""The reasons for which a node is a leaf."""

from enum import IntEnum


class StopReason(IntEnum):
    """Why a node is a leaf. Model files hold these names in lower case."""

    SPLIT = 0
    EMPTY = 1
    PURE = 2
    PURITY = 3
    DEPTH = 4
    TOO_FEW_ROWS = 5
    NO_CANDIDATE = 6
    NO_GAIN = 7
    MIN_GAIN = 8
    BY_HAND = 9
    UNKNOWN = 10
    NOT_YET = 11
    COLLAPSED = 12
    STOPPED_EARLY = 13
    ERROR = 14
    REDUCED_ERROR = 15
    COST_COMPLEXITY = 16
    CP = 17
    MAX_LEAVES = 18
    DID_NOT_HOLD = 19
