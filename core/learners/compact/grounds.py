"""`simplest`: cut a compact tree back to the splits that the rows give grounds for.

A split has grounds if its two sides differ by more than a search finds in noise. Weaker splits are kept only
while the rows within the leaves can still be told apart. docs/algorithms.md has more.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.learners.ensembles.cross_fitting import CrossFitted, cross_fitted
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import route
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import FEW_GROUPS, Outcomes
from gainly.core.recipe.parameters import is_simplest
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE, TINY

# These were chosen on simulated tables, and on those of benchmarks/tuning-tables.csv.
# The chance that noise passes for a split. It may be higher once the columns are known to predict something.
_CHANCE_FOR_ANY_SPLIT = 0.01
_CHANCE_FOR_MORE_SPLITS = 0.03
# In standard errors, how well other models must predict within the leaves for the first weaker split to stay,
# and for each one after it.
_MORE_TO_FIND = 2.3
_ALL_FOUND = 0.3
_INDEPENDENT_CUTS = 10  # Neighbouring cut points make much the same split, so a number counts as so many.
_MOST_VALUES_COUNTED = 200  # of a category. The count of its subsets would soon overflow.
_CLASSES_TESTED = 3  # at each split: those whose shares differ most between its sides


def _sums_by_unit(outcomes: Outcomes, amounts: Floats) -> Floats:
    """Sum the rows' weighted amounts for each unit that was drawn at once: a group, or else a row.

    The squares of these sums add up to the variance of the total. So a row that counts as several
    observations is scaled down to stand for them all.
    """
    weighted = outcomes.without_class_weights * amounts
    if outcomes.groups is not None:
        return np.asarray(np.bincount(pd.factorize(outcomes.groups)[0], weighted))
    return weighted if outcomes.counts is None else weighted / np.sqrt(outcomes.counts)


def _difference_in_standard_errors(outcomes: Outcomes, values: Floats, is_first_side: Floats) -> float:
    """Measure how far the mean of `values` differs between the two sides of a split, by a score test.

    Of two estimates of the variance, the larger counts. The pooled one is misled by a few extreme rows on a
    small side, and the sandwich one by a small side that happens to have none.
    """
    weights = outcomes.without_class_weights
    residuals = values - np.average(values, weights=weights)
    residuals /= np.abs(residuals).max() or 1  # so that no square overflows or vanishes
    sides = is_first_side - np.average(is_first_side, weights=weights)
    unit_weights = _sums_by_unit(outcomes, np.ones(len(values)))
    unit_means = _sums_by_unit(outcomes, residuals) / unit_weights
    spread = np.average(unit_means**2, weights=unit_weights**2)
    pooled = spread * np.square(_sums_by_unit(outcomes, sides)).sum()
    sandwich = np.square(_sums_by_unit(outcomes, sides * residuals)).sum()
    return abs(float(weights @ (sides * residuals))) / math.sqrt(max(pooled, sandwich, TINY))


def _within_cells(values: Floats, cells: Ints, weights: Floats) -> Floats:
    """Take from each row's value the mean of its cell. The cells are numbered from 0, without gaps."""
    return np.asarray(values - (np.bincount(cells, weights * values) / np.bincount(cells, weights))[cells])


def _strength_of_split(outcomes: Outcomes, values: Floats, is_first_side: Flags, by_rows_too: bool) -> float:
    """Measure a split by its groups or, `by_rows_too`, by the rows within each group if that shows more."""
    sides = is_first_side.astype(np.float64)
    strength = _difference_in_standard_errors(outcomes, values, sides)
    if not by_rows_too or outcomes.groups is None:
        return strength
    groups = pd.factorize(outcomes.groups)[0]
    weights = outcomes.without_class_weights
    values, sides = (_within_cells(part, groups, weights) for part in (values, sides))
    if np.abs(sides).max() < TIE or np.abs(values).max() <= TIE * np.abs(outcomes.values).max():
        return strength  # No group has rows on both sides, or rows that differ.
    return max(strength, _difference_in_standard_errors(replace(outcomes, groups=None), values, sides))


def _values_to_test(tree: Tree, node: int, outcomes: Outcomes) -> list[Floats]:
    """List what a split may tell apart: the rows' numbers, or whether they have each of a few classes."""
    if outcomes.numbers is not None:
        return [outcomes.numbers]
    first, second = (tree.statistics[child] / max(tree.weight[child], TINY) for child in tree.children(node))
    contrast = (first - second) ** 2 / np.maximum(tree.statistics[node], TINY)
    classes = [0] if len(contrast) == 2 else np.argsort(-contrast, kind="stable")[:_CLASSES_TESTED]
    return [(outcomes.classes == label).astype(np.float64) for label in classes]


def _strengths(tree: Tree, outcomes: Outcomes, leaves: Ints) -> Floats:
    """Give each split the standard errors by which its sides differ. `leaves` holds each row's leaf."""
    strengths = np.zeros(len(tree))
    has_few_groups = outcomes.has_few_groups
    for node in np.flatnonzero((tree.branches > 0) & ~tree.forced).tolist():  # A forced one stays anyway.
        is_here = tree.subtrees([node])[leaves]
        if not is_here.any():
            continue
        here = outcomes[is_here]
        is_first_side = tree.subtrees([tree.children(node)[0]])[leaves[is_here]]
        strengths[node] = max(
            _strength_of_split(here, values, is_first_side, has_few_groups)
            for values in _values_to_test(tree, node, here)
        )
    return strengths


def _strength_of_noise(dataset: Dataset, column: int, chance: float) -> float:
    """The strength that the best of all splits on offer reaches with this chance, in noise (Bonferroni)."""
    codes = dataset.data.codes
    n_values = max(int(codes.n_values[column]), 2)
    if codes.is_ordered[column]:
        n_splits = float(min(n_values - 1, _INDEPENDENT_CUTS))
    else:
        n_splits = 2.0 ** (min(n_values, _MOST_VALUES_COUNTED) - 1) - 1
    n_classes = dataset.data.n_classes
    n_tests = n_splits * len(dataset.features) * (n_classes if n_classes > 2 else 1)
    return -NormalDist().inv_cdf(chance / n_tests / 2)


def _left_to_find(fitted: CrossFitted, leaves: Ints) -> float:
    """Measure, in standard errors, how well the other models predict the differences within the leaves.

    `leaves` holds the leaf of each row that they predicted. Rows are compared only within one fold, since
    each fold has models of its own.
    """
    outcomes = fitted.outcomes
    cells = pd.factorize(leaves * fitted.n_folds + fitted.folds)[0]
    if outcomes.groups is not None and outcomes.has_few_groups:  # Their rows are compared within each.
        groups = pd.factorize(outcomes.groups)[0]
        cells = pd.factorize(cells * FEW_GROUPS + groups)[0]
        outcomes = replace(outcomes, groups=None)
    weights = outcomes.without_class_weights
    agreement = np.zeros(len(cells))
    for actual, opinion in zip(fitted.actual.T, fitted.opinions.T, strict=True):
        agreement += _within_cells(actual, cells, weights) * _within_cells(opinion, cells, weights)
    variance = np.square(_sums_by_unit(outcomes, agreement)).sum()
    return float(weights @ agreement) / math.sqrt(max(variance, TINY))


def _leaves_under(tree: Tree, is_kept: Flags) -> Ints:
    """Give, for each node, the leaf that takes its rows once only the kept splits remain."""
    leaves = np.arange(len(tree))
    for node in range(1, len(tree)):
        if not is_kept[tree.parent[node]]:
            leaves[node] = leaves[tree.parent[node]]
    return leaves


def _splits_with_grounds(
    tree: Tree, dataset: Dataset, rows: Ints, other_models: Callable[[], CrossFitted | None]
) -> Flags:
    """Flag the splits to keep. Those above a kept split, or above a choice by hand, are among them."""
    leaves = route(tree, dataset.data.codes, rows).end
    strengths = _strengths(tree, dataset.outcomes[rows], leaves)
    splits = np.flatnonzero(tree.branches)
    is_kept = np.zeros(len(tree), bool)
    for node in np.flatnonzero(tree.forced).tolist():
        is_kept[tree.lineage(node)] = True
    for chance in (_CHANCE_FOR_ANY_SPLIT, _CHANCE_FOR_MORE_SPLITS):
        for node in splits.tolist():
            if strengths[node] > _strength_of_noise(dataset, int(tree.column[node]), chance):
                is_kept[tree.lineage(node)] = True
        if not is_kept.any():
            break
    weaker = [node for node in splits[np.argsort(-strengths[splits], kind="stable")] if not is_kept[node]]
    fitted = other_models() if weaker else None
    if fitted is None:
        return is_kept
    needed = _MORE_TO_FIND
    for node in weaker:
        present = _leaves_under(tree, is_kept)[leaves[fitted.rows]]
        if _left_to_find(fitted, present) <= needed:
            break
        is_kept[tree.lineage(int(node))] = True
        needed = _ALL_FOUND
    return is_kept


def simplest_tree(tree: Tree, dataset: Dataset, rows: Ints, *, cache: StageCache, progress: Progress) -> Tree:
    """Prune the splits of a compact tree for which its training `rows` give no grounds."""
    other_models = partial(cache.run, cross_fitted, dataset, rows, progress=progress)
    is_pruned = (tree.branches > 0) & ~_splits_with_grounds(tree, dataset, rows, other_models)
    return replace(tree, stop=np.where(is_pruned, StopReason.NO_GROUNDS, tree.stop).astype(tree.stop.dtype))


def nothing_found(model: FittedModel) -> list[Message]:
    """If `simplest` has left a single leaf, say what that means and what to try. Otherwise give nothing."""
    could_split = model.tree.stop[0] in (StopReason.NO_GROUNDS, StopReason.NO_GAIN)
    if not (is_simplest(model.recipe.tree) and could_split):
        return []
    message = msg(
        "These columns do not predict {target:q}: no split of the training rows does better than chance. "
        "Try other columns, more rows, or another target.",
        target=model.target.name,
    )
    return [message]
