"""Unpack gzip, and a zip that holds a table."""

import gzip
import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import PurePosixPath

from gainly.core.i18n.messages import msg
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError

_GZIP = b"\x1f\x8b"
_ZIP = b"PK"
_PARTS_OF_A_DOCUMENT = {
    "[Content_Types].xml",
    "mimetype",
    "content.xml",
    "xl/workbook.xml",
    "xl/workbook.bin",
}
_TABLES = [
    ".csv",
    ".tsv",
    ".tab",
    ".data",
    ".arff",
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".sav",
    ".zsav",
    ".dta",
    ".sas7bdat",
    ".xpt",
    ".gz",
]
_PERHAPS_TABLES = (".txt", ".dat", "")  # A note may have one of these names too.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    ValueError,
    NotImplementedError,
    RuntimeError,
)


def without_gzip(content: bytes) -> bytes:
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


def _members(content: bytes) -> list[zipfile.ZipInfo]:
    with suppress(*_ZIP_ERRORS):
        return zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(_ZIP) else []
    return []


def unpacked_size(content: bytes) -> int:
    """The size that a file claims to unpack to. One that claims more than the limit is refused on reading."""
    size = sum(member.file_size for member in _members(content))
    if content.startswith(_GZIP):
        size = int.from_bytes(content[-4:], "little")
    return max(len(content), size if size <= limits.BYTES.most else 0)


def tables_in_zip(content: bytes) -> tuple[str, ...]:
    """Name the tables in a zip, the largest first. A workbook, or anything but a zip, has none."""
    members = sorted(_members(content), key=lambda member: -member.file_size)
    if any(member.filename in _PARTS_OF_A_DOCUMENT for member in members):
        return ()
    paths = {
        member.filename: PurePosixPath(member.filename.lower()) for member in members if not member.is_dir()
    }
    paths = {name: path for name, path in paths.items() if not path.name.startswith((".", "readme", "licen"))}
    paths = {name: path for name, path in paths.items() if "__macosx" not in path.parts}
    tables = [name for name, path in paths.items() if path.suffix in _TABLES]
    return tuple(tables or (name for name, path in paths.items() if path.suffix in _PERHAPS_TABLES))


def member_of_zip(content: bytes, name: str) -> bytes:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        member = archive.getinfo(name)
        limits.UNPACKED_BYTES.check(member.file_size)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("unknown compression")  # Those unpack without a bound.
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except GainlyError:
        raise
    except _ZIP_ERRORS as error:
        problem = msg(
            "The zip file cannot be read ({reason}). Unpack it, and open the table.", reason=str(error)
        )
        raise GainlyError(problem) from error
