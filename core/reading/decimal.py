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

_LEAST_NUMERIC_SHARE = 0.5  # of a column's spellings, for it to count as evidence
_FEW_SPELLINGS = 3  # A column with no more counts as evidence whatever that share.
_IN_DOLLARS = re.compile(r"[-(]?[$£¥￥][^.]*$")  # After these signs, a comma groups thousands.
_PLAIN = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")
_SPELLINGS_SAMPLED = 1000


@dataclass(frozen=True)
class _Evidence:
    """A column's first word that is a number only with a decimal point, only with a comma, or with either."""

    point: str | None
    comma: str | None
    either: str | None
    groups_thousands: bool = False  # The column's other cells suggest it.


def _first_flagged(words: list[str], flags: Flags) -> str | None:
    return words[int(flags.argmax())] if flags.any() else None


def _groups_thousands(column: Cells, bare: list[str]) -> bool:
    """Whether 4.558 is more likely thousands: it is money, or stands among numbers such as 640.

    `bare` holds the column's first spellings without their units.
    """
    lengths = [len(word) for word in bare if word.isdigit() and word != "0"]  # of the whole numbers
    notation = parse_amounts(column.spellings[:_SPELLINGS_SAMPLED]).notation
    is_money = bool(notation.unit) and not notation.is_share and not notation.prefix.endswith(("$", "£"))
    if is_money and (3 in lengths or not lengths):
        return True
    return len(lengths) > 1 and 2 * lengths.count(3) > len(lengths)


def _plain_example_of_a_point(column: Cells) -> str | None:
    """In a column of plain numbers, find one whose point cannot group thousands, such as 2.5.

    This settles most columns, and is much quicker than parsing them with both marks.
    """
    words = column.spellings[:_SPELLINGS_SAMPLED].to_pylist()
    if not all(map(_PLAIN.fullmatch, words)):
        return None
    return next((word for word in words if len(word.partition(".")[2]) not in (0, 3)), None)


def _evidence(columns: Iterable[Cells]) -> Iterator[_Evidence]:
    """Yield evidence of the decimal mark from each column of text that is mostly numbers."""
    for column in columns:
        if column.is_category or column.has_true_numbers or column.are_digits:
            continue
        if example := _plain_example_of_a_point(column):
            yield _Evidence(point=example, comma=None, either=None)
            continue
        has_mark = pc.match_substring_regex(column.spellings, r"\p{Nd}[.,．，]\p{Nd}")
        marked = column.spellings.filter(has_mark)[:_SPELLINGS_SAMPLED]
        if not len(marked):
            continue
        sample = without_units(column.spellings[:_SPELLINGS_SAMPLED])
        is_number = ~np.isnan(parse_numbers(sample, ".")) | ~np.isnan(parse_numbers(sample, ","))
        if is_number.mean() < _LEAST_NUMERIC_SHARE and len(sample) > _FEW_SPELLINGS:
            continue
        words = without_units(marked)
        fits_point = ~np.isnan(parse_numbers(words, "."))
        fits_comma = ~np.isnan(parse_numbers(words, ","))
        fits_either = fits_point & fits_comma
        if fits_either.all() and all(map(_IN_DOLLARS.match, marked.to_pylist())):
            yield _Evidence(point=words[0], comma=None, either=None)
        else:
            yield _Evidence(
                point=_first_flagged(words, fits_point & ~fits_comma),
                comma=_first_flagged(words, fits_comma & ~fits_point),
                either=_first_flagged(words, fits_either),
                groups_thousands=_groups_thousands(column, sample),
            )


def _guessed_mark_warning(example: str, decimal: str) -> Message:
    if decimal in example:
        return msg(
            "The mark in {example:q} was read as the decimal mark. If it is not, set the decimal mark.",
            example=example,
        )
    return msg(
        "The mark in {example:q} was read as a thousands mark. If it is not, set the decimal mark.",
        example=example,
    )


def _guess_decimal(
    example: str, separator: str | None, trained: str | None, groups_thousands: bool
) -> tuple[str, bool]:
    """Choose the decimal mark where every number, like `example`, fits both. Also say whether it is sure."""
    may_be_a_comma = trained != "." and (trained or separator != ",")
    if "." in example and may_be_a_comma and groups_thousands:
        return ",", trained == ","
    if separator == "," and "." in example:
        decimal = "."
    elif trained:
        decimal = trained
    elif separator == ";" and "," in example:
        decimal = ","
    else:
        decimal = "."
    is_sure = decimal == trained or (decimal == "." and separator != ";" and not trained)
    return decimal, is_sure


def detect_decimal(
    columns: Iterable[Cells], separator: str | None, trained: str | None
) -> tuple[str, tuple[Message, ...]]:
    """Return the decimal mark, and a warning if it is a guess. `trained` is the training table's mark."""
    evidence = list(
        _evidence(column for column in columns if trained == "," or not column.are_ticked_numbers)
    )
    points = [column.point for column in evidence if column.point]
    commas = [column.comma for column in evidence if column.comma]
    unclear = [column.either for column in evidence if column.either and not (column.point or column.comma)]
    if points or commas or not unclear:
        decimal = "," if len(commas) > len(points) else "."
        is_sure = not (points and commas)
    else:
        groups_thousands = any(column.groups_thousands for column in evidence)
        decimal, is_sure = _guess_decimal(unclear[0], separator, trained, groups_thousands)
    # Another column may only look like numbers, as versions or lists of answers do. So its evidence never
    # makes 1,250 a thousand without a warning.
    doubtful = [word for word in unclear if decimal not in word or not is_sure]
    if decimal == "," and separator in (",", None) and trained != ",":
        doubtful += commas
    return decimal, tuple(_guessed_mark_warning(word, decimal) for word in doubtful[:1])
