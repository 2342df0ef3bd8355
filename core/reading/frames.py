"""Take any DataFrame as a table, under the same rules for cells as a file."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.reading.cells import Typing, cells_of_series, clean, spell_value, without_markers
from gainly.core.reading.column_types import typed
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.table import Column, Table, place_in_row
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import msg


def names_of(frame: pd.DataFrame) -> list[str]:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"The table must be a pandas DataFrame, not {type(frame).__name__}.")
    names = [clean(str(name)) for name in frame.columns.tolist()]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise GainlyError(msg("Several columns are called {names:q}. Rename them.", names=twice))
    return names


def blanked(frame: pd.DataFrame, names: list[str], unused: Collection[str]) -> pd.DataFrame:
    """With one value in each unused column, of its type, so that nothing in them can be refused."""
    frame = frame.copy(deep=False)
    for position, name in enumerate(names):
        if name in unused:
            is_number, zeros = frame.dtypes.iloc[position].kind in "iuf", np.zeros(len(frame), np.int8)
            frame.isetitem(
                position, zeros if is_number else pd.Categorical.from_codes(zeros, pd.Index(["-"]))
            )
    return frame


def _column(name: str, series: "pd.Series[Any]", typing: Typing, usual: str) -> Column:
    dtype, place = series.dtype, partial(place_in_row, name)
    if dtype.kind not in "iuf":
        try:
            cells = cells_of_series(series)
        except TypeError as error:
            problem = msg(
                "The column {column:q} must hold plain values ({reason}).", column=name, reason=str(error)
            )
            raise GainlyError(problem) from error
        return typed(cells, typing, usual if usual == "." else detect_decimal([cells], None, usual)[0], place)
    if dtype.kind != "f" and isinstance(dtype, np.dtype):
        return without_markers(np.asarray(series.values), typing.markers)
    numbers = series.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax())
        raise GainlyError(msg("{place} is infinite. Correct or blank the cell.", place=place(row)))
    return without_markers(numbers, typing.markers)


def table_of_frame(
    frame: pd.DataFrame, names: list[str], typings: Mapping[str, Typing], decimal: str = "."
) -> Table:
    """The columns that have a typing. Numbers stay numbers, even where a category is asked for.

    Text is read with the training table's `decimal` mark, unless it plainly has a point.
    """
    by_position = frame.set_axis(range(len(names)), axis=1)  # Much quicker to walk than Arrow-backed names.
    columns = {
        name: _column(name, series, typings[name], decimal)
        for name, (_, series) in zip(names, by_position.items(), strict=True)
        if name in typings
    }
    orders = {
        name: tuple(map(spell_value, dtype.categories.tolist()))
        for name, dtype in zip(names, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    return Table(columns, len(frame), decimal=frame.attrs.get("decimal", "."), orders=orders)
