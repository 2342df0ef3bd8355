"""CHAID as a learner. Its tests stop the growth, so nothing is pruned unless the leaves are limited."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from gainly.core.i18n.messages import Message, in_context, msg, sentences
from gainly.core.kernels.layout import Frontier
from gainly.core.learners.chaid.growing import (
    GROUPS_TOO_SMALL,
    NOT_SIGNIFICANT,
    grow_chaid,
)
from gainly.core.learners.chaid.working import NodeWorking, p_text
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.learner import Candidate, Learner
from gainly.core.learners.prune import to_size
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import for_growing
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress

# The settings that `settings_to_try` offers.
_DEPTHS = (5, 4, 3, 2, 1)
_SIGNIFICANCES = (0.05, 0.01, 0.001)
_MIN_LEAF_SIZES = (5, 20, 50, 200)
_LEAST_LEAVES_OF_A_SIZE = 5  # A minimum leaf is offered only if the rows could fill this many.


class ChaidLearner(Learner):
    working = {
        "tests": msg("Tests"),
        "merges": msg("Merges"),
        "counts": msg("Counts"),
        "rows": in_context("of a table", "Rows"),
    }
    splits_heading = msg("Growing")
    stop_reasons = {
        NOT_SIGNIFICANT: msg("No column makes a significant difference here."),
        GROUPS_TOO_SMALL: msg(
            "The best column is significant, but only one of its groups is left once those below the minimum "
            "leaf are merged."
        ),
    }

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
        grown = cache.run(grow_chaid, dataset, growing, for_growing(self.params), progress=progress)
        tree = grown.tree
        if self.params.max_leaves and tree.n_leaves > self.params.max_leaves:
            # CHAID looks for rates that differ, whether or not they change a prediction.
            tree = to_size(tree, self.params.max_leaves, tree.target.weighted_impurity(tree.statistics))
        return grown, replace(tree, target=target)

    def at_size(self, leaves: int, metric: str) -> Changes:
        return super().at_size(leaves, metric) | {("tree", "objective"): None}

    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        smallest, *larger = _MIN_LEAF_SIZES
        sizes = [smallest, *(size for size in larger if _LEAST_LEAVES_OF_A_SIZE * size <= n_rows)]
        settings = [
            {
                "max_leaves": None,
                "max_depth": depth,
                "min_leaf": size,
                "min_split": 2 * size,
                "significance": level,
            }
            for size in sizes
            for level in _SIGNIFICANCES
            for depth in _DEPTHS
        ]
        return [{("tree", key): value for key, value in setting.items()} for setting in settings]

    def _working(self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier) -> NodeWorking:
        return NodeWorking(model, dataset, self.params, node, rows.rows)

    def own_working(
        self, part: str, model: FittedModel, dataset: Dataset, node: int, rows: Frontier
    ) -> Iterator[Message | pd.DataFrame]:
        working = self._working(model, dataset, node, rows)
        return {"tests": working.tests, "merges": working.merges, "counts": working.counts}[part]()

    def own_verdict(self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier) -> Message | None:
        tree = model.tree
        if not len(rows.rows) or (tree.stop[node] and tree.stop[node] not in self.stop_reasons):
            return None
        working = self._working(model, dataset, node, rows)
        return sentences(working.about_branches_by_hand(), working.verdict())

    def split_test(self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier) -> list[Message]:
        return self._working(model, dataset, node, rows).card_lines()

    def own_candidates(
        self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier
    ) -> list[Candidate]:
        working = self._working(model, dataset, node, rows)
        return [
            Candidate(
                column,
                msg("adjusted p = {p}", p=p_text(working.adjusted_log_p[column])),
                partial(working.best_test, column),
            )
            for column in working.ranked
        ]
