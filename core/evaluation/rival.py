"""The tree that a hand-made one is measured against: the algorithm's own, of no more leaves."""

from dataclasses import replace
from typing import NamedTuple

from gainly.core.evaluation.run import Run, run
from gainly.core.recipe.hand_choices import RELEASING_ALL
from gainly.core.recipe.purposes import metric_for_sizing
from gainly.core.recipe.schema import changed
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress


class Rival(NamedTuple):
    """A tree's size and its scores by the recipe's metric."""

    n_leaves: int
    training: float
    test: float | None


def algorithms_tree(result: Run, cache: StageCache, progress: Progress) -> Rival:
    """Score the run's algorithm without any choice by hand, on the same rows and at the same size."""
    at_size = result.fit.learner.at_size(result.model.tree.n_leaves, metric_for_sizing(result.recipe))
    recipe = changed(result.recipe, at_size | RELEASING_ALL)
    rival = run(replace(result.setup, recipe=recipe), cache, progress)
    return Rival(rival.model.tree.n_leaves, rival.train.score, rival.test.score if rival.test else None)
