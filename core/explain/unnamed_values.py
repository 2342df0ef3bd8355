"""Say where a row goes if no branch of the drawn tree names its value."""

from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.support.arrays import Ints

_FILLS_NAMED = 4
_UNLISTED = msg("An unlisted value takes the largest branch.")
_MISSING = msg("A missing value takes the largest branch, unless shown otherwise.")
_UNLISTED_OR_MISSING = msg("An unlisted or missing value takes the largest branch, unless shown otherwise.")


def _new_value_sentences(model: FittedModel, splits: Ints) -> Iterator[Message]:
    tree = model.tree
    can_be_new = np.array([feature.can_be_new for feature in model.features], bool)
    of_categories = splits[can_be_new[tree.column[splits]]]
    has_subsets = tree.has_subsets[of_categories]
    if has_subsets.any():
        yield _UNLISTED
    if not has_subsets.all():
        yield msg("A row whose value has no branch stops at that node, and gets the node's own prediction.")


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
            "In {columns:q}, a missing value takes the largest branch, unless shown otherwise.",
            columns=sent_one_way,
        )
    elif sent_one_way:
        yield _MISSING
    if shared_out and (fill_sentences or np.any(tree.missing[splits] >= 0)):
        yield msg("Any other missing value follows every branch, by its share of the rows.")
    elif shared_out:
        yield msg("A missing value follows every branch, by its share of the rows.")


def where_unnamed_values_go(model: FittedModel) -> Message:
    """Say where new and missing values go, so that a reader can follow any row through a drawing."""
    splits = np.flatnonzero(model.tree.live & (model.tree.stop == 0))
    notes = [*_new_value_sentences(model, splits), *_missing_value_sentences(model, splits)]
    if _UNLISTED in notes and _MISSING in notes:
        notes = [_UNLISTED_OR_MISSING, *(note for note in notes if note not in (_UNLISTED, _MISSING))]
    return sentences(*notes)
