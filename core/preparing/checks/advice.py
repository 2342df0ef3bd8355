"""Something about a table that its owner would want to know, with the change that mends it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gainly.core.i18n.messages import Message, msg
from gainly.core.preparing.changes import spec_change
from gainly.core.reading.column_types import ColumnType
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, spec_for


class Harm(IntEnum):
    """How a problem in the data harms the tree, from the worst down."""

    FLATTERS = 0  # The scores are too good to be true.
    MISREADS = 1
    MEMORISES = 2
    BLURS = 3
    MISSES_A_CHANCE = 4


@dataclass(frozen=True)
class Advice:
    message: Message
    remedy: Message  # the words on the button
    changes: Changes
    harm: Harm = Harm.MISSES_A_CHANCE
    alternative: tuple[Message, Changes] | None = None


def worst_first(advice: Iterable[Advice]) -> tuple[Advice, ...]:
    return tuple(sorted(advice, key=lambda item: item.harm))


def leaving_out(message: Message, recipe: Recipe, name: str, harm: Harm) -> Advice:
    return Advice(message, msg("Leave it out"), {("drop",): [*recipe.drop, name]}, harm)


def as_missing(recipe: Recipe, name: str, kind: ColumnType, words: Sequence[str]) -> Changes:
    return spec_change(recipe, name, kind, missing=[*spec_for(recipe, name).missing, *words])
