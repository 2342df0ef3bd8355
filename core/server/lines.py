"""The order in which jobs wait: within one process, or across all the processes of a server."""

import os
import time
from pathlib import Path

import psutil


class Line:
    """A line in memory. Its caller holds a lock."""

    def __init__(self) -> None:
        self._tickets: dict[object, str] = {}

    def _in_order(self) -> list[str]:
        return list(self._tickets.values())

    def __len__(self) -> int:
        return len(self._in_order())

    def join(self, job: object) -> str:
        self._tickets[job] = f"{time.time_ns():020}-{os.getpid()}-{id(job)}"
        return self._tickets[job]

    def leave(self, job: object) -> str | None:
        return self._tickets.pop(job, None)

    def ahead_of(self, job: object) -> int:
        return self._in_order().index(self._tickets[job])


class SharedLine(Line):
    """A line whose tickets are empty files in a folder. Those of a process that has ended do not count."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def _in_order(self) -> list[str]:
        tickets = (path.name for path in self._folder.iterdir())
        return sorted(ticket for ticket in tickets if psutil.pid_exists(int(ticket.split("-")[1])))

    def join(self, job: object) -> str:
        (self._folder / (ticket := super().join(job))).touch()
        return ticket

    def leave(self, job: object) -> str | None:
        if ticket := super().leave(job):
            (self._folder / ticket).unlink(missing_ok=True)
        return ticket
