"""The table of algorithms. The recipe, the sidebar and the command line follow it."""

from collections.abc import Mapping
from dataclasses import dataclass

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.criteria import GAIN, GAIN_RATIO, GINI, Criterion
from gainly.core.support.tolerances import CART_TIE, EPSILON, TIE

SIGNIFICANCES = ("significance", "merge_significance")


@dataclass(frozen=True)
class Algorithm:
    """One way to learn a tree: its defaults, what it can do, and the learner that does it."""

    name: Message
    criterion: Criterion | None  # for classes. None leaves it to `tree.criterion`.
    defaults: Mapping[str, object]  # for the parameters that a recipe leaves unset
    prominent: tuple[str, ...]  # the parameters of growth that the sidebar keeps in sight
    # The parameters that have no effect on it.
    ignores: tuple[str, ...] = ("criterion", "objective", "simplest", *SIGNIFICANCES)
    usual_pruning: str = "error"  # the method that is offered for an unpruned tree
    j48_rules: bool = False  # See docs/algorithms.md.
    splits_in_two: bool = False  # A category is split into two subsets, and not into a branch per value.
    predicts_numbers: bool = False  # It can grow a regression tree.
    minds_costs: bool = False  # The costs of errors shape the tree, and not only its leaves' predictions.
    keeps_trends: bool = False  # It obeys a column's `trend`, so the prediction only rises or falls with it.
    places_missing: bool = False  # Every split sends missing values down one branch, and shares none out.
    # A value that no branch names goes with the missing ones, and not down the largest branch.
    others_follow_missing: bool = False
    tests_splits: bool = False  # A statistical test chooses each split, and a drawing can show it.
    learner: str = "greedy:GreedyLearner"  # a module of `learners/`, and the class in it
    rule_learner: str | None = None  # the same for a learner that shapes a tree to catch cases, if it has one
    tolerance: float = TIE  # Weights that differ by less than this are equal.
    tie: float = TIE  # Scores of splits that differ by less than this are equal.
    method: Message | None = None  # a sentence for a report, which says how the tree was grown
    reference: str | None = None  # the work that the sentence cites


_NO_STOPPING_RULES = {
    "purity": None,
    "min_gain": None,
    "min_split": None,
    "above_average_gain": False,
    "prune": "none",
    "stop_early": False,
}

_QUINLAN_1993 = "Quinlan, J. R. (1993). C4.5: Programs for Machine Learning. Morgan Kaufmann."

ALGORITHMS = {
    "id3": Algorithm(
        msg("ID3"),
        GAIN,
        defaults={"min_leaf": 1.0, "above_average_gain": False, "prune": "none"},
        prominent=("max_depth", "min_gain"),
        ignores=("above_average_gain", "criterion", "objective", "simplest", *SIGNIFICANCES),
        method=msg(
            "The tree was grown by ID3 (Quinlan, 1986), which chooses each split by information gain."
        ),
        reference="Quinlan, J. R. (1986). Induction of decision trees. Machine Learning, 1(1), 81–106.",
    ),
    "c45-textbook": Algorithm(
        msg("C4.5 (textbook)"),
        GAIN_RATIO,
        defaults={"min_leaf": 1.0, "above_average_gain": False, "prune": "none"},
        prominent=("max_depth", "purity"),
        method=msg("The tree was grown by C4.5 (Quinlan, 1993), which chooses each split by gain ratio."),
        reference=_QUINLAN_1993,
    ),
    "c45": Algorithm(
        msg("C4.5 (J48)"),
        GAIN_RATIO,
        defaults={"min_leaf": 2.0, "above_average_gain": True, "prune": "error"},
        prominent=("max_depth", "min_leaf"),
        j48_rules=True,
        tolerance=EPSILON,
        tie=EPSILON,
        method=msg(
            "The tree was grown by C4.5 (Quinlan, 1993), which chooses each split by gain ratio, with the "
            "refinements of Weka's J48."
        ),
        reference=_QUINLAN_1993,
    ),
    "cart": Algorithm(
        msg("CART"),
        None,
        defaults={
            "criterion": "gini",
            "min_leaf": 1.0,
            "min_split": 2.0,
            "above_average_gain": False,
            "prune": "cp",
            "subtree_raising": False,
        },
        prominent=("criterion", "max_depth", "max_leaves"),
        usual_pruning="cp",
        ignores=("above_average_gain", "subtree_raising", "objective", "simplest", *SIGNIFICANCES),
        splits_in_two=True,
        predicts_numbers=True,
        minds_costs=True,
        keeps_trends=True,
        tie=CART_TIE,
        method=msg("The tree was grown by CART (Breiman et al., 1984), which splits each node in two."),
        reference=(
            "Breiman, L., Friedman, J. H., Olshen, R. A., & Stone, C. J. (1984). "
            "Classification and Regression Trees. Wadsworth."
        ),
    ),
    "compact": Algorithm(
        msg("Compact"),
        GINI,  # for the working and for importance alone
        defaults={"max_leaves": 12, "min_leaf": 1.0, "objective": "errors", **_NO_STOPPING_RULES},
        prominent=("max_leaves",),
        ignores=("criterion", *_NO_STOPPING_RULES, *SIGNIFICANCES),
        splits_in_two=True,
        predicts_numbers=True,
        minds_costs=True,
        keeps_trends=True,
        places_missing=True,
        others_follow_missing=True,
        learner="compact.learner:CompactLearner",
        rule_learner="screening.learner:RuleLearner",
        method=msg(
            "The tree was found by Compact, a local search of Gainly's own. It improves a whole tree of "
            "two-way splits, where the classic algorithms choose one split at a time."
        ),
        tie=CART_TIE,
    ),
    "chaid": Algorithm(
        msg("CHAID"),
        GINI,  # for importance, and for cutting back to a number of leaves
        defaults={**_NO_STOPPING_RULES, "max_depth": 3, "min_split": 100.0, "min_leaf": 50.0},
        prominent=("significance", "max_depth", "min_leaf"),
        ignores=(
            "criterion",
            "objective",
            "simplest",
            *(key for key in _NO_STOPPING_RULES if key != "min_split"),
        ),
        predicts_numbers=True,
        places_missing=True,
        tests_splits=True,
        learner="chaid.learner:ChaidLearner",
        method=msg(
            "The tree was grown by CHAID (Kass, 1980). At each node it merges the values of a predictor that "
            "do not differ, and splits on the predictor with the least Bonferroni-adjusted p."
        ),
        reference=(
            "Kass, G. V. (1980). An exploratory technique for investigating large quantities of categorical "
            "data. Applied Statistics, 29(2), 119–127."
        ),
    ),
}
