"""The part of the check-up that looks at a category's values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import compress

import numpy as np

from gainly.core.i18n.messages import msg, plural, sentences
from gainly.core.preparing.changes import merging
from gainly.core.preparing.checks.advice import Advice, Harm, as_missing, leaving_out
from gainly.core.preparing.encode import MANY_VALUED_SHARE
from gainly.core.reading.cells import MISSING_AMONG_NUMBERS, clean
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, ColumnType
from gainly.core.reading.dates import looks_like_a_date, mostly_dates, parse_dates
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.values.spellings import loosely

_FEW_WORDS = 5
_MANY_VALUES = 30
_VERY_MANY_VALUES = 100
_AMPLE_ROWS = 100
_MOST_COMPARED = 1000
_NUMBER_WITH_UNIT = re.compile(r"([$€£¥]?) ?[-+−]?\d[\d.,' \xa0]*?\s?([^\d\s.,-]{0,8})")


def stray_words(column: Categorical, decimal: str) -> tuple[list[str], ColumnType]:
    """The few words that keep a column of numbers or dates from being one."""
    kind: ColumnType
    if mostly_dates(column.labels):
        kind = DATE
        values = parse_dates(column.labels, None, False, False).seconds
    else:
        kind = NUMBER
        values = parse_amounts(column.labels, decimal).numbers
    counts = column.counts()
    is_word = np.isnan(values)
    stray = [word for word in compress(column.labels, is_word) if word not in MISSING_AMONG_NUMBERS]
    few = len(stray) <= _FEW_WORDS or counts[is_word].sum() <= 0.05 * counts.sum()
    return stray if few and counts[~is_word].sum() > counts[is_word].sum() else [], kind


def _near_twins(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    spec = spec_for(recipe, name)
    group_of = {value: group for group, values in spec.groups.items() for value in values}
    alike = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label]):
        alike[loosely(label)].append(label)
    twins = [
        labels for labels in alike.values() if len({group_of.get(v, spec.rest or v) for v in labels}) > 1
    ]
    if twins and not spec.match_loosely:
        message = msg(
            "In {column:q}, {values:q} differ only by letter case or punctuation, "
            "yet count as different values.",
            column=name,
            values=twins[0],
        )
        more = plural(
            "So does {count} more set of values.", "So do {count} more sets of values.", len(twins) - 1
        )
        merged = merging(recipe, name, {stray: labels[0] for labels in twins for stray in labels[1:]})
        merged["columns", name]["match_loosely"] = True
        harm = Harm.MISREADS if name == recipe.target else Harm.BLURS
        yield Advice(sentences(message, more if twins[1:] else None), msg("Merge them"), merged, harm)


def _misspelt_members(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Yield advice on group members that no row has, only if a value is close: they may suit another file."""
    members = [value for values in spec_for(recipe, name).groups.values() for value in values]
    absent = [member for member in members if clean(member) not in counts]
    ungrouped = sorted(counts.keys() - set(members))[:_MOST_COMPARED] if absent else []
    for member in absent[:_FEW_WORDS]:
        for value in get_close_matches(member, ungrouped, n=1, cutoff=0.8):
            message = msg(
                "A group of {column:q} lists {member:q}, which no row has. Is {value:q} meant?",
                column=name,
                member=member,
                value=value,
            )
            yield Advice(
                message, msg("Add it to the group"), merging(recipe, name, {value: member}), Harm.BLURS
            )


def _about_measures_as_text(table: Table, recipe: Recipe, name: str, column: Categorical) -> Iterator[Advice]:
    stray, kind = stray_words(column, table.decimal)
    labels = [label for label in column.labels[:200] if label not in MISSING_AMONG_NUMBERS]
    if (
        len(labels) > 2
        and all(map(looks_like_a_date, labels))
        and np.isnan(parse_dates(labels, None, False, False).seconds).any()
    ):
        message = msg(
            "{column:q} holds dates in more than one format, so it was read as a category. "
            "Give them one format in the file.",
            column=name,
        )
        yield leaving_out(message, recipe, name, Harm.MISREADS)
    elif stray:
        found = {
            "column": name,
            "words": stray,
            "row": int(np.argmax(column.codes == column.labels.index(stray[0]))) + 1,
        }
        message = (
            msg(
                "{column:q} holds dates except for {words:q} (first in row {row}), so it was read as "
                "a category.",
                **found,
            )
            if kind is DATE
            else msg(
                "{column:q} holds numbers except for {words:q} (first in row {row}), so it was read "
                "as a category.",
                **found,
            )
        )
        yield Advice(
            message, msg("Treat those words as missing"), as_missing(recipe, name, kind, stray), Harm.MISREADS
        )
    elif len(labels) > _FEW_WORDS and all(
        matches := [_NUMBER_WITH_UNIT.fullmatch(label) for label in labels]
    ):
        stray = list(compress(labels, np.isnan(parse_amounts(labels, table.decimal).numbers)))
        if stray and len({match.groups() for match in matches if match}) <= 3:
            message = msg(
                "{column:q} holds numbers with mixed or unknown units, such as {example:q}, so it "
                "was read as a category. To use it as a number, write bare numbers in the file.",
                column=name,
                example=stray[0],
            )
            yield leaving_out(message, recipe, name, Harm.MISREADS)


def _about_many_values(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Yield advice on a column with many values: it tends to win the root and be pruned to a single leaf."""
    rows = sum(counts.values())
    n_values = len(counts)
    is_thin = n_values >= max(_MANY_VALUES, MANY_VALUED_SHARE * rows) or n_values >= max(
        _VERY_MANY_VALUES, rows / _AMPLE_ROWS
    )
    if is_thin and name != recipe.target and not spec_for(recipe, name).is_grouped:
        message = msg(
            "{column:q} has {values} different values in {rows} rows. "
            "A tree can memorise it, and learns little from it. Group its values, or leave it out.",
            column=name,
            values=n_values,
            rows=rows,
        )
        yield leaving_out(message, recipe, name, Harm.MEMORISES)


def about_category(table: Table, recipe: Recipe, name: str, column: Categorical) -> Iterator[Advice]:
    counts = {label: n for label, n in zip(column.labels, column.counts().tolist(), strict=True) if n}
    is_text = declared_type(recipe, name) or not re.search(r"\d", "".join(column.labels))
    about_numbers = [] if is_text else list(_about_measures_as_text(table, recipe, name, column))
    yield from about_numbers
    if about_numbers:
        return
    yield from _about_many_values(recipe, name, counts)
    yield from _near_twins(recipe, name, counts)
    yield from _misspelt_members(recipe, name, counts)
    if doubtful := [word for word in MISSING_AMONG_NUMBERS if word in counts]:
        message = plural(
            "In {column:q}, {words:q} counts as a value of its own ({count} row). It may mean missing.",
            "In {column:q}, {words:q} counts as a value of its own ({count} rows). It may mean missing.",
            sum(counts[word] for word in doubtful),
            column=name,
            words=doubtful,
        )
        yield Advice(
            message, msg("Treat it as missing"), as_missing(recipe, name, CATEGORY, doubtful), Harm.BLURS
        )
