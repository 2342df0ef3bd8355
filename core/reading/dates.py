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

_WORDS_SAMPLED = 12
_PLAIN_ISO = r"^[1-9]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"


class Dates(NamedTuple):
    """The dates or times that some words hold, as seconds since 1970, and how they were written."""

    seconds: Floats  # NaN for a word that is no date in the column's format
    notation: DateNotation
    guessed_from: str | None = None  # a date whose day and month could be the other day_first round
    offsets: Floats | None = None  # of the zones, in seconds east of UTC


def _is_plainly_a_date(word: str, parts: dict[str, str]) -> bool:
    """Whether a word is a date even if undeclared, unlike 1.2.10, codes such as 10-12-14, or bare digits."""
    if "mark" in parts and len(parts["year"]) == 2:
        return parts["mark"] == "/" or (parts["mark"] == "." and len(parts["one"] + parts["other"]) == 4)
    return bool(parts) and not word.isdigit()


def looks_like_a_date(word: str) -> bool:
    parts = moment_parts(word)
    return _is_plainly_a_date(word, parts) and any(
        moment_of(parts, day_first) is not None for day_first in (True, False)
    )


def mostly_dates(words: Words) -> bool:
    """Whether more than half of the first few words look like dates."""
    sample = as_words(words)[:_WORDS_SAMPLED].to_pylist()
    return 2 * sum(map(looks_like_a_date, sample)) > len(sample)


def notation_of(seconds: Floats, **fields: Any) -> DateNotation:
    """Make a date notation with these fields. It shows the time of day only if some moment has one."""
    has_times = np.any(seconds[~np.isnan(seconds)] % DAY)
    return DateNotation(**{"shows": "datetime" if has_times else "date", **fields})


def _seconds(
    parts: Sequence[dict[str, str]], day_first: bool, first_year: int | None = None, to_utc: bool = False
) -> Floats:
    return np.array([moment_of(fields, day_first, first_year, to_utc) for fields in parts], np.float64)


def first_year_of(years: Collection[int], this_year: int) -> int:
    """Choose the first of the hundred years in which a column's two-digit years lie.

    The latest year is followed by a wide gap, and is not far from this one, least of all in the future.
    """
    ordered = sorted(set(years))
    gaps = np.diff([*ordered, ordered[0] + 100]).tolist()
    options = []
    for year, gap in zip(ordered, gaps, strict=True):
        most_recent = this_year - (this_year - year) % 100
        for latest in (most_recent, most_recent + 100):
            if latest + gap > this_year:
                # A year ahead counts ten times as much as a year back.
                distance = max(latest - this_year, (this_year - latest) / 10)
                options.append((gap - distance, latest, gap))
    _, latest, gap = max(options)
    return max(latest + gap // 2, this_year) - 99


def _parts_in_one_layout(texts: Sequence[str], is_declared: bool) -> tuple[list[dict[str, str]], bool]:
    """Split each text into the fields of a date, and say whether they are dates and not just times of day.

    A text that does not fit the layout of the first date gets no fields.
    """
    all_parts = list(map(moment_parts, texts))
    first = next((parts for parts in all_parts if parts), None)
    has_dates = first is None or "year" in first
    has_mark = first is not None and "mark" in first

    def fits(word: str, parts: dict[str, str]) -> bool:
        if ("year" in parts) != has_dates:
            return False
        return is_declared or (("mark" in parts) == has_mark and _is_plainly_a_date(word, parts))

    fitting = [parts if fits(word, parts) else {} for word, parts in zip(texts, all_parts, strict=True)]
    return fitting, has_dates


def _guess_day_first(
    texts: Sequence[str], all_parts: Sequence[dict[str, str]], mark: str, usually_day_first: bool
) -> tuple[bool, str | None]:
    """Decide whether dates such as 05/03/2024 put the day first: in the order that makes more of them valid.

    If that is only a guess, also give a date that the other order would change.
    """
    by_day = _seconds(all_parts, day_first=True)
    by_month = _seconds(all_parts, day_first=False)
    advantage = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
    if advantage:
        return advantage > 0, None
    differ = np.abs(by_day - by_month) > 0
    guessed_from = texts[int(differ.argmax())] if mark != "." and differ.any() else None
    return usually_day_first or mark != "/", guessed_from


def parse_dates(
    words: Words, day_first: bool | None, usually_day_first: bool, is_declared: bool, trained: object = None
) -> Dates:
    """Parse words as dates. A column that a spreadsheet half converted is trusted only if it is declared.

    If `day_first` is None, the dates decide, and `usually_day_first` breaks a tie. `trained` is the column's
    notation in training, if this is a table to test or predict.
    """
    words = as_words(words)
    if len(words) > _WORDS_SAMPLED and matches(words, _PLAIN_ISO).all():
        with suppress(pa.ArrowInvalid):
            seconds = np.asarray(words.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
            return Dates(seconds, notation_of(seconds))
    texts = words.to_pylist()
    all_parts, has_dates = _parts_in_one_layout(texts, is_declared)
    known = trained if isinstance(trained, DateNotation) else DateNotation()
    to_utc = bool(known.to_utc)
    short_years = [int(parts["year"]) for parts in all_parts if len(parts.get("year", "")) == 2]
    first_year = known.first_year or None
    if short_years and not first_year:
        first_year = first_year_of(short_years, date.today().year)
    mark = next((parts["mark"] for parts in all_parts if "mark" in parts), None)
    guessed_from = None
    if mark and day_first is None:
        day_first, guessed_from = _guess_day_first(texts, all_parts, mark, usually_day_first)
    seconds = _seconds(all_parts, bool(day_first), first_year, to_utc)

    fields: dict[str, Any] = {"first_year": first_year, "to_utc": known.to_utc}
    offsets = None
    if any("zone" in parts for parts in all_parts):
        fields["is_utc" if to_utc else "has_zone"] = True
        offsets = np.round(seconds - _seconds(all_parts, bool(day_first), first_year, to_utc=True))
    if not has_dates:
        fields["shows"] = "time"
    if mark:
        fields |= {"mark": mark, "day_first": day_first}
    return Dates(
        seconds if has_dates else seconds % DAY, notation_of(seconds, **fields), guessed_from, offsets
    )
