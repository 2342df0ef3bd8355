"""Turn the best splits of a level's nodes into their tests."""

import math

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.layout import BestSplits, Codes, Tests
from gainly.core.support.arrays import Ints


@interpretable
@lean_kernel
def stop_without_gain(best: BestSplits, least_gain: float, reasons: Ints, stop: Ints) -> None:
    """Stop the nodes without a candidate, without a gain or with too little, for those three `reasons`.

    A node that stops, for these or an earlier reason, is left without a column and a cut.
    """
    for node in range(len(stop)):
        if stop[node] == 0 and best.candidates[node] == 0:
            stop[node] = reasons[0]
        elif stop[node] == 0 and best.column[node] < 0:
            stop[node] = reasons[1]
        elif stop[node] == 0 and best.gain[node] < least_gain:
            stop[node] = reasons[2]
        if stop[node]:
            best.column[node] = best.below[node] = -1


@interpretable
@lean_kernel
def complete_tests(codes: Codes, two_way: bool, start: Ints, n_members: Ints, tests: Tests) -> None:
    """Fill in each test's `subset` and `missing`. A node's last member may stand for its missing values."""
    for node in range(len(tests.column)):
        column, is_cut = tests.column[node], not math.isnan(tests.threshold[node])
        end = start[node] + n_members[node] * (column >= 0)
        tests.subset[node, 0], tests.subset[node, 1] = start[node], start[node] if is_cut else end
        tests.missing[node] = -1
        if column < 0 or not codes.keeps_missing[column]:
            continue
        if end > start[node]:
            last = tests.members[end - 1]
            tests.missing[node] = last & 1 if last >> 1 == codes.n_values[column] else -1
        elif not (two_way or is_cut):
            tests.missing[node] = codes.n_values[column]


@helper
def n_branches(codes: Codes, tests: Tests, node: int) -> int:
    if not math.isnan(tests.threshold[node]) or tests.subset[node, 1] > tests.subset[node, 0]:
        return 2
    return int(max(codes.n_values[tests.column[node]], tests.missing[node] + 1))


@interpretable
@lean_kernel
def count_branches(codes: Codes, tests: Tests, branches: Ints) -> None:
    for node in range(len(branches)):
        branches[node] = n_branches(codes, tests, node) if tests.column[node] >= 0 else 0
