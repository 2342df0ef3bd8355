"""Notice a tree that leans on a date. Tested on random rows, it can look up what happened around that day."""

import numpy as np

from gainly.core.evaluation.diagnostics import importance
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.preparing.checks.column_names import names_a_time
from gainly.core.reading.column_types import DATE, NUMBER, type_of
from gainly.core.reading.table import Table
from gainly.core.recipe.fields import Changes
from gainly.core.values.notations import DateNotation

_LEAST_IMPORTANCE = 0.15  # A tree leans on a column that removes this share of the impurity.
_FEWEST_TIMES = 20
_YEARS = 1500, 2200


def _orders_in_time(table: Table, name: str) -> bool:
    """Whether a column holds dates, or is named for a time and holds years or rises row by row."""
    notation = table.notation(name)
    if type_of(table, name) is DATE:
        return isinstance(notation, DateNotation) and notation.shows != "time"
    if type_of(table, name) is not NUMBER or not names_a_time(name):
        return False
    numbers = np.asarray(table.columns[name])
    are_years = np.all((_YEARS[0] <= numbers) & (numbers <= _YEARS[1]))
    counts_up = len(numbers) > 1 and np.all(numbers[1:] > numbers[:-1])
    return bool((are_years or counts_up) and len(np.unique(numbers)) >= _FEWEST_TIMES)


def date_leaned_on(model: FittedModel, table: Table) -> str | None:
    """Name the column of dates that the tree leans on, as it is or by its year. Without one, give None."""
    dates = {}
    for column in model.tree.tested_columns:
        name = model.features[column].name
        derived = model.recipe.derived.get(name)
        source = derived.of[0] if derived and derived.operation == "year" else name
        if _orders_in_time(table, source):
            dates[name] = source
    if not dates:
        return None
    shares = importance(model).set_index("column")["importance"].reindex(list(dates))
    return dates[str(shares.idxmax())] if shares.sum() >= _LEAST_IMPORTANCE else None


def testing_on_latest_rows(name: str) -> Changes:
    return {("evaluate", "method"): "latest_rows", ("evaluate", "by"): name}


def _score_in_words(scored: Scored) -> Message:
    return msg("{value} on {rows}", value=scored.metric.write(scored.score), rows=scored.source)


def advice_to_test_on_latest_rows(name: str, at_random: Scored, on_latest: Scored) -> Advice:
    message = msg(
        "The tree leans on {column:q}. A random holdout flatters a tree that only looks up the "
        "dates around each test row. Its {measure} is {at_random}, and {on_latest} if it learns only from "
        "earlier ones.",
        column=name,
        measure=at_random.metric.name,
        at_random=_score_in_words(at_random),
        on_latest=_score_in_words(on_latest),
    )
    return Advice(message, msg("Test on the latest rows"), testing_on_latest_rows(name), Harm.FLATTERS)
