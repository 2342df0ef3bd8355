"""Formulas that find a category's code, even if the spreadsheet has made a number or a date of it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gainly.core.export.codes import Codes
from gainly.core.export.workbook.times import DAYS_TO_1970
from gainly.core.export.workbook.work import LOCAL_DECIMAL_MARK, Work, number_from
from gainly.core.models.reading_steps import LookUp, MissingWords, is_held_exactly
from gainly.core.reading.labels import number_in
from gainly.core.reading.numbers import parse_amounts
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import DAY
from gainly.core.values.timestamps import moment_of, moment_parts
from gainly.core.values.truths import TRUE_AND_FALSE, truth_of

_IN_DOUBT = -2  # in place of a code, for a cell that could be more than one category. It gives #N/A.


def _stored_forms(spelling: str) -> Iterator[float]:
    """Yield each number that some spreadsheet makes of a text as it opens a CSV file."""
    if (truth := truth_of(spelling, [TRUE_AND_FALSE])) is not None:
        yield float(truth)
    if not any(map(str.isdigit, spelling)):
        return
    for decimal in ".,":
        numbers, notation = parse_amounts([spelling], decimal)
        if math.isfinite(numbers[0]):
            yield float(numbers[0]) / (100 if notation.suffix == "%" else 1)
    parts = {} if spelling.isdigit() else moment_parts(spelling)
    if parts:
        first_day = DAYS_TO_1970 if "year" in parts else 0  # A time of day is stored as a fraction of a day.
        for day_first in (True, False):
            if (seconds := moment_of(parts, day_first)) is not None:
                yield seconds / DAY + first_day
    elif ":" in spelling and (seconds := duration_of(spelling)) is not None:
        yield seconds / DAY


def _codes_of_stored_numbers(by_spelling: Mapping[str, int]) -> dict[float, int]:
    """Map each number that a spreadsheet may make of a category to that category's code.

    A number that could have come from two categories, as 7 could from 007 and 07, is in doubt.
    """
    codes_by_rounded = defaultdict[str, set[int]](set)
    unrounded: dict[str, float] = {}
    for spelling, code in by_spelling.items():
        for number in _stored_forms(spelling):
            rounded = f"{number:.13e}"
            codes_by_rounded[rounded].add(code)
            unrounded[rounded] = number
    return {
        unrounded[rounded]: min(codes) if len(codes) == 1 else _IN_DOUBT
        for rounded, codes in codes_by_rounded.items()
    }


def category_code(work: Work, value: str, step: LookUp, codes: Codes) -> str:
    """Write the formula that gives a category's code, for a cell that is not missing."""
    markers = codes.reading.step(MissingWords) or MissingWords(())
    labels = step.spellings | dict.fromkeys(word for word in markers.words if word)
    by_spelling = {spelling: codes.of_label(label) for spelling, label in labels.items()}
    otherwise = str(codes.of_label(step.otherwise))
    if_not_spelled = otherwise  # the code of text that is no known spelling
    by_value = {
        float(number): codes.of_label(label)
        for number, label in step.by_value.items()
        if is_held_exactly(number)
    }
    if by_value:
        digits = work.add(f'SUBSTITUTE({value},{LOCAL_DECIMAL_MARK},".")')
        number = work.add(number_from(digits))
        from_value = work.chosen(
            work.position_of_number(number, list(by_value)), list(by_value.values()), otherwise
        )
        if_not_spelled = f"IF({work.is_plain_number(digits)},{from_value},{otherwise})"
    position = work.position_of_text(value, list(by_spelling))
    from_text = work.chosen(position, list(by_spelling.values()), if_not_spelled)

    # Excel makes a date of 10-19, so beside such a category an unknown number is no new value.
    may_be_changed = any(number_in(word) is None and any(map(str.isdigit, word)) for word in step.by_spelling)
    by_number = _codes_of_stored_numbers(by_spelling)
    if_unknown = str(_IN_DOUBT) if may_be_changed else otherwise
    stored_position = work.position_of_number(value, list(by_number))
    stored = work.chosen(stored_position, list(by_number.values()), if_unknown)
    code = work.add(f"IF(ISNUMBER({value}),{stored},{from_text})")
    return f"IF({code}={_IN_DOUBT},NA(),{code})"
