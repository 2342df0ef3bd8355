"""A project: one zip file with the tables, the recipe and the pinned runs."""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from functools import cache

from gainly.core.i18n.messages import msg
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.saving.saved_work import Work, as_document, parse_work
from gainly.core.workbench.state import TableState

_DOCUMENT = "gainly-project.json"
_ZIP_SIGNATURE = b"PK\x03\x04"
_FIRST_NAME_OFFSET = 30  # where the name of a zip file's first member starts, in bytes


def is_project(content: bytes) -> bool:
    """Whether a file is a project. Its first member tells, even if the end is cut off."""
    if content.startswith(_ZIP_SIGNATURE) and content[_FIRST_NAME_OFFSET:].startswith(_DOCUMENT.encode()):
        return True
    return _lists_the_document(content)


def _lists_the_document(content: bytes) -> bool:
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return content.startswith(b"PK") and _DOCUMENT in zipfile.ZipFile(io.BytesIO(content)).namelist()
    return False


def _project_part(work: Work) -> Work:
    """Keep what a project file holds: the current setup, the pins, the selected node and three flags."""
    table = work.table
    return Work(
        (work.current,),
        0,
        TableState(
            table.pins,
            table.selected,
            refits=table.refits,
            hides_test=table.hides_test,
            has_compared_test_scores=table.has_compared_test_scores,
        ),
    )


def check_project(work: Work) -> None:
    """Raise a GainlyError if the work's files are too large for a project."""
    limits.UNPACKED_BYTES.check(sum(source.size for source in _project_part(work).sources))


def project_bytes(work: Work) -> bytes:
    """Write the work as a project file, without the undo history and the studies."""
    work = _project_part(work)
    check_project(work)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_DOCUMENT, json.dumps(as_document(work), ensure_ascii=False, indent=1))
        for digest, source in {source.digest: source for source in work.sources}.items():
            archive.writestr(f"files/{digest}", source.content)
    return content.getvalue()


def parse_project(content: bytes) -> Work:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()))
            limits.WORK_BYTES.check(archive.getinfo(_DOCUMENT).file_size)
            if any(
                member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                for member in archive.infolist()
            ):
                raise zipfile.BadZipFile("unknown compression")  # Those unpack without a bound.

            @cache
            def member(name: str) -> bytes:
                with archive.open(name) as file:
                    return file.read(archive.getinfo(name).file_size + 1)

            work = parse_work(member(_DOCUMENT), lambda digest: member(f"files/{digest}"), with_studies=False)
            return _project_part(work)
    except GainlyError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, OSError, ValueError, RuntimeError) as error:
        raise GainlyError(
            msg("The project is cut off or damaged ({reason}). Save it again.", reason=str(error))
        ) from error
