"""Reading and writing whole files."""

import os
import stat
import sys
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gainly.core.i18n.messages import about_file, msg
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError

FilePath = str | os.PathLike[str]
_SECONDS_TO_LOCK = 1  # An empty draft younger than this may be one that its writer is about to lock.
_RENAME_RETRIES = 20
_SECONDS_BETWEEN_RETRIES = 0.05
_OWNER_ONLY = 0o600


def read_bytes(path: FilePath, limit: limits.Limit) -> bytes:
    """Read a file, refusing one over the limit. Of a pipe, read at most one byte more than the limit."""
    try:
        limit.check(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return file.read(limit.most + 1)
    except OSError as error:
        problem = msg("The file cannot be read ({reason}). Check the path.", reason=error.strerror)
        raise GainlyError(problem) from error


def _lock(file: BinaryIO) -> None:
    """Lock a file until it is closed or its process ends. Windows needs no lock: it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_dead_drafts(folder: Path) -> None:
    """Remove the temporary files left by a save that was killed."""
    for draft in folder.glob(".gainly-*.part"):
        with suppress(OSError), draft.open("rb") as file:
            _lock(file)  # This fails, and the draft stays, if its writer is still at work.
            status = draft.stat()
            if status.st_size or time.time() - status.st_mtime > _SECONDS_TO_LOCK:
                draft.unlink()


def _rename_durably(draft: Path, destination: Path) -> None:
    """Move a draft over its destination, and flush the folder so that the move survives a power cut."""
    if sys.platform == "win32":  # A file cannot be replaced while another program reads it.
        for _ in range(_RENAME_RETRIES):
            with suppress(PermissionError):
                draft.replace(destination)
                return
            time.sleep(_SECONDS_BETWEEN_RETRIES)
    draft.replace(destination)
    with suppress(OSError):  # Windows cannot open a folder, and some file systems cannot flush one.
        folder = os.open(destination.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(destination: Path, content: bytes, mode: int) -> None:
    """Write a temporary file and rename it to the destination. An existing file keeps its permissions."""
    _remove_dead_drafts(destination.parent)
    draft = destination.with_name(f".gainly-{uuid.uuid4().hex}.part")
    old_mode = stat.S_IMODE(destination.stat().st_mode) if destination.exists() else None
    draft_mode = mode if old_mode is None else _OWNER_ONLY
    try:
        with open(draft, "xb", opener=partial(os.open, mode=draft_mode)) as file:
            with suppress(OSError):
                _lock(file)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Else a power cut could leave an empty file under the old one's name.
            if old_mode is not None:
                draft.chmod(old_mode)
            if sys.platform == "win32":
                file.close()
            _rename_durably(draft, destination)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: FilePath, content: bytes, mode: int = 0o666) -> None:
    """Write a file wholly or not at all, so that a failure leaves the old file as it was.

    The content is written beside the destination and renamed. A device or a pipe is written directly. `mode`
    gives the permissions of a new file.
    """
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            Path(path).write_bytes(content)
            return
        _replace(Path(path).resolve(), content, mode)
    except OSError as error:
        problem = msg("The file cannot be written ({reason}). Choose another place.", reason=error.strerror)
        raise GainlyError(about_file(str(path), problem)) from error
