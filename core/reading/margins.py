"""What lies below a table: notes and totals."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from gainly.core.i18n.messages import Message, plural
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, Cells, quantity_kind
from gainly.core.reading.files.grid import Row, filled_cells, has_several_cells
from gainly.core.reading.numbers import parse_amounts
from gainly.core.support.arrays import Ints

_ROWS_INSPECTED = 200
_FEWEST_ROWS = 3  # that make a table, or a sum
_OPENS_A_NOTE = re.compile(
    r"(#|\*+|//|--|†|©)\s|#[a-z]+ \w|\*+[a-z]|(data )?(sources?|notes?|footnotes?|quelle|hinweis"
    r"|fuente|nota)\s?[:：]"
    r"|(exported|generated|printed|downloaded|last updated|copyright)[ :]|(数据|资料)?来源[:：]|(备?注"
    r"|说明)[:：]",
    re.IGNORECASE,
)
_MOST_CELLS_QUOTED = 12  # of a skipped line, in its warning
_LAST_ROWS_SEARCHED_FOR_GAPS = 20
_IS_PROSE = re.compile(r"[^\W\d_]\S* \S|\S [^\W\d_]|[\u4e00-\u9fff]{5}|^[-=_*`]{3,}$")
_IS_A_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum(me)?|gesamt|average|mean|median|count|合计|总计|小计|平均值?)\s?[:：]?",
    re.IGNORECASE,
)


def footer_warning(count: int, first: Iterable[str]) -> Message:
    """Warn that `count` lines below the table were skipped, quoting the cells of the `first`."""
    return plural(
        "Skipped {count} line below the table, starting with {note:q}.",
        "Skipped {count} lines below the table, starting with {note:q}.",
        count,
        note=" ".join(islice(filled_cells(list(first)), _MOST_CELLS_QUOTED)),
    )


def _is_note(cells: Sequence[str], stands_apart: bool) -> bool:
    """Whether a row is a note or a total. A truncated data row is neither, so that it is still refused.

    A row that `stands_apart`, below a blank line or another note, needs less evidence.
    """
    first = next(filled_cells(cells))
    if _OPENS_A_NOTE.match(first) or _IS_A_TOTAL.fullmatch(first):
        return True
    is_prose = bool(_IS_PROSE.search(first))
    if has_several_cells(cells):
        return is_prose and stands_apart and not quantity_kind(first)
    return (is_prose or stands_apart) and not quantity_kind(first)


def without_ragged_notes(first: Row, others: Iterable[Row], warnings: list[Message]) -> Iterator[Row]:
    """Yield the rows, except a last run of notes that opens on a line of another length than the table's.

    A warning about those is appended to `warnings` once the last row has been yielded.
    """
    notes: list[Row] = []  # They are held back until a row of data shows that they are not the end.
    previous_line = first[0]
    width = len(first[1])
    for row in others:
        line, cells = row
        is_ragged = len(cells) != width
        stands_apart = bool(notes) or line > previous_line + 1
        may_be_a_note = (is_ragged or notes) and len(notes) < _ROWS_INSPECTED
        if may_be_a_note and _is_note(cells, stands_apart and is_ragged):
            notes.append(row)
        else:
            yield from notes
            notes.clear()
            yield row
        previous_line = line
    if notes:
        warnings.append(footer_warning(len(notes), notes[0][1]))


def _is_sum(cells: Cells, row: int) -> bool:
    """Whether a row's cell is the sum of those above it, under either decimal mark."""
    for mark in ".,":
        numbers = parse_amounts(cells.spellings, mark).numbers[cells.codes[: row + 1]]
        above = numbers[:-1]
        n_terms = np.count_nonzero(np.nan_to_num(above))
        if n_terms >= _FEWEST_ROWS and np.isclose(np.nansum(above), numbers[-1], rtol=1e-6):
            return True
    return False


def _is_footer(columns: Sequence[Cells], row: int, stands_apart: bool) -> bool:
    """Whether a row with as many cells as the table's is a note or a total, judged by its first filled cell.

    `stands_apart` says that it lies below a blank line.
    """
    filled = [(cells, word) for cells in columns if (word := cells.word(row))]
    if not filled:
        return False
    cells, word = filled[0]
    recurs = np.count_nonzero(cells.codes == cells.codes[row]) > 1
    if recurs or word in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS):
        return False
    if quantity_kind(word):
        return len(filled) < len(columns) and all(_is_sum(cells, row) for cells, _ in filled)
    if _IS_A_TOTAL.fullmatch(word):
        return len(columns) > 1 and all(quantity_kind(other) or other == "-" for _, other in filled[1:])
    if _OPENS_A_NOTE.match(word):
        return not any(_OPENS_A_NOTE.match(cells.word(above)) for above in range(min(row, _FEWEST_ROWS)))
    if len(filled) > 1 or len(columns) == 1 or cells is not columns[0]:
        return False
    among_numbers = bool(cells[: min(row, _FEWEST_ROWS)].quantity_kind())
    return bool(_IS_PROSE.search(word)) and (among_numbers or stands_apart or len(word.split()) > 4)


def count_footer_rows(columns: Mapping[str, Cells], lines: Ints) -> int:
    """Count the last rows that are notes or totals. At least two rows are left."""
    all_cells = list(columns.values())
    n_rows = len(lines)
    # One or two gaps in the last line numbers set the rows below them apart. More gaps are just the layout.
    last_lines = np.asarray(lines[-_LAST_ROWS_SEARCHED_FOR_GAPS:])
    gaps = np.flatnonzero(np.diff(last_lines) > 1)
    n_below_a_gap = len(last_lines) - gaps[0] - 1 if 0 < len(gaps) <= 2 else 0
    most = min(_ROWS_INSPECTED, n_rows - 2)
    count = 0
    while count < most and _is_footer(all_cells, n_rows - 1 - count, stands_apart=count < n_below_a_gap):
        count += 1
    return count
