"""Remove from a finished tree the splits that were pruned by hand. No other split changes."""

from collections.abc import Sequence
from dataclasses import replace

from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import LostChoice
from gainly.core.learners.subtrees import open_splits, protected_nodes
from gainly.core.learners.training import TrainingResult, with_leaves_flagged
from gainly.core.recipe.parameters import pruned_choices
from gainly.core.recipe.stop_reasons import StopReason

_SPLIT_GONE = msg("The tree no longer has that split.")
_NOT_ALLOWED = msg("It would remove a forced split, break a trend, or leave a rule that flags everyone.")


def _with_leaves_at(fitted: TrainingResult, nodes: Sequence[int]) -> TrainingResult:
    stop = fitted.pruned_tree.stop.copy()
    stop[list(nodes)] = StopReason.DID_NOT_HOLD
    pruned_by = fitted.pruned_tree.pruned_by.copy()
    pruned_by[list(nodes)] = 0  # The learner's own figures were for keeping these splits.
    tree = replace(fitted.pruned_tree, stop=stop, pruned_by=pruned_by)
    return replace(fitted, pruned_tree=tree, model=replace(fitted.model, tree=tree.without_pruned()))


def removable_splits(fitted: TrainingResult, nodes: Sequence[int]) -> list[int]:
    """Select those `nodes` of `pruned_tree` that can become leaves.

    All forced splits and trends must stay, and a rule must still clear somebody.
    """

    def is_allowed(leaves: Sequence[int]) -> bool:
        model = with_leaves_flagged(_with_leaves_at(fitted, leaves)).model
        clears_nobody = bool(fitted.model.flags_from) and model.flags_from == 0
        return fitted.learner.allows(model, fitted.dataset) and not clears_nobody

    protected = protected_nodes(fitted.pruned_tree)
    nodes = [node for node in nodes if not protected[node]]
    if not nodes or is_allowed(nodes):
        return nodes
    allowed: list[int] = []
    for node in nodes:
        if is_allowed([*allowed, node]):
            allowed.append(node)
    return allowed


def pruned_by_hand(fitted: TrainingResult) -> TrainingResult:
    """Apply the recipe's pruned choices, and report each one that no longer applies."""
    choices = pruned_choices(fitted.recipe.tree)
    if not choices:
        return fitted
    model = fitted.with_pruned_branches
    is_open = open_splits(model.tree)
    choice_at = {}
    lost = []
    for choice in choices:
        node = model.node_at(choice.path)
        if node is not None and is_open[node] and choice.column in (None, model.split(node).feature.name):
            choice_at[node] = choice
        else:
            lost.append(LostChoice(choice, _SPLIT_GONE))
    nodes = removable_splits(fitted, list(choice_at))
    refused = sorted(choice_at.keys() - set(nodes))
    lost += [LostChoice(choice_at[node], _NOT_ALLOWED) for node in refused]
    return replace(with_leaves_flagged(_with_leaves_at(fitted, nodes)), lost=(*fitted.lost, *lost))
