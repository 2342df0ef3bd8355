"""Build the arrays of `Tests` from one node's test at a time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gainly.core.kernels.layout import Tests
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints

# The most thresholds that one split may have. Every node has room for as many as the tree's widest split.
MOST_THRESHOLDS = limits.SPLIT_EDGES.most + 1  # A branch for missing values takes one more.


def as_members(codes: ArrayLike, branches: ArrayLike) -> Ints:
    """Make the lines of `Tests.members` that send each of these codes down its branch."""
    return np.column_stack([codes, branches]).astype(np.int32)


NO_MEMBERS = as_members([], [])


def member_lines(starts: Ints, counts: Ints) -> Ints:
    """List the positions in `Tests.members` of several nodes' lines, end to end.

    For example, the starts [5, 20] and the counts [2, 3] give [5, 6, 20, 21, 22].
    """
    starts_in_result = np.cumsum(counts) - counts
    return np.asarray(np.repeat(starts - starts_in_result, counts) + np.arange(counts.sum()))


class NodeTest(NamedTuple):
    """One node's test, with the fields of `Tests`. The defaults make a leaf."""

    column: int = -1
    thresholds: Sequence[float] = ()
    members: Ints = NO_MEMBERS
    missing: int = -1


def stack_tests(nodes: Sequence[NodeTest]) -> Tests:
    """Lay the tests of several nodes out as the kernels take them."""
    widest = max(len(node.thresholds) for node in nodes)
    thresholds = np.full((len(nodes), max(widest, 1)), np.nan)
    for line, node in zip(thresholds, nodes, strict=True):
        line[: len(node.thresholds)] = node.thresholds
    ends = np.cumsum([0, *(len(node.members) for node in nodes)])
    return Tests(
        column=np.array([node.column for node in nodes], np.int64),
        thresholds=thresholds,
        subset=np.stack([ends[:-1], ends[1:]], axis=1),
        members=np.concatenate([node.members for node in nodes]),
        missing=np.array([node.missing for node in nodes], np.int64),
    )


def widened(thresholds: Floats, width: int) -> Floats:
    """Give several nodes' thresholds with room for at least `width` of them at each node."""
    n_added = width - thresholds.shape[1]
    return np.pad(thresholds, [(0, 0), (0, n_added)], constant_values=np.nan) if n_added > 0 else thresholds


def with_tests(tests: Tests, replacements: Mapping[int, NodeTest]) -> Tests:
    """Give `tests` with other tests at some of the nodes."""
    if not replacements:
        return tests
    nodes = list(replacements)
    new = stack_tests(list(replacements.values()))
    column = tests.column.copy()
    thresholds = widened(tests.thresholds, new.thresholds.shape[1]).copy()
    subset = tests.subset.copy()
    missing = tests.missing.copy()
    column[nodes] = new.column
    thresholds[nodes] = widened(new.thresholds, thresholds.shape[1])
    subset[nodes] = new.subset + len(tests.members)
    missing[nodes] = new.missing
    return Tests(column, thresholds, subset, np.concatenate([tests.members, new.members]), missing)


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
