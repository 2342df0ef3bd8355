"""Detect the character that separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

SEPARATORS = (",", ";", "\t", "|")
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
SAMPLE_CHARACTERS = 40_000

_FULL_WIDTH = ("，", "；")
_LINES_INSPECTED = 300  # to find the table among titles and notes
_SAMPLE_LINES = 40  # of those, to choose the separator
_LINES_OF_CONTEXT = 2  # sampled above the table
# Two numbers with spaces between, other than the groups of thousands in 12 345.
_SPACED_NUMBERS = re.compile(r"(?<!\S)(?!\d{1,3} \d{3}\b)-?[\d.]+ +-?[\d.]+(?!\S)")
_QUOTED = re.compile(r'"[^"]*"')


def _top_lines(text: str, header_row: int | None) -> list[str]:
    """Give the first lines that are not blank, from the header's on, without one that the sample cuts off."""
    lines = [line for line in LINE.findall(text[:SAMPLE_CHARACTERS]) if line.strip()]
    if len(text) > SAMPLE_CHARACTERS and len(lines) > 1:
        lines.pop()
    start = min(header_row or 1, len(lines)) - 1
    return lines[start:][:_LINES_INSPECTED]


def _runs(counts: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Find the runs of lines with the same count of separators.

    For each, yield the number of separators below its first line, and that line's position.
    """
    start = 0
    for count, run in groupby(counts):
        n_lines = len(list(run))
        yield count * (n_lines - 1), start
        start += n_lines


def _lines_near_the_table(lines: Sequence[str]) -> Sequence[str]:
    """Sample the lines in and around the table, since titles and notes can outnumber its rows."""
    unquoted = [_QUOTED.sub("", line) for line in lines]
    marks = (*SEPARATORS, *_FULL_WIDTH)
    runs = [run for mark in marks for run in _runs([line.count(mark) for line in unquoted])]
    most_separators = max((n_separators for n_separators, _ in runs), default=0)
    if most_separators <= 2:
        return lines[:_SAMPLE_LINES]
    start = min(start for n_separators, start in runs if n_separators == most_separators)
    last = max(i for i, line in enumerate(unquoted) if any(mark in line for mark in marks))
    return lines[max(start - _LINES_OF_CONTEXT, 0) : last + 2][:_SAMPLE_LINES]


def _on_most_lines(marks: Sequence[str], sample: Sequence[str]) -> list[str]:
    """The marks that occur on at least half the lines. A rarer one is part of some cell, not a separator."""
    return [mark for mark in marks if 2 * sum(mark in line for line in sample) >= len(sample) > 0]


def _is_separated_by_spaces(sample: Sequence[str], rivals: Sequence[str]) -> bool:
    """Whether spaces separate the cells: most lines have as many words as the header.

    None of the `rivals`, the other possible separators, may stand in the header or above it.
    """
    lines = [line.strip() for line in sample if not line.startswith("#")]
    counts = [len(next(csv.reader([line], delimiter=" ", skipinitialspace=True))) for line in lines]
    usual_count, n_lines = Counter(counts).most_common(1)[0] if counts else (0, 0)
    if usual_count < 2 or n_lines < max(2, 0.6 * len(counts)):
        return False
    start = counts.index(usual_count)
    has_row_labels = start > 0 and counts[start - 1] == usual_count - 1 > 1
    header = lines[start - 1] if has_row_labels else lines[start]  # R gives the row labels no name.
    lies_above = any(mark in line for mark in rivals for line in lines[:start])
    return not lies_above and not any(mark in header for mark in rivals)


def _is_lined_up_with_tabs(sample: Sequence[str]) -> bool:
    """Whether tabs and spaces both separate the cells: most lines have numbers with only spaces between."""
    lines = [_QUOTED.sub("q", line).strip() for line in sample]
    n_with_spaced_numbers = sum(bool(_SPACED_NUMBERS.search(line)) for line in lines)
    n_as_wide = max(Counter(len(line.split()) for line in lines).values(), default=0)
    has_header_with_tabs = len(lines[0].split("\t")) == len(lines[0].split()) < len(lines[-1].split())
    return min(n_with_spaced_numbers, n_as_wide) >= 0.8 * len(lines) and not has_header_with_tabs


def sniff_separator(text: str, header_row: int | None) -> str:
    """Detect a text's separator from its first lines. Without any evidence, it is the comma."""
    sample = _lines_near_the_table(_top_lines(text, header_row))
    possible = _on_most_lines(SEPARATORS, sample)
    full_width = _on_most_lines(_FULL_WIDTH, sample)
    first_row = next((line for line in sample if any(mark in line for mark in (*possible, *full_width))), "")
    if full_width and not any(mark in first_row for mark in possible):
        return full_width[0]
    if set(possible) <= {","} and _is_separated_by_spaces(sample, possible):
        return " "
    if possible == ["\t"] and _is_lined_up_with_tabs(sample):
        return " "
    if len(possible) > 1 and "," not in first_row:
        possible = [mark for mark in possible if mark in first_row] or possible
    if len(possible) > 1:
        import clevercsv  # Here, because it is slow to load and few files need it.

        with suppress(clevercsv.exceptions.Error):
            dialect = clevercsv.Detector().detect("".join(sample), delimiters=possible, method="consistency")
            if dialect and dialect.delimiter in possible:
                return str(dialect.delimiter)
    return possible[0] if possible else ","


def is_aligned(text: str) -> bool:
    """Whether a whole run of spaces is one separator. Otherwise, two spaces enclose an empty cell."""
    lines = [_QUOTED.sub("q", line).rstrip("\r\n") for line in _top_lines(text, None)]
    widths_by_runs = {len(line.split()) for line in lines}
    widths_by_spaces = {len(line.replace("\t", " ").split(" ")) for line in lines}
    return len(widths_by_runs) <= len(widths_by_spaces)
