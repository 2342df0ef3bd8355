"""Say in words why a node splits as it does, why it is a leaf, and what pruning made of it."""

import math

import pandas as pd

from gainly.core.errors import listed, quoted
from gainly.core.learned import Learned
from gainly.core.learning.settings import Growth
from gainly.core.learning.tree import Stop, Tree, path_text, path_to
from gainly.core.numbers import spelled, weight_text
from gainly.core.showing.working import Working

_MEASURES = {
    Stop.COLLAPSED: "training errors",
    Stop.ERROR: "estimated errors",
    Stop.COST_COMPLEXITY: "cost",
    Stop.REDUCED_ERROR: "validation rows right",
    Stop.STOPPED_EARLY: "validation rows right",
}


def stop_reason(learned: Learned, node: int) -> str:
    growth = Growth.of(learned.recipe.tree)
    least = spelled(growth.criterion.min_leaf)
    return {
        Stop.EMPTY: "No training row comes here, so it predicts as its parent does.",
        Stop.PURE: "It is pure: all its rows have one class.",
        Stop.PURITY: f"Its majority share is above the purity threshold of {spelled(growth.purity or 0)}.",
        Stop.DEPTH: f"It lies at the maximum depth of {growth.max_depth}.",
        Stop.TOO_FEW_ROWS: f"It has too few rows for two branches with the minimum leaf of {least}.",
        Stop.NO_CANDIDATE: (
            f"No column is a candidate: none makes a useful split with two branches of at least {least}."
        ),
        Stop.NO_GAIN: "No candidate has a positive gain.",
        Stop.MIN_GAIN: f"The best candidate's gain is below the minimum gain of {spelled(growth.min_gain)}.",
        Stop.BY_HAND: "It was made a leaf by hand.",
        Stop.UNKNOWN: "The model file does not say why growth stopped here.",
        Stop.NOT_YET: "It has not been split yet.",
        Stop.COLLAPSED: "Its split was collapsed, because it saved no training error.",
        Stop.STOPPED_EARLY: "Growth stopped early: its split did not raise validation accuracy.",
        Stop.ERROR: "It was pruned: the split is not estimated to save more than 0.1 errors.",
        Stop.REDUCED_ERROR: "It was pruned: validation accuracy is at least as high without the split.",
        Stop.COST_COMPLEXITY: (
            "It was pruned: the entropy that the split removes does not pay for its leaves."
        ),
    }[Stop(learned.tree.stop[node])]


def _figure(tree: Tree, node: int, value: float, n_validation: int) -> str:
    if tree.judge[node] in (Stop.REDUCED_ERROR, Stop.STOPPED_EARLY):
        return f"{weight_text(value)}/{n_validation} = {value / n_validation:.1%}"
    return f"{value:.4f}"


def pruning_verdict(tree: Tree, node: int, n_validation: int) -> str | None:
    """The two numbers that decided whether a split stays."""
    if not tree.judge[node]:
        return None
    as_leaf, as_split = (
        _figure(tree, node, own[node], n_validation) for own in (tree.as_leaf, tree.as_split)
    )
    measure, outcome = _MEASURES[Stop(tree.judge[node])].capitalize(), "goes" if tree.stop[node] else "stays"
    return f"{measure}: {as_leaf} as a leaf, {as_split} with the split. The split {outcome}."


def pruning_table(learned: Learned, n_validation: int, most: int) -> pd.DataFrame:
    """The splits nearest the root that were weighed. The tree must still have its pruned branches."""
    tree = learned.tree
    return pd.DataFrame(
        {
            "node": path_text(path_to(tree, learned.features, node)),
            "splits on": learned.features[tree.column[node]].name,
            "measure": _MEASURES[Stop(tree.judge[node])],
            "as a leaf": _figure(tree, node, tree.as_leaf[node], n_validation),
            "with the split": _figure(tree, node, tree.as_split[node], n_validation),
            "decision": "prune" if tree.stop[node] else "keep",
        }
        for node in tree.judge.nonzero()[0][:most].tolist()
    )


def split_reason(working: Working) -> str:
    tree, node, contest = working.tree, working.node, working.contest
    names = [feature.name for feature in working.fit.dataset.features]
    column, by_ratio = int(tree.column[node]), working.criterion.by_ratio
    best = f"{quoted(names[contest.winner])} scores best" if contest.winner >= 0 else "no column has a gain"
    if tree.raised_over[node] >= 0:
        replaced = quoted(names[tree.raised_over[node]])
        return (
            f"Pruning raised the test of {quoted(names[column])} from below, in place of one of {replaced}."
        )
    if tree.forced[node]:
        return f"The split on {quoted(names[column])} was chosen by hand; {best}."
    if column != contest.winner:
        return (
            f"{quoted(names[column])} was chosen before a raised subtree brought more rows here; on "
            f"these, {best}."
        )
    measure, score = ("gain ratio", contest.scores.ratio) if by_ratio else ("gain", contest.scores.gain)
    text = f"{quoted(names[column])} has the highest {measure}, {score[column]:.4f}"
    if working.criterion.above_average and not math.isnan(contest.average_gain):
        text += f", among the columns with at least the average gain of {contest.average_gain:.4f}"
    if len(working.tied) > 1:
        others = listed(names[own] for own in working.tied if own != column)
        return f"{text}. It ties with {others}, and wins as the first column."
    return f"{text}."
