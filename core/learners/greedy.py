"""ID3, C4.5 and CART: grow by the best split at each node, and then prune."""

from collections.abc import Callable

import numpy as np

from gainly.core.i18n.messages import in_context, msg
from gainly.core.learners.grow import GrownTree, grow
from gainly.core.learners.learner import Learner
from gainly.core.learners.prune import prune
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.criteria import ENTROPY
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import changes_to_set, for_growing
from gainly.core.recipe.schema import RANKING_METRICS
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress

# The values of `min_leaf`, `confidence` and `cp` that `settings_to_try` offers, and how many of `alpha`.
_MIN_LEAF_SIZES = (2, 5, 10, 20, 50, 100)
_CONFIDENCES = (0.25, 0.1, 0.03, 0.01, 0.001, 0.0001)
_CPS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1)
_N_ALPHAS = 10
_LIMITS_TO_RESET = ("max_depth", "max_leaves", "purity", "min_gain", "confidence", "alpha", "cp")


class GreedyLearner(Learner):
    working = {
        "sums": msg("The sums"),
        "candidates": msg("Candidates"),
        "rows": in_context("of a table", "Rows"),
        "pruning": msg("Pruning"),
    }
    splits_heading = msg("Growing")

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
        grown = cache.run(grow, dataset, growing, for_growing(self.params), progress=progress)
        progress(1.0, msg("Pruning the tree"))
        return grown, cache.run(prune, grown.tree, dataset, growing, validation, self.params, target)

    def at_size(self, leaves: int, metric: str) -> Changes:
        """Give the changes that limit a tree only by its size and its algorithm's usual pruning.

        CART is limited by size alone. For a metric that errors do not reflect, the tree is cut by impurity.
        """
        changes = super().at_size(leaves, metric) | {("tree", "objective"): None}
        if metric in RANKING_METRICS or (metric == "cost" and not self.algorithm.minds_costs):
            return changes | {("tree", "prune"): "impurity"}
        if self.algorithm.defaults["prune"] == "cp":
            return changes | {("tree", "cp"): 0}
        return changes

    def _prunings_to_try(self, grown: Tree, ranks: bool) -> list[Changes]:
        """List pruning settings. Each method runs from mild up to where only a few leaves are left."""
        if self.algorithm.defaults["prune"] == "cp" and not ranks:  # Pruning by errors is blind to a ranking.
            return [changes_to_set("cp", cp) for cp in _CPS]
        least_alpha = 1.5 if grown.target.criterion.impurity is ENTROPY else 0.2
        root_impurity = float(grown.target.weighted_impurity(grown.statistics[:1])[0])
        most_alpha = max(2 * least_alpha, root_impurity / 50)
        rounded = [float(f"{exact:.2g}") for exact in np.geomspace(least_alpha, most_alpha, _N_ALPHAS)]
        by_impurity = [changes_to_set("alpha", alpha) for alpha in dict.fromkeys(rounded)]
        if ranks:
            return by_impurity
        by_errors = [changes_to_set("confidence", confidence) for confidence in _CONFIDENCES]
        return by_errors + by_impurity

    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        reset: Changes = {("tree", key): None for key in _LIMITS_TO_RESET}
        smallest, *larger = _MIN_LEAF_SIZES
        sizes = [smallest, *(size for size in larger if 10 * size <= grown.weight[0])]
        prunings = self._prunings_to_try(grown, ranks)
        return [reset | changes_to_set("min_leaf", size) | pruning for size in sizes for pruning in prunings]
