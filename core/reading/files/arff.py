"""Read ARFF by Weka's grammar, in time that is linear in the file.

A comma is white space, % starts a comment anywhere outside quotes, and braces stand alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import Cells
from gainly.core.reading.files.grid import Grid, check_size
from gainly.core.reading.files.separators import LINE
from gainly.core.reading.numbers import INFINITIES, parse_numbers
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name

WEIGHTS = "instance weight"
_OPENING = re.compile(r"(?:[\x00- ,]*+%[^\r\n]*+)*+[\x00- ,]*+@relation[\x00- ,'\"]", re.IGNORECASE)
# A quote that is not closed ends with its line.
_TOKEN = re.compile(r"""[^\x00- ,%'"{}]++|[{}]|'(?:[^'\\\r\n]|\\.)*+'?|"(?:[^"\\\r\n]|\\.)*+"?|%.*""")
_QUOTED = {mark: re.compile(rf"{mark}((?:[^{mark}\\]|\\.)*+)") for mark in "'\""}
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_NUMBERS = ("numeric", "real", "integer")
_ISO = "yyyy-MM-dd'T'HH:mm:ss"
_DATE_FIELDS = {
    "yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "M": "%m", "d": "%d", "D": "%j",
    "H": "%H", "k": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip
Lines = Iterator[tuple[int, list[str]]]


def is_arff(text: str) -> bool:
    return bool(_OPENING.match(text))


def _refusal(line: int, problem: Message) -> GainlyError:
    return GainlyError(
        msg("The ARFF file cannot be read at line {line:d}. {problem}", line=line, problem=problem)
    )


def _lines(text: str) -> Lines:
    """The tokens of each line that has any. Quoted ones keep their quotes."""
    for number, line in enumerate(LINE.finditer(text), 1):
        tokens = _TOKEN.findall(line[0])
        if tokens and tokens[-1][0] == "%":
            tokens.pop()
        if tokens:
            yield number, tokens


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _ESCAPED.get(match[1], match[1])


def _value(token: str) -> str:
    match = _QUOTED[token[0]].match(token) if token[:1] in _QUOTED else None
    return _ESCAPE.sub(_unescaped, match[1]) if match else token


def _date_format(pattern: str, line: int) -> str:
    """Translate a date pattern from Java's notation to C's."""

    def translated(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0].strip("'").replace("%", "%%") or "'"
        if not (found := _DATE_FIELDS.get(match[0]) or _DATE_FIELDS.get(match[1])):
            raise _refusal(
                line, msg("The date format {format:q} has a field that is not known.", format=pattern)
            )
        return found

    return re.sub(r"([a-zA-Z])\1*|'[^']*'|%", translated, pattern)


@dataclass
class _Attribute:
    name: str
    kind: str
    values: tuple[str, ...] = ()
    date_format: str = ""
    # Each distinct token's code; where it first stood; and the rows that name a value, with their codes.
    tokens: dict[str, int] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    codes: list[int] = field(default_factory=list)

    def take(self, token: str, row: int, line: int) -> None:
        if (code := self.tokens.get(token)) is None:
            code = self.tokens[token] = len(self.lines)
            self.lines.append(line)
        self.rows.append(row)
        self.codes.append(code)

    def _spellings(self, words: list[str]) -> list[str | None]:
        """Each word's spelling as a cell, or None for a word that the attribute cannot take."""
        if self.kind in _NUMBERS:
            words = [re.sub(r"(?<=[\d.])[dDfF]$", "", word.strip()) for word in words]
            are_bad = np.isnan(parse_numbers([word.replace(",", "!") for word in words]))
            return [
                None if bad and word not in (*INFINITIES, "NaN") else word
                for word, bad in zip(words, are_bad, strict=True)
            ]
        if self.kind == "date":
            try:
                dates = pd.to_datetime(
                    pd.Series(words, dtype=object), format=self.date_format, errors="coerce", utc=True
                )
            except (ValueError, re.error):
                return [None] * len(words)
            is_zoned = "%z" in self.date_format.lower()
            has_day = re.search("%[YymbBdj]", self.date_format)
            dates = dates if is_zoned else dates.dt.tz_localize(None)
            return [None if pd.isna(date) else str(date if has_day else date.time()) for date in dates]
        declared = set(self.values)
        return [word if self.kind == "string" or word in declared else None for word in words]

    def cells(self, n_rows: int) -> Cells:
        """The attribute's cells. Where a sparse row omits one, it is 0 or the first declared value."""
        words = list(map(_value, self.tokens))
        spellings = [
            "?" if token == "?" else word
            for token, word in zip(self.tokens, self._spellings(words), strict=True)
        ]
        if None in spellings:
            bad = spellings.index(None)
            problem = msg("{value:q} does not suit the attribute {name:q}.", value=words[bad], name=self.name)
            raise _refusal(self.lines[bad], problem)
        zero = {"nominal": (*self.values, "?")[0], "date": "1970-01-01", "string": "?"}.get(self.kind, "0")
        codes = np.full(n_rows, len(spellings), np.int32)
        codes[self.rows] = self.codes
        cells = Cells.of(codes, [*map(str, spellings), zero])[:]
        return replace(
            cells, is_category=self.kind in ("nominal", "string"), has_true_numbers=self.kind in _NUMBERS
        )


def _attribute(line: int, tokens: list[str], lines: Lines) -> _Attribute:
    if len(tokens) < 3:
        raise _refusal(line, msg("An attribute needs a name and a type."))
    name = _value(tokens[1])
    kind = tokens[2].lower()
    if kind == "{" and "}" in tokens:
        return _Attribute(name, "nominal", tuple(map(_value, tokens[3 : tokens.index("}")])))
    if kind == "date":
        return _Attribute(
            name, kind, date_format=_date_format(_value(tokens[3]) if tokens[3:] else _ISO, line)
        )
    if kind == "relational":
        next(
            (
                None
                for _, inner in lines
                if inner[0].lower() == "@end" and list(map(_value, inner[1:2])) == [name]
            ),
            None,
        )
    elif kind not in (*_NUMBERS, "string"):
        raise _refusal(
            line,
            msg("The attribute {name:q} has no known type, or its list of values does not end.", name=name),
        )
    return _Attribute(name, kind)


def _header(lines: Lines) -> tuple[list[_Attribute], Lines]:
    attributes: list[_Attribute] = []
    line = next(lines)[0]
    for line, tokens in lines:
        if tokens[0].lower() == "@data" and attributes:
            return attributes, chain([(line, tokens[1:])] if tokens[1:] else [], lines)
        if tokens[0].lower() != "@attribute":
            break
        attributes.append(_attribute(line, tokens, lines))
        limits.COLUMNS.check(len(attributes))
    raise _refusal(line, msg("After @relation come the @attribute lines, and then @data."))


def _sparse_cells(line: int, tokens: list[str], width: int) -> Iterator[tuple[int, str]]:
    places = [int(token) if re.fullmatch(r"[0-9]{1,9}", token) else width for token in tokens[1:-1:2]]
    if (
        tokens[-1] != "}"
        or len(tokens) % 2
        or places != sorted(set(places))
        or max(places, default=0) >= width
    ):
        raise _refusal(
            line, msg("A sparse row lists attribute numbers in rising order, each with a value, in braces.")
        )
    return zip(places, tokens[2:-1:2], strict=True)


def read_arff(text: str) -> Grid:
    attributes, lines = _header(_lines(text))
    width = len(attributes)
    n_rows = 0
    weights = _Attribute(free_name(WEIGHTS, [attribute.name for attribute in attributes]), "numeric")
    for line, tokens in lines:
        has_weight = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
        weights.take(tokens[-2] if has_weight else "1", n_rows, line)
        tokens = tokens[:-3] if has_weight else tokens
        if tokens[0] != "{" and (len(tokens) != width or "{" in tokens or "}" in tokens):
            problem = msg(
                "The row has {found} values, but there are {width} attributes.",
                found=len(tokens),
                width=width,
            )
            raise _refusal(line, problem)
        for place, token in _sparse_cells(line, tokens, width) if tokens[0] == "{" else enumerate(tokens):
            attributes[place].take(token, n_rows, line)
        n_rows += 1
        check_size(n_rows, width)
    is_weighted = any(token not in ("1", "1.0") for token in weights.tokens)
    kept = [
        *[weights] * is_weighted,
        *(attribute for attribute in attributes if attribute.kind != "relational"),
    ]
    bags = [attribute.name for attribute in attributes if attribute.kind == "relational"]
    warning = msg(
        "These columns hold lists, records or bytes, so they are left out: {columns:q}.", columns=bags
    )
    return Grid(
        tuple(attribute.cells(n_rows) for attribute in kept),
        np.arange(1, n_rows + 1),
        "ARFF",
        tuple(attribute.name for attribute in kept),
        weights=weights.name if is_weighted else None,
        warnings=(warning,) if bags else (),
    )
