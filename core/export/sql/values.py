"""Translate the steps that read a number, a date or a duration into SQL."""

from dataclasses import dataclass, field
from typing import assert_never

from gainly.core.export.sql.dialects import Dialect
from gainly.core.models import reading_steps as read
from gainly.core.preparing.binning import LARGEST
from gainly.core.values.notations import DateNotation, Notation
from gainly.core.values.truths import truth_of

_PARTS = ("year", "month", "weekday", "hour")  # in the order of `Dialect.parts`
_INFINITIES = ("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
_SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}  # by a unit's first letter


@dataclass(frozen=True)
class Check:
    """A test that stops the query at a cell which it must not guess at. It runs once for each row."""

    is_bad: str  # SQL for the condition that stops the query
    problem: str  # SQL for the message

    def condition(self, dialect: Dialect) -> str:
        """Write the SQL that is true for a good cell, and fails with the message for a bad one."""
        return f"CASE WHEN {self.is_bad} THEN {dialect.failure.format(self.problem)} ELSE 0 END = 0"


def cell_of(column: read.Reading, dialect: Dialect) -> str:
    """Write the reference to a column of the user's table."""
    return f"data.{dialect.identifier(column.name_in_file)}"


def cut_literal(notation: Notation, dialect: Dialect, cut: float) -> str:
    """Write a cut or a fill as SQL: as a date or a time in a column of those, and otherwise as a number."""
    if not isinstance(notation, DateNotation):
        return dialect.literal(cut)
    cast = dialect.time if notation.shows == "time" else dialect.moment
    return cast.format(dialect.literal(notation.spelled(cut)))


def _replaced(text: str, replacements: dict[str, str], dialect: Dialect) -> str:
    for old, new in replacements.items():
        text = f"REPLACE({text}, {dialect.literal(old)}, {dialect.literal(new)})"
    return text


def _year_first(text: str, notation: DateNotation, dialect: Dialect, is_short: bool = False) -> str:
    """Rewrite a date such as 31/12/2024, or 31/12/24 if it `is_short`, in the ISO layout."""

    def split_at_mark(text: str) -> tuple[str, str]:
        place = dialect.position.format(text, f"'{notation.mark}'")
        return dialect.two_digits.format(f"SUBSTR({text}, 1, {place} - 1)"), f"SUBSTR({text}, {place} + 1)"

    first, rest = split_at_mark(text)
    second, rest = split_at_mark(rest)
    month, day = (second, first) if notation.day_first else (first, second)
    n_digits = 2 if is_short else 4
    year = f"SUBSTR({rest}, 1, {n_digits})"
    if is_short:
        century, pivot = divmod(notation.first_year or 1969, 100)
        first_digits = f"CASE WHEN {year} < '{pivot:02}' THEN '{century + 1}' ELSE '{century}' END"
        year = dialect.concatenated(first_digits, year)
    return dialect.concatenated(year, "'-'", month, "'-'", day, f"SUBSTR({rest}, {n_digits + 1})")


def _moment(text: str, step: read.ReadDate, dialect: Dialect) -> str:
    """Read a date or a time of day. Any other layout gives NULL, since a database would guess."""
    notation = step.notation
    mark = step.notation.mark
    iso = text if step.needs_zones else dialect.without_zone.format(text)
    if notation.shows == "time":
        padded = dialect.concatenated("'0'", iso)
        return dialect.time.format(
            f"CASE WHEN {text} LIKE '__:__%' THEN {iso} WHEN {text} LIKE '_:__%' THEN {padded} END"
        )
    layouts = [f"WHEN {text} LIKE '____-__-__%' THEN {iso}"]
    layouts.append(f"WHEN {text} LIKE '____/__/__%' THEN REPLACE({text}, '/', '-')")
    if mark and notation.first_year:
        is_short = f"{text} LIKE '%{mark}%{mark}__' OR {text} LIKE '%{mark}%{mark}__ %'"
        layouts.append(f"WHEN {is_short} THEN {_year_first(text, notation, dialect, is_short=True)}")
    if mark:
        layouts.append(f"WHEN {text} LIKE '%{mark}%{mark}____%' THEN {_year_first(text, notation, dialect)}")
    cast = dialect.moment_in_utc if step.needs_zones else dialect.moment
    return cast.format(f"CASE {' '.join(layouts)} END")


def _digits(text: str, step: read.ReadNumber, dialect: Dialect) -> str:
    """Write SQL that leaves nothing of a number's text but its sign, digits and decimal point."""
    marks = dict.fromkeys((step.grouping, " ", "\xa0", "\u202f", "'"), "")
    if step.notation.unit:
        marks = {step.notation.unit: "", **marks, "(": "-", ")": ""}
    if step.decimal == ",":
        marks[","] = "."
    return _replaced(text, marks, dialect)


def _number(cell: str, step: read.ReadNumber, dialect: Dialect) -> str:
    """Read a cell that has a digit. One that is stored as a number is taken as it is."""
    text = dialect.text.format(cell)
    is_written_out = dialect.is_written_out.format(text, "\xa0\u202f")
    if step.decimal == ",":  # A point groups thousands only in text.
        is_written_out += f" OR ({dialect.is_text.format(cell)} AND {text} LIKE '%.___')"
    if step.notation.unit:
        is_written_out += f" OR {dialect.position.format(text, dialect.literal(step.notation.unit))} > 0"
    from_text = dialect.number.format(_digits(text, step, dialect))
    return f"CASE WHEN {is_written_out} THEN {from_text} ELSE {dialect.number.format(cell)} END"


def _duration_in_words(text: str, dialect: Dialect) -> str:
    """Add up the counts in text such as 1 h 30 min. Anything else after them gives NULL."""
    from_first_number = dialect.after_word.format(f"LOWER({text})")  # This drops the PT of PT1H30M.
    rest = from_first_number
    terms = []
    factors = " ".join(f"WHEN '{letter}' THEN {seconds}" for letter, seconds in _SECONDS_IN.items())
    for _ in _SECONDS_IN:  # A text has at most one count for each unit.
        unit = dialect.after_number.format(rest)
        factor = f"CASE SUBSTR({unit}, 1, 1) {factors} WHEN '' THEN 1 END"
        terms.append(f"{dialect.leading_number.format(rest)} * {factor}")
        rest = dialect.after_word.format(unit)
    is_in_words = f"{from_first_number} <> '' AND {text} NOT LIKE '%ms%'"
    return f"CASE WHEN {is_in_words} THEN {' + '.join(terms)} END"


def _duration(text: str, dialect: Dialect) -> str:
    """Read seconds, an interval, or text such as 26:30:00, 1 day 02:30:00 and 1 h 30 min."""
    if dialect.interval:
        return dialect.interval.format(f"REPLACE({text}, ',', '')")
    # Adding 0e0 turns text into a double.
    colon = dialect.position.format(text, "':'")
    leading = dialect.leading_number.format(text)
    seconds = dialect.concatenated("'0'", f"SUBSTR({text}, {colon} + 4)") + " + 0e0"
    minutes_and_seconds = f"60 * (SUBSTR({text}, {colon} + 1, 2) + 0e0) + {seconds}"
    hours = f"(SUBSTR({text}, {colon} - 2, 2) + 0e0)"
    return (
        f"CASE WHEN {text} LIKE '%day%:%' THEN 86400 * {leading} + 3600 * {hours} + {minutes_and_seconds} "
        f"WHEN {text} LIKE '-%:%' THEN 3600 * {leading} - ({minutes_and_seconds}) "
        f"WHEN {text} LIKE '%:%' THEN 3600 * {leading} + {minutes_and_seconds} "
        f"WHEN {dialect.is_number.format(text)} THEN {leading} "
        f"ELSE {_duration_in_words(text, dialect)} END"
    )


def _is_ticked(source: read.Reading, option: str, separator: str, dialect: Dialect) -> str:
    """Write the SQL that gives yes or no, by whether a list of ticked options has this one."""
    text = dialect.trimmed.format(dialect.text.format(cell_of(source, dialect)))
    missing = source.step(read.MissingWords) or read.MissingWords(("",))
    listed = _replaced(text, {f"{separator} ": separator, f" {separator}": separator}, dialect)
    enclosed = dialect.concatenated(dialect.literal(separator), listed, dialect.literal(separator))
    wanted = dialect.literal(separator + option + separator)
    position = dialect.position.format(dialect.exact.format(enclosed), dialect.exact.format(wanted))
    is_known = f"NOT {dialect.is_among(dialect.exact.format(text), missing.words)}"
    return f"CASE WHEN {is_known} THEN CASE WHEN {position} > 0 THEN 'yes' ELSE 'no' END END"


@dataclass
class Value:
    """Builds the SQL that reads a column of numbers, dates or durations.

    Once it is made, `sql` is the expression, which is NULL where a cell is missing, and `checks` stop the
    query at cells that cannot be read.
    """

    column: read.Reading
    dialect: Dialect
    sql: str = ""
    checks: list[Check] = field(default_factory=list)
    widened_cuts: dict[float, float] = field(default_factory=dict)  # each cut's 32-bit form, by the cut
    _missing_words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._cell = cell_of(self.column, self.dialect)
        self._text = self.dialect.text.format(self._cell)
        for step in self.column.steps:
            self._apply(step)

    def _apply(self, step: read.Step) -> None:
        """Extend the expression by one reading step."""
        dialect = self.dialect
        match step:
            case read.Trim():
                self._text = dialect.trimmed.format(self._text)
            case read.MissingWords():
                self._missing_words = step.words
            case read.ReadNumber():
                self._read_number(step)
            case read.ReadDate():
                self._read_date(step)
            case read.ReadDuration():
                self.sql = f"CASE WHEN {self._is_known} THEN {_duration(self._text, dialect)} END"
                self._add_check(f"{self.sql} IS NULL", "must hold durations such as 26:30:00")
            case read.MissingNumbers():
                if not self.column.step(read.ReadDate):
                    for number in step.numbers:
                        self.sql = f"NULLIF({self.sql}, {dialect.literal(number)})"
            case read.MissingRange():
                ends = f"{dialect.literal(step.low)} AND {dialect.literal(step.high)}"
                self.sql = f"CASE WHEN {self.sql} NOT BETWEEN {ends} THEN {self.sql} END"
            case read.Derive(derived) if derived.option is not None:
                self.sql = _is_ticked(step.sources[0], derived.option, derived.separator, dialect)
            case read.Derive():
                self._derive(step)
            case read.RestoreCuts():
                self.widened_cuts = {cut: widened for widened, cut in step.cuts.items()}
            case read.Fill():
                if not isinstance(step.value, str):
                    fill = cut_literal(self.column.feature.notation, dialect, step.value)
                    self.sql = f"COALESCE({self.sql}, {fill})"
            case read.LookUp():
                return  # `CategoryCells` takes it from here.
            case _:
                assert_never(step)

    @property
    def _is_known(self) -> str:
        """The SQL condition that a cell has a digit, and is not a marker of a missing value.

        The checks let few other cells through.
        """
        has_digit = self.dialect.has_digit.format(self._cell)
        markers = [word for word in self._missing_words if any(map(str.isdigit, word))]
        return f"{has_digit} AND NOT {self.dialect.is_among(self._text, markers)}" if markers else has_digit

    def _add_check(self, is_unreadable: str, problem: str) -> None:
        """Stop the query at a cell that is unreadable and not missing. `problem` goes into the message."""
        dialect = self.dialect
        is_missing = dialect.is_among(dialect.exact.format(self._text), self._missing_words)
        message = dialect.literal(f"The column {self.column.name_in_file} {problem}, not: ")
        is_bad = f"NOT {is_missing} AND ({is_unreadable})"
        self.checks.append(Check(is_bad, dialect.concatenated(message, self._text)))

    def _read_number(self, step: read.ReadNumber) -> None:
        dialect = self.dialect
        text = self._text
        cases = [f"WHEN {self._is_known} THEN {_number(self._cell, step, dialect)}"]
        is_readable = dialect.is_number.format(_digits(text, step, dialect))
        if step.decimal == ".":  # 1,5 is not 15.
            is_readable += f" AND ({text} LIKE '%,___%' OR {text} NOT LIKE '%,%')"
        words = {word.lower(): number for word, number in step.words.items() if truth_of(word) is not None}
        words = {word: number for word, number in words.items() if word.isalpha()}
        if labels := {word: number for word, number in step.words.items() if truth_of(word) is None}:
            exact = dialect.exact.format(text)
            cases[:0] = [
                f"WHEN {exact} = {dialect.literal(word)} THEN {dialect.literal(n)}"
                for word, n in labels.items()
            ]
            is_readable += f" OR {dialect.is_among(exact, labels)}"
        if not any("inf" in word.lower() for word in self._missing_words):
            words |= {word: -LARGEST if word[0] == "-" else LARGEST for word in _INFINITIES}
        if step.notation.unit:  # Accounts write zero as a dash beside the currency.
            is_dash = f"{text} <> '-' AND {_digits(text, step, dialect)} = '-'"
            cases.append(f"WHEN {is_dash} THEN 0")
            is_readable += f" OR {is_dash}"
        if words:
            pairs = (f"WHEN {dialect.literal(word)} THEN {dialect.literal(n)}" for word, n in words.items())
            cases.append(f"ELSE CASE LOWER({text}) {' '.join(pairs)} END")
            is_readable += f" OR {dialect.is_among(f'LOWER({text})', words)}"
        self.sql = f"CASE {' '.join(cases)} END"
        self._add_check(f"NOT ({is_readable})", "must hold numbers")

    def _read_date(self, step: read.ReadDate) -> None:
        dialect = self.dialect
        self.sql = f"CASE WHEN {self._is_known} THEN {_moment(self._text, step, dialect)} END"
        example = "09:30" if step.notation.shows == "time" else "2024-12-31 09:30"
        self._add_check(f"{self.sql} IS NULL", f"must hold dates or times such as {example}")
        if dialect.type_name and step.notation.has_zone and not step.in_utc:
            lost_its_zone = f"{dialect.type_name.format(self._cell)} = 'timestamp with time zone'"
            self._add_check(lost_its_zone, "must be loaded as text, to keep the hour that was written")
        if dialect.guesses_dates and step.notation.mark:
            self._check_guessed_dates(step.notation)

    def _check_guessed_dates(self, notation: DateNotation) -> None:
        """Stop at a column of dates that the loader could have read in another order than training did."""
        date = f"TRY_CAST({self._cell} AS DATE)"
        if notation.first_year:
            could_be_swapped = f"MAX(YEAR({date}) % 100) OVER () <= 31"
        elif not notation.day_first:
            could_be_swapped = f"MAX(DAY({date})) OVER () <= 12 AND DAY({date}) <> MONTH({date})"
        else:
            return
        self._add_check(
            f"NOT {self.dialect.is_text.format(self._cell)} AND {could_be_swapped}",
            "must be loaded as text (all_varchar = true), or else cast to text if its dates are right",
        )

    def _derive(self, step: read.Derive) -> None:
        dialect = self.dialect
        operation = step.derived.operation
        symbol = step.derived.symbol
        sources = [Value(source, dialect) for source in step.sources]
        self.checks += [check for source in sources for check in source.checks]
        first, second = sources[0].sql, sources[-1].sql
        if not symbol:  # a part of a date
            part = dialect.part.format(first, dialect.parts[_PARTS.index(operation)])
            self.sql = dialect.weekday.format(part) if operation == "weekday" else part
        elif step.is_of_dates:
            self.sql = f"({dialect.days_between.format(first, second)})"
        elif symbol == "/":
            self.sql = f"({first} / NULLIF({second}, 0))"
        else:
            self.sql = f"({first} {symbol} {second})"
