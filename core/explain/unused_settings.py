"""Why a setting has no effect, to be said where it is set."""

from dataclasses import replace

import numpy as np

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.learners.training import TrainingResult
from gainly.core.models.tree import Tree
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import is_missing
from gainly.core.recipe.parameters import PARAMETERS, in_force, validation_of
from gainly.core.recipe.schema import Recipe
from gainly.core.recipe.stop_reasons import StopReason

# For each setting that stops growth: the reason that its leaves carry, and the remark if no leaf does.
_STOPS = {
    "max_depth": (
        StopReason.DEPTH,
        msg("This has no effect here: every branch ends earlier for another reason."),
    ),
    "min_split": (StopReason.TOO_FEW_ROWS, msg("This has no effect here: no mixed node is that small.")),
    "purity": (StopReason.PURITY, msg("This has no effect here: no mixed node is that pure.")),
    "min_gain": (StopReason.MIN_GAIN, msg("This has no effect here: every split gains more than that.")),
}


def _before_hand_pruning(fit: TrainingResult) -> Tree:
    """The tree that the settings alone give, with the splits restored that were pruned for failing a test."""
    stop = fit.pruned_tree.stop
    if not fit.is_pruned_by_hand:
        return fit.pruned_tree
    return replace(fit.pruned_tree, stop=np.where(stop == StopReason.DID_NOT_HOLD, StopReason.SPLIT, stop))


def _pruning_remark(fit: TrainingResult) -> Message | None:
    """Say why pruning had no effect, or that J48 undid splits although it is off. Otherwise give None."""
    method = in_force(fit.recipe.tree).prune
    tree = _before_hand_pruning(fit)
    if method == "none":
        collapsed = int(np.count_nonzero(tree.live & (tree.stop == StopReason.COLLAPSED)))
        remark = plural(
            "Even without pruning, J48 undid {count} split that saves no training error. "
            "C4.5 (textbook) does not.",
            "Even without pruning, J48 undid {count} splits that save no training error. "
            "C4.5 (textbook) does not.",
            collapsed,
        )
        return remark if collapsed else None
    if method == "reduced_error" and not len(fit.validation):
        return msg("This pruning needs validation rows. Pick some, or set a share above 0.")
    if tree.n_nodes == fit.grown.tree.n_nodes:
        return msg("Pruning finds no split to remove here.")
    return None


def _validation_remark(fit: TrainingResult) -> Message | None:
    """Say why the validation rows do not shape the tree. If they do, or none are asked for, give None."""
    params = in_force(fit.recipe.tree)
    validation = validation_of(params)
    if validation is None:
        return None
    if validation.rows == ():
        return msg("No row is picked yet, so nothing is validated.")
    if not len(fit.validation):
        return msg("This leaves no validation row, so nothing is validated.")
    if not fit.learner.prunes:
        return msg(
            "These rows are only scored. {algorithm} does not prune.", algorithm=fit.learner.algorithm.name
        )
    if not (params.stop_early or params.prune == "reduced_error"):
        return msg("These rows are only scored. To prune by them, choose that pruning, or Stop early.")
    return None


def unused_setting_notes(fit: TrainingResult) -> dict[str, Message]:
    """A remark on each setting that had no effect, by its key in the recipe's `tree`."""
    params = in_force(fit.recipe.tree)
    stops = set(np.unique(fit.grown.tree.stop).tolist())
    idle = {}
    for key, (stop, why_idle) in _STOPS.items():
        is_set = getattr(fit.recipe.tree, key) not in (None, PARAMETERS[key].off)
        if is_set and stop not in stops:
            idle[key] = why_idle
    if params.stop_early and not len(fit.validation):
        idle["stop_early"] = msg("Stopping early needs validation rows. Pick some, or set a share above 0.")
    remarks = {
        "max_leaves": fit.learner.remark_on_size(_before_hand_pruning(fit)),
        "prune": _pruning_remark(fit),
        "validation": _validation_remark(fit),
    }
    return idle | {key: remark for key, remark in remarks.items() if remark}


def unused_fill_note(result: Run, name: str) -> Message | None:
    """Say why a column's fill for missing values changes no training row. Otherwise give None."""
    if not feature_spec(result.recipe, result.table, name).is_filled:
        return None
    missing = is_missing(result.table.columns[name])
    if not missing.any():
        return msg("This table has no missing value here, so the fill counts only for new rows.")
    if not missing[result.kept.rows].any():
        return msg(
            "This fill changes no training row: the rows that lack this value are dropped anyway, "
            "by the row rules on the Data page."
        )
    return None


def active_settings_outside_sidebar(recipe: Recipe) -> list[Message]:
    """Name the settings in force that shape the tree but have no control in the sidebar."""
    settings = {
        msg("row weights on Data"): recipe.weight,
        msg("class weights under Costs"): recipe.class_weights,
        msg("the costs of errors under Costs"): recipe.costs,
        msg("a probability threshold under Costs"): recipe.threshold,
    }
    return [name for name, value in settings.items() if value]
