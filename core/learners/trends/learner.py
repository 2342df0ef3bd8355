"""A learner that keeps the trends of a recipe's columns, on top of one that knows nothing of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gainly.core.i18n.messages import Message, in_context, msg
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.learner import Learner, learner_without_trends
from gainly.core.learners.screening.cuts import Aim
from gainly.core.learners.trends.directions import directions
from gainly.core.learners.trends.growing import keeping_trends
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.specs import FeatureSpec
from gainly.core.preparing.weights import positive_class
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

SIGNS = {"rises": 1, "falls": -1}
CANNOT_KEEP = msg("ID3, C4.5 and CHAID cannot keep a trend. Choose CART or Compact, or remove the trend.")


@dataclass(frozen=True)
class TrendLearner(Learner):
    recipe: Recipe
    trends: dict[str, str] = field(default_factory=dict)  # by column name, "rises" or "falls"

    working = {"sums": msg("Gain alone"), "rows": in_context("of a table", "Rows")}
    notes = {"sums": msg("A split with a higher gain may have been passed over, to keep a trend.")}
    splits_heading = msg("The splits")
    stop_reasons = {
        StopReason.NO_GAIN: msg("No split here keeps the trends and is worth one of the tree's leaves.")
    }

    @property
    def _free_learner(self) -> Learner:
        """The learner of the same algorithm without the trends."""
        return learner_without_trends(self.params)

    @property
    def needs_paths_forced(self) -> bool:
        """The choices are followed in the tree without trends, which may split otherwise."""
        return not self._free_learner.keeps_splits_above_choices

    def _signs(self, dataset: Dataset) -> dict[int, int]:
        """Give each trend as 1 or -1, by its column's position. Raise a GainlyError if one cannot hold."""
        column_of = {feature.name: column for column, feature in enumerate(dataset.features)}
        for name in self.trends:
            if not dataset.data.codes.is_ordered[column_of[name]]:
                raise GainlyError(
                    msg("The values of {column:q} have no order, so it can have no trend.", column=name)
                )
            for derived_name, derived in self.recipe.derived.items():
                if name in derived.of and derived_name in column_of:
                    problem = msg(
                        "{derived:q} moves with {column:q}, so the trend could not hold. Leave one of them "
                        "out.",
                        derived=derived_name,
                        column=name,
                    )
                    raise GainlyError(problem)
        return {column_of[name]: SIGNS[trend] for name, trend in self.trends.items()}

    def _class_of_interest(self, dataset: Dataset, growing: Ints) -> int | None:
        """Find the class whose rate must keep the trends. Under regression, give None."""
        outcomes = dataset.outcomes[growing]
        if outcomes.is_regression:
            return None
        totals = np.bincount(outcomes.classes, outcomes.without_class_weights, dataset.data.n_classes)
        positive = positive_class(self.recipe, dataset.target, totals) if len(totals) > 1 else 0
        if positive is None:
            raise GainlyError(
                msg("With more than two classes, a trend needs a class of interest (positive).")
            )
        return positive

    def fit(
        self,
        dataset: Dataset,
        growing: Ints,
        validation: Ints,
        target: Target,
        unbinned: Callable[[], Dataset],
        cache: StageCache,
        progress: Progress,
    ) -> tuple[GrownTree, Tree]:
        if not ALGORITHMS[self.params.algorithm].keeps_trends:
            raise GainlyError(CANNOT_KEEP)
        signs = self._signs(dataset)
        positive = self._class_of_interest(dataset, growing)
        grown, free = self._free_learner.fit(dataset, growing, validation, target, unbinned, cache, progress)
        tree = cache.run(
            keeping_trends,
            dataset,
            growing,
            free.without_pruned(),
            self.params,
            signs,
            positive,
            progress=progress,
        )
        return GrownTree(replace(tree, target=grown.tree.target), grown.lost), tree

    def at_size(self, leaves: int, metric: str) -> Changes:
        return self._free_learner.at_size(leaves, metric)

    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        return self._free_learner.settings_to_try(grown, n_rows, ranks)

    def remark_on_size(self, pruned: Tree) -> Message | None:
        return None

    def allows(self, model: FittedModel, dataset: Dataset) -> bool:
        direction_of = directions(model, dataset)
        for name, trend in self.trends.items():
            if name in direction_of:
                direction = direction_of[name]
                breaks_trend = direction.falls if trend == "rises" else direction.rises
                if breaks_trend:
                    return False
        return True

    def split_reason(self, model: FittedModel, grown: FittedModel, node: int) -> Message:
        name = model.split(node).feature.name
        if model.tree.forced[node]:
            return msg("The split on {column:q} was chosen by hand.", column=name)
        return msg("The split on {column:q} was chosen among those that keep the trends.", column=name)


def learner_for(recipe: Recipe, specs: Sequence[FeatureSpec], aim: Aim | None = None) -> Learner:
    """Make a recipe's learner: its algorithm's own, or one that keeps trends if any column has one."""
    trends = {asked.name: asked.spec.trend for asked in specs if asked.spec.trend}
    if trends:
        return TrendLearner(recipe.tree, recipe, dict(trends))
    return learner_without_trends(recipe.tree, aim)
