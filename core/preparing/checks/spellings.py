"""The part of the check-up that looks at a category's values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import compress

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.preparing.changes import merge_values_change
from gainly.core.preparing.checks.advice import Advice, Harm, advice_to_leave_out, as_missing
from gainly.core.preparing.encode import MANY_VALUED_SHARE
from gainly.core.preparing.ticks import ticked_options
from gainly.core.reading.cells import MISSING_AMONG_NUMBERS, clean
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, ColumnType
from gainly.core.reading.dates import looks_like_a_date, mostly_dates, parse_dates
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.support.arrays import Floats
from gainly.core.values.spellings import loosely

_FEW_WORDS = 5  # So many distinct words among numbers or dates count as strays...
_STRAY_SHARE = 0.05  # ...as do any number of them in this share of the rows.
_MANY_VALUES = 30  # From here, a category is too varied if it is also many-valued in J48's sense.
_VERY_MANY_VALUES = 100  # From here, it is too varied unless it has more than...
_AMPLE_ROWS = 100  # ...this many rows per value.
_MOST_MEMBERS_CHECKED = 5  # of the group members that no row has
_MOST_COMPARED = 1000  # values, with each such member
_LEAST_SIMILARITY = 0.8  # from 0 to 1, for a value to be suggested in place of such a member
_LABELS_SAMPLED = 200  # to judge whether a category holds dates, or numbers with units
_MOST_UNITS = 3  # With more different units, the values are not taken for measures.
# The two groups are a currency sign before the number, and a unit after it.
_NUMBER_WITH_UNIT = re.compile(r"([$€£¥]?) ?[-+−]?\d[\d.,' \xa0]*?\s?([^\d\s.,-]{0,8})")


def _as_seconds(labels: Sequence[str]) -> Floats:
    """Parse labels as dates, with no help from the recipe. One that is no date gives NaN."""
    return parse_dates(labels, day_first=None, usually_day_first=False, is_declared=False).seconds


def stray_words(column: Categorical, decimal: str) -> tuple[list[str], ColumnType]:
    """Find the few words that made a column of numbers or dates be read as a category.

    Give them, and the type that the column would have without them. For a true category, the list is empty.
    """
    kind: ColumnType
    if mostly_dates(column.labels):
        kind = DATE
        values = _as_seconds(column.labels)
    else:
        kind = NUMBER
        values = parse_amounts(column.labels, decimal).numbers
    counts = column.counts()
    is_word = np.isnan(values)
    stray = [word for word in compress(column.labels, is_word) if word not in MISSING_AMONG_NUMBERS]
    rows_with_words = counts[is_word].sum()
    are_few = len(stray) <= _FEW_WORDS or rows_with_words <= _STRAY_SHARE * counts.sum()
    if are_few and counts[~is_word].sum() > rows_with_words:
        return stray, kind
    return [], kind


def _advice_on_spelling_variants(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Advise merging the values that differ only by letter case or punctuation."""
    spec = spec_for(recipe, name)
    group_of = {value: group for group, values in spec.groups.items() for value in values}
    alike = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label]):
        alike[loosely(label)].append(label)
    twins = []  # sets of labels that are alike but count as different, each with its commonest first
    for labels in alike.values():
        counted_as = {group_of.get(label, spec.rest or label) for label in labels}
        if len(counted_as) > 1:
            twins.append(labels)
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
        merged = merge_values_change(
            recipe, name, {stray: labels[0] for labels in twins for stray in labels[1:]}
        )
        merged["columns", name]["match_loosely"] = True
        harm = Harm.MISREADS if name == recipe.target else Harm.BLURS
        yield Advice(sentences(message, more if len(twins) > 1 else None), msg("Merge them"), merged, harm)


def _advice_on_misspelt_members(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Yield advice on a group's members that no row has, where some value is spelled much like them.

    Other absent members draw none, since they may suit another file.
    """
    members = [value for values in spec_for(recipe, name).groups.values() for value in values]
    absent = [member for member in members if clean(member) not in counts]
    ungrouped = sorted(counts.keys() - set(members))[:_MOST_COMPARED] if absent else []
    for member in absent[:_MOST_MEMBERS_CHECKED]:
        for value in get_close_matches(member, ungrouped, n=1, cutoff=_LEAST_SIMILARITY):
            message = msg(
                "A group of {column:q} lists {member:q}, which no row has. Is {value:q} meant?",
                column=name,
                member=member,
                value=value,
            )
            yield Advice(
                message,
                msg("Add it to the group"),
                merge_values_change(recipe, name, {value: member}),
                Harm.BLURS,
            )


def _has_mixed_date_formats(labels: Sequence[str]) -> bool:
    """Whether all the labels look like dates, and yet they cannot all be parsed together."""
    if len(labels) <= 2 or not all(map(looks_like_a_date, labels)):
        return False
    return bool(np.isnan(_as_seconds(labels)).any())


def _stray_words_message(name: str, column: Categorical, stray: list[str], kind: ColumnType) -> Message:
    first_row = int(np.argmax(column.codes == column.labels.index(stray[0]))) + 1
    arguments = {"column": name, "words": stray, "row": first_row}
    if kind is DATE:
        return msg(
            "{column:q} holds dates except for {words:q} (first in row {row}), so it was read as a category.",
            **arguments,
        )
    return msg(
        "{column:q} holds numbers except for {words:q} (first in row {row}), so it was read as a category.",
        **arguments,
    )


def _label_with_unreadable_unit(labels: Sequence[str], decimal: str) -> str | None:
    """If the labels are all numbers in a few units, give the first that cannot be parsed. Else give None."""
    if len(labels) <= _FEW_WORDS:
        return None
    matches = [_NUMBER_WITH_UNIT.fullmatch(label) for label in labels]
    if not all(matches):
        return None
    unreadable = list(compress(labels, np.isnan(parse_amounts(labels, decimal).numbers)))
    units = {match.groups() for match in matches if match}
    return unreadable[0] if unreadable and len(units) <= _MOST_UNITS else None


def holds_measures(column: Categorical, decimal: str) -> bool:
    """Whether a category is numbers or dates, but for a few words, its units or its formats."""
    labels = [label for label in column.labels[:_LABELS_SAMPLED] if label not in MISSING_AMONG_NUMBERS]
    has_stray_words = bool(stray_words(column, decimal)[0])
    return (
        has_stray_words
        or _has_mixed_date_formats(labels)
        or bool(_label_with_unreadable_unit(labels, decimal))
    )


def _advice_on_measures_read_as_text(
    table: Table, recipe: Recipe, name: str, column: Categorical
) -> Iterator[Advice]:
    """Yield advice on numbers or dates that were read as a category, for their formats, words or units."""
    stray, kind = stray_words(column, table.decimal)
    labels = [label for label in column.labels[:_LABELS_SAMPLED] if label not in MISSING_AMONG_NUMBERS]
    if _has_mixed_date_formats(labels):
        message = msg(
            "{column:q} holds dates in more than one format, so it was read as a category. "
            "Give them one format in the file.",
            column=name,
        )
        yield advice_to_leave_out(message, recipe, name, Harm.MISREADS)
    elif stray:
        message = _stray_words_message(name, column, stray, kind)
        yield Advice(
            message, msg("Treat those words as missing"), as_missing(recipe, name, kind, stray), Harm.MISREADS
        )
    elif example := _label_with_unreadable_unit(labels, table.decimal):
        message = msg(
            "{column:q} holds numbers with mixed or unknown units, such as {example:q}, so it "
            "was read as a category. To use it as a number, write bare numbers in the file.",
            column=name,
            example=example,
        )
        yield advice_to_leave_out(message, recipe, name, Harm.MISREADS)


def _advice_on_many_values(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Yield advice on a column with many values: it tends to win the root and be pruned to a single leaf."""
    rows = sum(counts.values())
    n_values = len(counts)
    has_many = n_values >= max(_MANY_VALUES, MANY_VALUED_SHARE * rows)
    has_very_many = n_values >= max(_VERY_MANY_VALUES, rows / _AMPLE_ROWS)
    if (has_many or has_very_many) and name != recipe.target and not spec_for(recipe, name).is_grouped:
        message = msg(
            "{column:q} has {values} different values in {rows} rows. "
            "A tree can memorise it, and learns little from it. Group its values, or leave it out.",
            column=name,
            values=n_values,
            rows=rows,
        )
        yield advice_to_leave_out(message, recipe, name, Harm.MEMORISES)


def advice_on_category(table: Table, recipe: Recipe, name: str, column: Categorical) -> Iterator[Advice]:
    """Yield all the check-up's advice on one category column."""
    counts = {label: n for label, n in zip(column.labels, column.counts().tolist(), strict=True) if n}
    is_surely_a_category = (
        declared_type(recipe, name) or table.has_labels(name) or ticked_options(table, name)
    )
    if not is_surely_a_category and re.search(r"\d", "".join(column.labels)):
        misreadings = list(_advice_on_measures_read_as_text(table, recipe, name, column))
        if misreadings:  # The column is no category, so other advice on its values would mislead.
            yield from misreadings
            return
    yield from _advice_on_many_values(recipe, name, counts)
    yield from _advice_on_spelling_variants(recipe, name, counts)
    yield from _advice_on_misspelt_members(recipe, name, counts)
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
