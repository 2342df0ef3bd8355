"""The server's log: one line for each failure, with nothing that a visitor gave."""

import errno
import logging
import traceback
from pathlib import Path

_LOG = logging.getLogger("gainly")
_FRAMES_LOGGED = 3  # the innermost of a traceback


def _kind_and_place(error: BaseException) -> str:
    """Describe an error by its type and place.

    Its message is left out, as it can quote a cell, column or file name.
    """
    words = [type(error).__name__]
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        words.append(errno.errorcode[error.errno])
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_LOGGED:]
    if frames:
        places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        words.append(f"at {places}")
    return " ".join(words)


def log_failure(work: str, cause: BaseException | str) -> None:
    """Log that some work failed. Both texts must be Gainly's own words."""
    _LOG.error("%s failed: %s", work, cause if isinstance(cause, str) else _kind_and_place(cause))
