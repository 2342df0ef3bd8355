"""The working of a compact tree. A split was chosen for the whole tree, so it is judged by the whole tree."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.tree import Tree
from gainly.core.preparing.information import x_log_x
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import EPSILON

_COLUMNS_TRIED = 8


class Alternatives(NamedTuple):
    table: pd.DataFrame  # the tree as it is, then each other column from the best down, then a leaf
    measure: Message  # the name of the loss
    verdict: Message


class _Line(NamedTuple):
    """A line of the table: the size and the loss of the whole tree, with one choice at the node."""

    column: Message | str
    first_branch: Message | str
    n_leaves: int
    loss: float


def _is_by_log_loss(tree: Tree, params: TreeParams) -> bool:
    return params.objective in ("log_loss", "overall") and not tree.target.is_regression


def _loss_name(tree: Tree, params: TreeParams) -> Message:
    return msg("log loss in bits") if _is_by_log_loss(tree, params) else tree.target.loss_name


def _losses(tree: Tree, params: TreeParams) -> Floats:
    """The loss that each node would have as a leaf."""
    if _is_by_log_loss(tree, params):
        return np.asarray(x_log_x(tree.weight) - x_log_x(tree.statistics).sum(axis=1))
    return tree.loss


def _verdict(table: pd.DataFrame, measure: Message, tolerance: float) -> Message:
    """Say what the split saves, and how the best other column compares. Losses within `tolerance` tie."""
    chosen = table.iloc[0]
    rival = table.iloc[1]
    as_leaf = table.iloc[-1]
    without_split = msg(
        "Without this split, the tree's {measure} on its training rows would go from {own:s} to {other:s}.",
        measure=measure,
        own=chosen["loss"],
        other=as_leaf["loss"],
    )
    if len(table) == 2:
        return sentences(without_split, msg("No other column tells these rows apart."))
    figures = {"column": rival["column"], "loss": rival["loss"]}
    if rival["loss"] > chosen["loss"] + tolerance:
        return sentences(
            without_split, msg("The next-best column here, {column:q}, would give {loss:s}.", **figures)
        )
    if rival["loss"] > chosen["loss"] - tolerance:
        return sentences(without_split, msg("{column:q} would do just as well here.", **figures))
    better = msg(
        "{column:q} would give {loss:s}. The search passes over a saving that noise could explain, "
        "and it can miss one.",
        **figures,
    )
    return sentences(without_split, better)


def alternatives(working: NodeExplanation) -> Alternatives | None:
    """Compare a split with the best other columns, and with no split, by the loss of the whole tree.

    For a leaf, or a learner that does not judge splits by the whole tree, give None.
    """
    fit = working.fit
    if "others" not in fit.learner.working or working.tree.stop[working.node]:
        return None
    params = in_force(fit.recipe.tree)
    tree = fit.pruned_tree
    node = fit.with_pruned_branches.node_at(working.model.path_to(working.node)) or 0
    if tree.stop[node] or not tree.live[node]:  # Pruning has removed this split, so judge it as it was found.
        tree = replace(fit.grown.tree, target=tree.target)
    losses = _losses(tree, params)
    loss_under = tree.sum_over_leaves(losses)
    leaves_under = tree.sum_over_leaves(np.ones(len(tree)))
    loss_elsewhere = loss_under[0] - loss_under[node]
    leaves_elsewhere = leaves_under[0] - leaves_under[node]

    def line_with(subtree: Tree, top: int) -> _Line:
        """Describe the whole tree with the subtree from `top` down in the node's place."""
        split = replace(fit.model, tree=subtree).split(top)
        loss = loss_elsewhere + subtree.sum_over_leaves(_losses(subtree, params))[top]
        size = leaves_elsewhere + subtree.sum_over_leaves(np.ones(len(subtree)))[top]
        return _Line(split.feature.name, split.condition(0).label(), int(size), loss)

    columns = [column for column in working.splittable() if column != tree.column[node]][:_COLUMNS_TRIED]
    rivals = fit.learner.rivals(replace(fit.grown, tree=tree), fit.dataset, node, working.rows.rows, columns)
    rival_lines = [line_with(rival, 0) for rival in rivals]
    rival_lines.sort(key=lambda line: (line.loss, line.n_leaves))
    as_leaf = _Line(msg("(no split)"), "", int(leaves_elsewhere + 1), loss_elsewhere + losses[node])
    lines = [line_with(tree, node), *rival_lines, as_leaf]
    table = pd.DataFrame(lines, columns=["column", "first branch", "leaves", "loss"])
    measure = _loss_name(tree, params)
    verdict = _verdict(table, measure, EPSILON * tree.loss_unit)
    change = table["loss"] - loss_under[0]
    change = change.where(change.abs() >= EPSILON * tree.loss_unit, 0.0)  # Less is only rounding.
    return Alternatives(table.assign(change=change), measure, verdict)


# The note that tells a reader how the table of alternatives was made
METHOD = msg(
    "Each line is the whole tree with another column at this node. The splits below it were chosen again, "
    "with no more leaves. The {count} other columns of highest gain are tried.",
    count=_COLUMNS_TRIED,
)
