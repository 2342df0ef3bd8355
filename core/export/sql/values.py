"""A column of numbers or dates as an SQL expression, which is NULL where a cell is missing."""

from dataclasses import replace

from gainly.core.export.columns import RawColumn
from gainly.core.export.sql.dialects import Dialect
from gainly.core.preparing.binning import LARGEST
from gainly.core.values.notations import DURATIONS, DateNotation, Notation

_PARTS = ("year", "month", "weekday", "hour")


def _joined(dialect: Dialect, *parts: str) -> str:
    opening, between, closing = dialect.joined
    return opening + between.join(parts) + closing


def _replaced(text: str, replacements: dict[str, str], dialect: Dialect) -> str:
    for old, new in replacements.items():
        text = f"REPLACE({text}, {dialect.literal(old)}, {dialect.literal(new)})"
    return text


def cut_literal(notation: Notation, dialect: Dialect, cut: float) -> str:
    if not isinstance(notation, DateNotation):
        return dialect.literal(cut)
    return (dialect.time if notation.shows == "time" else dialect.moment).format(
        dialect.literal(notation.spelled(cut))
    )


def _year_first(text: str, notation: DateNotation, dialect: Dialect, is_short: bool = False) -> str:
    def parted(text: str) -> tuple[str, str]:
        place = dialect.position.format(text, f"'{notation.mark}'")
        return dialect.two_digits.format(f"SUBSTR({text}, 1, {place} - 1)"), f"SUBSTR({text}, {place} + 1)"

    one, rest = parted(text)
    other, rest = parted(rest)
    month, day = (other, one) if notation.day_first else (one, other)
    year, time = f"SUBSTR({rest}, 1, 4)", f"SUBSTR({rest}, 5)"
    if is_short:
        century, pivot = divmod(notation.first_year or 1969, 100)
        year, time = f"SUBSTR({rest}, 1, 2)", f"SUBSTR({rest}, 3)"
        year = _joined(
            dialect, f"CASE WHEN {year} < '{pivot:02}' THEN '{century + 1}' ELSE '{century}' END", year
        )
    return _joined(dialect, year, "'-'", month, "'-'", day, time)


def _moment(text: str, notation: DateNotation, dialect: Dialect) -> str:
    """SQL that reads a date or time. Unknown layouts stop the query: a database would guess or give NULL."""
    cast = (
        dialect.time
        if notation.shows == "time"
        else dialect.moment_in_utc
        if notation.is_utc
        else dialect.moment
    )
    refusal = _joined(dialect, "'Not an ISO date or time: '", text)
    layout = "%_:__%" if notation.shows == "time" else "____-__-__%"
    to_iso = (
        f" WHEN {text} LIKE '%{notation.mark}%{notation.mark}____%' THEN "
        f"{_year_first(text, notation, dialect)}"
    )
    if notation.first_year and not notation.to_utc:
        to_iso = (
            f" WHEN {text} LIKE '%{notation.mark}%{notation.mark}__' OR {text} LIKE "
            f"'%{notation.mark}%{notation.mark}__ %' "
            f"THEN {_year_first(text, notation, dialect, is_short=True)}{to_iso}"
        )
    iso = dialect.without_zone.format(text) if notation.has_zone and not notation.is_utc else text
    moment = cast.format(
        f"CASE WHEN {text} LIKE '{layout}' THEN {iso}{to_iso if notation.mark else ''} ELSE {refusal} END"
    )
    return moment if dialect.failure == "{}" else f"COALESCE({moment}, {dialect.failure.format(refusal)})"


def _number(cell: str, text: str, notation: Notation, dialect: Dialect, decimal: str) -> str:
    grouping, point = (".", {",": "."}) if decimal == "," else (",", {})
    ungrouped = _replaced(text, dict.fromkeys((grouping, " ", "\xa0", "\u202f", "'"), "") | point, dialect)
    is_written_out = dialect.is_written_out.format(text, "\xa0\u202f")
    if decimal == ",":  # A point groups thousands only in text.
        is_written_out += f" OR ({dialect.is_text.format(cell)} AND {text} LIKE '%.___')"
    else:
        is_written_out += f" AND ({text} LIKE '%,___%' OR {text} NOT LIKE '%,%')"
    from_text, as_stored = dialect.number.format(ungrouped), dialect.number.format(cell)
    plain = f"CASE WHEN {is_written_out} THEN {from_text} ELSE {as_stored} END"
    if not notation.unit:
        return plain
    marks = {notation.unit: "", " ": "", "\xa0": "", "." if decimal == "," else ",": "", "(": "-", ")": ""}
    bare = dialect.number.format(_replaced(text, marks | ({",": "."} if decimal == "," else {}), dialect))
    return (
        f"CASE WHEN {dialect.position.format(text, dialect.literal(notation.unit))} > 0 THEN {bare} ELSE "
        f"{plain} END"
    )


def _in_utc(column: RawColumn) -> RawColumn:
    notation = column.feature.notation
    assert isinstance(notation, DateNotation)
    return replace(column, feature=replace(column.feature, notation=replace(notation, is_utc=True)))


def _duration(text: str, dialect: Dialect) -> str:
    """SQL that reads seconds, an interval, or text such as 26:30:00 and 1 day 02:30:00."""
    if dialect.interval:
        return dialect.interval.format(f"REPLACE({text}, ',', '')")
    colon = dialect.position.format(text, "':'")
    leading = dialect.leading_number.format(text)
    seconds = _joined(dialect, "'0'", f"SUBSTR({text}, {colon} + 4)") + " + 0e0"
    rest = f"60 * (SUBSTR({text}, {colon} + 1, 2) + 0e0) + {seconds}"
    refusal = dialect.failure.format(_joined(dialect, "'Not a duration such as 26:30:00: '", text))
    return (
        f"CASE WHEN {text} LIKE '%day%:%' THEN 86400 * {leading} + 3600 * (SUBSTR({text}, {colon} - 2, 2) "
        f"+ 0e0) + {rest} "
        f"WHEN {text} LIKE '-%:%' THEN 3600 * {leading} - ({rest}) "
        f"WHEN {text} LIKE '%:%' THEN 3600 * {leading} + {rest} "
        f"WHEN {dialect.exact.format(f'LOWER({text})')} = UPPER({text}) THEN {leading} "
        f"ELSE {'NULL' if dialect.failure == '{}' else refusal} END"
    )


def _derived(column: RawColumn, dialect: Dialect, decimal: str) -> str:
    assert column.derived
    sources = [_in_utc(source) if column.spans_zones else source for source in column.sources]
    first, second = (numeric_value(sources[i], dialect, decimal) for i in (0, -1))
    if not (symbol := column.derived.symbol):
        part = dialect.part.format(first, dialect.parts[_PARTS.index(column.derived.operation)])
        return dialect.weekday.format(part) if column.derived.operation == "weekday" else part
    if isinstance(column.sources[0].feature.notation, DateNotation):
        return f"({dialect.days_between.format(first, second)})"
    return f"({first} {symbol} {f'NULLIF({second}, 0)' if symbol == '/' else second})"


def numeric_value(column: RawColumn, dialect: Dialect, decimal: str) -> str:
    if column.derived:
        return _derived(column, dialect, decimal)
    cell, notation = f"data.{dialect.identifier(column.name_in_file)}", column.feature.notation
    text, is_known = dialect.text.format(cell), dialect.has_digit.format(cell)
    if markers := [marker for marker in column.missing if any(map(str.isdigit, marker))]:
        is_known += f" AND TRIM({text}) NOT IN ({', '.join(map(dialect.literal, markers))})"
    if isinstance(notation, DateNotation):
        return f"CASE WHEN {is_known} THEN {_moment(f'TRIM({text})', notation, dialect)} END"
    if notation == DURATIONS:
        return f"CASE WHEN {is_known} THEN {_duration(f'TRIM({text})', dialect)} END"
    number = _number(cell, text, notation, dialect, decimal)
    for marker in column.missing_numbers:
        number = f"NULLIF({number}, {dialect.literal(marker)})"
    infinite = " ".join(
        f"WHEN '{word}' THEN {dialect.literal(sign * LARGEST)}" for word, sign in (("inf", 1), ("-in", -1))
    )
    zero = (
        f" WHEN {text} LIKE '%-%' AND {dialect.position.format(text, dialect.literal(notation.unit))} > 0 "
        f"THEN 0"
    )
    others = (
        ""
        if any("inf" in marker.lower() for marker in column.missing)
        else f" ELSE CASE LOWER(SUBSTR({text}, 1, 3)) {infinite} END"
    )
    return f"CASE WHEN {is_known} THEN {number}{zero if notation.unit else ''}{others} END"
