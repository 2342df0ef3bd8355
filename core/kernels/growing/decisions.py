"""Decide about a level's nodes: which of them stop, and what the others test."""

import math
import sys
from typing import NamedTuple

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.layout import BRANCH, CODE, BestSplits, Codes, SplitRules, Tests
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import EPSILON

_LARGEST = sys.float_info.max


class StopRules(NamedTuple):
    """When a node is a leaf. A limit that is off is infinite."""

    is_regression: bool  # The statistics are those of a number, and not class weights.
    tolerance: float  # within which weights are equal
    most_purity: float  # the share of a node's weight that its heaviest class may have
    most_depth: float
    least_weight: float
    least_gain: float


class Decisions(NamedTuple):
    """What is to happen at each node of one level."""

    tests: Tests
    branches: Ints  # the number of children
    stop: Ints  # a `StopReason`, which is 0 at a split
    forced: Flags  # The user made the choice at this node.


@interpretable
@lean_kernel
def stop_before_scoring(statistics: Floats, depth: int, rule: StopRules, stop: Ints) -> None:
    """Fill `stop` with the reason why each node is a leaf before any column is scored, or else with SPLIT."""
    for node in range(len(stop)):
        weight = 0.0
        heaviest = 0.0
        for k in range(1 if rule.is_regression else statistics.shape[1]):
            weight = weight + statistics[node, k]
            heaviest = max(heaviest, statistics[node, k])
        # The statistics of a number end in its squared error.
        is_pure = statistics[node, 2] == 0 if rule.is_regression else weight - heaviest < rule.tolerance
        if weight < EPSILON:
            stop[node] = StopReason.EMPTY
        elif is_pure:
            stop[node] = StopReason.PURE
        elif not rule.is_regression and heaviest / weight > rule.most_purity:
            stop[node] = StopReason.PURITY
        elif depth >= rule.most_depth:
            stop[node] = StopReason.DEPTH
        elif rule.least_weight - weight > rule.tolerance:
            stop[node] = StopReason.TOO_FEW_ROWS
        else:
            stop[node] = StopReason.SPLIT


@helper
def last_code_within(codes: Codes, column: int, threshold: float) -> int:
    """The highest code whose value is at most the threshold, or -1."""
    first = low = codes.value_start[column]
    high = codes.value_start[column + 1]
    while low < high:
        middle = (low + high) // 2
        if codes.values[middle] <= threshold:
            low = middle + 1
        else:
            high = middle
    return int(low - first - 1)


@helper
def _value_below_cut(codes: Codes, j48: bool, column: int, below: int, above: int) -> float:
    """The value of the code below a cut or, in J48, the last training value up to the cut's middle.

    The cut between the numbers and the missing values lies above all numbers.
    """
    if above >= codes.n_values[column]:
        return _LARGEST
    first = codes.value_start[column]
    low = codes.values[first + below]
    high = codes.values[first + above]
    middle = low / 2 + high / 2
    if j48 and low <= middle < high:
        low = codes.values[first + last_code_within(codes, column, middle)]
    return float(low)


@interpretable
@lean_kernel
def values_below_cuts(
    codes: Codes, j48: bool, columns: Ints, below: Ints, above: Ints, values: Floats
) -> None:
    """Fill `values` with the value below each cut, which is given by its column and the codes on either side.

    In J48, that is the last training value up to the cut's middle.
    """
    for i in range(len(columns)):
        values[i] = _value_below_cut(codes, j48, columns[i], below[i], above[i])


@helper
def n_thresholds(tests: Tests, node: int) -> int:
    count = 0
    while count < tests.thresholds.shape[1] and not math.isnan(tests.thresholds[node, count]):
        count += 1
    return count


@helper
def n_branches(codes: Codes, tests: Tests, node: int) -> int:
    """The number of branches that a node's test has, with any that only missing values take."""
    n_cuts = n_thresholds(tests, node)
    if n_cuts:
        return n_cuts + 1
    start, end = tests.subset[node, 0], tests.subset[node, 1]
    count = 2 if end > start else codes.n_values[tests.column[node]]
    for line in range(start, end):
        count = max(count, tests.members[line, BRANCH] + 1)
    return int(max(count, tests.missing[node] + 1))


@helper
def complete_test(codes: Codes, two_way: bool, tests: Tests, node: int, start: int, n_members: int) -> int:
    """Fill in a node's `subset` and `missing` in `tests`, and return its number of branches.

    Its column and thresholds must be set, and its `n_members` lines of members from `start`. The last member
    may stand for its missing values.
    """
    column = tests.column[node]
    is_cut = not math.isnan(tests.thresholds[node, 0])
    end = start + n_members if column >= 0 else start
    tests.subset[node, 0] = start
    tests.subset[node, 1] = start if is_cut else end
    tests.missing[node] = -1
    if column >= 0 and codes.keeps_missing[column]:
        if end > start:
            if tests.members[end - 1, CODE] == codes.n_values[column]:
                tests.missing[node] = tests.members[end - 1, BRANCH]
        elif not (two_way or is_cut):  # With a branch for each value, the missing ones take a last branch.
            tests.missing[node] = codes.n_values[column]
    return n_branches(codes, tests, node) if column >= 0 else 0


@interpretable
@lean_kernel
def decide(
    codes: Codes, rule: SplitRules, least_gain: float, start: Ints, best: BestSplits, decisions: Decisions
) -> None:
    """Stop the nodes whose best split will not do, and give the others their tests, in `decisions`.

    `decisions` shares its columns and members with `best`, and `start` is where each node's rows start in the
    level. A threshold is left at the value below the cut, for the caller to move to the midpoint.
    """
    stop = decisions.stop
    for node in range(len(stop)):
        if stop[node] == 0 and best.candidates[node] == 0:
            stop[node] = StopReason.NO_CANDIDATE
        elif stop[node] == 0 and best.column[node] < 0:
            stop[node] = StopReason.NO_GAIN
        elif stop[node] == 0 and best.gain[node] < least_gain:
            stop[node] = StopReason.MIN_GAIN
        if stop[node]:
            best.column[node] = best.below[node] = -1
        column = best.column[node]
        below = best.below[node]
        above = best.above[node]
        decisions.tests.thresholds[node, 0] = (
            _value_below_cut(codes, rule.j48, column, below, above) if below >= 0 else math.nan
        )
        decisions.branches[node] = complete_test(
            codes, rule.two_way, decisions.tests, node, start[node], best.n_members[node]
        )
