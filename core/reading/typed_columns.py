"""Put typed columns together as a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import Typing
from gainly.core.reading.column_types import percent_doubts
from gainly.core.reading.table import Categorical, Table, TypedColumn
from gainly.core.values.notations import PLAIN, DateNotation


def day_and_month_doubt(name: str, column: TypedColumn) -> Message:
    """Warn that a column's order of day and month was guessed, and say which order was taken."""
    if isinstance(column.notation, DateNotation) and column.notation.day_first:
        return msg(
            "In {column:q}, day and month cannot be told apart. "
            "Dates such as {example:q} were read day first.",
            column=name,
            example=column.guessed_from,
        )
    return msg(
        "In {column:q}, day and month cannot be told apart. Dates such as {example:q} were read month first.",
        column=name,
        example=column.guessed_from,
    )


def _doubts(columns: Mapping[str, TypedColumn], typings: Mapping[str, Typing]) -> Iterator[Message]:
    """Yield warnings about a table to test or predict.

    Those of a training table are in its check-up, with remedies.
    """
    for name, column in columns.items():
        trained = typings[name].trained if name in typings else None
        if trained and column.guessed_from:
            yield day_and_month_doubt(name, column)
        if trained and column.lacks_unit and not isinstance(column.values, Categorical):
            yield from percent_doubts(name, column.values, trained)


def table_of(
    columns: Mapping[str, TypedColumn], typings: Mapping[str, Typing], n_rows: int, **fields: Any
) -> Table:
    """Assemble a table from its typed columns. `fields` holds further fields of `Table`."""
    orders = {name: column.order for name, column in columns.items() if column.order}
    fields["orders"] = orders | fields.get("orders", {})
    declared = {name: column.declared for name, column in columns.items() if column.declared}
    fields["declared"] = fields.get("declared", {}) | declared
    return Table(
        {name: column.values for name, column in columns.items()},
        n_rows,
        typed=columns,
        notations={
            name: column.notation
            for name, column in columns.items()
            if column.notation is not PLAIN and column.notation != PLAIN
        },
        doubts=tuple(_doubts(columns, typings)),
        **fields,
    )
