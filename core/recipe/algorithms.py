"""The table of algorithms. The recipe, the sidebar and the command line follow it."""

from collections.abc import Mapping
from dataclasses import dataclass

from gainly.core.recipe.criteria import GAIN, GAIN_RATIO, Criterion
from gainly.core.support.messages import Message, msg
from gainly.core.support.tolerances import EPSILON, TIE


@dataclass(frozen=True)
class Algorithm:
    name: Message
    criterion: Criterion
    defaults: Mapping[str, object]  # for the parameters that a recipe leaves unset
    prominent: tuple[str, ...]  # the parameters of growth that the sidebar keeps in sight
    ignores: tuple[str, ...] = ()
    j48_rules: bool = False  # See docs/algorithms.md.
    tolerance: float = TIE


ALGORITHMS = {
    "id3": Algorithm(
        msg("ID3"),
        GAIN,
        defaults={"min_leaf": 1.0, "above_average_gain": False, "prune": "none"},
        prominent=("max_depth", "min_gain"),
        ignores=("above_average_gain",),
    ),
    "c45-textbook": Algorithm(
        msg("C4.5 (textbook)"),
        GAIN_RATIO,
        defaults={"min_leaf": 1.0, "above_average_gain": False, "prune": "none"},
        prominent=("max_depth", "purity"),
    ),
    "c45": Algorithm(
        msg("C4.5 (J48)"),
        GAIN_RATIO,
        defaults={"min_leaf": 2.0, "above_average_gain": True, "prune": "error"},
        prominent=("max_depth", "min_leaf"),
        j48_rules=True,
        tolerance=EPSILON,
    ),
}
