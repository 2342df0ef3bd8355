"""A file of predictions: one row per input row, in order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.explain.rules import Rules, lacks_value
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.i18n.messages import Message, about_file, msg, plural
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, require_classes
from gainly.core.preparing.filters import passes_filter
from gainly.core.reading.sheet import Sheet
from gainly.core.reading.table import Table
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError, errors_naming_file, no_such_column


@dataclass(frozen=True)
class Output:
    """Which columns a file of predictions has, and what they are called."""

    name: str = "prediction"  # of the column of predictions
    ids: tuple[str, ...] = ()  # copied from the input to the front, as they are written there
    id_name: str | None = None  # a new name for the only id; without `ids`, it names a running number
    probabilities: bool = False  # whether to add each class's probability
    kept: tuple[str, ...] = ()  # copied after the ids
    leaf: bool = False  # whether to add each row's leaf and its rule


def _copied_columns(sheet: Sheet, output: Output) -> list[tuple[str, object]]:
    """Give the name and the cells of each id and kept column, as the input has them."""
    if output.id_name and len(set(output.ids)) > 1:
        raise GainlyError(msg("One name cannot serve the ids {columns:q}.", columns=output.ids))
    columns: list[tuple[str, object]] = []
    if output.id_name and not output.ids:
        columns.append((output.id_name, np.arange(1, len(sheet.lines) + 1)))
    for name in dict.fromkeys([*output.ids, *output.kept]):
        if name not in sheet.columns:
            problem = (
                msg("The table has no column {column:q}, which is to be the id.", column=name)
                if name in output.ids
                else msg("The table has no column {column:q}, which is to be kept.", column=name)
            )
            raise no_such_column(problem, name, sheet.columns)
        cells = sheet.columns[name]
        heading = output.id_name if output.id_name and name in output.ids else name
        columns.append((heading, cells.spellings.take(cells.codes).to_pandas()))
    return columns


def _are_shared_out(model: FittedModel, table: Table, ends: Ints) -> Flags:
    """Flag the rows that were shared out among branches, for lack of a value at a split.

    `ends` holds the node at which each row, or its heaviest part, ended.
    """
    tree = model.tree
    is_shared = np.zeros(len(ends), bool)
    shares_rows = (tree.branches > 0) & (tree.missing < 0)
    for column in np.unique(tree.column[shares_rows]).tolist():
        feature = model.features[column]
        lacking = lacks_value(feature, table.columns[feature.name])
        if not lacking.any():
            continue
        shares_on_column = shares_rows & (tree.column == column)
        children = np.flatnonzero(shares_on_column[tree.parent[1:]]) + 1  # The root has no parent.
        is_below = tree.subtrees(children.tolist())
        is_shared |= lacking & is_below[ends]
    return is_shared


def _leaf_and_rule_columns(model: FittedModel, table: Table, ends: Ints) -> list[tuple[str, object]]:
    rule_of = Rules.for_rows(model, table, in_full=True).of_rows_ending_at

    def rule_text(node: int, is_shared: int) -> str:
        if not is_shared:
            return str(rule_of(node))
        shared = msg(
            "A value is missing, so several leaves predict this row together. The heaviest is: {rule}",
            rule=rule_of(node),
        )
        return str(shared)

    # Each distinct pair of a node and a flag is described once. It is packed as 2 * node + flag.
    cases, codes = np.unique(2 * ends + _are_shared_out(model, table, ends), return_inverse=True)
    rules = [rule_text(*divmod(case, 2)) for case in cases.tolist()]
    return [("leaf", ends), ("rule", pd.array(rules, dtype="str").take(codes))]


def _outside_the_filter(model: FittedModel, table: Table) -> list[Message]:
    """Warn of the rows that the model's filter would have left out, since it learned from none like them."""
    try:
        passes = passes_filter(table, model.recipe)
    except GainlyError:  # A table to predict need not have the filter's columns.
        return []
    if passes is None or passes.all():
        return []
    warning = plural(
        "The tree learned only from rows where {filter}. {count} other row is predicted all the same.",
        "The tree learned only from rows where {filter}. {count} other rows are predicted all the same.",
        int((~passes).sum()),
        filter=filter_in_words(model.recipe.rows.keep),
    )
    return [warning]


def predictions(
    model: FittedModel, sheet: Sheet, table: Table, output: Output
) -> tuple[pd.DataFrame, list[Message]]:
    """Predict every row of a table. Give the table to write, and any warnings."""
    with errors_naming_file(sheet.name):
        columns = _copied_columns(sheet, output)
        predicted = predict(model, table, shares=output.probabilities)
    columns.append((output.name, model.predicted_column(predicted.routes.predicted)))
    if segment_names := names_of_leaves(model):
        by_node = pd.array([segment_names.get(node, "") for node in range(len(model.tree))], dtype="str")
        columns.append(("segment_name", by_node.take(predicted.routes.end)))
    if output.leaf:
        columns += _leaf_and_rule_columns(model, table, predicted.routes.end)
    if output.probabilities:
        require_classes(model)
        columns += [(f"p({label})", predicted.routes.shares[:, k]) for k, label in enumerate(model.classes)]
    names = [name for name, _ in columns]
    if len(set(names)) < len(names) or not all(names):
        raise GainlyError(
            msg(
                "Each output column needs a name of its own, but {names:q} would repeat or be empty.",
                names=[name for name, count in Counter(names).items() if count > 1 or not name],
            )
        )
    warnings = [*sheet.warnings, *predicted.warnings, *_outside_the_filter(model, table)]
    if skipped := sheet.empty_lines:
        note = plural(
            "Skipped {count} empty line, with no prediction.",
            "Skipped {count} empty lines, with no prediction.",
            skipped,
        )
        warnings.append(about_file(sheet.name, note))
    return pd.DataFrame(dict(columns)), warnings
