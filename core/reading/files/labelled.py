"""Read an SPSS, Stata or SAS file, with the labels and the missing codes that it declares."""

import json
import math
import re
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.feather

from gainly.core.host.processes import start_helper
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import Cells, clean, spell_value
from gainly.core.reading.files.grid import Grid, check_size
from gainly.core.reading.files.parquet import cells_of_arrow
from gainly.core.reading.labels import Declared
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import checkpoint

# By the kind of file, the program that writes it and how it begins.
_KINDS = {
    "sav": ("SPSS", rb"\$FL[23]@"),
    "dta": ("Stata", rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01[\x00\x01]"),
    "sas7bdat": ("SAS", rb"\x00{12}\xc2\xea\x81\x60"),
    "xpt": ("SAS", rb"HEADER RECORD\*{7}LIB"),
}
# A helper that needs more than these has been misled by damage.
_MOST_HELPER_BYTES = 1_500_000_000
_LEAST_SECONDS = 30
_SECONDS_PER_BYTE = 2e-6
_SECONDS_BETWEEN_LOOKS = 0.05
_XPORT_RECORD = 80  # bytes


def labelled_kind(content: bytes) -> str | None:
    """Tell which kind of SPSS, Stata or SAS file this is, if it is one."""
    return next((kind for kind, (_, signature) in _KINDS.items() if re.match(signature, content)), None)


def _damaged(kind: str, reason: str | Message) -> GainlyError:
    program, _ = _KINDS[kind]
    problem = msg(
        "The {program} file is cut off or damaged ({reason}). Fetch or save it again.",
        program=program,
        reason=reason,
    )
    return GainlyError(problem)


def _memory_of(helper: "subprocess.Popen[bytes]") -> int:
    with suppress(psutil.Error):  # On Windows, the helper may be a launcher whose child does the work.
        process = psutil.Process(helper.pid)
        return sum(member.memory_info().rss for member in (process, *process.children()))
    return 0


def _run_helper(kind: str, folder: Path, n_bytes: int) -> None:
    """Have a helper process unpack the file in this folder. Refuse the file if the helper fails."""
    helper = start_helper("gainly.core.reading.files.labelled_helper", kind, str(folder))
    allowed_seconds = _LEAST_SECONDS + _SECONDS_PER_BYTE * n_bytes
    seconds = 0.0  # spent on the present batch of columns
    n_files = 0
    try:
        while helper.poll() is None and seconds < allowed_seconds and _memory_of(helper) < _MOST_HELPER_BYTES:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            checkpoint()
            n_before = n_files
            n_files = len(list(folder.iterdir()))
            seconds = seconds + _SECONDS_BETWEEN_LOOKS if n_files == n_before else 0.0
    finally:
        helper.kill()
        helper.wait()
    if helper.returncode:
        said = folder / "error.txt"
        raise _damaged(kind, said.read_text("utf-8")[:200] if said.exists() else msg("its reader gave up"))


def _ends_properly(kind: str, content: bytes, about: dict[str, Any]) -> bool:
    """Check the ends that the library does not: Stata's labels follow its rows, and XPORT counts no rows."""
    if content.startswith(b"<stata_dta>"):
        return content.rstrip().endswith(b"</stata_dta>")
    if kind != "xpt":
        return True
    first_row = content.find(b"HEADER RECORD*******OBS") + _XPORT_RECORD
    padding = content[first_row + about["rows"] * about["row_bytes"] :]
    return len(content) % _XPORT_RECORD == 0 and not padding.strip(b" ")


def _declared(about: dict[str, Any], is_label_shared: bool) -> Declared:
    """Gather what the file says of a column. A label that other columns have too gets the column's name."""
    label = " ".join((about["label"] or "").split())
    if label and is_label_shared:
        label = f"{label} ({about['name']})"
    labels = {clean(spell_value(code)): clean(str(words)) for code, words in about["labels"]}
    ranges = [(low, high) for low, high in about["missing"] if low != high]
    ends = [end if math.isfinite(end) and abs(end) < 1e300 else None for end in ranges[0]] if ranges else None
    return Declared(
        label=label if label not in ("", about["name"]) else None,
        labels={code: words for code, words in labels.items() if code and words},
        missing=tuple(clean(spell_value(low)) for low, high in about["missing"] if low == high),
        missing_range=(ends[0], ends[1]) if ends else None,
        measure=about["measure"],
    )


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    if pa.types.is_float64(column.type):  # Arrow would write a large whole number with an exponent...
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    if pa.types.is_time(column.type) or pa.types.is_timestamp(column.type):  # ...and 09:30 with six decimals.
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.time32("s") if pa.types.is_time(column.type) else pa.timestamp("s"))
    cells = cells_of_arrow(column, column.type, is_category=False)
    assert cells is not None
    return cells


def read_labelled(content: bytes, kind: str) -> Grid:
    """Read a file of one of the kinds that `labelled_kind` tells. Its cells are codes, and not labels."""
    with tempfile.TemporaryDirectory(prefix="gainly-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "input").write_bytes(content)
        _run_helper(kind, folder, len(content))
        about = json.loads((folder / "about.json").read_text("utf-8"))
        check_size(about["rows"], len(about["columns"]))
        limits.UNPACKED_BYTES.check(about["rows"] * about["row_bytes"])
        columns: list[Cells] = []
        for path in sorted(folder.glob("*.arrow")):
            columns += map(_cells, pyarrow.feather.read_table(path, memory_map=False).columns)
    is_whole = len(columns) == len(about["columns"]) and all(len(cells) == about["rows"] for cells in columns)
    if about["rows"] and not (is_whole and _ends_properly(kind, content, about)):
        raise _damaged(kind, msg("it ends too soon"))
    n_with_label = Counter(column["label"] for column in about["columns"])
    declared = (_declared(column, n_with_label[column["label"]] > 1) for column in about["columns"])
    return Grid(
        tuple(replace(cells, declared=said) for cells, said in zip(columns, declared, strict=False)),
        np.arange(1, about["rows"] + 1),
        kind=_KINDS[kind][0],
        names=tuple(str(column["name"] or "") for column in about["columns"]),
    )
