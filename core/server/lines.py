"""The order in which jobs wait: within one process, or across all the processes of a server."""

import os
import time
from pathlib import Path

import psutil


def _process_id_in(ticket: str) -> int:
    return int(ticket.split("-")[1])


class Line:
    """The order of one process's jobs, kept in memory. Each job has a ticket, which starts with its time.

    It is not safe for threads, so its caller must hold a lock.
    """

    def __init__(self) -> None:
        self._tickets: dict[object, str] = {}

    def _tickets_in_order(self) -> list[str]:
        return list(self._tickets.values())

    def __len__(self) -> int:
        return len(self._tickets_in_order())

    def join(self, job: object) -> str:
        """Put a job at the end of the line, and give its ticket."""
        self._tickets[job] = f"{time.time_ns():020}-{os.getpid()}-{id(job)}"
        return self._tickets[job]

    def leave(self, job: object) -> str | None:
        """Take a job out of the line, and give its ticket. If it was not in the line, give None."""
        return self._tickets.pop(job, None)

    def ahead_of(self, job: object) -> int:
        """The number of jobs before this one in the line."""
        return self._tickets_in_order().index(self._tickets[job])


class SharedLine(Line):
    """A line that several processes share. Its tickets are empty files in a folder.

    The tickets of a process that has ended do not count.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def _tickets_in_order(self) -> list[str]:
        tickets = (path.name for path in self._folder.iterdir())
        return sorted(ticket for ticket in tickets if psutil.pid_exists(_process_id_in(ticket)))

    def join(self, job: object) -> str:
        ticket = super().join(job)
        (self._folder / ticket).touch()
        return ticket

    def leave(self, job: object) -> str | None:
        if ticket := super().leave(job):
            (self._folder / ticket).unlink(missing_ok=True)
        return ticket
