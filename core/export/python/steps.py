"""The steps of `models/reading_steps.py` for one cell. An exported file holds a copy of those that it needs.

Each takes a value that is not missing, and gives the next one, or None for a missing value.
The functions are copied as source, so they may use only what predict.py.jinja imports or defines, and the
modules that `_MODULES` in program.py names for them.
"""

import math
import re
import unicodedata
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from gainly.core.values.amounts import amount_parts
from gainly.core.values.durations import duration_of
from gainly.core.values.spellings import loosely
from gainly.core.values.timestamps import moment_of, moment_parts

NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?"


def trim(value: Any, padding: str) -> Any:
    """Give a number or trimmed text, whatever type pandas or numpy has made of the cell."""
    kind = type(value).__name__
    if kind in ("float32", "float16"):  # It means the decimal that it prints as.
        value = float(str(value))
    elif kind in ("bool", "bool_"):
        return bool(value)
    elif kind == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    elif kind == "Period":
        value = value.start_time
    if value is None or kind in ("NAType", "NaTType") or (kind == "datetime64" and str(value) == "NaT"):
        return None
    if isinstance(value, (int, float, Decimal)) or kind.startswith(("int", "uint")):
        return None if math.isnan(value) else value
    return unicodedata.normalize("NFC", str(value).strip(padding))


def missing_if(value: Any, markers: list[Any]) -> Any:
    return None if value in markers else value


def missing_within(value: float, low: float, high: float) -> float | None:
    return None if low <= value <= high else value


def is_ticked(values: list[Any], option: str, separator: str) -> str:
    """Say whether a list of ticked options, such as Bus;Train, has this one."""
    text = values[0] if isinstance(values[0], str) else f"{values[0]:g}"
    listed = text.replace(separator + " ", separator).replace(" " + separator, separator)
    return "yes" if option in listed.split(separator) else "no"


def read_number(value: Any, decimal: str, unit: str, words: dict[str, float]) -> float:
    """Read a number such as 1,200 or ($5). 35% is 35."""
    if not isinstance(value, str):
        return float(value)
    if value in words:
        return words[value]
    if re.fullmatch("[-+\u2212]?(inf|Inf|INF|[iI]nfinity|\u221e)", value):
        return -math.inf if value[0] in "-\u2212" else math.inf
    plain, prefix, suffix = amount_parts(value) or (value, "", "")
    # Refuse another unit than the column's. In a column without one, refuse only percent and per mille.
    if prefix + suffix not in ("", unit) and (unit or suffix in ("%", "\u2030")):
        raise ValueError(f"has another unit than {value!r}")
    marks = "[ \xa0\u2009\u202f'\u2019" + ("." if decimal == "," else ",") + "]"
    # The marks must group the digits in threes, or as in the Indian 12,34,567.
    if re.fullmatch(rf"[+-]?[1-9](\d{{0,2}}|\d?(,\d\d)+)({marks}\d{{3}})+([{decimal}]\d*)?", plain):
        plain = re.sub(marks, "", plain)
    plain = plain.replace(decimal, ".")
    if not re.fullmatch(NUMBER, plain):
        raise ValueError(f"must hold numbers, not {value!r}")
    return float(plain)


def read_date(
    value: Any, day_first: bool | None = None, first_year: int | None = None, in_utc: bool = False
) -> float:
    """Read a date or a time of day as seconds since 1970."""
    parts = moment_parts(str(value).removesuffix(".0"))
    if "mark" in parts and day_first is None:
        raise ValueError(f"needs the year first, as in 2024-12-31, not {value!r}")
    seconds = moment_of(parts, bool(day_first), first_year, in_utc)
    if seconds is None:
        raise ValueError(f"must hold dates, not {value!r}")
    return seconds if "year" in parts else seconds % 86400


def read_duration(value: Any) -> float:
    """Read a length of time as seconds."""
    seconds = duration_of(value) if isinstance(value, str) else float(value)
    if seconds is None:
        raise ValueError(f"must hold durations, not {value!r}")
    return seconds


def derive(values: list[float], operation: str, is_of_dates: bool) -> float | None:
    """Compute a column from others. A ratio to zero is missing, and two dates differ by days."""
    if len(values) == 1:  # a part of a date
        moment = datetime(1970, 1, 1) + timedelta(seconds=values[0])
        return moment.isoweekday() if operation == "weekday" else int(getattr(moment, operation))
    first, second = values
    if operation == "ratio":
        result = first / second if second else math.nan
    elif operation == "difference":
        result = (first - second) / (86400 if is_of_dates else 1)
    else:
        result = first + second if operation == "sum" else first * second
    return None if math.isnan(result) else result


def restore_cuts(value: float, cuts: dict[float, float]) -> float:
    """A 32-bit 2.2 arrives as 2.200000047683716. Where 2.2 is a cut, read that as 2.2."""
    return cuts.get(value, value)


def match_loosely(value: Any, known: list[str], loose_spellings: dict[str, str]) -> Any:
    """Give the known spelling of text that differs from it only by case or punctuation."""
    if not isinstance(value, str) or value in known:
        return value
    return loose_spellings.get(loosely(value), value)


def look_up(
    value: Any,
    by_stored_number: dict[float, str | None],
    by_spelling: dict[str, str | None],
    by_value: dict[Decimal, str | None],
    otherwise: str,
) -> str | None:
    """Give a category's label. The empty label stands for one that training never saw."""
    if not isinstance(value, (str, bool)) and value in by_stored_number:
        return by_stored_number[value]
    text = str(value)
    if text in by_spelling:
        return by_spelling[text]
    if re.fullmatch(NUMBER, text):  # 3.0 is the category 3.
        return by_value.get(Decimal(text), otherwise)
    return otherwise
