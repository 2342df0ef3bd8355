"""What lies above and below a table: titles, comments, notes and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING, Cells, quantity_kind
from gainly.core.reading.dates import looks_like_a_date
from gainly.core.reading.files.grid import Row, extent
from gainly.core.reading.numbers import parse_amounts
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import GainlyError

_ROWS_INSPECTED = 200
_FEWEST_ROWS = 3  # that make a table, or a sum
_OPENS_A_NOTE = re.compile(
    r"(#|\*+|//|--|†|©)\s|#[a-z]+ \w|\*+[a-z]|(data )?(sources?|notes?|footnotes?|quelle|hinweis"
    r"|fuente|nota)\s?[:：]"
    r"|(exported|generated|printed|downloaded|last updated|copyright)[ :]|(数据|资料)?来源[:：]|(备?注"
    r"|说明)[:：]",
    re.IGNORECASE,
)
_MOST_CELLS_OF_A_TITLE = 3
_ROWS_FROM_TITLE_TO_HEADER = 4  # at most, for a title of several cells
_MOST_CELLS_QUOTED = 12  # of a skipped line, in its warning
_LAST_ROWS_SEARCHED_FOR_GAPS = 20
# A date of printing or a page number, as in "Printed 2024-12-31" or "Page: 1".
_IS_A_STAMP = re.compile(
    r"^(printed|exported|generated|created|updated|as of|page|stand|gedruckt|seite)\b.*\d"
    r"|\D[:：] ?\d|^(打印|制表|导出)",
    re.IGNORECASE,
)
_IS_PROSE = re.compile(r"[^\W\d_]\S* \S|\S [^\W\d_]|[\u4e00-\u9fff]{5}|^[-=_*`]{3,}$")
_IS_A_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum(me)?|gesamt|average|mean|median|count|合计|总计|小计|平均值?)\s?[:：]?",
    re.IGNORECASE,
)


def _filled_cells(cells: Sequence[str]) -> Iterator[str]:
    return filter(None, (cell.strip(PADDING) for cell in cells))


def _has_several_cells(cells: Sequence[str]) -> bool:
    """Whether more than one cell is filled."""
    return any(islice(_filled_cells(cells), 1, 2))


def _with_comments_joined(top: list[Row]) -> list[Row]:
    """Join each leading comment into one cell. A line with # that is as wide as the table is a header."""
    widths = Counter(len(cells) for _, cells in top if not cells[0].startswith("#"))
    if not widths:
        return top
    usual_width = widths.most_common(1)[0][0]
    comments: list[Row] = []
    for line, cells in top:
        if not re.match(r"#[ #]", cells[0]) or len(cells) == usual_width:
            break
        comments.append((line, [" ".join(_filled_cells(cells))]))
    return [*comments, *top[len(comments) :]]


def _is_header(cells: Sequence[str], width: int) -> bool:
    """Whether a row could name all the columns by itself."""
    names = list(_filled_cells(cells))
    has_no_gaps_or_repeats = len(set(names)) == len(names) == extent(cells)
    is_wide_enough = len(names) >= max(width - 1, 3)
    return has_no_gaps_or_repeats and is_wide_enough and not any(map(quantity_kind, names))


def _is_a_wide_title(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a line with gaps is a title with its date or page, and no heading that spans columns."""
    words = list(_filled_cells(cells))
    if len(words) >= len(list(_filled_cells(header))) or len(words) > _MOST_CELLS_OF_A_TITLE:
        return False
    is_stamped = any(
        _IS_A_STAMP.search(word) or looks_like_a_date(word) or word.endswith((":", "：")) for word in words
    )
    spans_nothing = len(words) == 2 and extent(cells) == extent(header) and len(words[0].split()) > 2
    return is_stamped or spans_nothing


def _count_title_rows(top: Sequence[Row]) -> int:
    """Count the titles and comments at the start of a file's first rows. The table begins after them."""
    rows = [cells for _, cells in top]
    is_wide = [_has_several_cells(cells) for cells in rows]
    longest_wide_run = max((len(list(run)) for wide, run in groupby(is_wide) if wide), default=0)
    is_one_column = len(rows[0]) == len(rows[-1]) == 1 and 2 * sum(is_wide) < len(rows)
    if not longest_wide_run or (is_one_column and longest_wide_run < _FEWEST_ROWS):
        return 0
    first_wide_row = rows[is_wide.index(True)]
    indent = next(column for column, cell in enumerate(first_wide_row) if cell.strip(PADDING))

    def is_title(position: int) -> bool:
        cells = rows[position]
        if not is_wide[position]:
            # One cell among several can also be a row with missing values, or a header such as ",class".
            is_number = "".join(cells).strip(PADDING).replace(".", "").isdigit()
            return len(cells) == 1 or (extent(cells) <= indent + 1 and not is_number)
        below = rows[position + 1 : position + 1 + _ROWS_FROM_TITLE_TO_HEADER]
        header = next((row for row in below if _is_header(row, len(rows[-1]))), None)
        return header is not None and _is_a_wide_title(cells, header)

    return next((position for position in range(len(rows)) if not is_title(position)), 0)


def _with_a_cell_for_row_labels(top: Sequence[Row]) -> Row:
    """The header, with an empty cell put in front if it lacks one above the row names, as R writes it."""
    line, header = top[0]
    body = [cells for _, cells in top[1:] if _has_several_cells(cells)]
    longer = [cells for cells in body if len(cells) == len(header) + 1]
    is_short = len(longer) > max(1, 0.8 * len(body)) and any(cells[-1].strip(PADDING) for cells in longer)
    is_header = not all(map(quantity_kind, header))
    has_labels = len({cells[0] for cells in longer}) == len(longer)
    if is_short and has_labels and is_header and _has_several_cells(header):
        return line, ["", *header]
    return top[0]


def skip_titles(rows: Iterable[Row], header_row: int | None) -> tuple[Row, Iterator[Row], list[Message]]:
    """Return the table's first row, its other non-empty rows, and a warning for what lay above."""
    filled = (row for row in rows if extent(row[1]) and row[0] >= (header_row or 0))
    top = list(islice(filled, _ROWS_INSPECTED))
    if not top:
        if header_row:
            raise GainlyError(
                msg("The header is set to line {line:d}, but the file ends before it.", line=header_row)
            )
        raise GainlyError(msg("The file is empty. Choose a file with a header and at least one row."))
    start = 0
    if not header_row:
        top = _with_comments_joined(top)
        start = _count_title_rows(top)
    skipped = plural(
        "Skipped {count} line above the table, starting with {title:q}.",
        "Skipped {count} lines above the table, starting with {title:q}.",
        start,
        title=" ".join(_filled_cells(top[0][1])),
    )
    first = top[start] if header_row == 0 else _with_a_cell_for_row_labels(top[start:])
    return first, chain(top[start + 1 :], filled), [skipped] if start else []


def footer_warning(count: int, first: Iterable[str]) -> Message:
    """Warn that `count` lines below the table were skipped, quoting the cells of the `first`."""
    return plural(
        "Skipped {count} line below the table, starting with {note:q}.",
        "Skipped {count} lines below the table, starting with {note:q}.",
        count,
        note=" ".join(islice(_filled_cells(list(first)), _MOST_CELLS_QUOTED)),
    )


def _is_note(cells: Sequence[str], stands_apart: bool) -> bool:
    """Whether a row is a note or a total. A truncated data row is neither, so that it is still refused.

    A row that `stands_apart`, below a blank line or another note, needs less evidence.
    """
    first = next(_filled_cells(cells))
    if _OPENS_A_NOTE.match(first) or _IS_A_TOTAL.fullmatch(first):
        return True
    is_prose = bool(_IS_PROSE.search(first))
    if _has_several_cells(cells):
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
