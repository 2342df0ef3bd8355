"""A model's classes in the type that its training column had."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

_TRUTHS = {"true": True, "false": False}


def type_name(column: "pd.Series[Any]") -> str:
    """The name of the type of a column's values, even if they are held as objects or categories."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype == "str":
        return "str"
    values = pd.Index(column.dropna().unique().tolist())
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb"
    return str(column.dtype if is_plain else values.dtype) if values.dtype.kind in "iufbM" else "str"


def in_type(classes: Sequence[str], name: str | None) -> "pd.Index[Any]":
    """The classes in the named type, or else as pandas would read a CSV file. Bins and groups stay text."""
    texts = pd.Index(list(classes), dtype="str")
    if name in (None, "bool") and {label.lower() for label in classes} <= _TRUTHS.keys():
        return pd.Index([_TRUTHS[label.lower()] for label in classes])
    with suppress(ValueError, TypeError, OverflowError):
        if name and name.startswith("datetime"):
            return pd.to_datetime(texts, format="ISO8601")
        if (
            name != "str"
            and (numbers := pd.Index(pd.to_numeric(list(classes)))).is_unique
            and not numbers.hasnans
        ):
            return numbers.astype(name or numbers.dtype)
    return texts
