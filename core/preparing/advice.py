"""Things about a table that its owner would want to know, each with the change that mends it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress

import numpy as np
import pandas as pd

from gainly.core.preparing.changes import binning_the_target, merging, spec_change
from gainly.core.preparing.encode import MANY_VALUED_SHARE
from gainly.core.preparing.rows import feature_names
from gainly.core.reading.cells import MISSING_AMONG_NUMBERS, clean, parse_numbers
from gainly.core.reading.column_types import CATEGORY, NUMBER, ColumnType
from gainly.core.reading.table import Categorical, Column, Table, as_categorical
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.support.messages import Message, msg, plural, sentences

_IDENTIFIER_ROWS = 5  # In fewer rows, all-distinct values say nothing.
_CONTINUOUS_VALUES = 20
_FEW_WORDS = 5
_MANY_VALUES = 30
_MOST_COMPARED = 1000
_NUMBER_WITH_UNIT = re.compile(r"([$€£¥]?) ?[-+−]?\d[\d.,' \xa0]*?\s?([^\d\s.,-]{0,8})")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]\d.*)?")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|合计|总计", re.IGNORECASE)


@dataclass(frozen=True)
class Advice:
    message: Message
    remedy: Message  # the words on the button
    changes: Changes


def _leaving_out(message: Message, recipe: Recipe, name: str) -> Advice:
    return Advice(message, msg("Leave it out"), {("drop",): [*recipe.drop, name]})


def _as_missing(recipe: Recipe, name: str, kind: ColumnType, words: Sequence[str]) -> Changes:
    return spec_change(recipe, name, kind, missing=[*spec_for(recipe, name).missing, *words])


def _spoiling_words(column: Categorical, decimal: str) -> list[str]:
    """The few words that keep a column of numbers from being one."""
    counts, numeric = column.counts(), ~np.isnan(parse_numbers(column.labels, decimal))
    words = [label for label, number in zip(column.labels, numeric, strict=True) if not number]
    stray = [word for word in words if word not in MISSING_AMONG_NUMBERS]
    few = len(stray) <= _FEW_WORDS or counts[~numeric].sum() <= 0.05 * counts.sum()
    return stray if few and counts[numeric].sum() > counts[~numeric].sum() else []


def _is_identifier(column: Column, decimal: str) -> bool:
    values = column.codes if isinstance(column, Categorical) else column
    top = values[:16].tolist()
    if len(values) < _IDENTIFIER_ROWS or len(set(top)) < len(top):
        return False
    if isinstance(column, Categorical):
        return bool(values.min() >= 0 and column.counts().max() == 1 and not _spoiling_words(column, decimal))
    whole = np.all(values == np.floor(values))
    return bool(
        whole
        and float(values.max()) - float(values.min()) == len(values) - 1
        and len(pd.unique(values)) == len(values)
    )


def identifiers(table: Table, recipe: Recipe) -> list[str]:
    """Features of all-distinct text or of consecutive integers, unless nothing else would be left."""
    names = feature_names(table, recipe)
    found = [name for name in names if _is_identifier(table.columns[name], table.decimal)]
    return found if len(found) < len(names) else []


def loosely(label: str) -> str:
    """A label without what people vary by accident: letter case, width, a final full stop, a trailing .0."""
    text = unicodedata.normalize("NFKC", label).casefold().rstrip(". ")
    return re.sub(r"(?<=\d)\.0+$", "", text) or label


def _near_twins(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    spec = spec_for(recipe, name)
    group_of = {value: group for group, values in spec.groups.items() for value in values}
    alike = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label]):
        alike[loosely(label)].append(label)
    twins = [
        labels for labels in alike.values() if len({group_of.get(v, spec.rest or v) for v in labels}) > 1
    ]
    if twins:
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
        yield Advice(sentences(message, more if twins[1:] else None), msg("Merge them"), merged)


def _misspelt_members(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """A member that no row has may be meant for another file, so it counts only beside a likely original."""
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
            yield Advice(message, msg("Add it to the group"), merging(recipe, name, {value: member}))


def _about_numbers_as_text(table: Table, recipe: Recipe, name: str, column: Categorical) -> Iterator[Advice]:
    if stray := _spoiling_words(column, table.decimal):
        row = int(np.argmax(column.codes == column.labels.index(stray[0]))) + 1
        message = msg(
            "{column:q} holds numbers except for {words:q} (first in row {row}), "
            "so it was read as a category.",
            column=name,
            words=stray,
            row=row,
        )
        yield Advice(message, msg("Treat those words as missing"), _as_missing(recipe, name, NUMBER, stray))
    elif len(column.labels) > _FEW_WORDS:
        labels = [label for label in column.labels[:200] if label not in MISSING_AMONG_NUMBERS]
        stray = list(compress(labels, np.isnan(parse_numbers(labels, table.decimal))))
        matches = [_NUMBER_WITH_UNIT.fullmatch(label) for label in labels]
        if stray and all(matches) and len({match.groups() for match in matches if match}) <= 2:
            message = msg(
                "{column:q} holds numbers with a unit or an unexpected mark, such as {example:q}, so it "
                "was read as a category. To use it as a number, write bare numbers in the file.",
                column=name,
                example=stray[0],
            )
            yield _leaving_out(message, recipe, name)


def _about_many_values(recipe: Recipe, name: str, counts: dict[str, int]) -> Iterator[Advice]:
    """Such a column tends to win the root and then be pruned, which leaves a single leaf."""
    if len(counts) < _MANY_VALUES or name == recipe.target or spec_for(recipe, name).is_grouped:
        return
    rows = sum(counts.values())
    if all(map(_DATE.fullmatch, counts)):
        message = msg(
            "{column:q} holds dates, which count as {values} categories in no order. "
            "To use their order, put a number such as the year or an age in days in the file.",
            column=name,
            values=len(counts),
        )
    elif len(counts) >= MANY_VALUED_SHARE * rows:
        message = msg(
            "{column:q} has {values} different values in {rows} rows. "
            "A tree can memorise it, and learns little from it. Group its values, or leave it out.",
            column=name,
            values=len(counts),
            rows=rows,
        )
    else:
        return
    yield _leaving_out(message, recipe, name)


def _about_category(table: Table, recipe: Recipe, name: str, column: Categorical) -> Iterator[Advice]:
    counts = {label: n for label, n in zip(column.labels, column.counts().tolist(), strict=True) if n}
    about_numbers = (
        [] if declared_type(recipe, name) else list(_about_numbers_as_text(table, recipe, name, column))
    )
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
        yield Advice(message, msg("Treat it as missing"), _as_missing(recipe, name, CATEGORY, doubtful))


def looks_continuous(column: Column, decimal: str) -> bool:
    labels = as_categorical(column).labels
    numbers = parse_numbers(labels, decimal)
    if np.isnan(numbers).any():
        return False
    fractional = np.any(numbers != np.floor(numbers)) and len(labels) > max(_FEW_WORDS, len(column) / 2)
    return bool(
        fractional
        or len(labels) > max(_CONTINUOUS_VALUES, np.sqrt(len(column)))
        or len(labels) > 2.5 * _CONTINUOUS_VALUES
    )


def _about_last_row(table: Table, recipe: Recipe) -> Iterator[Advice]:
    for column in table.columns.values():
        if isinstance(column, Categorical) and (code := column.codes[-1]) >= 0:
            if _TOTAL.fullmatch(column.labels[code]) and column.counts()[code] == 1:
                skipped = recipe.read.skip_rows
                last = max(set(range(1, table.n_rows + len(skipped) + 1)) - set(skipped))
                message = msg(
                    "The last row says {word:q}. It looks like a row of totals, not data.",
                    word=column.labels[code],
                )
                yield Advice(message, msg("Skip that row"), {("read", "skip_rows"): [*skipped, last]})
            return


def own_order(table: Table, name: str) -> list[str]:
    """The one that its file declares, of the values that occur."""
    labels = set(as_categorical(table.columns[name]).labels)
    order = [label for label in map(clean, table.orders.get(name, ())) if label in labels]
    return order if len(order) == len(labels) else []


def _about_orders(table: Table, recipe: Recipe) -> Iterator[Advice]:
    for name in feature_names(table, recipe):
        if (
            name in table.orders
            and not spec_for(recipe, name).order
            and len(order := own_order(table, name)) > 2
        ):
            message = msg(
                "The values of {column:q} come with an order: {values:q}. The tree does not keep to it yet.",
                column=name,
                values=order,
            )
            yield Advice(message, msg("Use that order"), spec_change(recipe, name, CATEGORY, order=order))


def advise(table: Table, recipe: Recipe) -> Sequence[Advice]:
    advice = [*_about_last_row(table, recipe), *_about_orders(table, recipe)]
    flagged = identifiers(table, recipe)
    for name in flagged:
        message = msg(
            "{column:q} looks like an identifier: it has {rows} distinct values in {rows} rows. "
            "A tree can memorise it, and learns nothing from it.",
            column=name,
            rows=table.n_rows,
        )
        advice.append(_leaving_out(message, recipe, name))
    target, target_spec = table.columns[recipe.target], spec_for(recipe, recipe.target)
    is_shaped = target_spec.is_binned or target_spec.is_grouped or recipe.is_regression
    if not is_shaped and looks_continuous(target, table.decimal):
        message = msg(
            "The target {column:q} looks continuous: each of its numbers counts as a class. "
            "Predict it as a number, by regression, or cut it into classes.",
            column=recipe.target,
        )
        advice.append(Advice(message, msg("Cut it into three classes"), binning_the_target(recipe.target)))
    for name in [*feature_names(table, recipe), recipe.target]:
        column = table.columns[name]
        if isinstance(column, Categorical) and name not in flagged:
            advice += _about_category(table, recipe, name, column)
        elif name in table.conflated and not declared_type(recipe, name):
            message = msg(
                "In {column:q}, {codes:q} were read as one and the same number.",
                column=name,
                codes=table.conflated[name],
            )
            advice.append(
                Advice(
                    message, msg("Read them as codes"), spec_change(recipe, name, CATEGORY, type="category")
                )
            )
    return advice
