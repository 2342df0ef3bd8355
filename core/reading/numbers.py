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
_SPACES = " \xa0\u2009\u202f'’"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NUMBER_LIKE = re.compile(rf"[\d.,eE+−{_SPACES}-]+")
_MAYBE_AN_AMOUNT = r"^[^\p{Nd}]{0,7}[\p{Nd}-].{0,60}$"
_FEW_WORDS = 300  # So few are ruled out sooner than Arrow compiles a pattern.
_WORDS_SAMPLED = 10_000
Words: TypeAlias = pa.Array | Sequence[str]


def as_words(words: Words) -> pa.Array:
    return words if isinstance(words, pa.Array) else pa.array(words, pa.string())


def matches(words: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(words, pattern), dtype=bool)


def all_digits(words: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(words)).as_py())


def are_plain(words: pa.Array, decimal: str) -> bool:
    """Whether the first words are bare numbers with that decimal mark, unlike 1,200 or 5% or inf."""
    return bool(matches(words[:_WORDS_SAMPLED], _PLAIN.replace(r"\.", f"[{decimal}]")).all())


def parse_numbers(words: Words, decimal: str = ".") -> Floats:
    """Each word's bare, finite number, or NaN. Thousands may be grouped with spaces or the other mark."""
    if len(words) < _FEW_WORDS:
        listed = words.to_pylist() if isinstance(words, pa.Array) else words
        if not any(map(_NUMBER_LIKE.fullmatch, listed)):
            return np.full(len(words), np.nan)
    words = as_words(words)
    are_whole = all_digits(words)
    if not are_whole and (decimal == "," or not matches(words, _PLAIN).all()):
        grouping = "." if decimal == "," else ","
        words = pc.replace_substring(words, "−", "-")
        grouped = matches(words, rf"^[+-]?[1-9]\d{{0,2}}([{grouping}{_SPACES}]\d{{3}})+([{decimal}]\d*)?$")
        grouped |= matches(words, r"^[+-]?[1-9]\d?(,\d\d)+,\d{3}(\.\d*)?$") & (decimal == ".")  # as in India
        words = pc.if_else(grouped, pc.replace_substring_regex(words, f"[{grouping}{_SPACES}]", ""), words)
        if decimal == ",":
            words = pc.replace_substring(pc.replace_substring(words, ".", "!"), ",", ".")
        words = pc.if_else(matches(words, _PLAIN), words, "nan")
    numbers = np.array(pc.cast(words, pa.float64()))
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def without_units(words: Words) -> list[str]:
    return [parts[0] if (parts := amount_parts(word)) else word for word in as_words(words).to_pylist()]


class Amounts(NamedTuple):
    numbers: Floats  # NaN for a word, and for a number in another unit than the column's
    notation: Notation = PLAIN


def parse_amounts(words: Words, decimal: str = ".", known: Notation | None = None) -> Amounts:
    """Parse numbers with units. The column's unit is the commonest, unless it is `known` from training."""
    words = as_words(words)
    numbers = parse_numbers(words, decimal)
    if not (is_other := np.isnan(numbers)).any():
        return Amounts(numbers, known or PLAIN)
    is_bare = ~is_other
    others = words.filter(is_other)
    places = np.flatnonzero(is_other)
    texts = others.to_pylist()
    numbers[places] = [INFINITIES.get(word, np.nan) for word in texts]
    may_be = matches(others, _MAYBE_AN_AMOUNT) if len(texts) > _FEW_WORDS else np.ones(len(texts), bool)
    found = {int(places[i]): parts for i in np.flatnonzero(may_be) if (parts := amount_parts(texts[i]))}
    if not found:
        return Amounts(numbers, known or PLAIN)
    units = pd.Series([parts[1:] for parts in found.values() if any(parts[1:])], dtype=object)
    notation = Notation(*units.value_counts().index[0]) if len(units) else PLAIN
    # To a tree that learned from bare numbers, 5% could be 5 or 0.05.
    notation = known if known and (known.unit or notation.is_share) else notation
    found = {place: parts for place, parts in found.items() if "".join(parts[1:]) in ("", notation.unit)}
    numbers[list(found)] = parse_numbers([parts[0] for parts in found.values()], decimal)
    if notation.is_share and len(units) and not known:
        numbers[is_bare & (numbers != 0)] = np.nan
    return Amounts(numbers, notation)


def as_printed(numbers: Numbers) -> Floats:
    """Widen short floats to the decimals that they print as: 0.1, and not 0.10000000149."""
    wide = numbers.astype(np.float64)
    if numbers.dtype.itemsize >= 8 or np.all((wide == np.floor(wide)) & (np.abs(wide) < 2048)):
        return wide
    if numbers.dtype.itemsize == 2:
        return numbers.astype(str).astype(np.float64)
    return np.asarray(pa.array(numbers).cast(pa.string()).cast(pa.float64()))


def widened_cuts(cuts: Floats) -> dict[float, float]:
    """The cuts that grow on passing through a 32-bit float, by what they become: 2.200000047683716 for 2.2.

    One that becomes a number which people write too, such as a whole one, is left out.
    """
    cuts = cuts[np.abs(cuts) < 2**24]
    short = cuts.astype(np.float32)
    is_widened = (short > cuts) & (short * 8 % 1 != 0)
    if not is_widened.any():
        return {}
    is_widened &= as_printed(short) == cuts
    return dict(zip(short[is_widened].tolist(), cuts[is_widened].tolist(), strict=True))
