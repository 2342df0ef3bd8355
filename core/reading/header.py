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
    measure_in,
)
from gainly.core.reading.dates import looks_like_a_date, parse_dates
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.numbers import parse_numbers
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError

_ROWS_TO_DOUBT_A_HEADER = 4
_ROWS_INSPECTED = 200
_FEWEST_IN_A_SERIES = 3
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%$€£¥-]|°.?|[kcmµn]?(m[23²³]?|g|l|s|w|v|a|j|pa|hz)(/\w+)?|in|ft|lbs?|h|min|usd|eur"
    r"|(year|month|day|hour)s?|yrs?|mph|count|厘米|米|千克|克|元|岁",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Named:
    columns: dict[str, Cells]
    header_rows: int  # A second one is still among the cells.
    warnings: tuple[Message, ...] = ()
    row_labels: str | None = None


def hold_measures(cells: Sequence[str], markers: Sequence[str]) -> bool:
    """Whether these cells could be a row of columns of numbers or dates."""
    known = [cell for cell in cells if cell not in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)]
    return all(map(measure_in, known)) and bool(known or "?" in cells)


def first_row_is_data(grid: Grid, markers: Sequence[str]) -> bool | None:
    """Whether the first row is data, judged by the columns of numbers or dates; None if there are none."""
    measured = []
    for column in grid.columns:
        if measure := column.below_first().measure(markers):
            measured.append(word := column.word(0))
            if not hold_measures(["0", word], markers) or measure_in(word) not in (None, measure, "number"):
                return False
    return hold_measures(measured, markers) if measured else None


def without_empty_tail(columns: Sequence[Cells], at_least: int) -> list[Cells]:
    kept = list(columns)
    while len(kept) > at_least and kept[-1].empty().all():
        kept.pop()
    return kept


def _by_header(header: Sequence[str], columns: Sequence[Cells]) -> Named:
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
            warnings.append(
                msg(
                    "Column {position} repeats the name {name:q}, so it is called {new:q}.",
                    position=position,
                    name=name,
                    new=unique,
                )
                if name
                else msg(
                    "Column {position} has no name, so it is called {new:q}.", position=position, new=unique
                )
            )
        named[unique] = cells
    has_labels = len(kept) > 1 and not kept[0][0]  # So pandas and R write them.
    return Named(named, 1, tuple(warnings[:5]), next(iter(named)) if has_labels else None)


def by_first_row(grid: Grid) -> Named:
    if grid.names is not None:
        return _by_header([clean(name) for name in grid.names], grid.columns)
    return _by_header(
        [column.word(0) for column in grid.columns], [column.below_first() for column in grid.columns]
    )


def _is_second_header(columns: Sequence[Cells], markers: Sequence[str]) -> bool:
    """Whether the first cells are words above the numbers, and recur in no other column."""
    words = [cells.word(0) for cells in columns]
    missing = (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)
    if len(columns[0]) <= _ROWS_TO_DOUBT_A_HEADER or any(map(measure_in, words)):
        return False
    above_numbers = []
    for cells, word in zip(columns, words, strict=True):
        top = cells[:_ROWS_INSPECTED]
        if word and np.count_nonzero(top.codes == top.codes[0]) > 1:
            return False
        if top[1 : _ROWS_TO_DOUBT_A_HEADER + 1].measure(markers):
            above_numbers.append(word)
        elif word and not (_UNIT.fullmatch(word) or _stands_apart(top) or len(top.spellings) > len(top) / 2):
            return False
    has_class = any(
        not word or _stands_apart(cells[:_ROWS_INSPECTED]) for cells, word in zip(columns, words, strict=True)
    )
    return has_class and any(word not in missing for word in above_numbers)


def _joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A gap in the upper line continues the heading to its left."""
    names = []
    heading = ""
    for above, below in zip(upper, lower, strict=True):
        heading = above or heading
        names.append(" ".join(dict.fromkeys(filter(None, (heading if below else above, below)))))
        heading = heading if below and below != above else ""
    return names


def with_second_header(named: Named, grid: Grid, markers: Sequence[str]) -> Named:
    """A second header line completes names that the first leaves open. Otherwise it is skipped."""
    if not _is_second_header(list(named.columns.values()), markers):
        return named
    below = [column.below_first() for column in grid.columns]
    upper, lower = ([cells.word(0) for cells in columns] for columns in (grid.columns, below))
    lines = {"first": grid.lines[0], "second": grid.lines[1]}
    names = [above for above, cells in zip(upper, below, strict=True) if above or cells.word(0)]
    if len(set(names) - {""}) < len(names):
        named = _by_header(_joined_names(upper, lower), below)
        note = msg(
            "Lines {first:d} and {second:d} were read as one header: {names:q}.",
            names=list(named.columns),
            **lines,
        )
    elif 2 * sum(bool(_UNIT.fullmatch(word)) or not word for word in lower) > len(lower):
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


def _by_given_names(grid: Grid, read: Read, names: Sequence[str]) -> Named:
    columns = without_empty_tail(grid.columns, len(names))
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
        return by_first_row(grid)
    may_have_header = grid.names is None and read.header_row != 0
    if may_have_header and (read.header_row or first_row_is_data(grid, read.missing) is False):
        warning = msg("Line {line:d} is a header. The recipe's names replace it.", line=grid.lines[0])
        return Named(
            dict(zip(names, (column.below_first() for column in columns), strict=True)), 1, (warning,)
        )
    return Named(dict(zip(names, columns, strict=True)), 0)


def _stands_apart(cells: Cells) -> bool:
    """Whether the first cell is a word above numbers, or the only value that does not recur."""
    below = cells.below_first()
    counts = np.bincount(cells.codes)
    if counts[cells.codes[0]] > 1 or len(below) < _ROWS_TO_DOUBT_A_HEADER:
        return False
    return (counts == 1).sum() == 1 or bool(not measure_in(cells.word(0)) and below.measure())


def _header_doubts(named: Named, grid: Grid) -> tuple[Message, ...]:
    columns = named.columns
    if len(columns) > 1 and len(grid.lines) > 1:
        recurs = [bool(cells.among([name]).any()) for name, cells in columns.items()]
        if 2 * sum(recurs) >= len(recurs) or (recurs[-1] and first_row_is_data(grid, ()) is None):
            return (
                msg(
                    "Line {line:d} was read as the header, but its cells also occur below. If the file "
                    "has no header, set the header's line to 0. If it has the header twice, remove one.",
                    line=grid.lines[0],
                ),
            )
        if all(map(_stands_apart, columns.values())):
            return (
                msg(
                    "Line {line:d} looks like a header too. If it is the real one, set its line.",
                    line=grid.lines[1],
                ),
            )
    return ()


def _by_own_header(grid: Grid, read: Read) -> Named:
    named = by_first_row(grid)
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


def _names_a_series(grid: Grid) -> bool:
    """Whether a first row of numbers or dates is a header, such as the years 2019, 2020 and 2021."""
    columns = without_empty_tail(grid.columns, 1)
    words = [cells for cells in columns if not measure_in(cells.word(0))]
    measured = [cells for cells in columns if measure_in(cells.word(0))]
    first = [cells.word(0) for cells in measured]
    values = parse_numbers(first)
    values = parse_dates(first, None, False, False).seconds if np.isnan(values).all() else values
    if len(grid.lines) <= _ROWS_TO_DOUBT_A_HEADER or not (
        np.all(np.diff(values) > 0) or np.all(np.diff(values) < 0)
    ):
        return False
    # A year or a date names a column that holds nothing like it.
    are_times = all(_YEAR.fullmatch(word) or measure_in(word) == "date" for word in first)
    below = [word for cells in measured for word in cells[1:_ROWS_INSPECTED].spellings.to_pylist()]
    is_unlike = (
        are_times
        and sum(bool(_YEAR.fullmatch(word)) or looks_like_a_date(word) for word in below) < len(below) / 4
    )
    has_name = any(map(_stands_apart, words))
    if len(first) < _FEWEST_IN_A_SERIES:
        return is_unlike and (has_name or len(first) > 1)
    is_numbering = not words and first == list(map(str, range(len(first))))  # as pandas writes an array
    return (
        is_unlike
        or is_numbering
        or (has_name and (len(set(np.diff(values))) == 1 or len(first) > 2 * _FEWEST_IN_A_SERIES))
    )


def _recurring(grid: Grid) -> list[bool]:
    """Whether each cell of the first row occurs again in its column."""
    return [
        bool(cells.word(0)) and bool((cells.codes[1:] == cells.codes[0]).any())
        for cells in without_empty_tail(grid.columns, 1)
    ]


def _is_a_row_of_categories(grid: Grid) -> bool:
    """Whether the first row's class and half its cells recur, and not merely in a second header."""
    recurs = _recurring(grid)
    if not recurs[-1] or 2 * sum(recurs) < len(recurs) or sum(recurs) < 2:
        return False
    alike = np.array([cells.codes[1:] == cells.codes[0] for cells in grid.columns[: len(recurs)]])
    return bool((alike.any(axis=0) & ~alike.all(axis=0)).any())


def name_columns(grid: Grid, read: Read) -> Named:
    if read.names is not None:
        return _by_given_names(grid, read, [clean(name) for name in read.names])
    if grid.names is not None or read.header_row:
        return _by_own_header(grid, read)
    has_numbers = None if read.header_row == 0 else first_row_is_data(grid, read.missing)
    if read.header_row is None and has_numbers and _names_a_series(grid):
        named = by_first_row(grid)
        note = msg(
            "Line {line:d} holds numbers, but they look like names, so it was read as the header. "
            "If it is data, set the header's line to 0.",
            line=grid.lines[0],
        )
        return replace(named, warnings=(note, *named.warnings))
    if read.header_row is None and not (
        _is_a_row_of_categories(grid) if has_numbers is None else has_numbers
    ):
        return _by_own_header(grid, read)
    columns = {f"column{n}": cells for n, cells in enumerate(without_empty_tail(grid.columns, 1), 1)}
    warning = msg(
        "Line {line:d} holds numbers, so it was read as data, not as a header. "
        "The columns are called column1, column2 and so on.",
        line=grid.lines[0],
    )
    recurs = msg(
        "The cells of line {line:d} also occur below, so it was read as data, and the columns are called "
        "column1, column2 and so on. If it is the header, set its line.",
        line=grid.lines[0],
    )
    return Named(columns, 0, () if read.header_row == 0 else (warning if has_numbers else recurs,))
