"""Size against accuracy: every algorithm at a range of sizes, cross-validated on the training rows."""

import pandas as pd

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.studies import Study, cross_validated
from gainly.core.evaluation.trials import Workers
from gainly.core.learners.learner import learner_without_trends, sizes_to_try
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, choices_for
from gainly.core.recipe.purposes import metric_for_sizing

_FOLDS = 5


def size_against_accuracy(result: Run, workers: Workers) -> Study:
    """Score each algorithm at several sizes. Of sizes that give the same leaf count, the smallest is kept."""
    params = result.recipe.tree
    must_keep_trends = isinstance(result.fit.learner, TrendLearner)
    tried = []
    changes = []
    for algorithm in choices_for("algorithm", params):
        if must_keep_trends and not ALGORITHMS[algorithm].keeps_trends:
            continue
        learner = learner_without_trends(TreeParams(algorithm=algorithm, objective=params.objective))
        for size in sizes_to_try(len(result.fit.dataset.rows)):
            tried.append((algorithm, size))
            changes.append(learner.at_size(size, metric_for_sizing(result.recipe)))
    scores, source = cross_validated(result, changes, _FOLDS, workers)
    points = pd.DataFrame(tried, columns=["algorithm", "max_leaves"]).join(scores.drop(columns="nodes"))
    points = points.drop_duplicates(["algorithm", "leaves"])
    kept_changes = tuple(changes[position] for position in points.index)
    return Study(points.reset_index(drop=True), source, result.train.metric, kept_changes).with_suggestion()
