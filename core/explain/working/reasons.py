"""Say in words what a node holds, why it splits as it does or is a leaf, and what pruning made of it."""

from collections.abc import Callable, Sequence

import pandas as pd

from gainly.core.explain.rules import rule_at
from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.learner import learner_without_trends
from gainly.core.learners.prune import loss_target
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.values.numbers import score_text, weight_text

# What each method of pruning compares between a leaf and a split
_MEASURES = {
    StopReason.COLLAPSED: msg("Training errors"),
    StopReason.ERROR: msg("Estimated errors"),
    StopReason.COST_COMPLEXITY: msg("Cost"),
    StopReason.CP: msg("Loss plus the price of the leaves"),
    StopReason.MAX_LEAVES: msg("Loss"),
    StopReason.REDUCED_ERROR: msg("Validation rows right"),
    StopReason.STOPPED_EARLY: msg("Validation rows right"),
}


def stop_reason(model: FittedModel, node: int) -> Message:
    """Say why growth stopped at a leaf, or why pruning made it one."""
    params = in_force(model.recipe.tree)
    reason = StopReason(model.tree.stop[node])
    if sentence := learner_without_trends(params).stop_reasons.get(reason):
        return sentence
    if (params.min_split or 0) <= 2 * (params.min_leaf or 0):
        too_few_rows = msg(
            "It has too few rows for two branches with the minimum leaf of {least}.", least=params.min_leaf
        )
    else:
        too_few_rows = msg("It has fewer rows than the minimum split of {least}.", least=params.min_split)
    return {
        StopReason.EMPTY: msg("No training row comes here, so it predicts as its parent does."),
        StopReason.PURE: model.why_pure,
        StopReason.PURITY: msg(
            "Its majority share is above the purity limit of {purity}.", purity=params.purity
        ),
        StopReason.DEPTH: msg("The maximum depth of {depth} allows no split here.", depth=params.max_depth),
        StopReason.TOO_FEW_ROWS: too_few_rows,
        StopReason.NO_CANDIDATE: msg(
            "No column is a candidate: none makes a useful split with two branches of at least {least}.",
            least=params.min_leaf,
        ),
        StopReason.NO_GAIN: msg("No candidate has a positive gain."),
        StopReason.MIN_GAIN: msg(
            "The best candidate's gain is below the minimum gain of {gain}.", gain=params.min_gain
        ),
        StopReason.BY_HAND: msg("It was made a leaf by hand."),
        StopReason.DID_NOT_HOLD: msg("It was pruned by hand: its split did not hold on the test rows."),
        StopReason.NO_GROUNDS: msg("The rows give no grounds for a split here: noise would differ as much."),
        StopReason.UNKNOWN: msg("The model file does not say why growth stopped here."),
        StopReason.NOT_YET: msg("It has not been split yet."),
        StopReason.COLLAPSED: msg("Its split was collapsed, because it saved no training error."),
        StopReason.STOPPED_EARLY: msg(
            "Growth stopped early: its split did not do better on the validation rows."
        ),
        StopReason.ERROR: msg("It was pruned: the split is not estimated to save more than 0.1 errors."),
        StopReason.REDUCED_ERROR: msg(
            "It was pruned: the tree does at least as well on the validation rows without it."
        ),
        StopReason.COST_COMPLEXITY: msg(
            "It was pruned: the impurity that the split removes does not pay for its leaves."
        ),
        StopReason.CP: msg(
            "It was pruned: at a cp of {cp}, the split saves too little to pay for its leaves.", cp=params.cp
        ),
        StopReason.MAX_LEAVES: msg(
            "It was pruned: within the maximum of {count} leaves, other splits save more.",
            count=params.max_leaves,
        ),
    }[reason]


def leaf_reason(model: FittedModel, node: int) -> Message:
    """Say what a leaf predicts, and why it is a leaf."""
    return sentences(model.leaf_sentence(node), stop_reason(model, node))


def _pruning_figures(fit: TrainingResult, tree: Tree, node: int) -> tuple[Message, str, str]:
    """What pruning measured at a split, and its value as a leaf and with the split."""
    method = StopReason(tree.pruned_by[node])
    values = (tree.as_leaf[node], tree.as_split[node])
    measure = _MEASURES[method]
    texts = [score_text(value) if value < 1 else f"{value:,.4f}" for value in values]
    if method in (StopReason.REDUCED_ERROR, StopReason.STOPPED_EARLY):
        rows = fit.validation_weight
        texts = [f"{weight_text(value)}/{weight_text(rows)} = {value / rows:.1%}" for value in values]
        if not loss_target(fit.recipe.tree, tree.target).counts_hits:
            measure = msg("Loss on the validation rows")
            texts = [score_text(abs(value)) for value in values]
    return measure, texts[0], texts[1]


def pruning_verdict(fit: TrainingResult, tree: Tree, node: int) -> Message | None:
    """Say which two numbers decided whether a split stays. If pruning never weighed it, give None."""
    if not tree.pruned_by[node]:
        return None
    measure, as_leaf, as_split = _pruning_figures(fit, tree, node)
    figures = msg(
        "{measure}: {as_leaf} as a leaf, and {as_split} with the split.",
        measure=measure,
        as_leaf=as_leaf,
        as_split=as_split,
    )
    return sentences(
        figures, msg("Pruning removes the split.") if tree.stop[node] else msg("Pruning keeps the split.")
    )


def pruning_table(
    fit: TrainingResult, most: int, name_of: Callable[[FittedModel, int], Message] = rule_at
) -> pd.DataFrame:
    """Tabulate the splits that pruning weighed: the `most` nearest the root, each labelled by `name_of`."""
    model = fit.with_pruned_branches
    tree = fit.pruned_tree
    weighed_nodes = tree.pruned_by.nonzero()[0]
    lines = []
    for node in weighed_nodes[:most].tolist():
        measure, as_leaf, as_split = _pruning_figures(fit, tree, node)
        lines.append(
            {
                "node": name_of(model, node),
                "splits on": model.split(node).feature.name,
                "measure": measure,
                "as a leaf": as_leaf,
                "with the split": as_split,
                "decision": msg("prune") if tree.stop[node] else msg("keep"),
            }
        )
    return pd.DataFrame(lines)


def _why_it_won(working: NodeExplanation, names: Sequence[str]) -> Message:
    """Say that the best column has the highest score, and how any tie was broken."""
    scored = working.scored
    name = names[scored.winner]
    score = scored.scores.score[scored.winner]
    criterion = working.tree.target.criterion.name
    won = msg(
        "{column:q} has the highest {criterion}, {score}.",
        column=name,
        criterion=criterion,
        score=score_text(score),
    )
    who_competes = msg(
        "Only columns with at least the average gain of {average:.4f} compete.", average=scored.average_gain
    )
    tied_names = [names[column] for column in working.tied if column != scored.winner]
    tie = msg("It ties with {others:q}, and wins as the first column.", others=tied_names)
    return sentences(
        won, who_competes if working.splitter.rules.above_average else None, tie if tied_names else None
    )


def split_reason(working: NodeExplanation) -> Message:
    """Say why a node splits on its column: by its score, by hand, by pruning, or for the learner's reason."""
    tree = working.tree
    node = working.node
    names = [feature.name for feature in working.model.features]
    name = names[tree.column[node]]
    if reason := working.fit.learner.split_reason(working.model, working.fit.grown_model, node):
        return reason
    if verdict := working.own_verdict():
        return verdict
    if "sums" not in working.fit.learner.working:
        return msg("It tests {column:q}.", column=name)
    winner = working.scored.winner
    if tree.raised_over[node] >= 0:
        return msg(
            "Pruning raised the test of {column:q} from below, in place of one of {replaced:q}.",
            column=name,
            replaced=names[tree.raised_over[node]],
        )
    if tree.forced[node]:
        chosen = msg("The split on {column:q} was chosen by hand.", column=name)
    elif tree.column[node] != winner:
        chosen = msg("{column:q} was chosen before a raised subtree brought more rows here.", column=name)
    else:
        return _why_it_won(working, names)
    if winner < 0:
        return sentences(chosen, msg("On these rows, no column has a gain."))
    if tree.column[node] != winner and tree.column[node] in working.tied:
        return sentences(
            chosen, msg("On these rows, it ties with {column:q} for the best score.", column=names[winner])
        )
    return sentences(chosen, msg("On these rows, {column:q} scores best.", column=names[winner]))
