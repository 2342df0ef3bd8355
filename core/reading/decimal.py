"""Tell a decimal point from a decimal comma."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import Cells
from gainly.core.reading.numbers import parse_amounts, parse_numbers, without_units
from gainly.core.support.arrays import Flags

_MOSTLY = 0.5
_IN_DOLLARS = re.compile(r"[-(]?[$£¥￥][^.]*$")  # After these signs, a comma groups thousands.
_SAMPLE = 1000


@dataclass(frozen=True)
class _Evidence:
    """A column's first word that is a number only with a decimal point, only with a comma, or with either."""

    point: str | None
    comma: str | None
    either: str | None
    groups_thousands: bool = False  # The column's other cells suggest it.


def _first(words: list[str], flags: Flags) -> str | None:
    return words[int(flags.argmax())] if flags.any() else None


def _groups_thousands(column: Cells, bare: list[str]) -> bool:
    """Whether 4.558 is more likely thousands: it is money, or stands among numbers such as 640."""
    whole = [len(word) for word in bare if word.isdigit() and word != "0"]
    notation = parse_amounts(column.spellings[:_SAMPLE]).notation
    is_money = bool(notation.unit) and not notation.is_share and not notation.prefix.endswith(("$", "£"))
    return (is_money and (3 in whole or not whole)) or (len(whole) > 1 and 2 * whole.count(3) > len(whole))


def _evidence(columns: Iterable[Cells]) -> Iterator[_Evidence]:
    """Yield evidence of the decimal mark from each column of text that is mostly numbers."""
    for column in columns:
        if column.is_category or column.has_true_numbers or column.are_digits:
            continue
        marked = column.spellings.filter(pc.match_substring_regex(column.spellings, r"\p{Nd}[.,．，]\p{Nd}"))
        if len(marked):
            sample = without_units(column.spellings[:_SAMPLE])
            numeric = ~np.isnan(parse_numbers(sample, ".")) | ~np.isnan(parse_numbers(sample, ","))
            if numeric.mean() >= _MOSTLY or len(sample) <= 3:
                words = without_units(marked[:_SAMPLE])
                point, comma = (~np.isnan(parse_numbers(words, mark)) for mark in ".,")
                if not (point & comma).all() or not all(map(_IN_DOLLARS.match, marked[:_SAMPLE].to_pylist())):
                    yield _Evidence(
                        _first(words, point > comma),
                        _first(words, comma > point),
                        _first(words, point & comma),
                        _groups_thousands(column, sample),
                    )
                else:
                    yield _Evidence(words[0], None, None)


def _doubt(example: str, decimal: str) -> Message:
    if decimal in example:
        return msg(
            "The mark in {example:q} was read as the decimal mark. If it is not, set the decimal mark.",
            example=example,
        )
    return msg(
        "The mark in {example:q} was read as a thousands mark. If it is not, set the decimal mark.",
        example=example,
    )


def detect_decimal(
    columns: Iterable[Cells], separator: str | None, usual: str | None
) -> tuple[str, tuple[Message, ...]]:
    """Return the decimal mark, and a warning if it is a guess. `usual` is the training table's."""
    found = list(_evidence(columns))
    points = [column.point for column in found if column.point]
    commas = [column.comma for column in found if column.comma]
    unclear = [column.either for column in found if column.either and not (column.point or column.comma)]
    if points or commas or not unclear:
        decimal = "," if len(commas) > len(points) else "."
        is_sure = not (points and commas)
    elif (
        "." in unclear[0]
        and usual != "."
        and (usual or separator != ",")
        and any(column.groups_thousands for column in found)
    ):
        decimal = ","
        is_sure = usual == ","
    else:
        decimal = usual or ("," if separator == ";" and "," in unclear[0] else ".")
        decimal = "." if separator == "," and "." in unclear[0] else decimal
        is_sure = decimal == usual or (decimal == "." and separator != ";" and not usual)
    # Another column may only look like numbers, as versions or lists of answers do. So 1,250 is never taken
    # for a thousand on its word alone.
    doubtful = [word for word in unclear if decimal not in word or not is_sure]
    if decimal == "," and separator in (",", None) and usual != ",":
        doubtful += commas
    return decimal, tuple(_doubt(word, decimal) for word in doubtful[:1])
