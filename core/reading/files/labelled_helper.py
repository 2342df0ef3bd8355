"""The helper process that parses an SPSS, Stata or SAS file, so that a crash of the C parser ends only it.

Its arguments are the file's kind and a folder, which holds the file as `input`. It writes `about.json` there,
and then a file of Arrow for each batch of columns. If the file is unsound or too large, it writes no batch.
"""

import json
import math
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyreadstat

from gainly.core.host.processes import end_with_the_parent
from gainly.core.support import limits

_CELLS_AT_ONCE = 5_000_000  # The library makes a Python object of each cell.
_SECONDS_IN_A_DAY = 86_400
# Formats of dates that the library knows only in their usual widths, and of lengths of time.
_DATE_FORMATS = re.compile(
    r"([AEJS]?DATE|MOYR|QYR|WKYR|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|MONYY|[BE]8601DA)\d*\.?|%-?t?d.*"
)
_MOMENT_FORMATS = re.compile(r"(DATETIME|YMDHMS|[BE]8601DT)[\d.]*|%-?t[cC](?![Hh]).*")
_CLOCK_FORMATS = re.compile(r"([DM]?TIME|HHMM)[\d.]*")
_MONTHS_IN_A_PERIOD = {"%tm": 1, "%tq": 3, "%th": 6}  # Stata counts these from January 1960.
Reader = Callable[..., tuple[dict[str, list[Any]], Any]]


def _reader(kind: str, path: Path) -> Reader:
    readers: dict[str, Any] = {
        "sav": partial(pyreadstat.read_sav, user_missing=True),
        "dta": pyreadstat.read_dta,
        "sas7bdat": pyreadstat.read_sas7bdat,
        "xpt": pyreadstat.read_xport,
    }
    return partial(readers[kind], str(path), output_format="dict")


def _about_column(about: Any, name: str) -> dict[str, Any]:
    ranges = about.missing_ranges.get(name, ())
    return {
        "name": name,
        "label": about.column_names_to_labels.get(name),
        "labels": list(about.variable_value_labels.get(name, {}).items()),
        "missing": [(ends["lo"], ends["hi"]) for ends in ranges],
        "measure": about.variable_measure.get(name),
    }


def _count_rows(read: Reader, about: Any, most: int) -> int:
    """Give the rows that the file declares or, if it declares none, count them by one column up to `most`."""
    if about.number_rows is not None and about.number_rows >= 0:
        return int(about.number_rows)
    narrowest = min(about.column_names, key=about.variable_storage_width.get)
    columns, _ = read(usecols=[narrowest], row_limit=most + 1, disable_datetime_conversion=True)
    return len(columns[narrowest])


def _times_of_day_or_durations(seconds: list[Any]) -> pa.Array:
    """The library would take 25 hours for one o'clock, so these are converted here."""
    numbers = np.array(seconds, np.float64)
    microseconds = pa.array(np.rint(np.nan_to_num(numbers) * 1e6).astype(np.int64), mask=np.isnan(numbers))
    are_durations = np.any(numbers < 0) or np.any(numbers >= _SECONDS_IN_A_DAY)
    return microseconds.cast(pa.duration("us") if are_durations else pa.time64("us"))


def _as_array(values: list[Any], storage: str, written_as: str) -> pa.Array:
    if months := _MONTHS_IN_A_PERIOD.get(written_as[:3]):
        periods = np.array(values, np.float64)
        starts = np.datetime64("1960-01") + (np.nan_to_num(periods) * months).astype(np.int64)
        return pa.array(starts.astype("datetime64[D]"), mask=np.isnan(periods))
    array = pa.array(values, from_pandas=True)
    return array.cast(pa.float32()) if storage == "float" and pa.types.is_floating(array.type) else array


def _read_batch(read: Reader, about: Any, names: list[str], n_rows: int) -> pa.Table:
    formats = {name: about.original_variable_types.get(name) or "" for name in names}
    clocks = [name for name in names if _CLOCK_FORMATS.fullmatch(formats[name])]
    arrays: dict[str, pa.Array] = {}
    if clocks:
        columns, _ = read(usecols=clocks, row_limit=n_rows, disable_datetime_conversion=True)
        arrays |= {name: _times_of_day_or_durations(columns[name]) for name in clocks}
    if others := [name for name in names if name not in arrays]:
        columns, _ = read(
            usecols=others,
            row_limit=n_rows,
            extra_date_formats=list(filter(_DATE_FORMATS.fullmatch, formats.values())),
            extra_datetime_formats=list(filter(_MOMENT_FORMATS.fullmatch, formats.values())),
        )
        types = about.readstat_variable_types
        arrays |= {name: _as_array(columns[name], types[name], formats[name]) for name in others}
    return pa.table({name: arrays[name] for name in names})


def _unpack(kind: str, folder: Path) -> None:
    read = _reader(kind, folder / "input")
    _, about = read(metadataonly=True)
    names = about.column_names
    row_bytes = max(sum(about.variable_storage_width.values()), 1)
    most_rows = min(
        limits.ROWS.most, limits.CELLS.most // len(names), limits.UNPACKED_BYTES.most // row_bytes
    )
    n_rows = _count_rows(read, about, most_rows)
    described = {
        "rows": n_rows,
        "row_bytes": row_bytes,
        "columns": [_about_column(about, name) for name in names],
    }
    (folder / "about.json").write_text(json.dumps(described), "utf-8")
    if not 0 < n_rows <= most_rows or len(names) > limits.COLUMNS.most:
        return
    batch_size = math.ceil(_CELLS_AT_ONCE / n_rows)
    for start in range(0, len(names), batch_size):
        batch = _read_batch(read, about, names[start : start + batch_size], n_rows)
        pyarrow.feather.write_feather(batch, folder / f"{start:06}.arrow", compression="uncompressed")


def main(kind: str, folder: str) -> None:
    end_with_the_parent()
    try:
        _unpack(kind, Path(folder))
    except Exception as error:  # A damaged file can make the library raise anything.
        (Path(folder) / "error.txt").write_text(str(error), "utf-8", "replace")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
