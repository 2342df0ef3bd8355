"""What lies above and below a table: titles, comments, notes and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, takewhile

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING, Cells, measure_in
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


def _filled(cells: Sequence[str]) -> Iterator[str]:
    return filter(None, (cell.strip(PADDING) for cell in cells))


def _is_wide(cells: Sequence[str]) -> bool:
    """Whether more than one cell is filled."""
    return any(islice(_filled(cells), 1, 2))


def _with_comments_joined(top: list[Row]) -> list[Row]:
    """Join each leading comment into one cell. A line with # that is as wide as the table is a header."""
    usual = Counter(len(cells) for _, cells in top if not cells[0].startswith("#")).most_common(1)
    comments = list(
        takewhile(lambda row: usual and re.match(r"#[ #]", row[1][0]) and len(row[1]) != usual[0][0], top)
    )
    return [*((line, [" ".join(_filled(cells))]) for line, cells in comments), *top[len(comments) :]]


def _is_header(cells: Sequence[str], width: int) -> bool:
    """Whether a row could name all the columns by itself."""
    names = list(_filled(cells))
    return len(set(names)) == len(names) == extent(cells) >= max(width - 1, 3) and not any(
        map(measure_in, names)
    )


def _is_a_wide_title(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a line with gaps is a title with its date or page, and no heading that spans columns."""
    words = list(_filled(cells))
    if len(words) >= len(list(_filled(header))) or len(words) > _MOST_CELLS_OF_A_TITLE:
        return False
    is_stamped = any(
        _IS_A_STAMP.search(word) or looks_like_a_date(word) or word.endswith((":", "：")) for word in words
    )
    spans_nothing = len(words) == 2 and extent(cells) == extent(header) and len(words[0].split()) > 2
    return is_stamped or spans_nothing


def _first_of_the_table(top: Sequence[Row]) -> int:
    wide = [_is_wide(cells) for _, cells in top]
    longest_run = max((len(list(run)) for is_wide, run in groupby(wide) if is_wide), default=0)
    is_one_column = len(top[0][1]) == len(top[-1][1]) == 1 and 2 * sum(wide) < len(top)
    if not longest_run or (is_one_column and longest_run < _FEWEST_ROWS):
        return 0
    indent = next(i for i, cell in enumerate(top[wide.index(True)][1]) if cell.strip(PADDING))

    def is_title(cells: Sequence[str]) -> bool:
        # One cell among several can also be a row with missing values, or a header such as ",class".
        word = "".join(cells).strip(PADDING)
        return len(cells) == 1 or (extent(cells) <= indent + 1 and not word.replace(".", "").isdigit())

    def is_heading(i: int) -> bool:
        if not wide[i]:
            return is_title(top[i][1])
        below = next((cells for _, cells in top[i + 1 : i + 5] if _is_header(cells, len(top[-1][1]))), None)
        return below is not None and _is_a_wide_title(top[i][1], below)

    return next((i for i in range(len(top)) if not is_heading(i)), 0)


def _with_a_cell_for_row_labels(top: Sequence[Row]) -> Row:
    """The header, with an empty cell put in front if it lacks one above the row names, as R writes it."""
    line, header = top[0]
    body = [cells for _, cells in top[1:] if _is_wide(cells)]
    longer = [cells for cells in body if len(cells) == len(header) + 1]
    is_short = len(longer) > max(1, 0.8 * len(body)) and any(cells[-1].strip(PADDING) for cells in longer)
    is_header = not all(map(measure_in, header))
    has_labels = len({cells[0] for cells in longer}) == len(longer)
    return (line, ["", *header]) if is_short and has_labels and is_header and _is_wide(header) else top[0]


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
    top = top if header_row else _with_comments_joined(top)
    start = 0 if header_row else _first_of_the_table(top)
    skipped = plural(
        "Skipped {count} line above the table, starting with {title:q}.",
        "Skipped {count} lines above the table, starting with {title:q}.",
        start,
        title=" ".join(_filled(top[0][1])),
    )
    first = top[start] if header_row == 0 else _with_a_cell_for_row_labels(top[start:])
    return first, chain(top[start + 1 :], filled), [skipped] * bool(start)


def skipped_below(count: int, first: Iterable[str]) -> Message:
    return plural(
        "Skipped {count} line below the table, starting with {note:q}.",
        "Skipped {count} lines below the table, starting with {note:q}.",
        count,
        note=" ".join(islice(_filled(list(first)), 12)),
    )


def _is_note(cells: Sequence[str], stands_apart: bool) -> bool:
    """Whether a row is a note or a total. A truncated data row is neither, so that it is still refused."""
    first = next(_filled(cells))
    if _OPENS_A_NOTE.match(first) or _IS_A_TOTAL.fullmatch(first):
        return True
    is_prose = bool(_IS_PROSE.search(first)) and not measure_in(first)
    return (is_prose or (stands_apart and not measure_in(first))) and (
        not _is_wide(cells) or (is_prose and stands_apart)
    )


def without_ragged_notes(first: Row, others: Iterable[Row], warnings: list[Message]) -> Iterator[Row]:
    """Yield the rows, except a last run of notes that opens on a line of another length than the table's."""
    held: list[Row] = []
    last_line = first[0]
    width = len(first[1])
    for row in others:
        is_ragged = len(row[1]) != width
        stands_apart = bool(held) or row[0] > last_line + 1
        if (
            (is_ragged or held)
            and len(held) < _ROWS_INSPECTED
            and _is_note(row[1], stands_apart and is_ragged)
        ):
            held.append(row)
        else:
            yield from held
            held.clear()
            yield row
        last_line = row[0]
    if held:
        warnings.append(skipped_below(len(held), held[0][1]))


def _is_sum(cells: Cells, row: int) -> bool:
    for mark in ".,":
        numbers = parse_amounts(cells.spellings, mark).numbers[cells.codes[: row + 1]]
        if np.count_nonzero(np.nan_to_num(numbers[:-1])) >= _FEWEST_ROWS and np.isclose(
            np.nansum(numbers[:-1]), numbers[-1], 1e-6
        ):
            return True
    return False


def _is_footer(columns: Sequence[Cells], row: int, stands_apart: bool) -> bool:
    """Whether a row with as many cells as the table's is a note or a total."""
    filled = [(cells, word) for cells in columns if (word := cells.word(row))]
    if not filled:
        return False
    cells, word = filled[0]
    if np.count_nonzero(cells.codes == cells.codes[row]) > 1 or word in (
        *ALWAYS_MISSING,
        *MISSING_AMONG_NUMBERS,
    ):
        return False
    if measure_in(word):
        return len(filled) < len(columns) and all(_is_sum(cells, row) for cells, _ in filled)
    if _IS_A_TOTAL.fullmatch(word):
        return len(columns) > 1 and all(measure_in(other) or other == "-" for _, other in filled[1:])
    if _OPENS_A_NOTE.match(word):
        return not any(_OPENS_A_NOTE.match(cells.word(above)) for above in range(min(row, _FEWEST_ROWS)))
    if len(filled) > 1 or len(columns) == 1 or cells is not columns[0]:
        return False
    among_numbers = bool(cells[: min(row, _FEWEST_ROWS)].measure())
    return bool(_IS_PROSE.search(word)) and (among_numbers or stands_apart or len(word.split()) > 4)


def rows_of_the_footer(columns: Mapping[str, Cells], lines: Ints) -> int:
    """How many of the last rows are notes or totals."""
    every = list(columns.values())
    n_rows = len(lines)
    count = 0
    tail = np.asarray(lines[-_ROWS_INSPECTED // 10 :])
    gaps = np.flatnonzero(np.diff(tail) > 1)
    below_a_gap = len(tail) - gaps[0] - 1 if 0 < len(gaps) <= 2 else 0
    while count < min(_ROWS_INSPECTED, n_rows - 2) and _is_footer(
        every, n_rows - 1 - count, count < below_a_gap
    ):
        count += 1
    return count
