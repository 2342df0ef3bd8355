"""A model's classes in the type that its training column had."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

_TRUTHS = {"true": True, "false": False}


def type_name(column: "pd.Series[Any]") -> str:
    """Name the type of a column's values, such as "int64", even if they are held as objects or categories."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype == "str":
        return "str"
    values = pd.Index(column.dropna().unique().tolist())
    if values.dtype.kind not in "iufbM":  # neither numbers, nor booleans, nor dates
        return "str"
    is_numpy_number = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb"
    return str(column.dtype if is_numpy_number else values.dtype)


def typed_classes(classes: Sequence[str], name: str | None) -> "pd.Index[Any]":
    """Convert the classes' labels to the type with this `name`, which `type_name` gave.

    Without a name, read them as pandas would read a CSV file. Bins and groups stay text.
    """
    texts = pd.Index(list(classes), dtype="str")
    if name in (None, "bool") and {label.lower() for label in classes} <= _TRUTHS.keys():
        return pd.Index([_TRUTHS[label.lower()] for label in classes])
    with suppress(ValueError, TypeError, OverflowError):
        if name and name.startswith("datetime"):
            return pd.to_datetime(texts, format="ISO8601")
        if name != "str":
            numbers = pd.Index(pd.to_numeric(list(classes)))
            if numbers.is_unique and not numbers.hasnans:
                return numbers.astype(name or numbers.dtype)
    return texts
