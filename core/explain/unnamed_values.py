"""Say where a row goes if no branch of the drawn tree names its value."""

from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.support.arrays import Ints

_FILLS_NAMED = 4


def _about_new_values(model: FittedModel, splits: Ints) -> Iterator[Message]:
    tree = model.tree
    can_be_new = np.array([feature.can_be_new for feature in model.features], bool)
    of_categories = splits[can_be_new[tree.column[splits]]]
    has_subsets = tree.has_subsets[of_categories]
    if has_subsets.any():
        yield msg("A value that no branch names takes the branch with more rows.")
    if not has_subsets.all():
        yield msg(
            "A row whose value has no branch stops at that question, and is predicted from the rows there."
        )


def _about_missing_values(model: FittedModel, splits: Ints) -> Iterator[Message]:
    tree = model.tree
    sharing = set(tree.column[splits[tree.missing[splits] < 0]].tolist())
    filled = []
    placed = []
    shared = []
    for column in tree.tested_columns:
        feature = model.features[column]
        if feature.fill is not None:
            value = feature.fill if isinstance(feature.fill, str) else feature.notation.shown(feature.fill)
            filled.append(msg("A missing {column:q} counts as {value}.", column=feature.name, value=value))
        elif column in sharing:
            shared.append(feature.name)
        else:
            placed.append(feature.name)
    yield from filled[:_FILLS_NAMED]
    if filled[_FILLS_NAMED:]:
        yield msg("More columns are filled; the recipe lists them.")
    if placed and shared:
        yield msg(
            "In {columns:q}, a missing value that no branch names takes the branch with more rows.",
            columns=placed,
        )
    elif placed:
        yield msg("A missing value that no branch names takes the branch with more rows.")
    if shared and (placed or filled):
        yield msg("Any other missing value follows every branch, by its share of the rows.")
    elif shared:
        yield msg("A missing value follows every branch, by its share of the rows.")


def where_new_values_go(model: FittedModel) -> Message:
    """The note for a picture, which is empty if no split sorts categories into subsets that it lists."""
    tree = model.tree
    lists_values = tree.has_subsets & ~tree.asks_if_known
    return sentences(*_about_new_values(model, np.flatnonzero(tree.live & (tree.stop == 0) & lists_values)))


def where_unnamed_values_go(model: FittedModel) -> Message:
    """The note that completes a drawing, so that a reader can follow any row through it."""
    splits = np.flatnonzero(model.tree.live & (model.tree.stop == 0))
    return sentences(*_about_new_values(model, splits), *_about_missing_values(model, splits))
