"""Suggest groups for a category's values."""

from collections.abc import Sequence

import numpy as np

from gainly.core.preparing.optimal_cuts import best_cuts_within_reach
from gainly.core.support.arrays import Numbers
from gainly.core.support.names import free_name

Groups = dict[str, list[str]]  # each group's name, and its values


def counted_name(member: str, size: int) -> str:
    """Name a group by one member and the number of the others, as in "Sales +2"."""
    return f"{member} +{size - 1}"


def range_name(first: str, last: str) -> str:
    return f"{first} – {last}"


def merge_rare(values: Sequence[str], counts: Numbers, fewer_than: int) -> Groups:
    """Put the values with fewer rows than this into one group, if there are at least two.

    `counts` is (values, classes).
    """
    rare = [value for value, rows in zip(values, counts.sum(axis=1), strict=True) if rows < fewer_than]
    return {free_name("rare", values): rare} if len(rare) > 1 else {}


def best_groups(
    values: Sequence[str],
    counts: Numbers,
    n_groups: int,
    is_regression: bool = False,
    is_ordered: bool = False,
) -> Groups:
    """Put a category's values into at most `n_groups` groups with a high gain. `counts` is (values, classes).

    The values are ordered along the first principal component of their class shares, and that order is cut.
    With two classes this is the order of one class's share, in which the best groups are known to be runs
    (Breiman and others), so the result is exact. With more it is the heuristic of Coppersmith and others.
    Values that are ordered already keep their order.
    """
    if not len(values):
        return {}
    rows = counts.sum(axis=1)
    centred = counts / rows[:, None] - counts.sum(axis=0) / rows.sum()
    _, eigenvectors = np.linalg.eigh((centred * rows[:, None]).T @ centred)
    first_component = eigenvectors[:, -1]
    sort_keys = np.arange(len(values)) if is_ordered else (centred @ first_component).round(12)
    # Values with the same mix belong together, and merging them first keeps thousands of rare ones exact.
    places, place_of = np.unique(sort_keys, return_inverse=True)
    merged = np.zeros((len(places), counts.shape[1]))
    np.add.at(merged, place_of, counts)
    cuts, _ = best_cuts_within_reach(merged, n_groups, is_regression)
    group_of = np.searchsorted(cuts, place_of, side="right")
    commonest_first = np.argsort(-rows, kind="stable")
    groups: Groups = {}
    for group in np.unique(group_of):
        members = [values[i] for i in commonest_first if group_of[i] == group]
        if is_ordered:
            members = [value for value in values if value in members]
            name = range_name(members[0], members[-1])
        else:
            name = counted_name(members[0], len(members))
        name = members[0] if len(members) == 1 else free_name(name, values)
        groups[name] = members
    return groups
