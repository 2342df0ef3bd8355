"""Read a file to test or predict, so that it matches the training table."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from gainly.core.reading.matching import Expected
from gainly.core.reading.sheet import Sheet, Source, as_edited, make_sheet
from gainly.core.recipe.schema import Read
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, naming

_LAYOUT = {"encoding", "separator", "header_row", "sheet"}


def _likeness(sheet: Sheet, expected: Expected) -> tuple[int, int]:
    """How many of the training table's names, and then of its labels, a reading finds."""
    known = [cells for name, cells in sheet.columns.items() if name in expected.names]
    return len(known), sum(len(expected.labels.intersection(cells.spellings.to_pylist())) for cells in known)


def _is_one_column(sheet: Sheet, expected: Expected) -> bool:
    (name, cells), *others = sheet.columns.items()
    is_plausible = sheet.header_line or expected.decimal == ","
    return bool(not others and name in expected.names and is_plausible and cells.measure())


def _best_reading(source: Source, read: Read, expected: Expected) -> Sheet:
    def attempt(**layout: object) -> Iterator[Sheet]:
        with suppress(GainlyError):
            yield make_sheet(source, plain.model_copy(update=layout), expected)

    plain = read.only("missing", "keep_every_row")
    sheet = next(attempt(), None)
    # Alone in a file, a column of names such as New York looks like two as well.
    if sheet is None or sheet.layout.separator in (" ", "，"):
        sheet = max(
            [*attempt(separator=","), *filter(None, [sheet])],
            key=partial(_likeness, expected=expected),
            default=None,
        )
    # Alone in a file, a column of numbers such as 1,5 looks like two.
    if sheet is None or (sheet.layout.separator == "," and len(sheet.columns) <= 2):
        sheet = next((found for found in attempt(separator=";") if _is_one_column(found, expected)), sheet)
    # What had to be set by hand for the training file cannot be detected in this one either.
    if overrides := read.model_dump(include=_LAYOUT, exclude_none=True):
        for other in attempt(**overrides):
            if sheet is None or _likeness(other, expected) > _likeness(sheet, expected):
                sheet = other
    return sheet or make_sheet(source, plain, expected)  # It raises the reason.


def read_second_sheet(source: Source, read: Read, expected: Expected, cache: StageCache = NO_CACHE) -> Sheet:
    """The layout is detected afresh. The training file's is used where it gives a closer match."""
    with naming(source.name):
        sheet = cache.run(_best_reading, source, read.only("missing", "keep_every_row", *_LAYOUT), expected)
        return cache.run(as_edited, sheet, Read()) if sheet.not_data else sheet
