"""Name a grid's columns, by the header that `top_lines.py` has found or by the recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.cells import Cells, clean
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.top_lines import UNIT
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError

_MOST_NAME_WARNINGS = 5
_NO_OPTION = ("Response", "Open-Ended Response")  # what a survey tool writes below a question without options


@dataclass(frozen=True)
class NamedColumns:
    """A grid's columns under their names, without the header's first row."""

    columns: dict[str, Cells]
    header_rows: int  # Those after the first are still among the cells.
    warnings: tuple[Message, ...] = ()
    row_labels: str | None = None  # the name given to a first column that had none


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


def _joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Join a header's two lines into one name per column. A gap above continues the heading to its left."""
    names = []
    heading = ""
    for above, below in zip(upper, lower, strict=True):
        heading = above or heading
        below = "" if above and below in _NO_OPTION else below
        if not below:
            names.append(above)
        elif heading in ("", below):
            names.append(below)
        else:
            names.append(f"{heading} {below}")
        if below in ("", above):  # The heading belongs to this column alone.
            heading = ""
    return names


def name_by_whole_header(grid: Grid, n_lines: int) -> NamedColumns:
    """Name the columns by a header of several lines.

    The second is joined to a first that has gaps or repeats. Any other line is skipped.
    """
    below = [column.below_first() for column in grid.columns]
    upper = [cells.word(0) for cells in grid.columns]
    lower = [cells.word(0) for cells in below]
    lines = {"first": grid.lines[0], "second": grid.lines[1]}
    names = [above for above, cells in zip(upper, below, strict=True) if above or cells.word(0)]
    has_gaps_or_repeats = len(set(names) - {""}) < len(names)
    n_units_or_empty = sum(bool(UNIT.fullmatch(word)) or not word for word in lower)
    named = (
        _name_by_header(_joined_names(upper, lower), below)
        if has_gaps_or_repeats
        else name_by_first_row(grid)
    )
    if n_lines > 2:
        note = msg(
            "Lines {first:d} to {last:d} were read as the header. The columns are called {names:q}.",
            first=grid.lines[0],
            last=grid.lines[n_lines - 1],
            names=list(named.columns),
        )
    elif has_gaps_or_repeats:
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
    return replace(named, header_rows=n_lines, warnings=(note, *named.warnings))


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
    if may_have_header and (read.header_row or grid.header.has_word_above_numbers):
        warning = msg("Line {line:d} is a header. The recipe's names replace it.", line=grid.lines[0])
        below = [column.below_first() for column in columns]
        return NamedColumns(dict(zip(names, below, strict=True)), header_rows=1, warnings=(warning,))
    return NamedColumns(dict(zip(names, columns, strict=True)), header_rows=0)


def _header_warnings(named: NamedColumns, grid: Grid) -> list[Message]:
    """Warn if a header of one line holds numbers, if its cells recur, or if the next may be the real one."""
    line = grid.lines[0]
    if grid.header.row_in_doubt == 1:
        return [
            msg(
                "Line {line:d} looks like a header too. If it is the real one, set its line.",
                line=grid.lines[1],
            )
        ]
    if grid.header.has_numbers_above_numbers and not grid.header.has_word_above_numbers:
        inferred = msg(
            "Line {line:d} holds numbers, but they look like names, so it was read as the header. "
            "If it is data, set the header's line to 0.",
            line=line,
        )
        return [inferred]
    n_recurring = sum(bool(cells.among([name]).any()) for name, cells in named.columns.items())
    if len(named.columns) > 1 and (grid.header.is_doubtful or 2 * n_recurring >= len(named.columns)):
        doubt = msg(
            "Line {line:d} was read as the header, but its cells also occur below. If the file "
            "has no header, set the header's line to 0. If it has the header twice, remove one.",
            line=line,
        )
        return [doubt]
    return []


def _name_by_number(grid: Grid, *warnings: Message) -> NamedColumns:
    """Call the columns of a grid without a header column1, column2 and so on."""
    columns = {f"column{n}": cells for n, cells in enumerate(without_empty_last_columns(grid.columns, 1), 1)}
    return NamedColumns(columns, header_rows=0, warnings=warnings)


def name_columns(grid: Grid, read: Read) -> NamedColumns:
    """Name a training file's columns. A warning says where the header was only inferred."""
    if read.names is not None:
        return _name_as_given(grid, read, [clean(name) for name in read.names])
    if grid.names is not None:
        return name_by_first_row(grid)
    if grid.header.n_lines > 1:
        return name_by_whole_header(grid, grid.header.n_lines)
    if grid.header.n_lines:
        named = name_by_first_row(grid)
        warnings = [] if read.header_row else _header_warnings(named, grid)
        return replace(named, warnings=(*warnings, *named.warnings))
    if read.header_row == 0:
        return _name_by_number(grid)
    if grid.header.has_numbers_above_numbers:
        warning = msg(
            "Line {line:d} holds numbers, so it was read as data, not as a header. "
            "The columns are called column1, column2 and so on.",
            line=grid.lines[0],
        )
    else:
        warning = msg(
            "The cells of line {line:d} also occur below, so it was read as data, and the columns are called "
            "column1, column2 and so on. If it is the header, set its line.",
            line=grid.lines[0],
        )
    return _name_by_number(grid, warning)
