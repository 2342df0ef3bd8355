"""Find test rows that repeat a training row, and so make the test score too hopeful."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, msg
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.preparing.checks.identifiers import numbers_the_rows
from gainly.core.preparing.rows import feature_names, first_equal_rows
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError

# Repeats are reported only if there are this many, and they are this share of the test rows.
_FEWEST_REPEATS = 5
_LEAST_SHARE = 0.02
# They must also be this many times as common as chance would make them. Columns depend on one another, so
# equal rows are likelier than their shares suggest.
_TIMES_CHANCE = 30
_TIMES_THE_NEAR_MISSES = 5
_COLUMNS_LEFT_OUT_IN_TURN = 40
_COLUMNS_COMPARED = 200  # A table with this many columns is first looked at through only some of them.
_ROWS_SAMPLED = 5000  # to estimate the chance of a repeat
_FEWEST_VALUES = 10  # Unless some column has this many values, any repeat is put down to chance.


def _row_hashes(table: Table, rows: Ints, names: Sequence[str]) -> Ints:
    combined = np.zeros(len(rows), np.uint64)
    for name in names:
        column = table.columns[name][rows]
        if isinstance(column, Categorical):
            cells = pd.util.hash_array(np.array([*column.labels, ""], object))[column.codes]
        else:
            # A hash goes by the bits, so make all NaNs alike, and turn -0.0 into 0.0.
            cells = pd.util.hash_array(np.where(np.isnan(column), np.nan, column + 0.0))
        combined = combined * np.uint64(1_000_003) + cells
    return combined


def _comparable_columns(table: Table, other: Table) -> list[str]:
    """The columns that both tables have, except any that only numbers the rows."""
    return [name for name in table.columns if name in other.columns and not numbers_the_rows(table, name)]


def are_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> Flags:
    """Flag the `rows` of `other` that equal one of the `training` rows of `table`.

    Rows are compared in every column that the tables share, except any that only numbers the rows.
    """
    names = _comparable_columns(table, other)
    # On a wide table, a few of the columns rule out most rows. Only the rest are compared in full.
    step = max(1, len(names) // _COLUMNS_COMPARED * 4)
    screening_names = names[::step]
    training_hashes = _row_hashes(table, training, screening_names)
    hashes = _row_hashes(other, rows, screening_names)
    is_repeat = np.isin(hashes, training_hashes)
    if screening_names != names:
        candidates = training[np.isin(training_hashes, hashes)]
        candidate_hashes = _row_hashes(table, candidates, names)
        is_repeat[is_repeat] = np.isin(_row_hashes(other, rows[is_repeat], names), candidate_hashes)
    return is_repeat


def without_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> Ints:
    """Keep those `rows` of `other` that repeat no training row of `table`. Refuse if none is left."""
    is_repeat = are_repeats(table, training, other, rows)
    if is_repeat.all():
        raise GainlyError(msg("Every test row repeats a training row, so none is left. Test on other rows."))
    return rows[~is_repeat]


def _chance_of_a_repeat(table: Table, rows: Ints, names: Sequence[str]) -> float:
    """Estimate how many of these rows a new row would equal by chance, if the columns were independent."""
    chance = float(len(rows))
    most_values = 0
    sampled = np.random.RandomState(0).permutation(rows)[:_ROWS_SAMPLED]
    for name in names[:_COLUMNS_COMPARED]:
        counts = pd.Series(_row_hashes(table, sampled, [name])).value_counts()
        chance *= float((counts * (counts - 1)).sum() / counts.sum() ** 2)
        most_values = max(most_values, len(counts))
    return chance if most_values >= _FEWEST_VALUES else 1.0  # Answers to a few choices agree in blocs.


def _count_equal_pairs(hashes: Ints) -> float:
    counts = pd.Series(hashes).value_counts().to_numpy(np.float64)
    return float((counts * (counts - 1) / 2).sum())


def _outnumber_near_misses(table: Table, names: Sequence[str]) -> bool:
    """Whether equal rows are far commoner than rows which differ in just one column would suggest.

    Where many columns describe one school or one shop, its rows agree by chance, and then nearly agree too.
    """
    rows = np.arange(table.n_rows)

    def hashes_of(position: int) -> Ints:  # The odd factor tells one column's cells from another's.
        return np.asarray(_row_hashes(table, rows, [names[position]]) * np.uint64(2 * position + 1))

    whole = reduce(np.add, map(hashes_of, range(len(names))))
    n_equal = _count_equal_pairs(whole)
    for position in range(min(len(names), _COLUMNS_LEFT_OUT_IN_TURN)):
        cells = hashes_of(position)
        agreement = _count_equal_pairs(cells) / (len(rows) * (len(rows) - 1) / 2)
        n_near_misses = _count_equal_pairs(whole - cells) - n_equal
        if n_equal * (1 - agreement) < _TIMES_THE_NEAR_MISSES * n_near_misses * agreement:
            return False
    return True


def count_copied_rows(table: Table, recipe: Recipe) -> int:
    """Count the rows that copy an earlier one in every feature and the target, or 0 if chance explains them.

    Copies that `group_by` keeps together already are not counted.
    """
    rows = np.arange(table.n_rows)
    names = [*feature_names(table, recipe), recipe.target]
    originals = first_equal_rows(table, names)
    is_copy = originals != rows
    if (subjects := recipe.evaluate.group_by) is not None:
        is_copy &= first_equal_rows(table, [subjects, *names]) == rows
    count = int(is_copy.sum())
    # Many copies of a few rows, such as blank ones, are not what flatters a score.
    n_copied = len(np.unique(originals[is_copy]))
    if n_copied < _FEWEST_REPEATS or count < _LEAST_SHARE * len(rows):
        return 0
    is_beyond_chance = count / len(rows) > _TIMES_CHANCE * _chance_of_a_repeat(table, rows, names)
    return count if is_beyond_chance and _outnumber_near_misses(table, names) else 0


def _count_repeats(table: Table, training: Ints, other: Table, rows: Ints) -> int:
    """Count rows that repeat a training row, or 0 if chance explains them, as with few short categories."""
    is_cross_validation = other is table and len(rows) >= len(training) and np.isin(rows, training).all()
    if is_cross_validation:
        hashes = _row_hashes(table, training, _comparable_columns(table, table))
        count = int(pd.Series(hashes).duplicated(keep=False).sum())
        rows = training
    else:
        count = int(are_repeats(table, training, other, rows).sum())
    if count < max(_FEWEST_REPEATS, _LEAST_SHARE * len(rows)):
        return 0
    chance = _chance_of_a_repeat(table, training, _comparable_columns(table, table))
    is_beyond_chance = count / len(rows) > _TIMES_CHANCE * chance
    return count if is_beyond_chance else 0


def advice_on_repeats(
    table: Table, training: Ints, scored: Scored, recipe: Recipe, cache: StageCache
) -> list[Advice]:
    """Warn if many test rows repeat a training row, and offer the change that removes them."""
    is_dealt = scored.table is table and recipe.evaluate.deals_at_random
    if is_dealt and recipe.evaluate.group_repeats:
        return []
    rows = scored.rows_of_first_repeat
    count = cache.run(_count_repeats, table, training, scored.table, rows)
    if not count:
        return []
    message = msg(
        "{count} of the {rows} test rows repeat a training row, so the test score is too hopeful.",
        count=count,
        rows=len(rows),
    )
    dropping: tuple[Message, Changes] = msg("Drop duplicate rows"), {("rows", "drop_duplicates"): True}
    if is_dealt:
        grouping: Changes = {("evaluate", "group_repeats"): True}
        return [Advice(message, msg("Keep equal rows together"), grouping, Harm.FLATTERS, dropping)]
    if scored.table is table:
        return [Advice(message, *dropping, Harm.FLATTERS)]
    changes: Changes = {("evaluate", "drop_repeats"): True} if count < len(rows) else {}
    return [Advice(message, msg("Leave them out of the test"), changes, Harm.FLATTERS)]
