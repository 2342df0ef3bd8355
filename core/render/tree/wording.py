"""The words on the branches of a drawn tree. Every picture and page takes them from here.

Each answer names its values. Only the answer that really takes all unnamed values may say "any other".
What is too long for a branch goes into the key under the drawing.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gainly.core.i18n.messages import Listing, Message, as_is, msg
from gainly.core.models.extents import Extent
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.conditions import Equals
from gainly.core.render.lettering import text_width
from gainly.core.render.tree.accepted import Accepted, accepted_by, leaves_values_unnamed
from gainly.core.render.tree.questions import Answer
from gainly.core.render.tree.ranges import RangeWords, ranges_among
from gainly.core.support.arrays import Floats

_MOST_ON_A_BRANCH = 8  # values. A longer list goes into the key,
_WIDEST_LIST_EMS = 64.0  # and so does a list of several values that is wider than this.
_MOST_BEFORE_ANY_OTHER = 3  # The answer that takes unnamed values lists its own only up to this many,
_WIDEST_BEFORE_ANY_OTHER_EMS = 20.0  # and up to this width.
_FEWEST_IN_A_RANGE = 3  # ordered values
_MOST_IN_THE_KEY = 300  # values in one list. The rules have them all.
# Values that could be mistaken for the words between values, or for those that Gainly adds.
_CONFUSABLE = re.compile(r", | or |[、，]|^(missing|any other|any value|a new value|缺失)$")


class Wording(NamedTuple):
    """The words for one answer."""

    values: Message | None  # None if it takes only missing values
    says_missing: bool = False
    long_list: tuple[Message, int] | None = (
        None  # The values for the key and their count, in place of `values`.
    )
    says_others: bool = False
    remark: Message | None = None  # what the key must say, for the answer to be understood
    is_any_other: bool = False  # It names no values, so it is drawn after the answers that do.

    def text(self, list_number: int = 0) -> Message:
        """Write the answer. A long list goes by its number in the key or, without one, is spelled out."""
        words = self.values
        if self.long_list:
            values, count = self.long_list
            name = msg("list {number:d} ({count} values)", number=list_number, count=count)
            words = name if list_number else values
        if words is None:
            return msg("missing")
        if self.says_others and self.says_missing:
            return msg("{values}, any other or missing", values=words)
        if self.says_others:
            words = msg("{values} or any other", values=words)
        return msg("{values} or missing", values=words) if self.says_missing else words


def _one_of(items: Sequence[object], ends_in_or: bool = True) -> Message:
    """Write "a, b or c". If the answer goes on with an "or" of its own, write "a, b, c"."""
    if len(items) == 1 or len(items) > _MOST_IN_THE_KEY or not ends_in_or:
        return msg("{items}", items=Listing(tuple(items), _MOST_IN_THE_KEY))
    return msg("{others} or {last}", others=Listing(tuple(items[:-1]), None), last=items[-1])


def _runs(positions: Sequence[int]) -> list[list[int]]:
    """Cut ascending positions into runs of neighbours."""
    runs: list[list[int]] = []
    for position in positions:
        if runs and runs[-1][-1] == position - 1:
            runs[-1].append(position)
        else:
            runs.append([position])
    return runs


def _value_words(labels: Sequence[str]) -> list[Message]:
    """Write values as they are, or all in quotes if one of them could be misread."""
    confusable = [label for label in labels if _CONFUSABLE.search(label)]
    is_unclear = confusable and (len(labels) > 1 or _CONFUSABLE.fullmatch(labels[0]))
    return [msg("{value:q}", value=label) if is_unclear else as_is(label) for label in labels]


def _items_of_categories(feature: Feature, labels: Sequence[str]) -> tuple[list[Message], Message | None]:
    """List some categories in order. Ordered neighbours become a range, with a remark on the order."""
    if not feature.is_ordered:
        return _value_words([labels[i] for i in natural_order(labels)]), None
    positions = sorted(feature.position_of(label) or 0 for label in labels)
    words = dict(zip(positions, _value_words([feature.values[i] for i in positions]), strict=True))
    items = []
    remark = None
    for run in _runs(positions):
        if len(run) < _FEWEST_IN_A_RANGE:
            items += [words[position] for position in run]
            continue
        items.append(msg("{low} to {high}", low=words[run[0]], high=words[run[-1]]))
        order = Listing(tuple(_value_words(feature.values)), _MOST_IN_THE_KEY)
        remark = msg("The order of {column:q}: {values}.", column=feature.title, values=order)
    return items, remark


def _of_categories(feature: Feature, accepted: Accepted, says_missing: bool, says_others: bool) -> Wording:
    labels = [member.value for member in accepted.members if isinstance(member, Equals)]
    if not labels:
        others = msg("a new value") if feature.can_be_new else msg("any other")
        return Wording(others if says_others else None, says_missing)
    items, remark = _items_of_categories(feature, labels)
    values = _one_of(items, ends_in_or=not (says_missing or says_others))
    width = text_width(str(values)) if len(items) > 1 else 0.0
    if accepted.takes_others and (
        len(items) > _MOST_BEFORE_ANY_OTHER or width > _WIDEST_BEFORE_ANY_OTHER_EMS
    ):
        return Wording(msg("any other"), says_missing, is_any_other=True)
    if len(items) > _MOST_ON_A_BRANCH or width > _WIDEST_LIST_EMS:
        return Wording(None, says_missing, (values, len(labels)), says_others, remark)
    return Wording(values, says_missing, None, says_others, remark)


def _of_numbers(
    feature: Feature, extent: Extent, cuts: Floats, accepted: Sequence[Accepted], says_missing: Sequence[bool]
) -> list[Wording]:
    ranges = [ranges_among(way.members) for way in accepted]
    words = RangeWords([one for intervals in ranges for one in intervals], feature.notation, extent, cuts)
    remark = None
    if words.repeats_an_end:
        remark = msg("A value at the end of two ranges belongs to the lower one.")
    return [
        Wording(
            _one_of(list(map(words.words, intervals)), not missing) if intervals else None,
            missing,
            remark=remark,
        )
        for intervals, missing in zip(ranges, says_missing, strict=True)
    ]


def answer_wordings(
    model: FittedModel, question: int, answers: Sequence[Answer], largest: int, cuts: Floats
) -> list[Wording]:
    """Word each answer to the question at a node. `largest` is the position of that with the most rows.

    A reader sends an unnamed or missing value down the largest branch. Any other that takes it says so.
    `cuts` are all the tree's cuts of the column, if it is a number.
    """
    feature = model.split(question).feature
    accepted = accepted_by(model, question, answers)
    could_be_missing = feature.fill is None and feature.name not in model.incomplete
    says_missing = [
        way.names_missing or (way.takes_missing and could_be_missing and position != largest)
        for position, way in enumerate(accepted)
    ]
    if isinstance(feature, NumberFeature):
        return _of_numbers(feature, model.extents.get(feature.name, Extent()), cuts, accepted, says_missing)
    has_unnamed = any(way.takes_others for way in accepted) and leaves_values_unnamed(
        model, question, accepted
    )
    takes_every_value = sum(bool(way.members) for way in accepted) == 1
    wordings = []
    for position, way in enumerate(accepted):
        if takes_every_value and way.members and way.takes_others:
            wordings.append(Wording(msg("any value")))
            continue
        says_others = way.takes_others and (has_unnamed or (feature.can_be_new and position != largest))
        says_others |= way.takes_others and not way.members
        wordings.append(_of_categories(feature, way, says_missing[position], says_others))
    return wordings
