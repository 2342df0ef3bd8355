"""Would other rows give another tree?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gainly.core.evaluation.assessing.effort import USUAL_RESAMPLES
from gainly.core.evaluation.assessing.stability import SHARE_DRAWN, Stability, split_column_at
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.learner import learner_without_trends
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, typed_table_for
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.parameters import forced_choices

_STABLE = 0.8  # A column is a stable choice if at least this share of the resampled trees make it.
_ALIKE = 0.9  # The trees predict alike from this agreement on: a share of the rows, or a correlation.


def _is_fixed_by_hand(model: FittedModel, node: int) -> bool:
    """Whether a choice by hand makes the resampled trees ask this node's question."""
    if model.tree.forced[node]:
        return True
    if not learner_without_trends(model.recipe.tree).keeps_splits_above_choices:
        return False
    depth = len(model.tree.lineage(node)) - 1
    return any(model.node_at(choice.path[:depth]) == node for choice in forced_choices(model.recipe.tree))


def about_the_root(stability: Stability) -> Message | None:
    """Say whether the first question is stable under resampling. For a single leaf, give None."""
    name = split_column_at(stability.model, 0)
    if name is None:
        return None
    if _is_fixed_by_hand(stability.model, 0):
        return msg("The first question is fixed by hand, so resampling says nothing about it.")
    if stability.roots.get(name, 0) >= _STABLE:
        return msg("The first question is stable.")
    return msg("The first question could easily have been another.")


def _same_root_sentence(stability: Stability) -> Message | None:
    name = split_column_at(stability.model, 0)
    if name is None or _is_fixed_by_hand(stability.model, 0):
        return about_the_root(stability)
    return msg(
        "{share:.0%} of those trees begin with {column:q} too.",
        share=stability.roots.get(name, 0),
        column=name,
    )


def _conclusion(stability: Stability) -> Message:
    """Say what the resampling means: whether other rows would change the predictions, or only the columns."""
    shares = [stability.columns.get(feature.name, 0) for feature in stability.model.tested_features]
    root_column = split_column_at(stability.model, 0) or ""
    if stability.agreement < _ALIKE:
        return msg("So other rows would change many predictions.")
    if stability.roots.get(root_column, 1) < _STABLE:
        return msg(
            "So the trees look different but predict alike: the predictions are surer than the choice of "
            "columns."
        )
    if min(shares, default=1) < _STABLE:
        return msg(
            "So other rows would give much the same predictions, though some of the lower splits could "
            "change."
        )
    if forced_choices(stability.model.recipe.tree):
        return msg("So with the same choices by hand, other rows would give much the same tree.")
    return msg("So other rows would give much the same tree.")


def about_stability(stability: Stability) -> Message:
    """Say how the trees were resampled, how far they agree with this tree, and what follows."""
    method = msg(
        "The same settings were fitted {count} times, each on another {share:.0%} of the training rows.",
        count=len(stability.others),
        share=SHARE_DRAWN,
    )
    if stability.model.classes:
        agreement = msg(
            "Those trees predict as this tree does for {share:.0%} of the rows.", share=stability.agreement
        )
    else:
        agreement = msg(
            "Their predictions have a correlation of {value:.2f} with this tree's.", value=stability.agreement
        )
    fixed = refit_hand_choices_note(stability.model.recipe.tree)
    left_out = None
    if len(stability.others) < USUAL_RESAMPLES:
        left_out = msg(
            "The table is too large for the usual {count} fits, so these figures are rough.",
            count=USUAL_RESAMPLES,
        )
    root = _same_root_sentence(stability)
    return sentences(method, agreement, root, _conclusion(stability), left_out, fixed)


def about_a_question(stability: Stability, node: int) -> Message:
    """Say how often the resampled trees ask about a node's column at its place, and name its main rival."""
    if _is_fixed_by_hand(stability.model, node):
        return msg("This question is fixed by hand, so resampling says nothing about it.")
    shares = dict(stability.questions_at(node))
    name = split_column_at(stability.model, node) or ""
    own_share = shares.pop(name, 0)
    recurrence = msg("This question comes back here in {share:.0%} of the resampled trees.", share=own_share)
    rival = next(iter(shares), None)  # The commonest comes first.
    replacement = None
    if rival:
        replacement = msg("{column:q} takes its place in {share:.0%}.", column=rival, share=shares[rival])
    return sentences(recurrence, replacement)


def about_a_row(stability: Stability, model: FittedModel, cells: Mapping[str, str]) -> Message:
    """Say how far the resampled trees agree on one row, whose `cells` are given as text by column."""
    frame = pd.DataFrame(dict(cells), index=[0], dtype=object)
    table = typed_table_for(model, frame, [*model.features, *model.inputs_of(model.features)])
    theirs = stability.predictions_for(table)
    ours = predict(model, table).routes.predicted[0]
    note = msg("Where they ask about other columns, the example's values count.")
    if model.classes:
        count = theirs.count(model.classes[ours])
        return sentences(
            msg("{count} of the {trees} resampled trees agree.", count=count, trees=len(theirs)), note
        )
    low, high = (model.shown(end) for end in np.quantile(np.array(theirs, float), [0.1, 0.9]))
    return sentences(
        msg("Four in five resampled trees predict from {low} to {high}.", low=low, high=high), note
    )
