"""Merge a column's categories at a node, by Kass's rules. docs/algorithms.md states them."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.chaid.group_tests import (
    OBSERVATIONS,
    OUTCOME,
    SQUARED_WEIGHTS,
    WEIGHT,
    compare_groups,
)
from gainly.core.kernels.chaid.p_values import log_ways_to_group
from gainly.core.kernels.compile import helper, lean_kernel, subroutine
from gainly.core.kernels.growing.partition import code_of
from gainly.core.kernels.layout import Codes
from gainly.core.support.arrays import Flags, Floats, Ints

MOST_CATEGORIES = 1_000  # A column with more at a node is passed over: merging takes cubic time.

# The figures of a column's test, as the places in its line of results.
N_CATEGORIES, N_GROUPS, STATISTIC, FREEDOM, FREEDOM_WITHIN, LOG_P, LOG_WAYS, N_FIGURES = range(8)

# The two stages at which a column is tested: before its small groups are merged away, and after.
BEFORE, AFTER = range(2)

# Why two groups were merged.
ALIKE, FLOATING, TOO_SMALL = range(3)


class Categories(NamedTuple):
    """How the columns' codes become categories. After a column's categories comes one for missing values."""

    n_known: Ints  # (F,) the number of categories for known values
    is_ordered: Flags  # (F,)
    of_value: Ints  # the category of each entry of `Codes.values`


class NodeRows(NamedTuple):
    """A node's rows, with what each adds to the sums of its group."""

    rows: Ints
    observations: Floats
    weights: Floats
    squared_weights: Floats
    classes: Ints
    numbers: Floats  # under regression, the target in standard units. Otherwise it is empty.


class MergeRules(NamedTuple):
    is_regression: bool
    log_significance: float  # Two groups are merged if the logarithm of their p is above this.
    min_leaf: float  # After the test, smaller groups are merged away.


class Merging(NamedTuple):
    """Working space, which is left with the last column's details. A group goes by its first category."""

    sums: Floats  # (categories + 2, sums) by category, and then by group. The last line is spare.
    groups: Ints  # those that remain, in order
    chosen: Ints  # the groups of one test
    pair_log_p: Floats  # (groups, groups) by their places in `slots`
    slots: Ints  # by category
    merges: Ints  # (merges, 3) the group that stays, the one that joins it, and why
    merge_log_p: Floats
    stirling: Floats


@helper
def _sum_by_category(codes: Codes, categories: Categories, column: int, node: NodeRows, sums: Floats) -> None:
    missing_code = codes.n_values[column]
    missing_category = categories.n_known[column]
    first_value = codes.value_start[column]
    is_number = codes.is_number[column]
    for category in range(missing_category + 1):
        for place in range(sums.shape[1]):
            sums[category, place] = 0.0
    for i in range(len(node.rows)):
        code = code_of(codes, column, node.rows[i])
        if is_number:
            code = missing_category if code == missing_code else categories.of_value[first_value + code]
        line = np.uint32(code)
        weight = node.weights[i]
        sums[line, OBSERVATIONS] += node.observations[i]
        sums[line, WEIGHT] += weight
        sums[line, SQUARED_WEIGHTS] += node.squared_weights[i]
        if len(node.numbers):
            sums[line, OUTCOME] += weight * node.numbers[i]
            sums[line, OUTCOME + 1] += weight * node.numbers[i] ** 2
        else:
            sums[line, np.uint32(OUTCOME + node.classes[i])] += weight


@subroutine
def _pair_log_p(work: Merging, first: int, second: int, is_regression: bool, design_effect: float) -> float:
    """Test the groups at two positions of `work.groups`."""
    work.chosen[0] = work.groups[first]
    work.chosen[1] = work.groups[second]
    return compare_groups(work.sums, work.chosen[:2], is_regression, design_effect)[3]


@subroutine
def _merge(
    work: Merging, n_groups: int, n_merges: int, pair: tuple[int, int], why: int, log_p: float
) -> None:
    """Merge the groups at two positions of `work.groups` into the earlier one, and record that."""
    staying = work.groups[min(pair)]
    joining = work.groups[max(pair)]
    for place in range(work.sums.shape[1]):
        work.sums[staying, place] += work.sums[joining, place]
    for position in range(max(pair), n_groups - 1):
        work.groups[position] = work.groups[position + 1]
    work.merges[n_merges, 0] = staying
    work.merges[n_merges, 1] = joining
    work.merges[n_merges, 2] = why
    work.merge_log_p[n_merges] = log_p


@subroutine
def _merge_alike(
    work: Merging, n_categories: int, n_aside: int, is_ordered: bool, rules: MergeRules, design_effect: float
) -> int:
    """Merge the most alike pair for as long as it does not differ. Return the number of groups left.

    The last `n_aside` categories take no part.
    """
    n_groups = n_categories
    changed = -1  # the position of the group that was merged last. At first, no pair has been tested.
    while n_groups - n_aside > 2:
        best_pair = (0, 1)
        best_log_p = -math.inf
        for first in range(n_groups - n_aside - 1):
            known_log_p = work.pair_log_p[work.slots[work.groups[first]]]
            for second in range(first + 1, first + 2 if is_ordered else n_groups - n_aside):
                slot = work.slots[work.groups[second]]
                if changed < 0 or changed in (first, second):
                    known_log_p[slot] = _pair_log_p(work, first, second, rules.is_regression, design_effect)
                if known_log_p[slot] > best_log_p:
                    best_log_p = known_log_p[slot]
                    best_pair = (first, second)
        if best_log_p <= rules.log_significance:
            break
        _merge(work, n_groups, n_categories - n_groups, best_pair, ALIKE, best_log_p)
        n_groups -= 1
        changed = best_pair[0]
    return n_groups


@subroutine
def _most_alike(
    work: Merging,
    n_groups: int,
    position: int,
    is_ordered: bool,
    floating: int,
    rules: MergeRules,
    effect: float,
) -> tuple[int, float]:
    """Find the group most like the one at `position`, among those that it may join, and their log p.

    `floating` is the position of the floating category if that stands alone, and else -1.
    """
    best = -1
    best_log_p = -math.inf
    for other in range(n_groups):
        may_join = not is_ordered or abs(other - position) == 1 or floating in (position, other)
        if other != position and may_join:
            log_p = _pair_log_p(work, position, other, rules.is_regression, effect)
            if best < 0 or log_p > best_log_p:
                best = other
                best_log_p = log_p
    return best, best_log_p


@subroutine
def _place_floating(
    work: Merging, n_categories: int, n_groups: int, rules: MergeRules, effect: float
) -> bool:
    """Let the last group join the one most like it, unless that weakens the test. Return whether it did."""
    floating = n_groups - 1
    partner, pair_log_p = _most_alike(work, n_groups, floating, True, floating, rules, effect)
    spare = len(work.sums) - 1
    for place in range(work.sums.shape[1]):
        work.sums[spare, place] = (
            work.sums[work.groups[partner], place] + work.sums[work.groups[floating], place]
        )
    for position in range(floating):
        work.chosen[position] = spare if position == partner else work.groups[position]
    joined_log_p = compare_groups(work.sums, work.chosen[:floating], rules.is_regression, effect)[3]
    alone_log_p = compare_groups(work.sums, work.groups[:n_groups], rules.is_regression, effect)[3]
    if joined_log_p > alone_log_p:
        return False
    _merge(work, n_groups, n_categories - n_groups, (partner, floating), FLOATING, pair_log_p)
    return True


@subroutine
def _merge_small(
    work: Merging,
    n_categories: int,
    n_groups: int,
    is_ordered: bool,
    missing: int,
    rules: MergeRules,
    effect: float,
) -> int:
    """Merge away the groups that are too small, the smallest first. Return the number of groups left."""
    while n_groups > 1:
        smallest = 0
        for position in range(n_groups):
            if (
                work.sums[work.groups[position], OBSERVATIONS]
                < work.sums[work.groups[smallest], OBSERVATIONS]
            ):
                smallest = position
        if work.sums[work.groups[smallest], OBSERVATIONS] >= rules.min_leaf:
            break
        floating = n_groups - 1 if work.groups[n_groups - 1] == missing else -1
        partner, log_p = _most_alike(work, n_groups, smallest, is_ordered, floating, rules, effect)
        _merge(work, n_groups, n_categories - n_groups, (smallest, partner), TOO_SMALL, log_p)
        n_groups -= 1
    return n_groups


@lean_kernel
def merge_columns(
    codes: Codes,
    categories: Categories,
    columns: Ints,
    node: NodeRows,
    rules: MergeRules,
    design_effects: Floats,
    work: Merging,
    results: Floats,
) -> None:
    """Merge and test each of the `columns` at a node, and fill `results`: (columns, 2 stages, figures).

    They must start as zeros, and stay so for a column that cannot be tested.
    """
    for nth in range(len(columns)):
        column = columns[nth]
        effect = design_effects[nth]
        missing = categories.n_known[column]
        is_ordered = categories.is_ordered[column]
        _sum_by_category(codes, categories, column, node, work.sums)
        n_categories = 0
        for category in range(missing + 1):
            if work.sums[category, WEIGHT] > 0:
                work.groups[n_categories] = category
                work.slots[category] = n_categories
                n_categories += 1
        results[nth, BEFORE, N_CATEGORIES] = n_categories
        if not 2 <= n_categories <= MOST_CATEGORIES:
            continue
        floats = is_ordered and work.groups[n_categories - 1] == missing
        n_groups = _merge_alike(work, n_categories, int(floats), is_ordered, rules, effect)
        if floats and n_groups > 2 and _place_floating(work, n_categories, n_groups, rules, effect):
            n_groups -= 1
        for stage in (BEFORE, AFTER):
            if stage == AFTER:
                n_groups = _merge_small(work, n_categories, n_groups, is_ordered, missing, rules, effect)
            figures = results[nth, stage]
            test = compare_groups(work.sums, work.groups[:n_groups], rules.is_regression, effect)
            figures[N_CATEGORIES] = n_categories
            figures[N_GROUPS] = n_groups
            figures[STATISTIC], figures[FREEDOM], figures[FREEDOM_WITHIN], figures[LOG_P] = test
            figures[LOG_WAYS] = log_ways_to_group(n_categories, n_groups, is_ordered, floats, work.stirling)
