"""Guess which cells of a table stand in for a missing value."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.missing_codes import missing_codes, words_for_missing
from gainly.core.reading.column_types import CATEGORY
from gainly.core.reading.table import Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, spec_for
from gainly.core.values.numbers import spelled
from gainly.core.workbench.edits.table import leaving_regression
from gainly.core.workbench.guesses.guess import Guess

_MOST_LINES = 2  # Columns with the same markers share a line. With more kinds of marker, all share one.
_HINT = msg("To keep them, take them out of missing in the recipe that train --save-recipe writes.")


def _in_lines(markers: Mapping[str, list[str]]) -> Iterator[tuple[list[str], list[str]]]:
    """Group the columns by their markers. Yield each group's names, and all its markers."""
    alike = defaultdict[frozenset[str], list[str]](list)
    for name, words in markers.items():
        alike[frozenset(words)].append(name)
    for names in alike.values() if len(alike) <= _MOST_LINES else [list(markers)]:
        yield names, list(dict.fromkeys(word for name in names for word in markers[name]))


def _as_categories(markers: Mapping[str, list[str]], recipe: Recipe, _: Table) -> Changes:
    """The changes that make words values again. Their columns lose what only a number can have."""
    changes = leaving_regression(recipe) if recipe.target in markers else {}
    for name, words in markers.items():
        spec = CATEGORY.suited(spec_for(recipe, name)).as_dict()
        spec |= {
            "type": None,
            "missing": [word for word in spec.get("missing", ()) if word not in words] or None,
        }
        changes["columns", name] = {key: value for key, value in spec.items() if value is not None} or None
    return changes


def guesses_of_stray_words(table: Table, names: list[str], target: str) -> Iterator[Guess]:
    """Take a stray word among numbers or dates for missing, so that its column is no category."""
    found = {name: words_for_missing(table, name) for name in names}
    markers = {name: words for name, (words, _) in found.items() if words}
    for columns, words in _in_lines(markers):
        settings: Changes = {}
        for name in columns:
            settings["columns", name, "missing"] = markers[name]
            if name != target:  # A DataFrame may have declared the column a category, because of the word.
                settings["columns", name, "type"] = found[name][1].key
        message = msg(
            "Cells with {words:q} count as missing in {columns:q}, where all others hold numbers or dates.",
            words=words,
            columns=columns,
        )
        yield Guess(
            message,
            settings,
            msg("Keep them as values"),
            _HINT,
            partial(_as_categories, {name: markers[name] for name in columns}),
        )


def guesses_of_missing_codes(table: Table, names: list[str]) -> Iterator[Guess]:
    """Take the codes that stand apart from a column's other numbers for missing."""
    markers = {}
    for name in names:
        codes = [] if name in table.notations else missing_codes(table, name)
        if sure := [spelled(code.number) for code in codes if code.is_sure]:
            markers[name] = sure
    for columns, words in _in_lines(markers):
        message = msg(
            "Cells with {codes:q} count as missing in {columns:q}: they stand apart from the other numbers.",
            codes=words,
            columns=columns,
        )
        settings: Changes = {("columns", name, "missing"): markers[name] for name in columns}
        yield Guess(message, settings, msg("Keep them as numbers"), _HINT)
