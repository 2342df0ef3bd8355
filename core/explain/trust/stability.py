"""Would other rows give another tree?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gainly.core.evaluation.assessing.stability import SHARE_DRAWN, Stability, question_at
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.learner import learner_of
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, table_for
from gainly.core.recipe.hand_choices import held_fixed
from gainly.core.recipe.parameters import forced_choices

_STABLE = 0.8  # of the trees
_ALIKE = 0.9  # of the rows


def _is_fixed_by_hand(model: FittedModel, node: int) -> bool:
    """Whether a choice by hand makes the resampled trees ask this node's question."""
    if model.tree.forced[node]:
        return True
    if not learner_of(model.recipe.tree).keeps_splits_above_choices:
        return False
    depth = len(model.tree.lineage(node)) - 1
    return any(model.node_at(choice.path[:depth]) == node for choice in forced_choices(model.recipe.tree))


def about_the_root(found: Stability) -> Message | None:
    if (name := question_at(found.model, 0)) is None:
        return None
    if _is_fixed_by_hand(found.model, 0):
        return msg("The first question is fixed by hand, so resampling says nothing about it.")
    if found.roots.get(name, 0) >= _STABLE:
        return msg("The first question is stable.")
    return msg("The first question could easily have been another.")


def _share_with_the_root(found: Stability) -> Message | None:
    name = question_at(found.model, 0)
    if name is None or _is_fixed_by_hand(found.model, 0):
        return about_the_root(found)
    return msg(
        "{share:.0%} of those trees begin with {column:q} too.", share=found.roots.get(name, 0), column=name
    )


def _meaning(found: Stability) -> Message:
    shares = [found.columns.get(feature.name, 0) for feature in found.model.tested_features]
    shares.append(found.roots.get(question_at(found.model, 0) or "", 1))
    if found.agreement < _ALIKE:
        return msg("So other rows would change many predictions. Do not lean on any single one.")
    if min(shares) < _STABLE:
        return msg(
            "So the trees look different but predict alike: trust the predictions more than the choice of "
            "columns."
        )
    if forced_choices(found.model.recipe.tree):
        return msg("So with the same choices by hand, other rows would give much the same tree.")
    return msg("So other rows would give much the same tree.")


def about_stability(found: Stability) -> Message:
    method = msg(
        "The same settings were fitted {count} times, each on another {share:.0%} of the training rows.",
        count=len(found.others),
        share=SHARE_DRAWN,
    )
    agreement = (
        msg("Those trees predict as this tree does for {share:.0%} of the rows.", share=found.agreement)
        if found.model.classes
        else msg(
            "Their predictions have a correlation of {value:.2f} with this tree's.", value=found.agreement
        )
    )
    fixed = held_fixed(found.model.recipe.tree)
    return sentences(method, agreement, _share_with_the_root(found), _meaning(found), fixed)


def about_a_question(found: Stability, node: int) -> Message:
    if _is_fixed_by_hand(found.model, node):
        return msg("This question is fixed by hand, so resampling says nothing about it.")
    shares = dict(found.questions_at(node))
    name = question_at(found.model, node) or ""
    back = msg(
        "This question comes back here in {share:.0%} of the resampled trees.", share=shares.pop(name, 0)
    )
    rival = next(iter(shares), None)
    return sentences(
        back,
        msg("{column:q} takes its place in {share:.0%}.", column=rival, share=shares[rival])
        if rival
        else None,
    )


def about_a_row(found: Stability, model: FittedModel, cells: Mapping[str, str]) -> Message:
    frame = pd.DataFrame(dict(cells), index=[0], dtype=object)
    table = table_for(model, frame, [*model.features, *model.inputs_of(model.features)])
    theirs = found.predictions_for(table)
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
