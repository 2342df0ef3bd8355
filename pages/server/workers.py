"""The threads that work behind the pages of all visitors."""

from gainly.core.workbench.background import Unwanted, Worker
from gainly.pages.server.queues import PAGE_QUEUE, WORK_QUEUE


def _only_when_idle() -> None:
    """Work on a guess never rests, as its visitor may be waiting for it. It ends if others are served."""
    if PAGE_QUEUE.is_busy or len(WORK_QUEUE):
        raise Unwanted


YARDSTICK_WORKER = Worker(PAGE_QUEUE.give_way, quiet_seconds=0.7)
GUESSING_WORKER = Worker(_only_when_idle, quiet_seconds=0.05)
