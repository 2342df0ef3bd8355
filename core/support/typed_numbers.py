"""Read the numbers that people type. Text that could be meant in two ways is never settled silently."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import (
    DURATIONS,
    PLAIN,
    DateNotation,
    Notation,
    parse_duration,
    parse_moment,
)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
# A number such as 1,000 or 12 345 678.
_GROUPED_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!,?\d)")
# A number such as 1,5, but no part of a list such as 1,5,7.
_DECIMAL_COMMA = re.compile(r"(?<![\d.])(?<!\d,)(\d+),(\d+)(?![\d.]|,\d)")


class AmbiguousNumbers(GainlyError):
    """Typed numbers that can be read in several ways. Each reading is written so as to be unambiguous."""

    def __init__(self, text: str, readings: Sequence[str] = ()) -> None:
        super().__init__(msg("{text:q} can be read in more than one way. Which do you mean?", text=text))
        self.readings = readings


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;、]+", text)


def _parse_number(word: str) -> float:
    if not _NUMBER.fullmatch(word) or math.isinf(float(word)):
        raise GainlyError(msg("{word:q} is not a number. Write numbers such as 0.5, 20, 1000.", word=word))
    return float(word)


def _normalised(text: str) -> str:
    """Replace full-width characters and the typographic minus with their ASCII forms."""
    return unicodedata.normalize("NFKC", text.replace("，", ", ")).replace("−", "-")


def numbers_as_typed(numbers: Iterable[float], notation: Notation = PLAIN) -> str:
    """Write numbers so that `typed_numbers` reads them back."""
    return ", ".join(map(notation.spelled, numbers))


def _parse_date(word: str) -> float:
    moment = parse_moment(word.strip())
    if moment is None:
        raise GainlyError(
            msg(
                "{word:q} is not a clear date. Write dates such as 2024-12-31 or 2024-12-31 09:30.",
                word=word.strip(),
            )
        )
    return moment


def _parse_duration(word: str) -> float:
    duration = parse_duration(word.strip())
    if duration is None:
        raise GainlyError(msg("{text:q} is not a duration. Type one such as 1 h 30 min.", text=word.strip()))
    return duration


def typed_numbers(text: str, notation: Notation = PLAIN) -> list[float]:
    """Parse the numbers in a field on screen, where a comma or a space can also be part of a number."""
    if isinstance(notation, DateNotation):
        return [_parse_date(word) for word in re.split("[,;，、]", text) if word.strip()]
    if notation == DURATIONS:
        return [_parse_duration(word) for word in re.split("[,;，、]", text) if word.strip()]
    plain = _normalised(text).replace(notation.unit, "")
    as_thousands = _GROUPED_THOUSANDS.sub(lambda match: re.sub("[, ]", "", match[0]), plain)
    as_decimals = _DECIMAL_COMMA.sub(r"\1.\2", plain)
    readings = [tuple(map(_parse_number, _words(version))) for version in (as_thousands, as_decimals, plain)]
    as_list = readings[-1]  # Every comma and space separates two numbers.
    other_readings = list(dict.fromkeys(reading for reading in readings if reading != as_list))
    if other_readings:
        raise AmbiguousNumbers(text, [numbers_as_typed(reading) for reading in (*other_readings, as_list)])
    return list(as_list)


def flag_numbers(text: str) -> list[float]:
    """Parse the numbers in a command-line flag, where a comma always separates."""
    # Beside another separator, as in "1,5 2,5", a comma may be meant as a decimal mark.
    mixed_separators = re.search(r"\d,\d", text) and re.search(r"[\d,;]\s+[-+.\d]|;", text)
    leading_zero = re.search(r"\d,0\d", text)  # as in "1,000" or "0,05"
    doubtful = mixed_separators or leading_zero
    if doubtful:
        raise GainlyError(
            msg(
                "{text:q} is unclear near {part:q}. Write a point for decimals, no thousands marks, "
                "and commas between numbers: 0.5,20,1000.",
                text=text,
                part=doubtful.group(),
            )
        )
    return [_parse_number(word) for word in _words(_normalised(text))]
