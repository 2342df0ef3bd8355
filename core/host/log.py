"""The server's log: one line for each failure, with nothing that a visitor gave."""

import errno
import logging
import traceback
from pathlib import Path

_LOG = logging.getLogger("gainly")


def _kind_and_place(error: BaseException) -> str:
    """An error's type and place. Its message is left out, as it can quote a cell, column or file name."""
    code = errno.errorcode.get(error.errno or 0, "") if isinstance(error, OSError) else ""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return " ".join(filter(None, [type(error).__name__, code, places and f"at {places}"]))


def log_failure(work: str, cause: BaseException | str) -> None:
    """Log that some work failed. Both texts must be Gainly's own words."""
    _LOG.error("%s failed: %s", work, cause if isinstance(cause, str) else _kind_and_place(cause))
