"""Whether a tree does better on its training rows than on unseen ones by more than noise, and a remedy."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.metrics import Metric
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.uncertainty import SIGNIFICANT, StandardError, p_of_t
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import in_force

# On a large table every tree has a gap that is more than noise. A smaller one than these is not worth a word.
_LEAST_GAP = 0.05  # in a share, such as accuracy
_LEAST_RATIO = 1.25  # of a loss, such as RMSE, on the test rows to that on the training rows


class Overfitting(NamedTuple):
    metric: Metric
    training: float
    test: float


def _score_and_error(scored: Scored) -> tuple[float, StandardError]:
    estimate, _ = scored.estimate(np.arange(len(scored.rows)), scored.model.recipe)
    error = scored.sample.standard_error(estimate.influence)
    size = math.sqrt(error.size**2 + estimate.unseen_variance)
    return estimate.value, StandardError(size, error.freedom)


def _is_large(metric: Metric, training: float, test: float) -> bool:
    return training - test >= _LEAST_GAP if metric.sign > 0 else test > _LEAST_RATIO * training


def overfitting(result: Run) -> Overfitting | None:
    """The two scores, if the tree's on the training rows is far the better, and not by chance. Else None.

    A rule that catches cases is not judged, since its fitting allows for the gap already.
    """
    if result.test is None or result.model.tree.n_leaves == 1 or result.recipe.sensitivity:
        return None
    if not _is_large(result.test.metric, result.train.score, result.test.score):
        return None
    training, training_error = _score_and_error(result.train)
    test, test_error = _score_and_error(result.test)
    error = math.hypot(training_error.size, test_error.size)
    t = abs(training - test) / error if error else math.inf
    if not p_of_t(t, test_error.freedom) < SIGNIFICANT:  # Without a score, it is NaN.
        return None
    return Overfitting(result.test.metric, result.train.score, result.test.score)


def usual_pruning(result: Run) -> Changes | None:
    """The changes that give an unpruned tree its algorithm's usual pruning. For any other tree, None."""
    learner = result.fit.learner
    if learner.prunes and in_force(result.recipe.tree).prune == "none":
        return {("tree", "prune"): learner.algorithm.usual_pruning}
    return None
