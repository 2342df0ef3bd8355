"""A file of predictions: one row per input row, in order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, predicted_column, require_classes
from gainly.core.reading.sheet import Sheet
from gainly.core.reading.table import Table
from gainly.core.support.errors import GainlyError, naming, no_such_column
from gainly.core.support.messages import Message, about_file, msg, plural


@dataclass(frozen=True)
class Output:
    name: str = "prediction"
    id_column: str | None = None  # copied from the input, as it is written there
    id_name: str | None = None  # its name in the output; without `id_column`, that of a running number
    probabilities: bool = False


def predictions(
    model: FittedModel, sheet: Sheet, table: Table, output: Output
) -> tuple[pd.DataFrame, list[Message]]:
    """Return the table to write, and warnings."""
    columns: list[tuple[str, object]] = []
    with naming(sheet.name):
        if output.id_column is not None:
            if output.id_column not in sheet.columns:
                problem = msg(
                    "The table has no column {column:q}, which is to be the id.", column=output.id_column
                )
                raise no_such_column(problem, output.id_column, sheet.columns)
            cells = sheet.columns[output.id_column]
            columns.append(
                (output.id_name or output.id_column, cells.spellings.take(cells.codes).to_pandas())
            )
        elif output.id_name:
            columns.append((output.id_name, np.arange(1, table.n_rows + 1)))
        predicted = predict(model, table, shares=output.probabilities)
    columns.append((output.name, predicted_column(model, predicted.routes)))
    if output.probabilities:
        require_classes(model)
        columns += [(f"p({label})", predicted.routes.shares[:, k]) for k, label in enumerate(model.classes)]
    names = [name for name, _ in columns]
    if len(set(names)) < len(names) or not all(names):
        raise GainlyError(
            msg("Each output column needs a name of its own, but they would be {names:q}.", names=names)
        )
    warnings = [*sheet.warnings, *predicted.warnings]
    if skipped := sheet.empty_lines:
        note = plural(
            "Skipped {count} empty line, with no prediction.",
            "Skipped {count} empty lines, with no prediction.",
            skipped,
        )
        warnings.append(about_file(sheet.name, note))
    return pd.DataFrame(dict(columns)), warnings
