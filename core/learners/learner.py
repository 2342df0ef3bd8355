"""The interface of a learner. Each entry of `recipe/algorithms.py` names the subclass that implements it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import ClassVar, NamedTuple

import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.layout import Frontier
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.screening.cuts import Aim
from gainly.core.models.fitted import FittedModel
from gainly.core.models.node_tests import NodeTest
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.algorithms import ALGORITHMS, Algorithm
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import PARAMETERS, TreeParams, applies
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress

# The parts of the working at a node that any learner can show without code of its own.
# "sums" and "candidates" score one split at a time by the criterion; "others" shows the learner's `rivals`.
COMMON_PARTS = ("sums", "candidates", "others", "rows", "pruning")
_LEAF_COUNTS = (2, 4, 6, 8, 12, 16, 24, 32, 64)
_LIMITS_BESIDE_THE_SIZE = ("max_depth", "purity", "min_gain", "prune", "stop_early", "cp", "simplest")


class Candidate(NamedTuple):
    """A column that could split a node."""

    column: int
    score: Message  # by which the candidates are ranked, with its name
    best_test: Callable[[], NodeTest]


@dataclass(frozen=True)
class Learner(ABC):
    """An algorithm with its settings. It fits a tree, offers trees of other sizes and explains a node."""

    params: TreeParams

    # The names of the parts of the working at a node, by their keys, and notes to show with some of them.
    # Gainly fills in the COMMON_PARTS. The learner gives any other part in `own_working`.
    working: ClassVar[Mapping[str, Message]]
    notes: ClassVar[Mapping[str, Message]] = {}
    fits_each_size: ClassVar[bool] = False  # If not, another size only cuts the same grown tree back.
    shapes_rules: ClassVar[bool] = False  # It chooses its splits so as to catch a share of the cases.
    keeps_splits_above_choices: ClassVar[bool] = False  # A forced choice also fixes the splits on its path.
    splits_heading: ClassVar[Message]  # above the splits in a worked solution
    stop_reasons: ClassVar[Mapping[StopReason, Message]] = {}  # in place of the usual sentences

    @property
    def algorithm(self) -> Algorithm:
        return ALGORITHMS[self.params.algorithm]

    @property
    def settings(self) -> list[str]:
        """The keys of the parameters that have an effect with this algorithm, task and pruning method."""
        return [key for key in PARAMETERS if applies(key, self.params)]

    @property
    def prunes(self) -> bool:
        return applies("prune", self.params)

    @property
    def needs_paths_forced(self) -> bool:
        """Whether a choice by hand reaches its node only if the splits above it are forced too."""
        return False

    @abstractmethod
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
        """Learn a tree. Return it as it was grown, and the final one with its pruned branches attached.

        `growing` and `validation` are the dataset's rows to grow on and to prune by. `target` decides what
        the final tree predicts. `unbinned` encodes the same rows without the user's bins, groups and fills.
        """

    def at_size(self, leaves: int, metric: str) -> Changes:
        """Give the changes to a recipe that ask for the best tree by `metric` with at most `leaves`."""
        settings = {
            **dict.fromkeys(_LIMITS_BESIDE_THE_SIZE),  # None resets each to the algorithm's default.
            "algorithm": self.params.algorithm,
            "max_leaves": leaves,
        }
        return {("tree", key): value for key, value in settings.items()}

    @abstractmethod
    def settings_to_try(self, grown: Tree, n_rows: int, ranks: bool) -> list[Changes]:
        """List changes to the recipe, from a large tree to a small one, for a study to choose among.

        `n_rows` counts the training rows. `ranks` says that the metric judges a ranking, as AUC does.
        """

    def remark_on_size(self, pruned: Tree) -> Message | None:
        """Say why the tree has fewer leaves than the settings allow, if that needs saying."""
        most_leaves = self.params.max_leaves or 0
        if most_leaves and StopReason.MAX_LEAVES not in pruned.stop:
            return msg("This has no effect here: the tree has no more leaves than that anyway.")
        if pruned.stop[0] == StopReason.MAX_LEAVES and pruned.branches[0] > most_leaves > 1:
            return msg(
                "The first split alone has {count} branches, so only the root is left.",
                count=pruned.branches[0],
            )
        return None

    def allows(self, model: FittedModel, dataset: Dataset) -> bool:
        """Whether a tree that was pruned by hand still keeps what this learner promises, such as a trend."""
        return True

    def split_reason(self, model: FittedModel, grown: FittedModel, node: int) -> Message | None:
        """Say why a node has its split. Give None to let the "sums" part of the working explain it."""
        return None

    @property
    def own_parts(self) -> list[str]:
        """The keys of the parts of the working that this learner gives itself."""
        return [part for part in self.working if part not in COMMON_PARTS]

    def own_working(
        self, part: str, model: FittedModel, dataset: Dataset, node: int, rows: Frontier
    ) -> Iterator[Message | pd.DataFrame]:
        """Give one of `own_parts` at a node with these training rows, as sentences and tables.

        A table's headings are shown as they are, unless they are keys of `HEADINGS` in `render/tables.py`.
        """
        return iter(())

    def own_verdict(self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier) -> Message | None:
        """Say by which of the learner's own figures a node has its split, or is a leaf."""
        return None

    def split_test(self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier) -> list[Message]:
        """Write the statistical test that chose a node's split, as lines for its card. See `tests_splits`."""
        return []

    def own_candidates(
        self, model: FittedModel, dataset: Dataset, node: int, rows: Frontier
    ) -> list[Candidate] | None:
        """Rank the columns that could split a node. Give None to rank them by the criterion."""
        return None

    def rivals(
        self, grown: GrownTree, dataset: Dataset, node: int, rows: Ints, columns: Sequence[int]
    ) -> Iterator[Tree]:
        """For each of `columns`, give the subtree that would follow if `node` tested that column.

        Only a learner that judges splits by the whole tree has any. `rows` are the node's training rows.
        """
        return iter(())


def learner_without_trends(params: TreeParams, aim: Aim | None = None) -> Learner:
    """Make the learner of the parameters' algorithm. It ignores trends; `learner_for` keeps them.

    With an `aim`, it shapes the tree to catch cases, if the algorithm can.
    """
    algorithm = ALGORITHMS[params.algorithm]
    if aim and algorithm.rule_learner:
        rule_learner: Learner = resolve_name(f"{__package__}.{algorithm.rule_learner}")(params, aim)
        return rule_learner
    learner_class: type[Learner] = resolve_name(f"{__package__}.{algorithm.learner}")
    return learner_class(params)


def sizes_to_try(n_rows: int) -> list[int]:
    """List the numbers of leaves worth comparing on a table with this many training rows."""
    return [size for size in _LEAF_COUNTS if size <= max(2, n_rows / 2)]
