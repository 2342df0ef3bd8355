"""Decide which of a grid's first rows are a header, and name its columns. No decimal mark is needed yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.cells import (
    ALWAYS_MISSING,
    MISSING_AMONG_NUMBERS,
    Cells,
    clean,
    quantity_kind,
)
from gainly.core.reading.dates import looks_like_a_date, parse_dates
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.numbers import parse_numbers
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError

_ROWS_TO_DOUBT_A_HEADER = 4  # A row is judged against those below it only if there are at least so many.
_ROWS_INSPECTED = 200
_FEWEST_IN_A_SERIES = 3  # of numbers in the first row, such as 1, 2 and 3, that may name the columns
_MOST_NAME_WARNINGS = 5
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%$€£¥-]|°.?|[kcmµn]?(m[23²³]?|g|l|s|w|v|a|j|pa|hz)(/\w+)?|in|ft|lbs?|h|min|usd|eur"
    r"|(year|month|day|hour)s?|yrs?|mph|count|厘米|米|千克|克|元|岁",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class NamedColumns:
    """A grid's columns under their names, without the header's first row."""

    columns: dict[str, Cells]
    header_rows: int  # 0, 1 or 2. A second header row is still among the cells.
    warnings: tuple[Message, ...] = ()
    row_labels: str | None = None  # the name given to a first column that had none


def could_be_quantities(cells: Sequence[str], markers: Sequence[str]) -> bool:
    """Whether these cells could be a row of columns of numbers or dates."""
    known = [cell for cell in cells if cell not in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)]
    return all(map(quantity_kind, known)) and bool(known or "?" in cells)


def first_row_is_data(grid: Grid, markers: Sequence[str]) -> bool | None:
    """Whether the first row is data, judged by the columns of numbers or dates; None if there are none."""
    first_cells = []
    for column in grid.columns:
        if kind := column.below_first().quantity_kind(markers):
            word = column.word(0)
            first_cells.append(word)
            fits_or_is_missing = could_be_quantities(["0", word], markers)  # The 0 lets a missing cell pass.
            if not fits_or_is_missing or quantity_kind(word) not in (None, kind, "number"):
                return False
    return could_be_quantities(first_cells, markers) if first_cells else None


def without_empty_last_columns(columns: Sequence[Cells], at_least: int) -> list[Cells]:
    """Drop the empty columns at the right, as a trailing separator makes one, but keep `at_least`."""
    kept = list(columns)
    while len(kept) > at_least and kept[-1].empty().all():
        kept.pop()
    return kept


def _new_name_warning(position: int, name: str, new_name: str) -> Message:
    if name:
        return msg(
            "Column {position} repeats the name {name:q}, so it is called {new:q}.",
            position=position,
            name=name,
            new=new_name,
        )
    return msg("Column {position} has no name, so it is called {new:q}.", position=position, new=new_name)


def _name_by_header(header: Sequence[str], columns: Sequence[Cells]) -> NamedColumns:
    """Name columns by a header. An empty or repeated name is replaced, and a wholly empty column dropped."""
    kept = [
        (name, cells) for name, cells in zip(header, columns, strict=True) if name or not cells.empty().all()
    ]
    named: dict[str, Cells] = {}
    warnings = []
    taken = set(header)
    for position, (name, cells) in enumerate(kept, 1):
        unique = name
        if not name or name in named:
            unique = f"{name} ({position})" if name else f"column{position}"
            while unique in taken:
                unique += "_"
            taken.add(unique)
            warnings.append(_new_name_warning(position, name, unique))
        named[unique] = cells
    has_row_labels = len(kept) > 1 and not kept[0][0]  # pandas and R write them first, without a name.
    row_labels = next(iter(named)) if has_row_labels else None
    return NamedColumns(
        named, header_rows=1, warnings=tuple(warnings[:_MOST_NAME_WARNINGS]), row_labels=row_labels
    )


def name_by_first_row(grid: Grid) -> NamedColumns:
    """Name a grid's columns by its first row, or by the names that its format keeps apart from the rows."""
    if grid.names is not None:
        return _name_by_header([clean(name) for name in grid.names], grid.columns)
    return _name_by_header(
        [column.word(0) for column in grid.columns], [column.below_first() for column in grid.columns]
    )


def _is_second_header(columns: Sequence[Cells], markers: Sequence[str]) -> bool:
    """Whether the first row below the header is a header too, such as a line of units.

    It must hold no quantity, have a word above some column of numbers or dates, and recur in no column.
    """
    words = [cells.word(0) for cells in columns]
    missing = (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)
    if len(columns[0]) <= _ROWS_TO_DOUBT_A_HEADER or any(map(quantity_kind, words)):
        return False
    above_numbers = []
    for cells, word in zip(columns, words, strict=True):
        top = cells[:_ROWS_INSPECTED]
        if word and np.count_nonzero(top.codes == top.codes[0]) > 1:
            return False
        is_mostly_distinct = len(top.spellings) > len(top) / 2
        if top[1 : _ROWS_TO_DOUBT_A_HEADER + 1].quantity_kind(markers):
            above_numbers.append(word)
        elif word and not (_UNIT.fullmatch(word) or _first_cell_is_odd(top) or is_mostly_distinct):
            return False
    has_empty_or_odd_cell = any(
        not word or _first_cell_is_odd(cells[:_ROWS_INSPECTED])
        for cells, word in zip(columns, words, strict=True)
    )
    return has_empty_or_odd_cell and any(word not in missing for word in above_numbers)


def _joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Join a header's two lines into one name per column. A gap above continues the heading to its left."""
    names = []
    heading = ""
    for above, below in zip(upper, lower, strict=True):
        heading = above or heading
        if not below:
            names.append(above)
        elif heading in ("", below):
            names.append(below)
        else:
            names.append(f"{heading} {below}")
        if below in ("", above):  # The heading belongs to this column alone.
            heading = ""
    return names


def with_second_header(named: NamedColumns, grid: Grid, markers: Sequence[str]) -> NamedColumns:
    """Handle a second header line, if any. It is joined to a first with gaps or repeats, or else skipped."""
    if not _is_second_header(list(named.columns.values()), markers):
        return named
    below = [column.below_first() for column in grid.columns]
    upper = [cells.word(0) for cells in grid.columns]
    lower = [cells.word(0) for cells in below]
    lines = {"first": grid.lines[0], "second": grid.lines[1]}
    names = [above for above, cells in zip(upper, below, strict=True) if above or cells.word(0)]
    has_gaps_or_repeats = len(set(names) - {""}) < len(names)
    n_units_or_empty = sum(bool(_UNIT.fullmatch(word)) or not word for word in lower)
    if has_gaps_or_repeats:
        named = _name_by_header(_joined_names(upper, lower), below)
        note = msg(
            "Lines {first:d} and {second:d} were read as one header: {names:q}.",
            names=list(named.columns),
            **lines,
        )
    elif 2 * n_units_or_empty > len(lower):
        note = msg(
            "The header is line {first:d}. Line {second:d} was read as its units, and skipped.", **lines
        )
    else:
        note = msg(
            "The header is line {first:d}. Line {second:d} looks like a header too, and was skipped. "
            "If it is the real one, set its line.",
            **lines,
        )
    return replace(named, header_rows=2, warnings=(note, *named.warnings))


def _name_as_given(grid: Grid, read: Read, names: Sequence[str]) -> NamedColumns:
    """Name the columns as the recipe lists them. A header with just those names keeps its own order."""
    columns = without_empty_last_columns(grid.columns, len(names))
    if len(columns) != len(names) or len(set(names)) != len(names):
        raise GainlyError(
            plural(
                "The table has {count} column, but the distinct names given for it number {names}. "
                "Use the recipe that belongs to this table, or correct the names.",
                "The table has {count} columns, but the distinct names given for them number {names}. "
                "Use the recipe that belongs to this table, or correct the names.",
                len(columns),
                names=len(set(names)),
            )
        )
    first = [column.word(0) for column in columns] if grid.names is None else list(grid.names)
    if read.header_row != 0 and sorted(first) == sorted(names):
        return name_by_first_row(grid)
    may_have_header = grid.names is None and read.header_row != 0
    if may_have_header and (read.header_row or first_row_is_data(grid, read.missing) is False):
        warning = msg("Line {line:d} is a header. The recipe's names replace it.", line=grid.lines[0])
        below = [column.below_first() for column in columns]
        return NamedColumns(dict(zip(names, below, strict=True)), header_rows=1, warnings=(warning,))
    return NamedColumns(dict(zip(names, columns, strict=True)), header_rows=0)


def _first_cell_is_odd(cells: Cells) -> bool:
    """Whether the first cell is a word above numbers, or the only value that does not recur."""
    below = cells.below_first()
    counts = np.bincount(cells.codes)
    if counts[cells.codes[0]] > 1 or len(below) < _ROWS_TO_DOUBT_A_HEADER:
        return False
    return (counts == 1).sum() == 1 or bool(not quantity_kind(cells.word(0)) and below.quantity_kind())


def _header_doubts(named: NamedColumns, grid: Grid) -> tuple[Message, ...]:
    """Warn if the row that was taken for the header may be data, or the next row may be the real header."""
    columns = named.columns
    if len(columns) <= 1 or len(grid.lines) <= 1:
        return ()
    recurs = [bool(cells.among([name]).any()) for name, cells in columns.items()]
    if 2 * sum(recurs) >= len(recurs) or (recurs[-1] and first_row_is_data(grid, ()) is None):
        doubt = msg(
            "Line {line:d} was read as the header, but its cells also occur below. If the file "
            "has no header, set the header's line to 0. If it has the header twice, remove one.",
            line=grid.lines[0],
        )
        return (doubt,)
    if all(map(_first_cell_is_odd, columns.values())):
        doubt = msg(
            "Line {line:d} looks like a header too. If it is the real one, set its line.", line=grid.lines[1]
        )
        return (doubt,)
    return ()


def _name_by_own_header(grid: Grid, read: Read) -> NamedColumns:
    """Name the columns by the file's header of one or two lines. Refuse one that leaves most unnamed."""
    named = name_by_first_row(grid)
    if grid.names is None and not read.keep_every_row and len(grid.lines) > 1:
        named = with_second_header(named, grid, read.missing)
    unnamed = sum(not column.word(0) and not column.empty().all() for column in grid.columns)
    if grid.names is None and named.header_rows == 1 and 2 * unnamed > len(named.columns):
        problem = msg(
            "Most columns have no name on line {line:d}. Set the line that holds the header.",
            line=grid.lines[0],
        )
        raise GainlyError(problem)
    is_doubted = grid.names is None and not read.header_row and named.header_rows == 1
    return replace(named, warnings=(*named.warnings, *_header_doubts(named, grid))) if is_doubted else named


def _is_year_or_date(word: str) -> bool:
    return bool(_YEAR.fullmatch(word)) or looks_like_a_date(word)


def _first_row_is_a_series(grid: Grid) -> bool:
    """Whether a first row of numbers or dates is a header, such as the years 2019, 2020 and 2021."""
    columns = without_empty_last_columns(grid.columns, 1)
    under_words = [cells for cells in columns if not quantity_kind(cells.word(0))]
    under_series = [cells for cells in columns if quantity_kind(cells.word(0))]
    series = [cells.word(0) for cells in under_series]
    values = parse_numbers(series)
    if np.isnan(values).all():
        values = parse_dates(series, day_first=None, usually_day_first=False, is_declared=False).seconds
    steps = np.diff(values)
    is_monotonic = np.all(steps > 0) or np.all(steps < 0)
    if len(grid.lines) <= _ROWS_TO_DOUBT_A_HEADER or not is_monotonic:
        return False
    # A year or a date names a column that holds nothing like it.
    are_times = all(_YEAR.fullmatch(word) or quantity_kind(word) == "date" for word in series)
    below = [word for cells in under_series for word in cells[1:_ROWS_INSPECTED].spellings.to_pylist()]
    are_times_above_others = are_times and sum(map(_is_year_or_date, below)) < len(below) / 4
    has_a_name = any(map(_first_cell_is_odd, under_words))
    if len(series) < _FEWEST_IN_A_SERIES:
        return are_times_above_others and (has_a_name or len(series) > 1)
    is_numbering = not under_words and series == list(map(str, range(len(series))))  # as pandas writes arrays
    is_even_or_long = len(set(steps)) == 1 or len(series) > 2 * _FEWEST_IN_A_SERIES
    return are_times_above_others or is_numbering or (has_a_name and is_even_or_long)


def _first_cells_recur(grid: Grid) -> list[bool]:
    """Whether each cell of the first row occurs again in its column."""
    return [
        bool(cells.word(0)) and bool((cells.codes[1:] == cells.codes[0]).any())
        for cells in without_empty_last_columns(grid.columns, 1)
    ]


def _is_a_row_of_categories(grid: Grid) -> bool:
    """Whether the first row of a table without numbers or dates is data, because its cells recur below.

    Its last cell, which is usually the class, and half of all its cells must recur, and not merely in
    a copy of the header.
    """
    recurs = _first_cells_recur(grid)
    if not recurs[-1] or 2 * sum(recurs) < len(recurs) or sum(recurs) < 2:
        return False
    alike = np.array([cells.codes[1:] == cells.codes[0] for cells in grid.columns[: len(recurs)]])
    is_partly_alike = alike.any(axis=0) & ~alike.all(axis=0)  # for each later row
    return bool(is_partly_alike.any())


def _name_by_number(grid: Grid, *warnings: Message) -> NamedColumns:
    """Call the columns of a grid without a header column1, column2 and so on."""
    columns = {f"column{n}": cells for n, cells in enumerate(without_empty_last_columns(grid.columns, 1), 1)}
    return NamedColumns(columns, header_rows=0, warnings=warnings)


def name_columns(grid: Grid, read: Read) -> NamedColumns:
    """Name a training file's columns. Unless the recipe or the format settles it, detect the header."""
    if read.names is not None:
        return _name_as_given(grid, read, [clean(name) for name in read.names])
    if grid.names is not None or read.header_row:
        return _name_by_own_header(grid, read)
    if read.header_row == 0:
        return _name_by_number(grid)
    is_data = first_row_is_data(grid, read.missing)
    if is_data is None and _is_a_row_of_categories(grid):
        warning = msg(
            "The cells of line {line:d} also occur below, so it was read as data, and the columns are called "
            "column1, column2 and so on. If it is the header, set its line.",
            line=grid.lines[0],
        )
        return _name_by_number(grid, warning)
    if not is_data:
        return _name_by_own_header(grid, read)
    if _first_row_is_a_series(grid):
        named = name_by_first_row(grid)
        warning = msg(
            "Line {line:d} holds numbers, but they look like names, so it was read as the header. "
            "If it is data, set the header's line to 0.",
            line=grid.lines[0],
        )
        return replace(named, warnings=(warning, *named.warnings))
    warning = msg(
        "Line {line:d} holds numbers, so it was read as data, not as a header. "
        "The columns are called column1, column2 and so on.",
        line=grid.lines[0],
    )
    return _name_by_number(grid, warning)
