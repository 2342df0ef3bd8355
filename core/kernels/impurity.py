"""The arithmetic of the criteria for classes.

An argument named `logs` is the table of k log2 k for whole numbers k, as in `Data.n_log_n`. It may be empty.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.layout import Scores, SplitRules
from gainly.core.recipe.criteria import GAIN_RATIO_CODE, GINI_CODE
from gainly.core.support.arrays import Floats


class Totals(NamedTuple):
    """The totals that scoring a column starts from."""

    n_present: int  # the number of classes at the node
    weight: float  # of all the node's rows
    known: float  # the weight of the rows that have a value in the column
    impurity: float  # of the known rows, times their weight
    tolerance: float  # as in `SplitRules`
    tie: float  # as in `SplitRules`
    noise: float  # A smaller weight is rounding, not a row.


@helper
def x_log_x(x: float, n_log_n: Floats, tolerance: float, in_bits: bool = True) -> float:
    """Return x log x. Whole numbers are looked up in `n_log_n`, which must match in unit: bits or nats."""
    whole = int(x)
    if whole == x and np.uint64(whole) < np.uint64(len(n_log_n)):
        return n_log_n[np.uint64(whole)]  # type: ignore[no-any-return]
    if x >= tolerance:
        return x * (math.log2(x) if in_bits else math.log(x))
    return 0.0


# These define the criteria. An impurity is made of the total weight and a sum with a term per class.
@helper
def class_term(class_weight: float, rule: SplitRules, logs: Floats) -> float:
    """One class's term in an impurity: its weight w squared for Gini, and w log2 w for entropy."""
    if rule.criterion == GINI_CODE:
        return class_weight * class_weight
    return x_log_x(class_weight, logs, rule.tolerance)


@helper
def weighted_impurity(weight: float, terms: float, rule: SplitRules, logs: Floats) -> float:
    """The impurity of some rows, times their weight. `terms` is the sum of `class_term` over classes."""
    if rule.criterion == GINI_CODE:
        return weight - terms / weight if weight > 0 else 0.0
    return x_log_x(weight, logs, rule.tolerance) - terms


@helper
def purity(weight: float, terms: float, rule: SplitRules, logs: Floats) -> float:
    """A figure that rises as `weighted_impurity` falls, and by as much under any split of the rows."""
    if rule.criterion == GINI_CODE:
        return terms / weight
    return -weighted_impurity(weight, terms, rule, logs)


@helper
def ranking_score(gain: float, ratio: float, rule: SplitRules) -> float:
    """The figure that columns are ranked by: the gain ratio under that criterion, and else the gain."""
    return ratio if rule.criterion == GAIN_RATIO_CODE else gain


@interpretable
@lean_kernel
def weighted_impurities(class_weights: Floats, rule: SplitRules, logs: Floats, impurities: Floats) -> None:
    """Fill in nodes' weighted impurities for pruning and the working, by the arithmetic that picks splits."""
    for node in range(len(impurities)):
        weight = 0.0
        terms = 0.0
        for class_weight in class_weights[node]:
            weight = weight + class_weight
            terms = terms + class_term(class_weight, rule, logs)
        impurities[node] = max(weighted_impurity(weight, terms, rule, logs), 0.0)


@helper
def gain_per_row(removed: float, node: Totals) -> float:
    """The gain per row of the node, given the weighted impurity `removed` from the rows that have a value.

    A gain too small to tell from a tie counts as zero.
    """
    return removed / node.weight if removed * node.known > node.tie * node.weight else 0.0


@helper
def keep_score(
    scores: Scores, column: int, gain: float, penalty: float, spread: float, node: Totals, rule: SplitRules
) -> None:
    """Record a column's figures in `scores`. `spread` is the split information times the node's weight."""
    gain -= penalty
    ratio = gain * node.weight / spread if spread >= node.tolerance else 0.0
    scores.gain[column] = gain
    scores.penalty[column] = penalty
    scores.known[column] = node.known
    scores.split_information[column] = spread / node.weight
    scores.ratio[column] = ratio
    scores.score[column] = ranking_score(gain, ratio, rule)


@helper
def counts_empty_branches(rule: SplitRules) -> bool:
    """Whether empty branches count, as in J48 with no minimum, where a one-value category is a candidate."""
    return rule.j48 & (rule.min_leaf < rule.tolerance)
