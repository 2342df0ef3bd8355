"""Which scored rows a tree was trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.preparing.checks.identifiers import numbers_the_rows
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError

_FEWEST_REPEATS = 5
_LEAST_SHARE = 0.02
_TIMES_CHANCE = 30  # Columns depend on one another, so equal rows are likelier than their shares suggest.
_COLUMNS_COMPARED = 200
_FEWEST_VALUES = 10


def _row_hashes(table: Table, rows: Ints, names: Sequence[str]) -> Ints:
    combined = np.zeros(len(rows), np.uint64)
    for name in names:
        column = table.columns[name][rows]
        if isinstance(column, Categorical):
            cells = pd.util.hash_array(np.array([*column.labels, ""], object))[column.codes]
        else:
            cells = pd.util.hash_array(np.where(np.isnan(column), np.nan, column + 0.0))
        combined = combined * np.uint64(1_000_003) + cells
    return combined


def _compared(table: Table, other: Table) -> list[str]:
    return [name for name in table.columns if name in other.columns and not numbers_the_rows(table, name)]


def are_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> Flags:
    """Which of these rows equal a training row in every shared column but one that numbers the rows."""
    names = _compared(table, other)
    some = names[:: max(1, len(names) // _COLUMNS_COMPARED * 4)]
    known = _row_hashes(table, training, some)
    hashes = _row_hashes(other, rows, some)
    found = np.isin(hashes, known)
    if some != names:
        known = _row_hashes(table, training[np.isin(known, hashes)], names)
        found[found] = np.isin(_row_hashes(other, rows[found], names), known)
    return found


def without_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> Ints:
    if (found := are_repeats(table, training, other, rows)).all():
        raise GainlyError(msg("Every test row repeats a training row, so none is left. Test on other rows."))
    return rows[~found]


def _chance_of_a_repeat(table: Table, training: Ints) -> float:
    chance = float(len(training))
    most_values = 0
    for name in _compared(table, table)[:_COLUMNS_COMPARED]:
        counts = pd.Series(_row_hashes(table, training[:5000], [name])).value_counts()
        chance *= float((counts * (counts - 1)).sum() / counts.sum() ** 2)
        most_values = max(most_values, len(counts))
    return chance if most_values >= _FEWEST_VALUES else 1.0  # Answers to a few choices agree in blocs.


def _count_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> int:
    """Count rows that repeat a training row, or 0 if chance explains them, as with few short categories."""
    if (
        other is table and len(rows) >= len(training) and np.isin(rows, training).all()
    ):  # under cross-validation
        count = int(
            pd.Series(_row_hashes(table, training, _compared(table, table))).duplicated(keep=False).sum()
        )
        rows = training
    else:
        count = int(are_repeats(table, training, other, rows).sum())
    if count < max(_FEWEST_REPEATS, _LEAST_SHARE * len(rows)):
        return 0
    return count * (count / len(rows) > _TIMES_CHANCE * _chance_of_a_repeat(table, training))


def about_repeats(
    table: Table, training: Ints, scored: Scored, recipe: Recipe, cache: StageCache
) -> list[Advice]:
    rows = scored.rows[: len(scored.rows) // scored.repeats]
    if not (count := cache.run(_count_repeats, table, training, scored.table, rows)):
        return []
    message = msg(
        "{count} of the {rows} test rows repeat a training row, so the test score is too hopeful.",
        count=count,
        rows=len(rows),
    )
    if scored.table is table:
        return [
            Advice(message, msg("Drop duplicate rows"), {("rows", "drop_duplicates"): True}, Harm.FLATTERS)
        ]
    changes: Changes = {("evaluate", "drop_repeats"): True} if count < len(rows) else {}
    return [Advice(message, msg("Leave them out of the test"), changes, Harm.FLATTERS)]
