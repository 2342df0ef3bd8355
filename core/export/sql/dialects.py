"""Where the databases differ. In each template, {} stands for an expression."""

from collections.abc import Iterable
from typing import NamedTuple

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.errors import GainlyError
from gainly.core.values.numbers import spelled

_EXACT_DIGITS = 15  # A longer decimal literal can turn into a neighbouring double.


class Dialect(NamedTuple):
    """The pieces of SQL in which databases differ. The defaults are PostgreSQL's, where it uses them.

    Most fields are templates for `str.format`, which takes SQL expressions.
    """

    key: str  # as sqlglot knows it
    name: Message
    double: str = "DOUBLE PRECISION"
    integer: str = "INTEGER"
    text: str = "CAST({} AS TEXT)"
    trimmed: str = r"REGEXP_REPLACE({}, '^[\s\u00a0\u3000]+|[\s\u00a0\u3000]+$', '', 'g')"
    # Whether a text is a plain number.
    is_number: str = "{0} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?[0-9]?)?$'"
    has_digit: str = "CAST({} AS TEXT) ~ '[0-9]'"
    number: str = "CAST(CAST({} AS TEXT) AS DOUBLE PRECISION)"  # By its text, a 32-bit 0.1 stays 0.1.
    # Whether the text {0} has marks between its digits. {1} holds further characters that count as marks.
    is_written_out: str = "{0} ~ '[0-9][, ''{1}][0-9]'"
    is_text: str = "CAST(PG_TYPEOF({}) AS TEXT) IN ('text', 'character varying')"
    # The name of a cell's type in lower case, where a loader may store yes as true, or drop a time's zone.
    type_name: str | None = "CAST(PG_TYPEOF({}) AS TEXT)"
    leading_number: str = "({} + 0e0)"  # the number with which a text begins
    after_number: str = "LTRIM({}, '0123456789. ')"  # what follows a text's leading number
    after_word: str = "LTRIM({}, 'abcdefghijklmnopqrstuvwxyz, ')"  # what follows a text's leading word
    # The seconds in a duration's text. It is None if the database has no type for intervals.
    interval: str | None = "CAST(EXTRACT(EPOCH FROM CAST({} AS INTERVAL)) AS DOUBLE PRECISION)"
    without_zone: str = "REGEXP_REPLACE({}, '(:[0-9.]+) ?(Z|[-+][0-9:]+)$', '\\1')"
    exact: str = "{}"  # text that is compared letter by letter, with its case
    position: str = "POSITION({1} IN {0})"  # where {1} begins in {0}, from 1; or 0
    joined: tuple[str, str, str] = ("CONCAT(", ", ", ")")  # what goes before, between and after joined texts
    two_digits: str = "{}"  # It pads a day or a month with a zero, where the database needs that.
    moment: str = "CAST({} AS TIMESTAMP)"  # from ISO text
    moment_in_utc: str = "(CAST({} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"
    time: str = "CAST({} AS TIME)"
    # An expression that stops the query, with the text {} in its error. It is NULL where none can.
    failure: str = "CAST({} AS INTEGER)"
    days_between: str = "CAST(EXTRACT(EPOCH FROM {0} - {1}) AS DOUBLE PRECISION) / 86400"
    part: str = "EXTRACT({1} FROM {0})"  # the part {1} of the date {0}
    parts: tuple[str, ...] = ("YEAR", "MONTH", "ISODOW", "HOUR")  # its names for year, month, weekday, hour
    weekday: str = "{}"  # It turns the weekday that `part` gives into 1 for Monday to 7 for Sunday.
    most_recursions: int | None = None  # the limit on the steps of a recursive query
    # Whether each cell is read in a subquery, and then named. SQLite's parser takes only so much nesting.
    names_operands: bool = False
    guesses_dates: bool = False  # Its loader takes 11/07/2026 for 11 July, and 13/01/24 for the year 2013.
    has_values: bool = True  # whether VALUES can stand as a table

    def identifier(self, name: str) -> str:
        from sqlglot import exp  # It is slow to import, and seldom needed.

        return exp.to_identifier(name, quoted=True).sql(self.key)

    def literal(self, value: str | float) -> str:
        if isinstance(value, str):
            return self._text_literal(value)
        text = spelled(value)
        # With an exponent, a database reads the number as a double, and not as a decimal.
        return f"{text}e0" if len(text) > _EXACT_DIGITS and "e" not in text else text

    def concatenated(self, *parts: str) -> str:
        opening, between, closing = self.joined
        return opening + between.join(parts) + closing

    def is_among(self, operand: str, values: Iterable[str | float]) -> str:
        return f"{operand} IN ({', '.join(map(self.literal, values))})"

    def _text_literal(self, value: str) -> str:
        from sqlglot import exp

        if self.key == "mysql" and ("\\" in value or not value.isprintable()):
            return f"CONVERT(X'{value.encode().hex()}' USING utf8mb4)"  # A backslash depends on the SQL mode.
        if "\0" in value and self.key != "sqlite":
            raise GainlyError(msg("{text:q} holds a NUL character, which this SQL cannot write.", text=value))
        return " || CHAR(0) || ".join(exp.Literal.string(part).sql(self.key) for part in value.split("\0"))


_HAS_DIGIT_BY_GLOB = "CAST({} AS TEXT) GLOB '*[0-9]*'"
_IS_WRITTEN_OUT_BY_GLOB = "{0} GLOB '*[0-9][, ''{1}][0-9]*'"
DIALECTS = {
    dialect.key: dialect
    for dialect in (
        Dialect(
            "sqlite",
            msg("SQLite"),
            trimmed="TRIM({}, CHAR(32, 9, 10, 13, 160, 12288))",
            is_number="CAST({0} AS NUMERIC) = {0}",
            type_name=None,
            has_digit=_HAS_DIGIT_BY_GLOB,
            number="CAST({} AS DOUBLE PRECISION)",
            is_written_out=_IS_WRITTEN_OUT_BY_GLOB,
            is_text="TYPEOF({}) = 'text'",
            names_operands=True,
            interval=None,
            without_zone="CASE WHEN {0} GLOB '*:*[-+]??:??' THEN SUBSTR({0}, 1, LENGTH({0}) - 6) ELSE {0} "
            "END",
            position="INSTR({0}, {1})",
            joined=("(", " || ", ")"),
            two_digits="PRINTF('%02d', {})",
            moment="JULIANDAY({})",
            moment_in_utc="JULIANDAY({})",
            time="JULIANDAY({})",
            failure="JSON_EXTRACT('[]', {})",
            days_between="ROUND(({0} - {1}) * 86400, 3) / 86400",
            part="CAST(STRFTIME('%{1}', {0}) AS INTEGER)",
            parts=("Y", "m", "w", "H"),
            weekday="(({} + 6) % 7 + 1)",
        ),
        Dialect(
            "duckdb",
            msg("DuckDB"),
            has_digit=_HAS_DIGIT_BY_GLOB,
            is_written_out="REGEXP_MATCHES({0}, '[0-9][, ''{1}][0-9]')",
            is_text="TYPEOF({}) = 'VARCHAR'",
            type_name="LOWER(TYPEOF({}))",
            trimmed=r"REGEXP_REPLACE({}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')",
            failure="CAST(ERROR({}) AS INTEGER)",
            guesses_dates=True,
        ),
        Dialect("postgres", msg("PostgreSQL")),
        Dialect(
            "mysql",
            msg("MySQL or MariaDB"),
            double="DOUBLE",
            text="CONVERT({} USING utf8mb4)",
            trimmed="REGEXP_REPLACE({}, '^[[:space:]]+|[[:space:]]+$', '')",
            is_number="{0} REGEXP '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?[0-9]?)?$'",
            type_name=None,
            failure="NULL",
            after_number="REGEXP_REPLACE({}, '^[0-9. ]+', '')",
            after_word="REGEXP_REPLACE({}, '^[a-z, ]+', '')",
            has_digit="{} REGEXP '[0-9]'",
            number="CAST(CAST({} AS CHAR) AS DOUBLE)",
            is_written_out="{0} REGEXP '[0-9][, ''{1}][0-9]'",
            is_text="CHARSET({}) <> 'binary'",
            interval=None,
            without_zone="CASE WHEN {0} REGEXP ':.*[-+]..:..$' THEN LEFT({0}, LENGTH({0}) - 6) ELSE "
            "TRIM(TRAILING 'Z' FROM {0}) END",
            leading_number="(COALESCE(REGEXP_SUBSTR({}, '^-?[0-9.]+'), '0') + 0e0)",
            integer="SIGNED",
            exact="CAST({} AS BINARY)",
            moment="CAST({} AS DATETIME(6))",
            moment_in_utc="CONVERT_TZ(CAST(LEFT({0}, 19) AS DATETIME), "
            "CASE WHEN {0} REGEXP '[-+]..:..$' THEN RIGHT({0}, 6) ELSE '+00:00' END, '+00:00')",
            time="CAST({} AS TIME(6))",
            days_between="TIMESTAMPDIFF(MICROSECOND, {1}, {0}) / 1e6 / 86400e0",
            part="{1}({0})",
            parts=("YEAR", "MONTH", "WEEKDAY", "HOUR"),
            weekday="({} + 1)",
            most_recursions=1_000,
            has_values=False,
        ),
    )
}
