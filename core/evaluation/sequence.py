"""The weakest-link sequence of a tree, with each subtree's training and cross-validated error."""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from gainly.core.evaluation.folds import predicted_fold
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.studies import SEARCH_FOLDS, Study, training_folds
from gainly.core.evaluation.trials import TrainTestSplit, Workers
from gainly.core.i18n.messages import msg
from gainly.core.learners.prune import with_loss_target
from gainly.core.learners.subtrees import open_splits, weakest_links
from gainly.core.learners.training import TrainingResult, fit
from gainly.core.models.routes import losses_as_leaves, route_table
from gainly.core.models.tree import Tree
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.reading.table import Categorical
from gainly.core.recipe.parameters import changes_to_set
from gainly.core.recipe.schema import changed
from gainly.core.support.arrays import Floats
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import CART_TIE

_MOST_DIGITS = 15  # the significant digits that a float is sure to hold


def _full_tree(fitted: TrainingResult) -> Tree:
    """The tree that pruning by cp starts from."""
    return with_loss_target(fitted.pruned_tree, fitted.recipe.tree, fitted.model.tree.target)


def _summed_over_leaves(tree: Tree, strength: Floats, values: Floats, cps: Floats) -> Floats:
    """For each cp, sum the nodes' `values` over the leaves of the tree that is pruned at that cp.

    `strength` is the least cp at which each split is pruned. The sum starts with the root's value, and each
    split that stays replaces its own value by its children's.
    """
    added = np.bincount(tree.parent[1:], values[1:], len(tree)) - values
    splits = np.flatnonzero(open_splits(tree))
    splits = splits[np.argsort(-strength[splits], kind="stable")]
    n_splits_kept = np.searchsorted(-strength[splits], -(cps + CART_TIE))
    return np.asarray(values[0] + np.append(0.0, np.cumsum(added[splits]))[n_splits_kept])


def _short_cp_between(low: float, high: float) -> float:
    """Choose a cp with few digits near the geometric middle of a range, all of which gives one subtree.

    The range runs from `low` up to just under `high`.
    """
    middle = math.sqrt(low * high) if math.isfinite(high) else 1.5 * low
    for digits in range(1, _MOST_DIGITS + 1):
        cp = float(f"{middle:.{digits}g}")
        if low + CART_TIE < cp < high - CART_TIE:
            return cp
    return low


def _cp_of_each_subtree(strength: Floats) -> Floats:
    """Choose one cp for each subtree of the weakest-link sequence, from the smallest tree to the largest."""
    bounds = np.unique(np.append(strength[np.isfinite(strength)], 0.0))
    # Of bounds that nearly tie, only the last stays.
    is_distinct = np.append(np.diff(bounds) > 4 * CART_TIE, True)
    ranges = pairwise([*bounds[is_distinct].tolist(), math.inf])
    return np.array([_short_cp_between(low, high) for low, high in ranges])[::-1]


def _test_losses(fitted: TrainingResult, split: TrainTestSplit, cps: Floats) -> Floats:
    """The mean loss on the test rows at each cp. A row that is shared out counts by its parts."""
    tree = _full_tree(fitted)
    model = fitted.model
    fold = predicted_fold(model, split.test_table, split.test)
    weights = np.ones(len(split.test)) if fold.weights is None else fold.weights
    if isinstance(fold.actual, Categorical):
        classes = fold.actual.positions_in(model.classes, -1, -1)
        # A label that the tree never saw is wrong at every cp, so those rows are counted apart.
        outcomes = Outcomes(np.maximum(classes, 0), weights * (classes >= 0))
        unseen_weight = weights[classes < 0].sum()
    else:
        outcomes = Outcomes(np.zeros(len(weights), int), weights, fold.actual)
        unseen_weight = 0.0
    route_test_rows = partial(route_table, replace(model, tree=tree), split.test_table, split.test)
    node_losses = losses_as_leaves(tree, route_test_rows, outcomes)
    losses = _summed_over_leaves(tree, weakest_links(tree), node_losses, cps)
    return np.asarray((losses + unseen_weight) / weights.sum())


def pruning_sequence(result: Run, workers: Workers, cache: StageCache = NO_CACHE) -> Study:
    """Cross-validate each subtree of the weakest-link sequence, on the training rows only.

    As in rpart, each fold's tree is pruned in the middle of the subtree's range of cp.
    """
    if not result.fit.learner.prunes:
        raise GainlyError(
            msg(
                "{algorithm} does not prune, so it has no sequence. Compare its sizes instead.",
                algorithm=result.fit.learner.algorithm.name,
            )
        )
    if result.recipe.sensitivity:
        raise GainlyError(
            msg("The pruning sequence goes by errors, which do not judge a rule. Compare its sizes instead.")
        )
    unpruned = changed(result.recipe, {("tree", "prune"): "none", ("tree", "max_leaves"): None})
    tree = _full_tree(fit(result.table, result.fit.dataset.rows, unpruned, cache))
    strength = weakest_links(tree)
    cps = _cp_of_each_subtree(strength)
    splits, source = training_folds(result, SEARCH_FOLDS)
    losses_by_fold = []
    for number, split in enumerate(splits):
        workers.progress(
            number / len(splits),
            msg("Cross-validating: fold {fold} of {folds}", fold=number + 1, folds=len(splits)),
        )
        losses_by_fold.append(_test_losses(fit(split.table, split.training, unpruned), split, cps))
    training_losses = _summed_over_leaves(tree, strength, tree.loss, cps) / tree.weight[0]
    metric, as_score = result.train.loss_metric(tree.target)
    train = as_score(training_losses)
    test = as_score(np.array(losses_by_fold))
    points = pd.DataFrame(
        {
            "cp": cps,
            "leaves": _summed_over_leaves(tree, strength, np.ones(len(tree)), cps).round().astype(int),
            "train": train,
            "test": test.mean(axis=0),
            "test_se": test.std(axis=0, ddof=1) / math.sqrt(len(splits)),
        }
    )
    changes = tuple(changes_to_set("cp", cp) | {("tree", "max_leaves"): None} for cp in cps.tolist())
    return Study(points, source, metric, changes).with_suggestion()
