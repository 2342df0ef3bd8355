"""The compact tree as a learner. It chooses all its splits together, and only `simplest` prunes it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, cast

from gainly.core.i18n.messages import Message, in_context, leaves_phrase, msg
from gainly.core.learners.compact.alternatives import rival_subtrees
from gainly.core.learners.compact.fitting import SearchedTree, search_tree
from gainly.core.learners.compact.grounds import simplest_tree
from gainly.core.learners.compact.overall import overall_tree
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.learner import Learner, sizes_to_try
from gainly.core.learners.prune import loss_target
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import lifting_first_limits
from gainly.core.recipe.parameters import changes_to_set, for_growing, forced_choices, in_force, is_simplest
from gainly.core.recipe.schema import RANKING_METRICS
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress


class CompactLearner(Learner):
    fits_each_size = True
    keeps_splits_above_choices = True
    working = {
        "others": msg("Other columns"),
        "sums": msg("Gain alone"),
        "rows": in_context("of a table", "Rows"),
    }
    notes = {
        "sums": msg("This is how CART would judge one split by itself. The search did not go by it."),
        "steps": msg("The search chose all these splits together. They are only shown one at a time."),
    }
    splits_heading = msg("The splits")
    stop_reasons: ClassVar[dict[StopReason, Message]] = {
        StopReason.MAX_LEAVES: msg(
            "All the leaves that you allowed are in use, and they help more elsewhere."
        ),
        StopReason.NO_GAIN: msg("The search found no split here that saves more than noise would."),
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
        params = for_growing(self.params)
        search_target = loss_target(params, target)
        if params.objective == "overall":
            searched = overall_tree(dataset, growing, params, search_target, unbinned, cache, progress)
        else:
            searched = cache.run(search_tree, dataset, growing, params, search_target, progress=progress)
        tree = searched.tree
        if is_simplest(self.params):
            tree = cache.run(simplest_tree, tree, dataset, growing, cache=cache, progress=progress)
        return searched, replace(tree, target=target)

    def at_size(self, leaves: int, metric: str) -> Changes:
        objective = None
        if self.params.objective == "overall":
            objective = "overall"
        elif metric in RANKING_METRICS:
            objective = "log_loss"
        return super().at_size(leaves, metric) | {("tree", "objective"): objective}

    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        lifted = lifting_first_limits(self.params)
        return [changes_to_set("max_leaves", size) | lifted for size in sizes_to_try(n_rows)]

    def remark_on_size(self, pruned: Tree) -> Message | None:
        if pruned.n_leaves >= (in_force(self.params).max_leaves or 0):
            return None
        if pruned.stopped_short:
            return msg(
                "The tree stops at {leaves}, because the rows give no grounds for more.",
                leaves=leaves_phrase(pruned.n_leaves),
            )
        return msg(
            "The search found no better tree than one with {leaves}.", leaves=leaves_phrase(pruned.n_leaves)
        )

    def reason_of_a_kept_split(self, model: FittedModel, grown: FittedModel, node: int) -> Message | None:
        """Say how a choice by hand has fixed a node's split. If the search chose it, give None."""
        name = model.split(node).feature.name
        depth = len(model.tree.lineage(node)) - 1
        if model.tree.forced[node]:
            return msg("The split on {column:q} was chosen by hand.", column=name)
        choices = forced_choices(self.params)
        paths = (choice.path for choice in choices if grown.node_at(choice.path) is not None)
        if any(len(path) > depth and model.node_at(path[:depth]) == node for path in paths):
            return msg(
                "The split on {column:q} is kept, because a choice below it was made by hand.", column=name
            )
        return None

    def split_reason(self, model: FittedModel, grown: FittedModel, node: int) -> Message:
        if reason := self.reason_of_a_kept_split(model, grown, node):
            return reason
        name = model.split(node).feature.name
        if self.params.objective == "overall":
            return msg(
                "The split on {column:q} was chosen so that the whole tree does well on unseen rows, "
                "and not by its own gain. Up to some thousands of rows, a forest and boosting guide that "
                "choice.",
                column=name,
            )
        return msg(
            "The split on {column:q} was chosen for the whole tree, and not by its own gain.", column=name
        )

    def rivals(
        self, grown: GrownTree, dataset: Dataset, node: int, rows: Ints, columns: Sequence[int]
    ) -> Iterator[Tree]:
        return rival_subtrees(cast(SearchedTree, grown), dataset, in_force(self.params), node, rows, columns)
