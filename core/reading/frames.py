"""Take any DataFrame as a table, under the same rules for cells as a file."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gainly.core.i18n.messages import msg
from gainly.core.reading.cells import Typing, cells_of_series, clean, spell_value, without_markers
from gainly.core.reading.column_types import parse_column
from gainly.core.reading.dates import notation_of
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.durations import seconds_of
from gainly.core.reading.numbers import as_printed
from gainly.core.reading.table import Table, TypedColumn, compacted, place_in_row
from gainly.core.reading.typed_columns import table_of
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import DURATIONS, PLAIN, DateNotation, Notation, notation_from

_FEWEST_IN_A_BLOCK = 30  # With fewer neighbouring columns, each is taken by itself.


def as_pandas(table: Any) -> pd.DataFrame | None:
    """A frame of any library, such as polars or Arrow, as one of pandas. None if it is no frame."""
    if isinstance(table, pd.DataFrame):
        return table
    import narwhals

    frame = narwhals.from_native(table, pass_through=True)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    if not isinstance(frame, narwhals.DataFrame):
        return None
    try:  # Whole numbers with gaps stay whole, as in a file.
        return frame.to_arrow().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)  # type: ignore[no-any-return]
    except pa.ArrowException as error:
        raise GainlyError(msg("The table cannot be read ({reason}).", reason=str(error))) from error


def frame_of(table: Any) -> pd.DataFrame:
    """Convert a frame of pandas, polars or Arrow to one of pandas. Anything else raises a `TypeError`."""
    if (frame := as_pandas(table)) is None:
        raise TypeError(
            f"The table must be a DataFrame of pandas, polars or Arrow, not {type(table).__name__}."
        )
    return frame


def names_of(frame: pd.DataFrame) -> list[str]:
    """Give a frame's column names as trimmed text. Repeated names are refused."""
    names = [clean(str(name)) for name in frame.columns.tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GainlyError(msg("Several columns are called {names:q}. Rename them.", names=repeated))
    return names


def with_unused_blanked(frame: pd.DataFrame, names: list[str], unused: Collection[str]) -> pd.DataFrame:
    """Copy a frame with a constant of the same kind in each unused column, so that none can be refused."""
    frame = frame.copy(deep=False)
    for position, name in enumerate(names):
        if name in unused:
            is_number = frame.dtypes.iloc[position].kind in "iuf"
            zeros = np.zeros(len(frame), np.int8)
            frame.isetitem(
                position, zeros if is_number else pd.Categorical.from_codes(zeros, pd.Index(["-"]))
            )
    return frame


def as_frame(table: Table, names: Iterable[str] | None = None) -> pd.DataFrame:
    """The table as a DataFrame, with the file's metadata in `attrs`, where `table_of_frame` finds it."""
    frame = table.frame(names=names)
    notations = {name: table.notations[name].as_dict() for name in frame.columns if name in table.notations}
    without_notation = (name for name in frame.columns if name in table.typed and name not in notations)
    metadata: dict[str, Any] = {
        "notations": notations,
        "row_labels": table.row_labels,
        "weights": table.weights,
        "written_out": [name for name in without_notation if table.typed[name].is_written_out],
        "declared": {name: dict(keys) for name, keys in table.declared.items() if name in frame.columns},
        "decimal": None if table.decimal == "." else table.decimal,
    }
    frame.attrs = {key: value for key, value in metadata.items() if value}
    return frame


def as_parquet(frame: pd.DataFrame) -> bytes:
    """Write a DataFrame as a Parquet file that is read as the same table as the DataFrame itself."""
    plain = frame.set_axis(names_of(frame), axis=1).reset_index(drop=True)
    for name, series in plain.items():
        if series.dtype.kind not in "iufMm" and not isinstance(series.dtype, pd.PeriodDtype):
            cells = cells_of_series(series.map(_hashable) if series.dtype == object else series)
            words = pd.Series(cells.spellings.take(cells.codes).to_pylist(), dtype="str")
            is_ordered = isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered
            order = [clean(spell_value(value)) for value in series.cat.categories] if is_ordered else None
            plain[name] = (
                pd.Categorical(words.mask(words == ""), order, is_ordered) if cells.is_category else words
            )
    plain.attrs = {}
    return plain.to_parquet(index=False)


def _hashable(value: Any) -> Any:
    return value if isinstance(value, Hashable) else str(value)


def notation_in(frame: pd.DataFrame, name: str) -> Notation | None:
    """Give the notation that `as_frame` stored for a column in the frame's `attrs`, or None."""
    keys = frame.attrs.get("notations", {}).get(name)
    return keys and notation_from(keys)


def _parse_as_text(name: str, series: "pd.Series[Any]", typing: Typing, trained_decimal: str) -> TypedColumn:
    """Parse a series by the text of its values, as a file's column is parsed."""
    try:
        cells = cells_of_series(series)
    except TypeError as error:
        problem = msg(
            "The column {column:q} must hold plain values ({reason}).", column=name, reason=str(error)
        )
        raise GainlyError(problem) from error
    decimal = "." if trained_decimal == "." else detect_decimal([cells], None, trained_decimal)[0]
    return parse_column(cells, typing, decimal, partial(place_in_row, name))


def _seconds_since_1970(dates: pd.DatetimeIndex) -> Floats:
    return np.where(dates.isna(), np.nan, dates.to_numpy("datetime64[us]").astype(np.int64) / 1e6)


def _date_column(series: "pd.Series[Any]", stored: Notation | None, trained: Notation | None) -> TypedColumn:
    """Turn a series of timestamps into seconds. `stored` is its notation in the frame's `attrs`.

    Times with a zone count by their own clock, unless the `trained` notation asks for UTC.
    """
    dates = pd.DatetimeIndex(series).as_unit("us")
    fields = stored.as_dict() if isinstance(stored, DateNotation) else {}
    fields |= {"is_utc": False, "to_utc": None}
    in_utc = _seconds_since_1970(dates)
    if dates.tz is None or (isinstance(trained, DateNotation) and trained.to_utc):
        fields["is_utc"] = dates.tz is not None
        return TypedColumn(in_utc, notation_of(in_utc, **fields))
    seconds = _seconds_since_1970(dates.tz_localize(None))
    fields["has_zone"] = True
    return TypedColumn(seconds, notation_of(seconds, **fields), offsets=np.round(seconds - in_utc))


def _typed_series(
    name: str, series: "pd.Series[Any]", typing: Typing, trained_decimal: str, stored: Notation | None
) -> TypedColumn:
    """Give a series its type. It is parsed as text, unless its own type of number or time suits the typing.

    `stored` is the column's notation in the frame's `attrs`.
    """
    if (
        typing.type == "number"
        and series.dtype.kind in "bO"
        and pd.api.types.infer_dtype(series) == "boolean"
    ):
        series = series.astype("boolean").astype("Int8")
    dtype = series.dtype
    if typing.type in (None, "date") or typing.may_be_dates:
        if isinstance(dtype, pd.PeriodDtype):
            return _date_column(series.dt.start_time, stored, typing.trained)
        if dtype.kind == "M":
            return _date_column(series, stored, typing.trained)
    if dtype.kind == "m" and (typing.type in (None, "duration") or typing.may_be_dates):
        return TypedColumn(compacted(seconds_of(series)), DURATIONS)
    if (
        dtype.kind not in "iuf"
        or typing.type in ("date", "duration")
        or typing.labels
        or typing.missing_range
    ):
        return _parse_as_text(name, series, typing, trained_decimal)
    if dtype.kind != "f" and isinstance(dtype, np.dtype):
        numbers = np.asarray(series.values)
    else:
        float_type: Any = getattr(dtype, "numpy_dtype", dtype) if dtype.kind == "f" else np.float64
        numbers = as_printed(series.to_numpy(float_type, na_value=np.nan))
    notation = stored if stored and stored.unit else PLAIN
    return TypedColumn(without_markers(numbers, typing.markers), notation, lacks_unit=not notation.unit)


def _cells_by_column(frame: pd.DataFrame) -> Iterator["Numbers | pd.Series[Any]"]:
    """Yield each column of a frame whose columns are numbered from 0: integers as arrays, others as series.

    Neighbours that pandas holds in one block are taken as that block, since each series takes time to make.
    """
    integer_types = [
        dtype.str if isinstance(dtype, np.dtype) and dtype.kind in "iu" else None for dtype in frame.dtypes
    ]
    for integer_type, group in groupby(range(len(integer_types)), integer_types.__getitem__):
        positions = list(group)
        if integer_type is None:
            yield from (frame[position] for position in positions)
            continue
        first, last = (frame[position].to_numpy() for position in (positions[0], positions[-1]))
        are_one_block = first.base is not None and first.base is last.base
        if len(positions) >= _FEWEST_IN_A_BLOCK and are_one_block:
            yield from frame.iloc[:, positions[0] : positions[-1] + 1].to_numpy().T
        else:
            yield from (frame[position].to_numpy() for position in positions)


def table_of_frame(
    frame: pd.DataFrame, names: list[str], typings: Mapping[str, Typing], decimal: str = "."
) -> Table:
    """Make a table of a frame's columns that have a typing. `names` are those of all its columns.

    Numbers stay numbers, even where a category is asked for. Text is read with the training table's
    `decimal` mark, unless it plainly has a point.
    """
    by_position = frame.set_axis(range(len(names)), axis=1)  # Much quicker to walk than Arrow-backed names.
    by_position.attrs = {}  # Each column would get a deep copy.
    columns = {}
    for name, cells in zip(names, _cells_by_column(by_position), strict=True):
        if (typing := typings.get(name)) is None:
            continue
        stored = notation_in(frame, name)
        needs_converting = (
            stored
            or typing.markers
            or typing.labels
            or typing.missing_range
            or typing.type in ("date", "duration")
        )
        if isinstance(cells, np.ndarray) and not needs_converting:
            columns[name] = TypedColumn(cells, lacks_unit=True)
        else:
            series = pd.Series(cells, copy=False) if isinstance(cells, np.ndarray) else cells
            columns[name] = _typed_series(name, series, typing, decimal, stored)
    for name in columns.keys() & set(frame.attrs.get("written_out", ())):
        columns[name] = replace(columns[name], is_written_out=True)
    orders = {
        name: tuple(clean(spell_value(value)) for value in dtype.categories.tolist())
        for name, dtype in zip(names, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    declared = {
        key: frame.attrs[key]
        for key in ("decimal", "row_labels", "weights", "declared")
        if key in frame.attrs
    }
    return table_of(columns, typings, len(frame), orders=orders, **declared)
