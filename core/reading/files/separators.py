"""Find what parts the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

SEPARATORS = (",", ";", "\t", "|")
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
SAMPLE_CHARACTERS = 40_000

_FULL_WIDTH = ("，", "；")
_SAMPLE_LINES = 40
_LINES_INSPECTED = 300
_QUOTED = re.compile(r'"[^"]*"')


def _top_lines(text: str, header_row: int | None) -> list[str]:
    lines = [line for line in LINE.findall(text[:SAMPLE_CHARACTERS]) if line.strip()]
    whole = lines[:-1] if len(text) > SAMPLE_CHARACTERS and len(lines) > 1 else lines
    return whole[min(header_row or 1, len(whole)) - 1 :][:_LINES_INSPECTED]


def _fullest_run(counts: Sequence[int]) -> tuple[int, int]:
    """Find the run of equal separator counts with the largest sum. Return that sum and minus its start."""
    runs = ([line for line, _ in run] for _, run in groupby(enumerate(counts), key=lambda pair: pair[1]))
    return max(((counts[run[0]] * (len(run) - 1), -run[0]) for run in runs), default=(0, 0))


def _near_the_table(lines: Sequence[str]) -> Sequence[str]:
    """A sample of the lines in and around the table, since titles and notes can outnumber its rows."""
    bare = [_QUOTED.sub("", line) for line in lines]
    marks = (*SEPARATORS, *_FULL_WIDTH)
    size, start = max(_fullest_run([line.count(mark) for line in bare]) for mark in marks)
    last = max((i for i, line in enumerate(bare) if any(mark in line for mark in marks)), default=0)
    return lines[max(-start - 2, 0) : last + 2][:_SAMPLE_LINES] if size > 2 else lines[:_SAMPLE_LINES]


def _on_most_lines(marks: Sequence[str], sample: Sequence[str]) -> list[str]:
    """The marks that occur on at least half the lines. A rarer one is part of some cell, not a separator."""
    return [mark for mark in marks if 2 * sum(mark in line for line in sample) >= len(sample) > 0]


def _is_spaced(sample: Sequence[str], rivals: Sequence[str]) -> bool:
    """Whether most lines have as many words as a header does, in which no rival stands."""
    lines = [line.strip() for line in sample if not line.startswith("#")]
    counts = [len(next(csv.reader([line], delimiter=" ", skipinitialspace=True))) for line in lines]
    usual, n_lines = Counter(counts).most_common(1)[0] if counts else (0, 0)
    if usual < 2 or n_lines < max(2, 0.6 * len(counts)):
        return False
    start = counts.index(usual)
    has_row_labels = start > 0 and counts[start - 1] == usual - 1 > 1
    header = lines[start - has_row_labels]
    lies_above = any(mark in line for mark in rivals for line in lines[:start])
    return not lies_above and not any(mark in header for mark in rivals)


def sniff_separator(text: str, header_row: int | None) -> str:
    sample = _near_the_table(_top_lines(text, header_row))
    possible = _on_most_lines(SEPARATORS, sample)
    wide = _on_most_lines(_FULL_WIDTH, sample)
    opening = next((line for line in sample if any(mark in line for mark in (*possible, *wide))), "")
    if wide and not any(mark in opening for mark in possible):
        return wide[0]
    if set(possible) <= {","} and _is_spaced(sample, possible):
        return " "
    if len(possible) > 1 and "," not in opening:
        possible = [mark for mark in possible if mark in opening] or possible
    if len(possible) > 1:
        import clevercsv  # Here, because it is slow to load and few files need it.

        with suppress(clevercsv.exceptions.Error):
            dialect = clevercsv.Detector().detect("".join(sample), delimiters=possible, method="consistency")
            if dialect and dialect.delimiter in possible:
                return str(dialect.delimiter)
    return possible[0] if possible else ","


def is_aligned(text: str) -> bool:
    """Whether runs of spaces part the cells. If each space does, two in a row leave an empty one."""
    lines = [_QUOTED.sub("q", line).rstrip("\r\n") for line in _top_lines(text, None)]
    by_runs, by_spaces = ({len(line.split(mark)) for line in lines} for mark in (None, " "))
    return len(by_runs) <= len(by_spaces)
