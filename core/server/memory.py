"""Bound the memory that all visitors' tables and results take together."""

import math
import threading
import time
from weakref import WeakKeyDictionary

from gainly.core.host.machine import memory_bytes
from gainly.core.host.settings import MEGABYTE, host_number
from gainly.core.host.siblings import n_processes
from gainly.core.i18n.messages import msg
from gainly.core.reading.files.archives import unpacked_size
from gainly.core.reading.source import Source
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.workspace import Workspace

_NEEDED_PER_BYTE = 5  # bytes of memory to read a file and train on it, for each byte of the file
_IDLE_SECONDS = 20  # The results of a visitor who was seen more recently are never released.
_MEGABYTES_FOR_GAINLY = 600  # for each process's code, kernels and stage cache


class MemoryBudget:
    """Keeps one process's workspaces within `most_bytes`, by releasing the results of idle visitors."""

    def __init__(self, most_bytes: float, idle_seconds: float = _IDLE_SECONDS) -> None:
        self._most_bytes = most_bytes
        self._idle_seconds = idle_seconds
        self._last_seen: WeakKeyDictionary[Workspace, float] = WeakKeyDictionary()
        self._upper_bound_on_held = 0
        self._lock = threading.Lock()

    @classmethod
    def of_the_host(cls) -> "MemoryBudget":
        """This process's part of the budget. The processes of one server get equal parts."""
        total_megabytes = memory_bytes() / MEGABYTE
        spare_megabytes = total_megabytes - n_processes() * _MEGABYTES_FOR_GAINLY
        default_megabytes = max(min(total_megabytes / 2, spare_megabytes), total_megabytes / 10)
        return cls(MEGABYTE * host_number("GAINLY_MEMORY_MB", default_megabytes) / n_processes())

    def _held_bytes(self) -> int:
        """The bytes that all the workspaces hold or need for reading. What visitors share counts once."""
        sizes = {id(part): size for workspace in self._last_seen for part, size in workspace.holdings()}
        bytes_to_read = sum(workspace.bytes_to_read for workspace in self._last_seen)
        return sum(sizes.values()) + _NEEDED_PER_BYTE * bytes_to_read

    def _make_room(self, needed: int) -> bool:
        """Release results until `needed` more bytes fit the budget, and say whether they do.

        Whoever has been idle longest goes first. Their results are computed again on their return.
        """
        for workspace, seen in sorted(self._last_seen.items(), key=lambda entry: entry[1]):
            if workspace.is_released:
                continue
            if self._held_bytes() + needed <= self._most_bytes:
                return True
            if time.monotonic() - seen < self._idle_seconds:
                break
            workspace.release()
        return self._held_bytes() + needed <= self._most_bytes

    def visit(self, workspace: Workspace, has_grown: bool) -> None:
        """Note that a visitor is active. If their workspace `has_grown` past the budget, make room."""
        with self._lock:
            self._last_seen[workspace] = time.monotonic()
            # With hundreds of visitors, counting all that is held is slow. It waits until it could matter.
            self._upper_bound_on_held += sum(size for _, size in workspace.holdings())
            if has_grown and self._upper_bound_on_held > self._most_bytes:
                self._make_room(0)
                self._upper_bound_on_held = self._held_bytes()

    def admit(self, workspace: Workspace, upload: Source) -> None:
        """Refuse an upload that there is no room for. Someone alone on a single process is not refused.

        The last to make room are the visitor's own results, which a new table would replace anyway.
        """
        needed = _NEEDED_PER_BYTE * unpacked_size(upload.content)
        with self._lock:
            self._last_seen[workspace] = time.monotonic()
            if self._make_room(needed):
                return
            workspace.release()
            others = [visitor for visitor in self._last_seen if visitor is not workspace]
            has_others = any(visitor.bytes_to_read or not visitor.is_released for visitor in others)
            if not self._make_room(needed) and (has_others or n_processes() > 1):
                raise GainlyError(
                    msg(
                        "The server has no room for {file} now: it needs about {needed} MB, and all visitors "
                        "share {most} MB. Try again later, or use fewer rows.",
                        file=upload.name,
                        needed=math.ceil(needed / MEGABYTE),
                        most=round(self._most_bytes / MEGABYTE),
                    )
                )
