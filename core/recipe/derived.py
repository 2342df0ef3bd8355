"""Columns that a recipe makes from others. Each is one operation from this table; no formula is evaluated."""

from dataclasses import replace
from typing import Annotated, NamedTuple, Self

from pydantic import model_validator

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import one_of
from gainly.core.support.documents import Part, invalid


class Operation(NamedTuple):
    label: Message
    title: Message  # It calls the column `column`, and a second one `other`.
    symbol: str | None = None  # between two columns; without one, it takes a part of one date

    def usual_name(self, columns: tuple[str, ...]) -> str:
        return str(replace(self.title, arguments={"column": columns[0], "other": columns[-1]}))


OPERATIONS = {
    "ratio": Operation(msg("Ratio"), msg("{column} / {other}"), "/"),
    "difference": Operation(msg("Difference"), msg("{column} − {other}"), "-"),
    "sum": Operation(msg("Sum"), msg("{column} + {other}"), "+"),
    "product": Operation(msg("Product"), msg("{column} × {other}"), "*"),
    "year": Operation(msg("Year"), msg("year of {column}")),
    "month": Operation(msg("Month"), msg("month of {column}")),
    "weekday": Operation(msg("Weekday (Monday is 1)"), msg("weekday of {column}")),
    "hour": Operation(msg("Hour"), msg("hour of {column}")),
}


class Derived(Part):
    operation: Annotated[str, one_of(OPERATIONS)]
    of: tuple[str, ...]

    @property
    def symbol(self) -> str | None:
        return OPERATIONS[self.operation].symbol

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if len(self.of) != (2 if self.symbol else 1):
            raise invalid(msg("In {key:q}, “of” must name two columns, or one for a part of a date."))
        return self
