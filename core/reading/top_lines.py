"""Find where a table begins, and how many of its lines are the header.

Every line at the top is compared with the body below it (`body.py`). Lines that are unlike the body are no
data. The first of them that fills the table's width has the names, and those after it, such as units, belong
to the header too. The lines before it are titles, unless they head groups of its columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.body import WORD_ABOVE_NUMBERS, Verdict, judged
from gainly.core.reading.cells import PADDING, quantity_kind
from gainly.core.reading.files.grid import Header, Row, extent, filled_cells, has_several_cells
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError

_ROWS_INSPECTED = 200
_FEWEST_ROWS = 3  # that make a table. With fewer below it, a second line is never taken for a header.
_MOST_LINES_JUDGED = 12  # in the search for the names
_MOST_HEADER_LINES = 4
_DOUBTFUL_EVIDENCE = 2.0  # A verdict that is nearer than this to its threshold is left to the user.
_LINES_SHOWN = 8
_CHARACTERS_SHOWN = 100
UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%$€£¥-]|°.?|[kcmµn]?(m[23²³]?|g|l|s|w|v|a|j|pa|hz)(/\w+)?|in|ft|lbs?|h|min|usd|eur"
    r"|(year|month|day|hour)s?|yrs?|mph|count|厘米|米|千克|克|元|岁",
    re.IGNORECASE,
)
# A label, a date of printing or a page number, as in "Author:", "Printed 2024-12-31" or "Page: 1".
_IS_A_STAMP = re.compile(
    r"^(printed|exported|generated|created|updated|as of|page|stand|gedruckt|seite)\b.*\d"
    r"|\D[:：] ?\d|[:：]$|^(打印|制表|导出)",
    re.IGNORECASE,
)


def _count_filled(cells: Sequence[str]) -> int:
    return sum(1 for _ in filled_cells(cells))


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
        comments.append((line, [" ".join(filled_cells(cells))]))
    return [*comments, *top[len(comments) :]]


def _count_lines_of_one_cell(rows: Sequence[Sequence[str]]) -> int:
    """Count the first lines that hold one cell, above a table of several columns."""
    is_wide = [has_several_cells(cells) for cells in rows]
    longest_wide_run = max((len(list(run)) for wide, run in groupby(is_wide) if wide), default=0)
    is_one_column = len(rows[0]) == len(rows[-1]) == 1 and 2 * sum(is_wide) < len(rows)
    if not longest_wide_run or (is_one_column and longest_wide_run < _FEWEST_ROWS):
        return 0
    first_wide = is_wide.index(True)
    indent = next(column for column, cell in enumerate(rows[first_wide]) if cell.strip(PADDING))

    def is_title(cells: Sequence[str]) -> bool:
        # One cell among several can also be a row with missing values, or a header such as ",class".
        is_number = "".join(cells).strip(PADDING).replace(".", "").isdigit()
        return len(cells) == 1 or (extent(cells) <= indent + 1 and not is_number)

    return next(position for position, cells in enumerate(rows) if is_wide[position] or not is_title(cells))


def _verdict(top: Sequence[Row], position: int, read: Read) -> Verdict:
    cells = top[position][1]
    below = [row for _, row in top[position + 1 :] if len(row) > 1 or len(cells) == 1]
    return judged(cells, below, read.missing)


def _heads_columns(upper: Row, lower: Row) -> bool:
    """Whether a line with gaps heads groups of the columns named below it, and is no title."""
    (upper_line, headings), (lower_line, names) = upper, lower
    words = list(filled_cells(headings))
    is_stamped = any(_IS_A_STAMP.search(word) or quantity_kind(word) == "date" for word in words)
    if is_stamped or lower_line > upper_line + 1:
        return False
    names = [name.strip(PADDING) for name in names[: extent(names)]]
    needs_headings = len(set(names)) < len(names) or 2 * sum(map(bool, map(UNIT.fullmatch, names))) > len(
        names
    )
    # A remark at the right of a title stands above one column, which has a name of its own.
    starts = [position for position, cell in enumerate(headings) if cell.strip(PADDING)]
    is_remark = len(words) == 2 and starts[0] == 0 and starts[1] == len(names) - 1 and words[1] != names[-1]
    return needs_headings or (len(words) > 1 and not is_remark)


def _count_titles(top: Sequence[Row], read: Read) -> int:
    """Count the lines above the table's header or, if it has none, above its first row."""
    rows = [cells for _, cells in top]
    start = _count_lines_of_one_cell(rows)
    widths = Counter(extent(cells) for cells in rows[start:] if has_several_cells(cells))
    width = max(widths, key=lambda width: width * widths[width], default=0)
    several = (position for position in range(start, len(top) - 1) if has_several_cells(rows[position]))
    for position in islice(several, _MOST_LINES_JUDGED):
        if _count_filled(rows[position]) < max(width - 1, min(width, 3)):
            continue
        if position == start:
            break
        verdict = _verdict(top, position, read)
        heads_columns = _heads_columns(top[position - 1], top[position])
        is_header = verdict.has_word_above_numbers or (
            verdict.evidence > 0 and not verdict.n_cells_like_the_body
        )
        if is_header:
            return position - 1 if heads_columns else position
        break
    return start


def _with_a_cell_for_the_unnamed_column(top: Sequence[Row]) -> Row:
    """Add an empty cell to a header that is one short. R leaves out the row names, and others the class."""
    line, header = top[0]
    body = [cells for _, cells in top[1:] if has_several_cells(cells)]
    longer = [cells for cells in body if len(cells) == len(header) + 1]
    is_short = len(longer) > max(1, 0.8 * len(body)) and any(cells[-1].strip(PADDING) for cells in longer)
    if not (is_short and has_several_cells(header)) or all(map(quantity_kind, header)):
        return top[0]
    if len({cells[0] for cells in longer}) == len(longer):
        is_first_a_label = not any(
            "." in cells[0] and quantity_kind(cells[0]) for cells in longer[:_FEWEST_ROWS]
        )
        if is_first_a_label:
            return line, ["", *header]
    # A class is the one column of words beside measurements. Otherwise any name could be the missing one.
    words = [
        position
        for position, cell in enumerate(longer[0])
        if cell.strip() and not quantity_kind(cell.strip())
    ]
    if words == [0]:
        return line, ["", *header]
    return (line, [*header, ""]) if words == [len(header)] else top[0]


def _find_header(top: Sequence[Row], read: Read) -> Header:
    """Count the header's lines at the start of a table, and say whether another count is about as likely."""
    if read.header_row == 0:
        return Header(0)
    first = _verdict(top, 0, read)
    is_named = bool(read.header_row) or first.has_word_above_numbers or len(top) == 1
    # One name may also be a value, as "y" is among y and n. So words are data only if several recur.
    could_be_data = not is_named and (first.has_numbers_above_numbers or first.n_cells_like_the_body > 1)
    is_data = could_be_data and first.evidence < 0
    if could_be_data:
        has_cells_of_both_kinds = first.evidence > 0 and first.n_cells_like_the_body > 0
        is_close = abs(first.evidence) < _DOUBTFUL_EVIDENCE or has_cells_of_both_kinds
    else:
        is_close = not is_named and first.evidence < 0
    header = Header(0, 0 if is_close else None, first.has_word_above_numbers, first.has_numbers_above_numbers)
    if is_data:
        return header
    n_lines = 1
    while not read.keep_every_row and n_lines < min(_MOST_HEADER_LINES, len(top) - _FEWEST_ROWS):
        verdict = _verdict(top, n_lines, read)
        if len(top[n_lines][1]) != len(top[0][1]) or verdict.n_cells_like_the_body or verdict.has_quantities:
            break
        # Below a second line of header, empty cells are evidence too.
        evidence = verdict.evidence if n_lines > 1 else verdict.evidence_of_words
        is_close = (
            evidence > WORD_ABOVE_NUMBERS - _DOUBTFUL_EVIDENCE
            and verdict.evidence < WORD_ABOVE_NUMBERS + _DOUBTFUL_EVIDENCE
        )
        if n_lines == 1 and is_close and not read.header_row:
            header = replace(header, row_in_doubt=1)
        if evidence < WORD_ABOVE_NUMBERS:
            break
        n_lines += 1
    return replace(header, n_lines=n_lines)


def _shown(row: Row) -> tuple[int, str]:
    line, cells = row
    return line, " | ".join(cell.strip(PADDING) for cell in cells[: extent(cells)][:_CHARACTERS_SHOWN])[
        :_CHARACTERS_SHOWN
    ]


def find_table(rows: Iterable[Row], read: Read) -> tuple[Row, Iterator[Row], Header, list[Message]]:
    """Give the table's first row, its other non-empty rows, its header, and a warning for what lay above."""
    filled = (row for row in rows if extent(row[1]))
    first_rows = list(islice(filled, _LINES_SHOWN))
    filled = (row for row in chain(first_rows, filled) if row[0] >= (read.header_row or 0))
    top = list(islice(filled, _ROWS_INSPECTED))
    if not top:
        if read.header_row:
            raise GainlyError(
                msg("The header is set to line {line:d}, but the file ends before it.", line=read.header_row)
            )
        raise GainlyError(msg("The file is empty. Choose a file with a header and at least one row."))
    n_titles = 0
    if not read.header_row:
        top = _with_comments_joined(top)
        n_titles = _count_titles(top, read)
    skipped = plural(
        "Skipped {count} line above the table, starting with {title:q}.",
        "Skipped {count} lines above the table, starting with {title:q}.",
        n_titles,
        title=" ".join(filled_cells(top[0][1])),
    )
    shown = sorted({*map(_shown, first_rows), *map(_shown, top[n_titles : n_titles + 3])})
    top = top[n_titles:]
    if read.header_row != 0:
        top[0] = _with_a_cell_for_the_unnamed_column(top)
    header = replace(_find_header(top, read), first_lines=tuple(dict(shown).items()))
    return top[0], chain(top[1:], filled), header, [skipped] if n_titles else []
