"""Helper processes, which end with their parent and are never waited for without end."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil

_PARENT = "GAINLY_PARENT_PROCESS"
_SECONDS_BETWEEN_LOOKS = 0.3


def start_helper(
    module: str,
    *arguments: str,
    is_detached: bool = False,
    keeps_log: bool = False,
    environment: Mapping[str, str] | None = None,
) -> "subprocess.Popen[bytes]":
    """Run a module that calls `end_with_the_parent`. Ctrl-C misses one that `is_detached`."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],  # -P keeps the user's folder off its path.
        env={**os.environ, **(environment or {}), _PARENT: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if keeps_log else subprocess.DEVNULL,
        start_new_session=is_detached,  # Linux ignores a low priority across sessions.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) * is_detached,
    )


def end_with_the_parent(tidy_up: Callable[[], object] = lambda: None) -> None:
    """Watch the parent by its id. On Windows, a thread that waited on a pipe would block every import."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(os.environ[_PARENT]))
            while parent.is_running() and (psutil.WINDOWS or parent.status() != psutil.STATUS_ZOMBIE):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        tidy_up()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _processor_seconds(helper: "subprocess.Popen[bytes]") -> float:
    """In a virtual environment on Windows, the helper is only a launcher, and its child does the work."""
    with suppress(psutil.Error, OSError):
        process = psutil.Process(helper.pid)
        return float(sum(sum(one.cpu_times()[:2]) for one in (process, *process.children())))
    return 0.0


def failure_of(helper: "subprocess.Popen[bytes]", idle_seconds: float, most_seconds: float) -> str | None:
    """Wait for a helper, and say what went wrong, if anything. One that idles or overruns is ended."""
    began = worked_at = time.monotonic()
    worked = 0.0
    while time.monotonic() < min(worked_at + idle_seconds, began + most_seconds):
        with suppress(subprocess.TimeoutExpired):
            code = helper.wait(_SECONDS_BETWEEN_LOOKS)
            return f"it ended with the code {code}" if code else None
        if (seconds := _processor_seconds(helper)) > worked + idle_seconds / 50:  # Watching takes some too.
            worked = seconds
            worked_at = time.monotonic()
    helper.kill()
    helper.wait()
    return "it stalled"
