"""What each level of sensitivity costs in false alarms, estimated from the training rows alone."""

from dataclasses import replace
from typing import NamedTuple

from gainly.core.evaluation.run import Run, Setup
from gainly.core.i18n.messages import msg
from gainly.core.learners.hand_pruning import pruned_by_hand
from gainly.core.learners.screening.notes import expected_figures
from gainly.core.learners.training import fit
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress

LEVELS = (0.7, 0.8, 0.85, 0.9, 0.95, 0.99)


class Level(NamedTuple):
    """The rule that one level of sensitivity gives."""

    at_least: float
    false_alarms: float  # the share of the other rows that it is expected to flag


def _at_level(recipe: Recipe, at_least: float) -> Recipe:
    return changed(recipe, {("sensitivity", "at_least"): at_least})


def trade_off_basis(result: Run) -> Setup:
    """Reduce a run's setup to what its trade-off depends on. Choosing another level leaves that the same."""
    return replace(result.setup, recipe=_at_level(result.setup.unnamed.recipe, LEVELS[0]))


def trade_off(result: Run, cache: StageCache, progress: Progress) -> list[Level]:
    """Learn the run's rule at each of LEVELS, just as choosing that level would."""
    levels = []
    for number, at_least in enumerate(LEVELS):

        def report(*_: object, done: int = number) -> None:
            progress(done / len(LEVELS), msg("Finding the rule for each level of sensitivity"))

        report()
        recipe = _at_level(result.recipe, at_least)
        fitted = pruned_by_hand(fit(result.table, result.fit.dataset.rows, recipe, cache, report))
        if expected := expected_figures(fitted):
            levels.append(Level(at_least, 1 - expected.specificity))
    return levels
