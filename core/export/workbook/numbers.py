"""Formulas that read a number, whether a cell holds it as one or as text."""

from collections.abc import Sequence

from gainly.core.export.workbook.work import LOCAL_DECIMAL_MARK, Work, number_from, quoted, substituted
from gainly.core.models.reading_steps import ReadNumber
from gainly.core.reading.numbers import INFINITIES

_LARGEST = 1e307  # A cell holds no infinity.
_SURELY_IN_PERCENT = 5  # A column is in percent if its median is this many times `_largest_fraction`.


def _largest_fraction(cuts: Sequence[float]) -> float:
    """Give the size up to which a stored percentage is taken for a fraction, as 0.35 is for 35%.

    The tree's cuts, which are in percent, show how large the column's values are.
    """
    highest = max(map(abs, cuts), default=1) or 1
    return highest / 10 if highest < 1 else max(1, highest / 50)


def _stored_percentage(work: Work, value: str, cuts: Sequence[float]) -> str:
    """Read 0.35 or 35 as 35%, if both the cell and its column leave no doubt.

    A formula cannot rely on a cell's format: Paste Values drops it, and some programs do not tell it.
    """
    largest = _largest_fraction(cuts)
    size = work.add(f'IF(ISNUMBER({value}),IF({value}=0,"",ABS({value})),"")')
    median_size = work.summary("MEDIAN", size)
    is_fraction = f"AND({size}<={largest!r},{median_size}<={largest!r})"
    is_in_percent = f"AND({size}>{largest!r},{median_size}>{_SURELY_IN_PERCENT * largest!r})"
    return f"IF({value}=0,0,IF({is_fraction},ROUND({value}*100,12),IF({is_in_percent},{value},NA())))"


def _from_text(work: Work, value: str, step: ReadNumber) -> str:
    """Write the formula that reads text such as ($1,200.50) as a number, or gives #N/A."""
    unit = step.notation.unit
    marks = {unit: ""} if unit else {}
    marks |= dict.fromkeys(" \xa0\u2009\u202f'’)", "") | {"(": "-", "−": "-"}
    grouped = work.add(substituted(value, marks))
    digits = work.add(substituted(grouped, {step.grouping: "", step.decimal: "."}))
    decimal = quoted(step.decimal)
    grouping = quoted(step.grouping)
    whole = f"LEFT({grouped},FIND({decimal},{grouped}&{decimal})-1)"
    groups_thousands = f"OR(ISERROR(FIND({grouping},{grouped})),LEFT(RIGHT({whole},4))={grouping})"
    number = f"IF(AND({groups_thousands},{work.is_plain_number(digits)}),{number_from(digits)},NA())"
    if unit:  # Accounts write zero as a dash beside the currency.
        number = f'IF(AND({digits}="-",{value}<>"-"),0,{number})'
    words = step.words | {word: _LARGEST if size > 0 else -_LARGEST for word, size in INFINITIES.items()}
    return work.chosen(work.position_of_text(value, list(words)), list(words.values()), number)


def _may_be_misread(work: Work, value: str, stored: str, step: ReadNumber) -> str:
    """Write the condition that a spreadsheet with the other decimal mark may have misread this number.

    It makes 1.2 of 1,200, and 45 of 45,000, and 1200 of 1.200, and a date of 3.5. What gives it away is a
    number in the column that it has left as text or, where thousands were grouped, a fraction.
    """
    has_a_mark = f"--({substituted(value, {'.': '', ',': ''})}<>{value})"
    if step.is_written_out and not step.notation.unit:
        evidence = work.add(
            f"IF(ISTEXT({value}),{has_a_mark},IF(ISNUMBER({value}),--({value}<>INT({value})),0))"
        )
        may_be_changed = f"{stored}<>0"
    else:
        evidence = work.add(f"IF(ISTEXT({value}),{has_a_mark},0)")
        may_be_changed = f"OR({stored}<>INT({stored}),ABS({stored})>=1000)"
    has_evidence = f"{work.summary('MAX', evidence)}>0"
    return f"AND({LOCAL_DECIMAL_MARK}<>{quoted(step.decimal)},{has_evidence},{may_be_changed})"


def number_in_cell(work: Work, value: str, step: ReadNumber, cuts: Sequence[float]) -> str:
    """Write the formula that reads a number from a cell which is not missing."""
    stored = work.add(_stored_percentage(work, value, cuts)) if step.notation.suffix == "%" else value
    checked = f"IF({_may_be_misread(work, value, stored, step)},NA(),{stored})"
    return f"IF(ISNUMBER({value}),{checked},{_from_text(work, value, step)})"
