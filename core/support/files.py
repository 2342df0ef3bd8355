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


def read_bytes(path: FilePath, limit: limits.Limit) -> bytes:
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
            _lock(file)
            if (
                draft.stat().st_size or time.time() - draft.stat().st_mtime > 1
            ):  # Else it is about to be locked.
                draft.unlink()


def _rename(draft: Path, destination: Path) -> None:
    if sys.platform == "win32":  # A file cannot be replaced while another program reads it.
        for _ in range(20):
            with suppress(PermissionError):
                draft.replace(destination)
                return
            time.sleep(0.05)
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
    kept = stat.S_IMODE(destination.stat().st_mode) if destination.exists() else None
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode if kept is None else 0o600)) as file:
            with suppress(OSError):
                _lock(file)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Else a power cut could leave an empty file under the old one's name.
            if kept is not None:
                draft.chmod(kept)
            if sys.platform == "win32":
                file.close()
            _rename(draft, destination)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: FilePath, content: bytes, mode: int = 0o666) -> None:
    """Write beside the destination and rename, so that a failure leaves the old file as it was."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            Path(path).write_bytes(content)
            return
        _replace(Path(path).resolve(), content, mode)
    except OSError as error:
        problem = msg("The file cannot be written ({reason}). Choose another place.", reason=error.strerror)
        raise GainlyError(about_file(str(path), problem)) from error
