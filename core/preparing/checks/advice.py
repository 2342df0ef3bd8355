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
    MISREADS = 1  # Cells are taken for something that they are not.
    MEMORISES = 2  # The tree can learn single rows by heart.
    BLURS = 3  # Values that mean the same are kept apart.
    MISSES_A_CHANCE = 4  # Something that could help goes unused.


@dataclass(frozen=True)
class Advice:
    """A problem that the check-up found, with a change to the recipe that mends it."""

    message: Message
    remedy: Message  # the words on the button
    changes: Changes  # to the recipe, which the button makes
    harm: Harm = Harm.MISSES_A_CHANCE
    alternative: tuple[Message, Changes] | None = None  # a second button's words and changes
    is_question: bool = False  # Only the user can know whether the remedy is right.

    @property
    def is_urgent(self) -> bool:
        """Whether it needs a choice or doubts a high score, so that a new table shows it unasked."""
        return self.is_question or self.alternative is not None or self.harm == Harm.FLATTERS

    @property
    def key(self) -> str:
        """A name for the advice that stays the same while the figures in its message change."""
        arguments = self.message.arguments
        inner = [part.template for part in arguments.values() if isinstance(part, Message)]
        return " ".join([self.message.template, *inner[:1], str(arguments.get("column", ""))])


def worst_first(advice: Iterable[Advice]) -> tuple[Advice, ...]:
    return tuple(sorted(advice, key=lambda item: item.harm))


def advice_to_leave_out(message: Message, recipe: Recipe, name: str, harm: Harm) -> Advice:
    return Advice(message, msg("Leave it out"), {("drop",): [*recipe.drop, name]}, harm)


def as_missing(recipe: Recipe, name: str, kind: ColumnType, words: Sequence[str]) -> Changes:
    """Give the change that adds these words to a column's markers of a missing value."""
    return spec_change(recipe, name, kind, missing=[*spec_for(recipe, name).missing, *words])
