"""Say where a row goes if no branch of the drawn tree names its value."""

from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.support.arrays import Ints

_FILLS_NAMED = 4


def _new_value_sentences(model: FittedModel, splits: Ints) -> Iterator[Message]:
    tree = model.tree
    can_be_new = np.array([feature.can_be_new for feature in model.features], bool)
    of_categories = splits[can_be_new[tree.column[splits]]]
    has_subsets = tree.has_subsets[of_categories]
    if has_subsets.any():
        yield msg("A value that no branch names takes the largest branch.")
    if not has_subsets.all():
        yield msg(
            "A row whose value has no branch stops at that question, and is predicted from the rows there."
        )


def _missing_value_sentences(model: FittedModel, splits: Ints) -> Iterator[Message]:
    tree = model.tree
    # A split without a branch for missing values shares such a row among all its branches.
    sharing_columns = set(tree.column[splits[tree.missing[splits] < 0]].tolist())
    fill_sentences = []
    sent_one_way = []
    shared_out = []
    for column in tree.tested_columns:
        feature = model.features[column]
        if feature.fill is not None:
            value = feature.fill if isinstance(feature.fill, str) else feature.notation.shown(feature.fill)
            fill_sentences.append(
                msg("A missing {column:q} counts as {value}.", column=feature.name, value=value)
            )
        elif column in sharing_columns:
            shared_out.append(feature.name)
        else:
            sent_one_way.append(feature.name)
    yield from fill_sentences[:_FILLS_NAMED]
    if len(fill_sentences) > _FILLS_NAMED:
        yield msg("More columns are filled; the recipe lists them.")
    if sent_one_way and shared_out:
        yield msg(
            "In {columns:q}, a missing value that no branch names takes the largest branch.",
            columns=sent_one_way,
        )
    elif sent_one_way:
        yield msg("A missing value that no branch names takes the largest branch.")
    if shared_out and (fill_sentences or np.any(tree.missing[splits] >= 0)):
        yield msg("Any other missing value follows every branch, by its share of the rows.")
    elif shared_out:
        yield msg("A missing value follows every branch, by its share of the rows.")


def where_unnamed_values_go(model: FittedModel) -> Message:
    """Say where new and missing values go, so that a reader can follow any row through a drawing."""
    splits = np.flatnonzero(model.tree.live & (model.tree.stop == 0))
    return sentences(*_new_value_sentences(model, splits), *_missing_value_sentences(model, splits))
