"""Columns that a recipe makes from others. Each is one operation from this table; no formula is evaluated."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import model_validator

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import Name, one_of
from gainly.core.support.documents import Part, invalid


class Operation(NamedTuple):
    """A way to compute a new column from one or two others."""

    label: Message  # its name in a menu
    title: Message  # a template of the new column's name, with the fields {column} and perhaps {other}
    symbol: str | None = None  # the operator between two columns, or None if it takes only one

    def usual_name(self, columns: tuple[str, ...]) -> str:
        """Suggest a name for the column that is derived from these, such as "year of Date"."""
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
    "ticked": Operation(msg("Yes or no for each ticked option"), msg("{column}: {other}")),
}


class Derived(Part):
    """A recipe's entry for a derived column: the operation, and the columns that it is computed from."""

    operation: Annotated[str, one_of(OPERATIONS)]
    of: tuple[str, ...]
    option: Name | None = None  # For "ticked": the option to look for...
    separator: Literal[";", ",", "|"] = ";"  # ...and the mark between the options.

    @property
    def symbol(self) -> str | None:
        return OPERATIONS[self.operation].symbol

    @property
    def operands(self) -> tuple[str, ...]:
        return self.of if self.option is None else (*self.of, self.option)

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        n_sources = 2 if self.symbol else 1
        if len(self.of) != n_sources:
            raise invalid(msg("In {key:q}, “of” must name two columns, or one for a part of a date."))
        if (self.operation == "ticked") != (self.option is not None):
            raise invalid(msg("In {key:q}, “option” goes with the operation “ticked”, and with no other."))
        return self
