"""Read a Parquet file, with the categories and the index that it declares."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gainly.core.i18n.messages import msg
from gainly.core.reading.cells import Cells, spell_value
from gainly.core.reading.durations import TICKS_PER_SECOND
from gainly.core.reading.files.grid import Grid, check_size
from gainly.core.reading.numbers import as_printed
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import DURATIONS

_LACKS_CODEC = re.compile(
    r"codec.*not (built|implemented|supported)|(unknown|unrecognized).*compression", re.I
)


def _is_period(declared: pa.DataType) -> bool:
    return isinstance(declared, pa.BaseExtensionType) and declared.extension_name == "pandas.period"


def _duration_cells(column: pa.ChunkedArray) -> Cells:
    per_second = TICKS_PER_SECOND[column.type.unit]
    cells = Cells.from_arrow(column.cast(pa.int64()))[:]
    cells = cells.respelled(lambda ticks: ticks and DURATIONS.spelled(int(ticks) / per_second))
    return replace(cells, are_durations=True, ticks_per_second=per_second)


def _offset_text(seconds: float) -> str:
    """Write a zone's offset from UTC, such as +0530."""
    sign = "-" if seconds < 0 else "+"
    hours, minutes = divmod(int(abs(seconds)) // 60, 60)
    return f"{sign}{hours:02}{minutes:02}"


def _zoned_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Write times with their offsets, as Arrow would. On Windows it knows no zones, and pandas does."""
    times = pd.DatetimeIndex(column.to_pandas())
    local = times.tz_localize(None)
    codes, distinct_offsets = pd.factorize((local - times.tz_convert(None)).total_seconds())
    spellings = ["Z"] if column.type.tz == "UTC" else list(map(_offset_text, distinct_offsets))
    offsets = pa.array(spellings, pa.string()).take(pa.array(codes, mask=codes < 0))
    clocks = pa.array(local, pa.timestamp(column.type.unit)).cast(pa.string())
    return pa.chunked_array([pc.binary_join_element_wise(clocks, offsets, "")])


def cells_of_arrow(column: pa.ChunkedArray, declared: pa.DataType, is_category: bool) -> Cells | None:
    """Give the cells of an Arrow column, or None if it holds no plain values.

    `declared` is its type in the file's schema. The column itself may have been read as a dictionary.
    """
    if pa.types.is_duration(declared):
        return _duration_cells(column.cast(declared))
    if _is_period(declared):
        column = pa.chunked_array([pa.array(column.to_pandas().dt.start_time)])
    elif pa.types.is_nested(declared) or isinstance(declared, pa.BaseExtensionType):
        return None
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = _zoned_as_text(column)
    if pa.types.is_float16(declared):
        column = pa.chunked_array([as_printed(column.to_numpy())])
    try:
        cells = Cells.from_arrow(column)[:]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Bytes that are no text.
        return None
    has_order = (
        pa.types.is_dictionary(column.type) and getattr(declared, "ordered", False) and column.num_chunks
    )
    return replace(
        cells,
        is_category=is_category or pa.types.is_dictionary(declared),
        is_text=pa.types.is_string(declared)
        or pa.types.is_large_string(declared)
        or pa.types.is_string_view(declared),
        has_true_numbers=pa.types.is_floating(column.type) or pa.types.is_decimal(column.type),
        order=tuple(map(spell_value, column.chunk(0).dictionary.to_pylist())) if has_order else (),
    )


def _parquet_grid(content: bytes) -> Grid:
    pa.array(pd.PeriodIndex([], freq="D").array)  # Arrow knows pandas' periods only once it has met one.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    schema = file.schema_arrow
    n_rows = file.metadata.num_rows
    check_size(n_rows, len(schema))
    groups = (file.metadata.row_group(group) for group in range(file.metadata.num_row_groups))
    limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups))
    pandas_metadata = schema.pandas_metadata or {}
    categories = {
        entry["field_name"]
        for entry in pandas_metadata.get("columns", ())
        if entry["pandas_type"] == "categorical"
    }
    names = [name for name in schema.names if not name.startswith("__index_level_")]
    index = [name for name in pandas_metadata.get("index_columns", ()) if name in names]
    names = [*index, *(name for name in names if name not in index)]
    flat = [name for name in names if not pa.types.is_nested(schema.field(name).type)]
    as_dictionaries = [name for name in flat if not isinstance(schema.field(name).type, pa.BaseExtensionType)]
    table = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=as_dictionaries).read(flat)
    parsed = (
        (name, cells_of_arrow(table[name], schema.field(name).type, name in categories)) for name in flat
    )
    columns = {name: cells for name, cells in parsed if cells is not None}
    left_out = [name for name in names if name not in columns]
    warning = msg(
        "These columns hold lists, records or bytes, so they are left out: {columns:q}.", columns=left_out
    )
    return Grid(
        tuple(columns.values()),
        np.arange(1, n_rows + 1),
        kind="Parquet",
        names=tuple(columns),
        row_labels=index[0] if len(index) == 1 else None,
        warnings=(warning,) if left_out else (),
    )


def read_parquet(content: bytes) -> Grid:
    try:
        return _parquet_grid(content)
    except GainlyError:
        raise
    except (pa.ArrowException, OSError, KeyError, ValueError, TypeError) as error:
        if _LACKS_CODEC.search(str(error)):
            problem = msg(
                "The Parquet file is compressed with a codec that is not installed ({reason}). "
                "Save it with Snappy or Zstandard.",
                reason=str(error),
            )
            raise GainlyError(problem) from error
        problem = msg(
            "The Parquet file cannot be read ({reason}). Fetch or save it again.", reason=str(error)
        )
        raise GainlyError(problem) from error
