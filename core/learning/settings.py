"""A recipe's tree settings with the algorithm's defaults filled in, apart for growing and for pruning."""

from dataclasses import dataclass

from gainly.core.kernels.layout import EPSILON, TIE, Criterion
from gainly.core.recipe import Algorithm, Forced, Pruning, TreeRule, Validation

ALGORITHM_NAMES: dict[Algorithm, str] = {"id3": "ID3", "c45-textbook": "C4.5 (textbook)", "c45": "C4.5 (J48)"}
PRUNING_OF_KEY = {"confidence": "error", "subtree_raising": "error", "alpha": "cost_complexity"}


def tolerance_of(algorithm: Algorithm) -> float:
    return EPSILON if algorithm == "c45" else TIE


@dataclass(frozen=True)
class Growth:
    criterion: Criterion
    max_depth: int | None
    purity: float | None
    min_gain: float
    forced: tuple[Forced, ...]

    @classmethod
    def of(cls, rule: TreeRule) -> "Growth":
        j48, by_ratio = rule.algorithm == "c45", rule.algorithm != "id3"
        criterion = Criterion(
            by_ratio=by_ratio,
            above_average=by_ratio and (j48 if rule.above_average_gain is None else rule.above_average_gain),
            j48=j48,
            min_leaf=float((2 if j48 else 1) if rule.min_leaf is None else rule.min_leaf),
            tolerance=tolerance_of(rule.algorithm),
        )
        return cls(criterion, rule.max_depth, rule.purity, rule.min_gain or 0.0, rule.forced)


def pruning_of(rule: TreeRule) -> Pruning:
    return rule.prune or ("error" if rule.algorithm == "c45" else "none")


def validation_of(rule: TreeRule) -> Validation | None:
    """Validation rows are set aside when the recipe names them or a method needs them."""
    needed = rule.stop_early or pruning_of(rule) == "reduced_error"
    return rule.validation or (Validation() if needed else None)


def idle_settings(rule: TreeRule) -> list[str]:
    """Warnings about keys that were changed for a method of pruning that is not in use."""
    return [
        f"tree.{key} has no effect unless tree.prune is {method}."
        for key, method in PRUNING_OF_KEY.items()
        if pruning_of(rule) != method and getattr(rule, key) != getattr(TreeRule(), key)
    ]
