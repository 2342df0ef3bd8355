"""Read a file to test or predict, so that it matches the training table."""

from gainly.core.reading.matching import Expected
from gainly.core.reading.sheet import Sheet, as_edited, make_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import Read
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, errors_naming_file

_LAYOUT = {"encoding", "separator", "quote", "header_row", "sheet"}  # fields of `Read`


def _likeness(sheet: Sheet, expected: Expected) -> tuple[int, int]:
    """Score a sheet by how many of the training table's names it has, and then how many of its labels."""
    known = [cells for name, cells in sheet.columns.items() if name in expected.names]
    return len(known), sum(len(expected.labels.intersection(cells.spellings.to_pylist())) for cells in known)


def _is_one_column(sheet: Sheet, expected: Expected) -> bool:
    """Whether a sheet is plausibly just one of the training table's columns, and holds quantities."""
    (name, cells), *others = sheet.columns.items()
    is_plausible = sheet.header_line or expected.decimal == ","
    return bool(not others and name in expected.names and is_plausible and cells.quantity_kind())


def _best_reading(source: Source, read: Read, expected: Expected) -> Sheet:
    """Read a file in each likely layout, and keep the sheet that is most like the training table."""
    without_layout = read.only("missing", "keep_every_row")

    def try_layout(**layout: object) -> Sheet | None:
        try:
            return make_sheet(source, without_layout.model_copy(update=layout), expected)
        except GainlyError:
            return None

    sheet = try_layout()
    # Alone in a file, a column of names such as New York looks like two.
    if sheet is None or sheet.layout.separator in (" ", "，"):
        other = try_layout(separator=",")
        if other and (sheet is None or _likeness(other, expected) >= _likeness(sheet, expected)):
            sheet = other
    # So does a column of numbers such as 1,5.
    if sheet is None or (sheet.layout.separator == "," and len(sheet.columns) <= 2):
        other = try_layout(separator=";")
        if other and _is_one_column(other, expected):
            sheet = other
    # The training table may have had single quotes as part of its values.
    if sheet and sheet.layout.quote == "'":
        other = try_layout(quote='"')
        if other and _likeness(other, expected) > _likeness(sheet, expected):
            sheet = other
    # What had to be set by hand for the training file cannot be detected in this one either.
    if overrides := read.model_dump(include=_LAYOUT, exclude_none=True):
        other = try_layout(**overrides)
        if other and (sheet is None or _likeness(other, expected) > _likeness(sheet, expected)):
            sheet = other
    return sheet or make_sheet(source, without_layout, expected)  # If all failed, this raises the reason.


def read_second_sheet(source: Source, read: Read, expected: Expected, cache: StageCache = NO_CACHE) -> Sheet:
    """Read a file to test or predict.

    Its layout is detected afresh. The training file's layout, in `read`, is used if it gives a closer match.
    """
    with errors_naming_file(source.name):
        sheet = cache.run(_best_reading, source, read.only("missing", "keep_every_row", *_LAYOUT), expected)
        return cache.run(as_edited, sheet, Read()) if sheet.not_data else sheet
