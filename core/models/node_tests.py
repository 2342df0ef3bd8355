"""Build the arrays of `Tests` from one node's test at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gainly.core.kernels.layout import Tests
from gainly.core.support.arrays import Ints

MOST_THRESHOLDS = 63  # of one split. Every node of a tree has room for as many as its widest split has.


def as_members(codes: ArrayLike, branches: ArrayLike) -> Ints:
    """The lines of `Tests.members` that send each of these codes down its branch."""
    return np.column_stack([codes, branches]).astype(np.int32)


NO_MEMBERS = as_members([], [])


def member_lines(starts: Ints, counts: Ints) -> Ints:
    """The lines of `Tests.members` of several nodes, end to end, from where each starts and its count."""
    before = np.cumsum(counts) - counts
    return np.asarray(np.repeat(starts - before, counts) + np.arange(counts.sum()))


class NodeTest(NamedTuple):
    """One node's test, with the fields of `Tests`. The defaults make a leaf."""

    column: int = -1
    thresholds: Sequence[float] = ()
    members: Ints = NO_MEMBERS
    missing: int = -1


def as_arrays(nodes: Sequence[NodeTest]) -> Tests:
    """Lay the tests of several nodes out as the kernels take them."""
    widest = max(len(node.thresholds) for node in nodes)
    thresholds = np.full((len(nodes), max(widest, 1)), np.nan)
    for line, node in zip(thresholds, nodes, strict=True):
        line[: len(node.thresholds)] = node.thresholds
    ends = np.cumsum([0, *(len(node.members) for node in nodes)])
    return Tests(
        np.array([node.column for node in nodes], np.int64),
        thresholds,
        np.stack([ends[:-1], ends[1:]], axis=1),
        np.concatenate([node.members for node in nodes]),
        np.array([node.missing for node in nodes], np.int64),
    )


def node_test(tests: Tests, node: int) -> NodeTest:
    """Take one node's test out of the arrays."""
    thresholds = tests.thresholds[node]
    start, end = tests.subset[node]
    return NodeTest(
        int(tests.column[node]),
        thresholds[~np.isnan(thresholds)].tolist(),
        tests.members[start:end],
        int(tests.missing[node]),
    )
