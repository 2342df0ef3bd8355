"""Translate the steps that read a column into formulas, which end in the cell's code."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import assert_never

from gainly.core.export.codes import MISSING, Codes
from gainly.core.export.workbook.categories import category_code
from gainly.core.export.workbook.numbers import number_in_cell
from gainly.core.export.workbook.times import DAYS_TO_1970, date_in_seconds, duration_in_seconds
from gainly.core.export.workbook.work import Work, quoted, substituted
from gainly.core.models import reading_steps as read
from gainly.core.values.notations import DAY

_PARTS = {"year": "YEAR({})", "month": "MONTH({})", "weekday": "WEEKDAY({},2)"}


def _as_pasted(cell: str, column: read.Reading) -> str:
    """Write the formula that takes a pasted cell as a number or as text.

    An error counts as missing, unless training knew #N/A as a category.
    """
    not_available = '"#N/A"' if "#N/A" in column.feature.raw_values else '""'
    known = f'IF(ISBLANK({cell}),"",IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{cell}))'
    return f'IF(ISERROR({cell}),IF(ISNA({cell}),{not_available},""),{known})'


def _trimmed(work: Work, value: str, padding: str) -> str:
    """Write the formula that takes the padding off both ends of text.

    TRIM alone would also join the spaces inside the text.
    """
    spaced = work.add(substituted(value, {mark: " " for mark in padding if mark not in " \0"}))
    inner = work.add(f"TRIM({spaced})")
    start = f"FIND(LEFT({inner}),{spaced})"
    n_last_characters = f'LEN({spaced})-LEN(SUBSTITUTE({spaced},RIGHT({inner}),""))'
    # To find the last occurrence of the final character, replace just that one with CHAR(1).
    end = f"FIND(CHAR(1),SUBSTITUTE({spaced},RIGHT({inner}),CHAR(1),{n_last_characters}))"
    is_trimmed = f"OR(ISNUMBER({value}),LEN({inner})=LEN({value}))"
    return f'IF({is_trimmed},{value},IF({inner}="","",MID({value},{start},{end}-{start}+1)))'


def _count_of_cuts_below(work: Work, value: str, cuts: Sequence[float]) -> str:
    """Write the formula that counts the cuts below a value, which is its code.

    Spreadsheets take numbers that agree in 15 digits for equal. So a short number just below each cut is
    subtracted from both sides, and the small differences are compared.
    """
    if not cuts:
        return f"0*{value}"  # It is 0, but passes an error on.
    bases = [float(f"{cut - abs(cut) * 1e-5:.7g}") for cut in cuts]
    gaps = [cut - base + math.ulp(cut) / 2 for cut, base in zip(cuts, bases, strict=True)]
    return f"SUMPRODUCT(--({value}-{work.listed(bases)}>{work.listed(gaps)}))"


class Cells:
    """Reads the pasted cells. `pasted` refers to each of them, by its column's name."""

    def __init__(self, work: Work, pasted: Mapping[str, str]) -> None:
        self._work = work
        self._pasted = pasted

    def _without_markers(self, numbers: Sequence[float], value: str) -> str:
        """Write the formula that makes a value missing if it is one of these numbers, such as -999."""
        is_marker = f"{self._work.position_of_number(value, numbers)}>0"
        return f'IF(ISNUMBER({value}),IF({is_marker},"",{value}),{value})'

    def _derived(self, step: read.Derive) -> str:
        sources = [self._value(source) for source in step.sources]
        first, second = sources[0], sources[-1]
        operation = step.derived.operation
        if step.derived.option is not None:
            mark = step.derived.separator
            listed = substituted(first, {f"{mark} ": mark, f" {mark}": mark})
            place = (
                f"FIND({quoted(mark + step.derived.option + mark)},{quoted(mark)}&{listed}&{quoted(mark)})"
            )
            value = f'IF(ISNUMBER({place}),"yes","no")'
        elif operation == "hour":
            value = f"INT(MOD({first},{DAY})/3600)"
        elif operation in _PARTS:
            value = _PARTS[operation].format(f"INT({first}/{DAY})+{DAYS_TO_1970}")
        elif operation == "ratio":
            value = f'IF({second}=0,"",{first}/{second})'
        else:
            value = f"({first}{step.derived.symbol}{second})"
            if step.is_of_dates:  # Two dates differ by days.
                value += f"/{DAY}"
        return f'IF(OR({first}="",{second}=""),"",{value})'

    def _step_formula(
        self, step: read.Step, value: str, column: read.Reading, cuts: Sequence[float]
    ) -> str | None:
        """Write the formula of one step for a value that is not missing.

        Give None for the steps that `_value` and `code` take themselves.
        """
        work = self._work
        match step:
            case read.Trim():
                return _trimmed(work, value, step.padding)
            case read.MissingWords():
                position = work.position_of_text(value, [word for word in step.words if word])
                # A marker such as -999 is stored as a number, and must not be taken for a date or a share.
                markers = column.step(read.MissingNumbers)
                stored = self._without_markers(markers.numbers, value) if markers else value
                return f'IF(ISNUMBER({value}),{stored},IF({position}>0,"",{value}))'
            case read.ReadNumber():
                return number_in_cell(work, value, step, cuts)
            case read.ReadDate():
                return date_in_seconds(work, value, step)
            case read.ReadDuration():
                return duration_in_seconds(work, value)
            case read.MissingNumbers():
                return self._without_markers(step.numbers, value)
            case read.MissingRange():
                return f'IF(AND({value}>={step.low:.15G},{value}<={step.high:.15G}),"",{value})'
            case read.RestoreCuts():
                position = work.position_of_number(value, list(step.cuts))
                return work.chosen(position, list(step.cuts.values()), value)
            case read.Derive() | read.LookUp() | read.Fill():
                return None
            case _:
                assert_never(step)

    def _value(self, column: read.Reading, cuts: Sequence[float] = ()) -> str:
        """Add the formulas that read a column, short of its look-up and fill. Give the last one's cell."""
        derive = column.step(read.Derive)
        start = self._derived(derive) if derive else _as_pasted(self._pasted[column.feature.name], column)
        value = self._work.add(start)
        for step in column.steps:
            if formula := self._step_formula(step, value, column, cuts):
                value = self._work.add(f'IF({value}="","",{formula})')
        return value

    def code(self, codes: Codes) -> str:
        """Add the formulas for a tested column, and give the cell of Work that holds its code."""
        column = codes.reading
        work = self._work
        value = self._value(column, codes.cuts)
        if look_up := column.step(read.LookUp):
            if_missing = codes.of_label(None)
            if_known = category_code(work, value, look_up, codes)
        else:
            fill = column.step(read.Fill)
            if_missing = bisect_left(codes.cuts, float(fill.value)) if fill else MISSING
            if_known = _count_of_cuts_below(work, value, codes.cuts)
        return work.add(f'IF({value}="",{if_missing},{if_known})')
