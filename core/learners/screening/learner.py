"""The compact tree as a learner of rules that catch cases."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import Message, in_context, leaves_phrase, msg
from gainly.core.learners.compact.grounds import simplest_tree
from gainly.core.learners.compact.learner import CompactLearner
from gainly.core.learners.compact.taught_rows import is_noisy, teaching_for
from gainly.core.learners.ensembles.teacher import Teaching
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.screening.cuts import Aim, Cuts, node_shares
from gainly.core.learners.screening.search import RuleTree, cases_against_the_rest, rule_tree
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import Target, target_for_growing
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import for_growing, in_force, is_simplest
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support import limits
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import EPSILON

_NOTABLY_MORE_CLEARED = 0.02
_MOST_LEAVES_TO_TRY = 16  # Nobody could apply a larger rule by hand, and each size takes four searches.


def _is_exact(tree: Tree, label: int) -> bool:
    """Whether each leaf holds only cases, or none."""
    is_leaf = tree.stop != 0
    cases = tree.statistics[is_leaf, label]
    return bool(np.all(np.minimum(cases, tree.weight[is_leaf] - cases) < EPSILON))


@dataclass(frozen=True)
class RuleLearner(CompactLearner):
    aim: Aim

    shapes_rules = True
    working = {"sums": msg("Gain alone"), "rows": in_context("of a table", "Rows")}
    stop_reasons = CompactLearner.stop_reasons | {
        StopReason.NO_GAIN: msg("The search found no split here that would save false alarms.")
    }

    @property
    def settings(self) -> list[str]:
        """The parameters that have an effect. The aim takes the place of the objective."""
        return [key for key in super().settings if key != "objective"]

    def _share_cleared(self, searched: RuleTree, tree: Tree, dataset: Dataset, label: int) -> float:
        """Give the training specificity of a searched tree, as it is after pruning."""
        factors = dataset.outcomes.factors
        unweighted = tree.statistics if factors is None else tree.statistics / factors
        cuts = Cuts.of(node_shares(tree, unweighted, label, searched.apparent))
        return float(cuts.cleared[cuts.best_for(self.aim)])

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
        params = in_force(for_growing(self.params))
        limits.SEARCHED_LEAVES.check(params.max_leaves or 1)
        label = dataset.target.position_of(self.aim.label)
        assert label is not None

        def in_two_classes(of: Dataset) -> Dataset:
            return cache.run(cases_against_the_rest, of, label)

        def search(teaching: Teaching | None, most_leaves: int | None = params.max_leaves) -> RuleTree:
            plain_target = target_for_growing(params)
            return cache.run(
                rule_tree,
                dataset,
                growing,
                label,
                params.model_copy(update={"max_leaves": most_leaves}),
                self.aim,
                plain_target,
                teaching,
                progress=progress,
            )

        binary = in_two_classes(dataset)
        teaching = teaching_for(binary, growing, lambda: in_two_classes(unbinned()), cache, progress)
        if teaching is None or is_noisy(binary, growing, teaching):
            searched = search(teaching)
        else:  # Opinions would blur an exact rule. Without one, they show which rows are safe to clear.
            searched = search(None)
            if not _is_exact(searched.tree, label):
                searched = search(teaching)
        tree = searched.tree
        if is_simplest(self.params):
            tree = cache.run(simplest_tree, tree, dataset, growing, cache=cache, progress=progress)
        if 1 < tree.n_leaves < searched.tree.n_leaves:
            # The pruned splits may have used up the misses. The cuts that stay must then do that instead.
            shorter = search(teaching, tree.n_leaves)
            cleared = self._share_cleared(searched, tree, dataset, label)
            if self._share_cleared(shorter, shorter.tree, dataset, label) > cleared + _NOTABLY_MORE_CLEARED:
                searched = shorter
                tree = shorter.tree
        return searched, replace(tree, target=target)

    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        sizes = super().settings_to_try(grown, n_rows, ranks)
        return [changes for changes in sizes if changes["tree", "max_leaves"] <= _MOST_LEAVES_TO_TRY]

    def remark_on_size(self, pruned: Tree) -> Message | None:
        if pruned.stopped_short or pruned.n_leaves >= (in_force(self.params).max_leaves or 0):
            return super().remark_on_size(pruned)
        return msg(
            "The rule stops at {leaves}, because more would save hardly any false alarms.",
            leaves=leaves_phrase(pruned.n_leaves),
        )

    def split_reason(self, model: FittedModel, grown: FittedModel, node: int) -> Message:
        return self.reason_of_a_kept_split(model, grown, node) or msg(
            "The split on {column:q} was chosen so that the whole rule catches enough cases with the fewest "
            "false alarms, and not by its own gain.",
            column=model.split(node).feature.name,
        )
