"""Numbers as people write them: with grouped thousands, a unit, brackets or full-width digits."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainly.core.support.arrays import Flags, Floats, Numbers
from gainly.core.values.amounts import amount_parts
from gainly.core.values.notations import PLAIN, Notation

INFINITIES = {
    sign + word: float(sign.replace("−", "-") + "inf")
    for sign in ("", "+", "-", "−")
    for word in ("inf", "Inf", "INF", "infinity", "Infinity", "∞")
}
_SPACES = " \xa0\u2009\u202f'’"  # and apostrophes, all of which may group thousands
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NUMBER_LIKE = re.compile(rf"[\d.,eE+−{_SPACES}-]+")
_MAYBE_AN_AMOUNT = r"^[^\p{Nd}]{0,7}[\p{Nd}-].{0,60}$"
_FEW_WORDS = 300  # Python rules out so few words sooner than Arrow compiles a pattern.
_WORDS_SAMPLED = 10_000
Words: TypeAlias = pa.Array | Sequence[str]


def as_words(words: Words) -> pa.Array:
    return words if isinstance(words, pa.Array) else pa.array(words, pa.string())


def matches(words: pa.Array, pattern: str) -> Flags:
    """Flag the words in which Arrow finds a regular expression."""
    return np.asarray(pc.match_substring_regex(words, pattern), dtype=bool)


def all_digits(words: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(words)).as_py())


def are_plain(words: pa.Array, decimal: str) -> bool:
    """Whether the first words are bare numbers with that decimal mark, unlike 1,200 or 5% or inf."""
    return bool(matches(words[:_WORDS_SAMPLED], _PLAIN.replace(r"\.", f"[{decimal}]")).all())


def _in_plain_form(words: pa.Array, decimal: str) -> pa.Array:
    """Respell numbers as Arrow parses them: ungrouped, and with a decimal point. Other words become "nan"."""
    grouping = "." if decimal == "," else ","
    words = pc.replace_substring(words, "−", "-")
    grouped = matches(words, rf"^[+-]?[1-9]\d{{0,2}}([{grouping}{_SPACES}]\d{{3}})+([{decimal}]\d*)?$")
    grouped |= matches(words, r"^[+-]?[1-9]\d?(,\d\d)+,\d{3}(\.\d*)?$") & (decimal == ".")  # as in India
    words = pc.if_else(grouped, pc.replace_substring_regex(words, f"[{grouping}{_SPACES}]", ""), words)
    if decimal == ",":
        words = pc.replace_substring(words, ".", "!")  # A point that is still there makes it no number.
        words = pc.replace_substring(words, ",", ".")
    return pc.if_else(matches(words, _PLAIN), words, "nan")


def parse_numbers(words: Words, decimal: str = ".") -> Floats:
    """Parse words as finite numbers without units, or NaN. Spaces or the other mark may group thousands."""
    if len(words) < _FEW_WORDS:
        listed = words.to_pylist() if isinstance(words, pa.Array) else words
        if not any(map(_NUMBER_LIKE.fullmatch, listed)):
            return np.full(len(words), np.nan)
    words = as_words(words)
    if not all_digits(words) and (decimal == "," or not matches(words, _PLAIN).all()):
        words = _in_plain_form(words, decimal)
    numbers = np.array(pc.cast(words, pa.float64()))
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def without_units(words: Words) -> list[str]:
    return [parts[0] if (parts := amount_parts(word)) else word for word in as_words(words).to_pylist()]


class Amounts(NamedTuple):
    """The numbers that some words hold, and the notation with their common unit."""

    numbers: Floats  # NaN for a word, and for a number in another unit than the column's
    notation: Notation = PLAIN


def parse_amounts(words: Words, decimal: str = ".", known: Notation | None = None) -> Amounts:
    """Parse numbers with units. The column's unit is the commonest, unless it is `known` from training."""
    words = as_words(words)
    numbers = parse_numbers(words, decimal)
    is_unread = np.isnan(numbers)
    if not is_unread.any():
        return Amounts(numbers, known or PLAIN)
    unread = words.filter(is_unread)
    positions = np.flatnonzero(is_unread)
    texts = unread.to_pylist()
    numbers[positions] = [INFINITIES.get(word, np.nan) for word in texts]

    candidates = (
        np.flatnonzero(matches(unread, _MAYBE_AN_AMOUNT)) if len(texts) > _FEW_WORDS else range(len(texts))
    )
    # The bare number, prefix and suffix of each amount, by its position among the words.
    amounts = {int(positions[i]): parts for i in candidates if (parts := amount_parts(texts[i]))}
    if not amounts:
        return Amounts(numbers, known or PLAIN)
    units = pd.Series(
        [(prefix, suffix) for _, prefix, suffix in amounts.values() if prefix or suffix], dtype=object
    )
    notation = Notation(*units.value_counts().index[0]) if len(units) else PLAIN
    # A percent sign is refused if training had none: to a tree of bare numbers, 5% could be 5 or 0.05.
    if known and (known.unit or notation.is_share):
        notation = known
    in_that_unit = {
        position: bare
        for position, (bare, prefix, suffix) in amounts.items()
        if prefix + suffix in ("", notation.unit)
    }
    numbers[list(in_that_unit)] = parse_numbers(list(in_that_unit.values()), decimal)
    if notation.is_share and len(units) and not known:
        numbers[~is_unread & (numbers != 0)] = np.nan  # Among percentages, a bare 0.5 could be 0.5% or 50%.
    return Amounts(numbers, notation)


def as_printed(numbers: Numbers) -> Floats:
    """Widen short floats to the decimals that they print as: 0.1, and not 0.10000000149."""
    wide = numbers.astype(np.float64)
    # Even 16 bits hold the whole numbers below 2048 exactly.
    if numbers.dtype.itemsize >= 8 or np.all((wide == np.floor(wide)) & (np.abs(wide) < 2048)):
        return wide
    if numbers.dtype.itemsize == 2:
        return numbers.astype(str).astype(np.float64)
    return np.asarray(pa.array(numbers).cast(pa.string()).cast(pa.float64()))


def widened_cuts(cuts: Floats) -> dict[float, float]:
    """Find the cuts that grow when stored as 32-bit floats. Map what each becomes to the cut itself.

    For example, 2.200000047683716 maps to 2.2. A cut that becomes a number which people write too, such as
    a whole one or another multiple of 1/8, is left out.
    """
    cuts = cuts[np.abs(cuts) < 2**24]
    short = cuts.astype(np.float32)
    is_widened = (short > cuts) & (short * 8 % 1 != 0)
    if not is_widened.any():
        return {}
    is_widened &= as_printed(short) == cuts
    return dict(zip(short[is_widened].tolist(), cuts[is_widened].tolist(), strict=True))
