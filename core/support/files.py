"""Reading and writing whole files."""

import os
import uuid
from pathlib import Path

from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import about_file, msg

FilePath = str | os.PathLike[str]


def read_bytes(path: FilePath, limit: limits.Limit) -> bytes:
    try:
        limit.check(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return file.read(limit.most + 1)
    except OSError as error:
        problem = msg("The file cannot be read ({reason}). Check the path.", reason=error.strerror)
        raise GainlyError(problem) from error


def write_whole(path: FilePath, content: bytes) -> None:
    """Write beside the destination and rename, so that a failure leaves the old file as it was."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            Path(path).write_bytes(content)
            return
        destination = Path(path).resolve()
        draft = destination.with_name(f".{uuid.uuid4().hex}.part")
        try:
            draft.write_bytes(content)
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        problem = msg("The file cannot be written ({reason}). Choose another place.", reason=error.strerror)
        raise GainlyError(about_file(str(path), problem)) from error
