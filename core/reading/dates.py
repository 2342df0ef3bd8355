"""A column of dates or times. Day and month stand in one order throughout."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gainly.core.reading.numbers import Words, as_words, matches
from gainly.core.support.arrays import Floats
from gainly.core.values.notations import DAY, DateNotation
from gainly.core.values.timestamps import moment_of, moment_parts

_SAMPLE = 12
_PLAIN_ISO = r"^[1-9]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"


class Dates(NamedTuple):
    seconds: Floats  # NaN for a word that is no date in the column's format
    notation: DateNotation
    guessed_from: str | None = None  # a date whose day and month could be the other way round
    offsets: Floats | None = None  # of the zones, in seconds east of UTC


def _is_plainly_a_date(word: str, parts: dict[str, str]) -> bool:
    """Whether a word is a date even if undeclared, unlike 1.2.10, codes such as 10-12-14, or bare digits."""
    if "mark" in parts and len(parts["year"]) == 2:
        return parts["mark"] == "/" or (parts["mark"] == "." and len(parts["one"] + parts["other"]) == 4)
    return bool(parts) and not word.isdigit()


def looks_like_a_date(word: str) -> bool:
    parts = moment_parts(word)
    return _is_plainly_a_date(word, parts) and any(moment_of(parts, way) is not None for way in (True, False))


def mostly_dates(words: Words) -> bool:
    sample = as_words(words)[:_SAMPLE].to_pylist()
    return 2 * sum(map(looks_like_a_date, sample)) > len(sample)


def notation_of(seconds: Floats, **keys: Any) -> DateNotation:
    has_times = np.any(seconds[~np.isnan(seconds)] % DAY)
    return DateNotation(**{"shows": "datetime" if has_times else "date", **keys})


def _kind(parts: dict[str, str]) -> tuple[bool, bool]:
    return "mark" in parts, "year" in parts


def _seconds(
    parts: Sequence[dict[str, str]], day_first: bool, first_year: int | None = None, to_utc: bool = False
) -> Floats:
    return np.array([moment_of(fields, day_first, first_year, to_utc) for fields in parts], np.float64)


def first_year_of(years: Collection[int], this_year: int) -> int:
    """Where the hundred years begin in which years of two digits lie.

    The latest year is followed by a wide gap, and is not far from this one, least of all in the future.
    """
    ordered = sorted(set(years))
    gaps = np.diff([*ordered, ordered[0] + 100]).tolist()
    options = [
        (gap - max(last - this_year, (this_year - last) / 10), last, gap)
        for year, gap in zip(ordered, gaps, strict=True)
        for last in (this_year - (this_year - year) % 100 + century for century in (0, 100))
        if last + gap > this_year
    ]
    _, last, gap = max(options)
    return max(last + gap // 2, this_year) - 99


def parse_dates(
    words: Words, day_first: bool | None, usually_day_first: bool, is_declared: bool, trained: object = None
) -> Dates:
    """Parse words as dates. A column that a spreadsheet half converted is trusted only if it is declared."""
    words = as_words(words)
    if len(words) > _SAMPLE and matches(words, _PLAIN_ISO).all():
        with suppress(pa.ArrowInvalid):
            seconds = np.asarray(words.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
            return Dates(seconds, notation_of(seconds))
    texts = words.to_pylist()
    parts = list(map(moment_parts, texts))
    usual = next((_kind(fields) for fields in parts if fields), (False, True))
    parts = [
        fields
        if _kind(fields)[1] == usual[1]
        and (is_declared or (_kind(fields) == usual and _is_plainly_a_date(word, fields)))
        else {}
        for word, fields in zip(texts, parts, strict=True)
    ]
    known = trained if isinstance(trained, DateNotation) else DateNotation()
    has_zone = any("zone" in fields for fields in parts)
    to_utc = bool(known.to_utc)
    years = [int(fields["year"]) for fields in parts if len(fields.get("year", "")) == 2]
    first_year = known.first_year or (first_year_of(years, date.today().year) if years else None)
    keys: dict[str, Any] = {"first_year": first_year, "to_utc": known.to_utc}
    keys |= {"is_utc" if to_utc else "has_zone": True} if has_zone else {}
    keys |= {} if usual[1] else {"shows": "time"}
    mark = next((fields["mark"] for fields in parts if "mark" in fields), None)
    guessed_from = None
    if mark and day_first is None:
        by_day = _seconds(parts, True)
        by_month = _seconds(parts, False)
        advantage = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
        day_first = advantage > 0 if advantage else usually_day_first or mark != "/"
        if not advantage and mark != "." and (differ := np.abs(by_day - by_month) > 0).any():
            guessed_from = texts[differ.argmax()]
    seconds = _seconds(parts, bool(day_first), first_year, to_utc)
    offsets = np.round(seconds - _seconds(parts, bool(day_first), first_year, True)) if has_zone else None
    keys |= {"mark": mark, "day_first": day_first} if mark else {}
    return Dates(seconds if usual[1] else seconds % DAY, notation_of(seconds, **keys), guessed_from, offsets)
