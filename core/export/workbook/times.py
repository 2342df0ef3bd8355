"""Formulas that read dates, times and durations as seconds, whether a cell holds a number or text."""

from gainly.core.export.workbook.work import Work, number_from, substituted
from gainly.core.models.reading_steps import ReadDate
from gainly.core.values.notations import DAY, DateNotation

DAYS_TO_1970 = 25_569  # a spreadsheet's number for 1 January 1970
_FIRST_SURE_DAY = 61  # Programs count the days before March 1900 in different ways.
_LAST_DAY = 2_958_465  # 31 December 9999
_PART_WIDTH = 40  # characters, which no part of a date exceeds
# Each month takes four characters, so its place in this text gives its number.
_MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec"
# The capital letters stand for the units, and the longer spellings come first.
_UNITS = {
    "S": ("seconds", "second", "secs", "sec", "秒"),
    "M": ("minutes", "minute", "mins", "min", "分钟", "分"),
    "H": ("hours", "hour", "hrs", "hr", "h", "小时"),
    "D": ("days", "day", "d", "天"),
}
_SECONDS_IN = {"D": DAY, "H": 3600, "M": 60, "S": 1}


def _without_zone(text: str) -> str:
    """Write a formula that takes a zone such as z, utc, gmt+2 or +01:00 out of text in lower case."""
    length = f"LEN({text})"
    has_offset = (
        f'AND(OR(LEFT(RIGHT({text},6))="+",LEFT(RIGHT({text},6))="-"),FIND(":",{text}&":")<{length}-6)'
    )
    without_letters = substituted(text, {"z": "", "utc": ""})
    before_gmt = f'LEFT({text},FIND("gmt",{text})-1)'
    without_offset = f"IF({has_offset},LEFT({text},{length}-6),{without_letters})"
    return f'IF(ISNUMBER(FIND("gmt",{text})),{before_gmt},{without_offset})'


def _seconds_on_the_clock(work: Work, clock: str) -> str:
    """Read text such as " 9:30:05 pm", in which the first colon is the third character."""
    digits = work.add(substituted(clock, {"am": "", "pm": ""}))
    written = number_from(f"LEFT({digits},2)")
    hour = work.add(f'IF({digits}={clock},{written},MOD({written},12)+12*ISNUMBER(FIND("pm",{clock})))')
    minute = work.add(number_from(f"MID({digits},4,2)"))
    rest = f"TRIM(MID({digits},6,{_PART_WIDTH}))"
    second = work.add(
        f'IF({rest}="",0,IF(LEFT({rest})=":",{number_from(f"MID({rest},2,{_PART_WIDTH})")},NA()))'
    )
    return f"IF(AND({hour}<24,{minute}<60,{second}<60),3600*{hour}+60*{minute}+{second},NA())"


def _days_since_1970(work: Work, date: str, notation: DateNotation) -> str:
    """Read text such as 2024-12-31, 31 dec 2024 or the training table's 31/12/24."""
    spaced = substituted(date, dict.fromkeys("-/.,年月日", " "))
    # With wide gaps between the parts, each can be cut out at a fixed place.
    spread = work.add(f'SUBSTITUTE(TRIM({spaced})," ",REPT(" ",{_PART_WIDTH}))')
    first, second, third = (
        work.add(f"TRIM(MID({spread},{1 + k * _PART_WIDTH},{_PART_WIDTH}))") for k in range(3)
    )
    # Digits sort before "a", so this comparison tells a number from a month's name.
    is_year_first = f'AND(LEN({first})=4,LEFT({first})<"a")'
    if_all_digits = "NA()" if notation.day_first is None else str(notation.day_first).upper()
    is_day_first = work.add(f'IF(LEFT({first})>="a",FALSE,IF(LEFT({second})>="a",TRUE,{if_all_digits}))')
    last = number_from(f'SUBSTITUTE({third},"t","")')
    first_year = notation.first_year or 1969
    year_at_the_end = f"IF(LEN({third})=2,{first_year}+MOD({last}-{first_year},100),{last})"
    year = work.add(f"IF({is_year_first},{number_from(first)},{year_at_the_end})")
    month_text = work.add(f"IF({is_year_first},{second},IF({is_day_first},{second},{first}))")
    month_by_name = f'(FIND(" "&LEFT({month_text},3),"{_MONTHS}")+3)/4'
    month = work.add(f'IF(LEFT({month_text})>="a",{month_by_name},{number_from(month_text)})')
    day_before_the_year = number_from(f"IF({is_day_first},{first},{second})")
    day = f'IF({is_year_first},IF({third}="",1,{last}),{day_before_the_year})'
    serial = work.add(f"DATE({year},{month},{day})")
    has_no_more = f'TRIM(MID({spread},{1 + 3 * _PART_WIDTH},{_PART_WIDTH}))=""'
    is_real = f"AND(YEAR({serial})={year},MONTH({serial})={month},{serial}>={_FIRST_SURE_DAY},{has_no_more})"
    return f"IF({is_real},{serial}-{DAYS_TO_1970},NA())"


def _date_from_text(work: Work, value: str, step: ReadDate) -> str:
    text = work.add(f'" "&LOWER({value})')
    if not step.in_utc:  # The clock counts as it is written.
        text = work.add(_without_zone(text))
    # The time starts two characters before the first colon. Without a colon, it is empty.
    colon = work.add(f'FIND(":",{text}&"  :")')
    clock = work.add(f"MID({text},{colon}-2,{_PART_WIDTH})")
    time = f'IF({clock}="",0,{_seconds_on_the_clock(work, clock)})'
    date = work.add(f"TRIM(LEFT({text},{colon}-3))")
    if step.notation.shows == "time":
        return f'IF({date}="",{time},NA())'
    return f"{DAY}*{_days_since_1970(work, date, step.notation)}+{time}"


def date_in_seconds(work: Work, value: str, step: ReadDate) -> str:
    """Write the formula that reads a cell with a date or a time as seconds since 1970.

    The cell must not be missing.
    """
    from_text = _date_from_text(work, value, step)
    if step.notation.shows == "time":
        stored = f"IF(AND({value}>=0,{value}<1),ROUND({value}*{DAY},3),NA())"
        return f"IF(ISNUMBER({value}),{stored},{from_text})"
    doubts = [f"AND({value}>=0,{value}<{_FIRST_SURE_DAY})", f"{value}>{_LAST_DAY}"]
    if mark := step.notation.mark:
        # A spreadsheet that expects the other order leaves 31/12 as text, and reads 05/03 as 03/05.
        is_left_as_text = work.add(f'IF(ISTEXT({value}),--ISNUMBER(FIND("{mark}",LEFT({value},3))),0)')
        can_be_swapped = f"IFERROR(AND(DAY({value})<=12,DAY({value})<>MONTH({value})),FALSE)"
        # Early in a month it leaves none as text, so it is also asked how it would read such a date.
        month = 2 if step.notation.day_first else 1
        swaps_day_and_month = f'IFERROR(MONTH(VALUE("01{mark}02{mark}2000"))<>{month},FALSE)'
        latest_day = work.summary("MAX", work.add(f"IF(ISNUMBER({value}),IFERROR(DAY({value}),0),0)"))
        has_evidence = (
            f"OR({work.summary('MAX', is_left_as_text)}>0,AND({swaps_day_and_month},{latest_day}<=12))"
        )
        doubts.append(f"AND({has_evidence},{can_be_swapped})")
    stored = f"IF(OR({','.join(doubts)}),NA(),ROUND(({value}-{DAYS_TO_1970})*{DAY},3))"
    return f"IF(ISNUMBER({value}),{stored},{from_text})"


def duration_in_seconds(work: Work, value: str) -> str:
    """Write the formula that reads a duration, as seconds, from a cell that is not missing.

    It takes a stored number of days, or text such as 1 h 30 min, 1 day 02:30:00 and PT1H30M.
    """
    units = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings}
    text = work.add(substituted(f"LOWER({value})", {" ": "", ",": "", "+": "", "-": "", **units, "s": "S"}))
    in_iso = substituted(text, {"p": "", "t": "", "m": "M"})
    colons = f'LEN({text})-LEN(SUBSTITUTE({text},":",""))'
    as_a_clock = f'SUBSTITUTE(SUBSTITUTE({text},":","H",1),":","M",1)&IF({colons}=1,"M","S")'
    rest = work.add(f'IF({colons}>0,{as_a_clock},IF(LEFT({text})="p",{in_iso},{text}))')
    amounts = []
    for unit, seconds in _SECONDS_IN.items():
        place = work.add(f'IFERROR(FIND("{unit}",{rest}),0)')
        amounts.append(work.add(f"IF({place}=0,0,{seconds}*{number_from(f'LEFT({rest},{place}-1)')})"))
        rest = work.add(f"MID({rest},{place}+1,{_PART_WIDTH})")
    days = amounts[0]
    total = "+".join(amounts)
    # Python and pandas give the sign to the days alone.
    negative = f"IF(AND({colons}>0,{days}>0),{total}-2*{days},-({total}))"
    from_text = f'IF(AND({rest}="",{text}<>""),IF(LEFT({value})="-",{negative},{total}),NA())'
    return f"IF(ISNUMBER({value}),ROUND({value}*{DAY},3),{from_text})"
