"""CHAID as docs/algorithms.md states it, slowly and obviously, on scipy's tests."""

import math
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import special, stats

MISSING = 1000


def categories_of(column):
    """Number a column's categories, with MISSING for the missing values."""
    if column.dtype.kind == "f":
        known = column.dropna()
        return (
            (-(-10 * known.rank(method="max") // len(known))).reindex(column.index).fillna(MISSING).to_numpy()
        )
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, MISSING, codes)


def p_of(groups, x, y):
    parts = [y[np.isin(x, group)] for group in groups]
    if len(parts) < 2:
        return 1.0
    if y.dtype.kind == "f":
        return stats.f_oneway(*parts).pvalue if sum(map(len, parts)) > len(parts) else 1.0
    counts = np.array([np.bincount(part, minlength=y.max() + 1) for part in parts])
    return stats.chi2_contingency(counts[:, counts.any(axis=0)], correction=False).pvalue


def joined(groups, first, second):
    return sorted([group for group in groups if group not in (first, second)] + [sorted(first + second)])


def merged(x, y, is_ordered):
    """Give a column's groups and their adjusted p."""
    groups = [[value] for value in np.unique(x)]
    c = len(groups)
    floats = is_ordered and groups[-1] == [MISSING]
    groups = groups[:-1] if floats else groups
    while len(groups) > 2:
        pair = max(
            pairwise(groups) if is_ordered else combinations(groups, 2), key=lambda pair: p_of(pair, x, y)
        )
        if p_of(pair, x, y) <= 0.05:
            break
        groups = joined(groups, *pair)
    if floats:
        partner = max(groups, key=lambda group: p_of([group, [MISSING]], x, y))
        groups = [*groups, [MISSING]]
        if p_of(joined(groups, partner, [MISSING]), x, y) <= p_of(groups, x, y) and len(groups) > 2:
            groups = joined(groups, partner, [MISSING])
    r = len(groups)
    if floats:
        ways = math.comb(c - 2, r - 2) + r * math.comb(c - 2, r - 1)
    else:
        ways = math.comb(c - 1, r - 1) if is_ordered else special.stirling2(c, r, exact=True)
    return groups, p_of(groups, x, y) * ways


def without_small_groups(groups, x, y, is_ordered, min_leaf):
    while len(groups) > 1:
        small = min(groups, key=lambda group: np.isin(x, group).sum())
        if np.isin(x, small).sum() >= min_leaf:
            break
        at = groups.index(small)
        others = [
            group
            for place, group in enumerate(groups)
            if place != at and (not is_ordered or abs(place - at) == 1 or [MISSING] in (group, small))
        ]
        p_values = [p_of([small, group], x, y) for group in others]
        groups = joined(groups, small, others[int(np.argmax(p_values))])
    return groups


def leaves(features, y, max_depth, min_leaf):
    """Number each row's leaf, in order of first appearance."""
    columns = [(categories_of(column), column.dtype.kind == "f") for _, column in features.items()]
    leaf = np.zeros(len(y), int)
    waiting = [(np.arange(len(y)), 0)]
    for number, (rows, depth) in enumerate(waiting):
        leaf[rows] = number
        if depth == max_depth or len(rows) < 2 * min_leaf:
            continue
        varying = [(x[rows], is_ordered) for x, is_ordered in columns if np.ptp(x[rows])]
        options = [(*merged(x, y[rows], is_ordered), x, is_ordered) for x, is_ordered in varying]
        groups, p, x, is_ordered = min(options, key=lambda option: option[1])
        groups = without_small_groups(groups, x, y[rows], is_ordered, min_leaf)
        if p <= 0.05 and len(groups) > 1:
            waiting += [(rows[np.isin(x, group)], depth + 1) for group in groups]
    return pd.factorize(leaf)[0]
