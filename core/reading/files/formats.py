"""Tell a file's format by its content, and read it into a grid of cells."""

import gzip
import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace

from gainly.core.i18n.messages import msg
from gainly.core.reading.files.arff import is_arff, read_arff
from gainly.core.reading.files.delimited import read_delimited
from gainly.core.reading.files.encodings import decode
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.files.parquet import read_parquet
from gainly.core.reading.files.workbook import WORKBOOK_SIGNATURES, Workbook, read_workbook
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import checkpoint

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
# Formats that are recognised only to refuse them by name.
_OTHER_FORMATS = {
    name: re.compile(signature, re.DOTALL)
    for name, signature in {
        "SPSS": rb"\$FL[23]@",
        "Stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01[\x00\x01]",
        "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
        "R data": rb"(RD[AXB][23]\n)?X\n\x00\x00\x00[\x02\x03]",
        "Python pickle": rb"\x80[\x02-\x05]",
        "JSON": rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[[^\]]*\]\s*,\s*\[)',
        "Feather": rb"ARROW1\x00|FEA1\x00",
        "SQLite": rb"SQLite format 3\x00",
        "HDF5": rb"\x89HDF",
        "PDF": rb"%PDF-\d",
    }.items()
}


def _unpacked(content: bytes) -> bytes:
    """Unpack gzip, and leave any other content as it is. Either way, check the limit on its size."""
    limits.BYTES.check(len(content))
    if not content.startswith(_GZIP):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.BYTES.most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise GainlyError(
            msg("The gzip file is cut off or damaged ({reason}). Fetch or pack it again.", reason=str(error))
        ) from error
    limits.UNPACKED_BYTES.check(len(content))
    return content


def unpacked_size(content: bytes) -> int:
    """The size that a file claims to unpack to. One that claims more than the limit is refused on reading."""
    size = int.from_bytes(content[-4:], "little") if content.startswith(_GZIP) else 0
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        if content.startswith(b"PK"):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    return max(len(content), size if size <= limits.BYTES.most else 0)


def sheet_names(content: bytes) -> tuple[str, ...]:
    """The names of a workbook's sheets; empty if the content is not a workbook that opens."""
    with suppress(GainlyError):
        content = _unpacked(content)
        if content.startswith(WORKBOOK_SIGNATURES):
            return Workbook(content).names
    return ()


def read_grid(content: bytes, read: Read) -> Grid:
    """Read a file of any known format into a grid. The content tells the format, and it may be gzipped."""
    content = _unpacked(content)
    if content.startswith(WORKBOOK_SIGNATURES):
        return read_workbook(content, read)
    if content.startswith(_PARQUET):
        return read_parquet(content)
    for name, signature in _OTHER_FORMATS.items():
        if signature.match(content):
            problem = msg(
                "This file is in the {kind} format, which Gainly does not read. Save its table as CSV or "
                "Parquet.",
                kind=name,
            )
            raise GainlyError(problem)
    text, encoding = decode(content, read.encoding)
    del content
    checkpoint()
    grid = read_arff(text) if is_arff(text) else read_delimited(text, read)
    return replace(grid, encoding=encoding)
