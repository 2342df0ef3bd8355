"""One row's way down the tree, and the reason for its prediction in words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_names import about_segment_of_row
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.kernels.route import Tally
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import table_of_tested_columns
from gainly.core.models.routes import route_table
from gainly.core.preparing.features import Feature
from gainly.core.preparing.filters import passes_filter
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, clean
from gainly.core.reading.column_types import DATE, DURATION
from gainly.core.reading.numbers import INFINITIES
from gainly.core.reading.table import Table
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.recipe.schema import changed
from gainly.core.support.arrays import Floats
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import parse_duration
from gainly.core.values.numbers import exact_percent, percent


@dataclass(frozen=True, eq=False)
class DecisionPath:
    prediction: Message
    shares: Floats  # each class's probability, or only the predicted number
    visited: frozenset[int]  # every node that some part of the row reaches
    end: int  # the node that took most of the row
    reason: Message


def _new_value_sentence(model: FittedModel, node: int, stops: bool) -> Message:
    """Say what became of a row whose value training never saw. It either `stops` at the node or goes on."""
    column = model.split(node).feature.name
    if stops:
        return msg("Training never saw its {column:q}, so it stops there.", column=column)
    if model.tree.asks_if_known[node]:
        return msg("Training never saw its {column:q}, but it has one, so it counts as known.", column=column)
    return msg("Training never saw its {column:q}, so it took the branch for other values.", column=column)


def _route_in_words(
    model: FittedModel, row: Table, visited: frozenset[int], end: int, unseen_at: int
) -> Message:
    """Say where a row ends, how its missing or new values steered it, and what the training rows there show.

    `unseen_at` is a node at which the row has a value that training never saw, or -1.
    """
    tree = model.tree
    parts = []
    rule = Rules.for_rows(model, row).for_the_screen(end)
    shared_out = (
        node for node in sorted(visited) if sum(child in visited for child in tree.children(node)) > 1
    )
    missing_columns = list(dict.fromkeys(model.split(node).feature.name for node in shared_out))
    if missing_columns:
        parts.append(
            msg(
                "The row has no value for {columns:q}, so it follows every branch there, by weight.",
                columns=missing_columns,
            )
        )
        parts.append(msg("Its largest part ends where {rule}.", rule=rule))
    elif end != 0:  # The root has no rule.
        parts.append(msg("The row ends where {rule}.", rule=rule))
    if unseen_at >= 0:
        parts.append(_new_value_sentence(model, unseen_at, stops=unseen_at == end))
    return sentences(*parts, model.evidence(end))


def _threshold_or_cost_sentence(model: FittedModel, shares: Floats, predicted: float) -> Message | None:
    """Say how a probability threshold or costs decided the prediction. If a majority did, give None."""
    target = model.tree.target
    if target.threshold:
        label, threshold = target.threshold
        figures = {"label": model.shown(label), "share": shares[label], "at": exact_percent(threshold)}
        if label == predicted:
            return msg(
                "Its probability of {label:q} is {share:.1%}, "
                "which reaches the probability threshold of {at}.",
                **figures,
            )
        return msg(
            "Its probability of {label:q} is {share:.1%}, which is below the probability threshold of {at}.",
            **figures,
        )
    if target.costs is None:
        return None
    return msg(
        "Of all the classes, {label:q} has the least expected cost for it.", label=model.shown(predicted)
    )


def check_cell(model: FittedModel, feature: Feature, text: str) -> None:
    """Raise a GainlyError unless the text typed for a number, date or duration is readable or missing.

    The message is worded for a form, so it names no cell or line.
    """
    is_missing = clean(text) in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *feature.missing)
    if is_missing or not feature.type.is_numeric:
        return
    if feature.type is DATE and feature.type.parse_value(text) is None:
        raise GainlyError(
            msg("{text:q} is not a date. Type one such as 2024-12-31, or leave the field empty.", text=text)
        )
    if feature.type is DURATION and parse_duration(text) is None:
        raise GainlyError(msg("{text:q} is not a duration. Type one such as 1 h 30 min.", text=text))
    if clean(text) in INFINITIES:
        return
    if clean(text) in model.typing_of(feature).words_for_numbers:
        return
    decimal_marks = {".", model.recipe.read.decimal or "."}
    if all(feature.type.parse_value(text, mark) is None for mark in decimal_marks):
        raise GainlyError(
            msg("{text:q} is not a number. Type one, or leave the field empty if it is unknown.", text=text)
        )


def _about_the_filter(model: FittedModel, row: Table) -> Message | None:
    """Warn if one of a row's tested columns would have kept it out of training."""
    keep = tuple(pair for pair in model.recipe.rows.keep if pair[0] in row.columns)
    passes = passes_filter(row, changed(model.recipe, {("rows", "keep"): list(keep)})) if keep else None
    if passes is None or passes.all():
        return None
    return msg(
        "But the tree learned only from rows where {filter}, and this is not one.",
        filter=filter_in_words(keep),
    )


def decision_path(model: FittedModel, cells: Mapping[str, str]) -> DecisionPath:
    """Trace one row through the tree. `cells` holds the tested columns as they would stand in a file."""
    table = table_of_tested_columns(model, pd.DataFrame(dict(cells), index=[0], dtype=object))
    rows = np.zeros(1, np.int64)
    one_group = Tally(np.zeros(1, np.int64), np.ones(1))
    routes = route_table(model, table, rows, one_group, shares=True)
    visited = frozenset(np.flatnonzero(routes.arrivals[:, 0]).tolist())
    end = int(routes.end[0])
    route = _route_in_words(model, table, visited, end, int(routes.unseen_at[0]))
    why = _threshold_or_cost_sentence(model, routes.shares[0], routes.predicted[0])
    reason = sentences(route, about_segment_of_row(model, end), why, _about_the_filter(model, table))
    prediction = model.shown(routes.predicted[0])
    if model.caught_class is not None:
        prediction = msg("{label} ({verdict})", label=prediction, verdict=model.verdict(routes.predicted[0]))
    elif (
        purpose_of(model.recipe) == "segments"
        and model.positive is not None
        and model.tree.target.is_majority_vote
    ):
        chance = percent(routes.shares[0, model.positive])
        prediction = msg("a chance of {share} of {label:q}", share=chance, label=model.shown(model.positive))
    return DecisionPath(prediction, routes.shares[0], visited, end, reason)
