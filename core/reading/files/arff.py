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
_NUMERIC_KINDS = ("numeric", "real", "integer")
_ISO = "yyyy-MM-dd'T'HH:mm:ss"
# Java's fields of a date pattern, and C's. A run of letters that is not listed goes by its first letter.
_DATE_FIELDS = {
    "yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "M": "%m", "d": "%d", "D": "%j",
    "H": "%H", "k": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip
Lines = Iterator[tuple[int, list[str]]]  # each line's number, from 1, and its tokens


def is_arff(text: str) -> bool:
    return bool(_OPENING.match(text))


def _refusal(line: int, problem: Message) -> GainlyError:
    return GainlyError(
        msg("The ARFF file cannot be read at line {line:d}. {problem}", line=line, problem=problem)
    )


def _tokenized_lines(text: str) -> Lines:
    """The tokens of each line that has any. Quoted ones keep their quotes."""
    for number, line in enumerate(LINE.finditer(text), 1):
        tokens = _TOKEN.findall(line[0])
        if tokens and tokens[-1][0] == "%":
            tokens.pop()
        if tokens:
            yield number, tokens


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _ESCAPED.get(match[1], match[1])


def _unquoted(token: str) -> str:
    """Give a token's text, without its quotes and with its escapes resolved."""
    match = _QUOTED[token[0]].match(token) if token[:1] in _QUOTED else None
    return _ESCAPE.sub(_unescaped, match[1]) if match else token


def _date_format(pattern: str, line: int) -> str:
    """Translate a date pattern from Java's notation to C's."""

    def translated(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0].strip("'").replace("%", "%%") or "'"
        directive = _DATE_FIELDS.get(match[0]) or _DATE_FIELDS.get(match[1])
        if not directive:
            raise _refusal(
                line, msg("The date format {format:q} has a field that is not known.", format=pattern)
            )
        return directive

    return re.sub(r"([a-zA-Z])\1*|'[^']*'|%", translated, pattern)


@dataclass
class _Attribute:
    """A column of an ARFF file: its declaration, and the tokens that the rows have given it so far."""

    name: str
    kind: str  # "nominal", "string", "date", "relational" or one of `_NUMERIC_KINDS`
    values: tuple[str, ...] = ()  # that a nominal attribute declares
    date_format: str = ""
    tokens: dict[str, int] = field(default_factory=dict)  # each distinct token's code
    lines: list[int] = field(default_factory=list)  # by code, the line on which the token first stood
    rows: list[int] = field(default_factory=list)  # that give a value, which a sparse row need not
    codes: list[int] = field(default_factory=list)  # one for each of those rows

    def take(self, token: str, row: int, line: int) -> None:
        """Record that a row, on this line of the file, has this token."""
        if (code := self.tokens.get(token)) is None:
            code = self.tokens[token] = len(self.lines)
            self.lines.append(line)
        self.rows.append(row)
        self.codes.append(code)

    def _spellings(self, words: list[str]) -> list[str | None]:
        """Each word's spelling as a cell, or None for a word that the attribute cannot take."""
        if self.kind in _NUMERIC_KINDS:
            # Java allows a suffix, as in 1.5f. A comma is spoiled, lest it pass for a thousands mark.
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
        words = list(map(_unquoted, self.tokens))
        spellings = [
            "?" if token == "?" else word
            for token, word in zip(self.tokens, self._spellings(words), strict=True)
        ]
        if None in spellings:
            bad = spellings.index(None)
            problem = msg("{value:q} does not suit the attribute {name:q}.", value=words[bad], name=self.name)
            raise _refusal(self.lines[bad], problem)
        first_value = self.values[0] if self.values else "?"
        omitted = {"nominal": first_value, "date": "1970-01-01", "string": "?"}.get(self.kind, "0")
        codes = np.full(n_rows, len(spellings), np.int32)
        codes[self.rows] = self.codes
        cells = Cells.of(codes, [*map(str, spellings), omitted])[:]
        return replace(
            cells,
            is_category=self.kind in ("nominal", "string"),
            has_true_numbers=self.kind in _NUMERIC_KINDS,
        )


def _skip_relational(name: str, lines: Lines) -> None:
    """Consume the declarations within a relational attribute, up to and including its @end."""
    for _, tokens in lines:
        if tokens[0].lower() == "@end" and len(tokens) > 1 and _unquoted(tokens[1]) == name:
            return


def _parse_attribute(line: int, tokens: list[str], lines: Lines) -> _Attribute:
    """Parse the tokens of an @attribute line. A relational one also consumes its part of `lines`."""
    if len(tokens) < 3:
        raise _refusal(line, msg("An attribute needs a name and a type."))
    name = _unquoted(tokens[1])
    kind = tokens[2].lower()
    if kind == "{" and "}" in tokens:
        return _Attribute(name, "nominal", tuple(map(_unquoted, tokens[3 : tokens.index("}")])))
    if kind == "date":
        pattern = _unquoted(tokens[3]) if len(tokens) > 3 else _ISO
        return _Attribute(name, kind, date_format=_date_format(pattern, line))
    if kind == "relational":
        _skip_relational(name, lines)
    elif kind not in (*_NUMERIC_KINDS, "string"):
        raise _refusal(
            line,
            msg("The attribute {name:q} has no known type, or its list of values does not end.", name=name),
        )
    return _Attribute(name, kind)


def _parse_header(lines: Lines) -> tuple[list[_Attribute], Lines]:
    """Parse the declarations up to @data. Give the attributes, and the lines of data that follow."""
    attributes: list[_Attribute] = []
    line, _ = next(lines)  # @relation
    for line, tokens in lines:
        if tokens[0].lower() == "@data" and attributes:
            row_on_this_line = [(line, tokens[1:])] if len(tokens) > 1 else []
            return attributes, chain(row_on_this_line, lines)
        if tokens[0].lower() != "@attribute":
            break
        attributes.append(_parse_attribute(line, tokens, lines))
        limits.COLUMNS.check(len(attributes))
    raise _refusal(line, msg("After @relation come the @attribute lines, and then @data."))


def _sparse_cells(line: int, tokens: list[str], width: int) -> Iterator[tuple[int, str]]:
    """Parse a sparse row, such as {0 a, 3 b}, into each attribute's position and token."""
    # What is not a position becomes `width`, which is out of range.
    positions = [int(token) if re.fullmatch(r"[0-9]{1,9}", token) else width for token in tokens[1:-1:2]]
    if (
        tokens[-1] != "}"
        or len(tokens) % 2
        or positions != sorted(set(positions))
        or max(positions, default=0) >= width
    ):
        raise _refusal(
            line, msg("A sparse row lists attribute numbers in rising order, each with a value, in braces.")
        )
    return zip(positions, tokens[2:-1:2], strict=True)


def read_arff(text: str) -> Grid:
    """Read ARFF text into a grid. Weights of rows, such as {2}, become a first column, unless all are 1."""
    attributes, lines = _parse_header(_tokenized_lines(text))
    width = len(attributes)
    n_rows = 0
    weights = _Attribute(free_name(WEIGHTS, [attribute.name for attribute in attributes]), "numeric")
    for line, tokens in lines:
        has_weight = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
        weights.take(tokens[-2] if has_weight else "1", n_rows, line)
        tokens = tokens[:-3] if has_weight else tokens
        is_sparse = tokens[0] == "{"
        if not is_sparse and (len(tokens) != width or "{" in tokens or "}" in tokens):
            problem = msg(
                "The row has {found} values, but there are {width} attributes.",
                found=len(tokens),
                width=width,
            )
            raise _refusal(line, problem)
        cells = _sparse_cells(line, tokens, width) if is_sparse else enumerate(tokens)
        for position, token in cells:
            attributes[position].take(token, n_rows, line)
        n_rows += 1
        check_size(n_rows, width)
    is_weighted = any(token not in ("1", "1.0") for token in weights.tokens)
    kept = [attribute for attribute in attributes if attribute.kind != "relational"]
    if is_weighted:
        kept.insert(0, weights)
    left_out = [attribute.name for attribute in attributes if attribute.kind == "relational"]
    warning = msg(
        "These columns hold lists, records or bytes, so they are left out: {columns:q}.", columns=left_out
    )
    return Grid(
        tuple(attribute.cells(n_rows) for attribute in kept),
        np.arange(1, n_rows + 1),
        kind="ARFF",
        names=tuple(attribute.name for attribute in kept),
        weights=weights.name if is_weighted else None,
        warnings=(warning,) if left_out else (),
    )
