"""Helper processes, which end with their parent and are never waited for without end."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil

_PARENT = "GAINLY_PARENT_PROCESS"  # the environment variable that gives a helper its parent's id
_SECONDS_BETWEEN_LOOKS = 0.3
_IDLE_SHARE_OF_A_CORE = 0.02  # Even an idle helper uses some processor time, to watch its parent.


def start_helper(
    module: str,
    *arguments: str,
    is_detached: bool = False,
    keeps_log: bool = False,
    environment: Mapping[str, str] | None = None,
) -> "subprocess.Popen[bytes]":
    """Run a module in a new Python process. The module must call `end_with_the_parent`.

    Ctrl-C does not reach a helper that `is_detached`. Its output is discarded, except that one which
    `keeps_log` writes to this process's standard error.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],  # -P keeps the user's folder off its path.
        env={**os.environ, **(environment or {}), _PARENT: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if keeps_log else subprocess.DEVNULL,
        start_new_session=is_detached,  # Linux ignores a low priority across sessions.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if is_detached else 0,
    )


def end_with_the_parent(tidy_up: Callable[[], object] = lambda: None) -> None:
    """Make this helper process call `tidy_up` and exit once its parent has ended.

    A thread watches the parent by its id. On Windows, a thread that waited on a pipe would block every
    import.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(os.environ[_PARENT]))
            while parent.is_running() and (psutil.WINDOWS or parent.status() != psutil.STATUS_ZOMBIE):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        tidy_up()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _processor_seconds(helper: "subprocess.Popen[bytes]") -> float:
    """The processor time that a helper and its children have used, or 0 if it cannot be read.

    In a virtual environment on Windows, the helper is only a launcher, and its child does the work.
    """
    with suppress(psutil.Error, OSError):
        process = psutil.Process(helper.pid)
        times = [member.cpu_times() for member in (process, *process.children())]
        return float(sum(spent.user + spent.system for spent in times))
    return 0.0


def wait_for_failure(
    helper: "subprocess.Popen[bytes]", idle_seconds: float, most_seconds: float
) -> str | None:
    """Wait for a helper to end, and say what went wrong. If nothing did, give None.

    A helper is killed if it does no work for `idle_seconds`, or runs for longer than `most_seconds`.
    """
    began = time.monotonic()
    last_active = began
    seconds_when_last_active = 0.0
    while time.monotonic() < min(last_active + idle_seconds, began + most_seconds):
        with suppress(subprocess.TimeoutExpired):
            code = helper.wait(_SECONDS_BETWEEN_LOOKS)
            return f"it ended with the code {code}" if code else None
        seconds = _processor_seconds(helper)
        if seconds > seconds_when_last_active + idle_seconds * _IDLE_SHARE_OF_A_CORE:
            seconds_when_last_active = seconds
            last_active = time.monotonic()
    helper.kill()
    helper.wait()
    return "it stalled"
