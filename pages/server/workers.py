"""The threads that work behind the pages of all visitors."""

from gainly.core.workbench.background import Unwanted, Worker
from gainly.pages.server.queues import PAGE_QUEUE, WORK_QUEUE


def _give_up_if_busy() -> None:
    """End speculative work if the server has pages or heavy work to do.

    Such work never merely pauses, since its visitor may be waiting for the result.
    """
    if PAGE_QUEUE.is_busy or len(WORK_QUEUE):
        raise Unwanted


# Scores a forest and boosting for comparison with the tree, and pauses while pages are drawn.
YARDSTICK_WORKER = Worker(PAGE_QUEUE.give_way, quiet_seconds=0.7)
# Finds the compact trees of the sizes that a visitor is likely to ask for next.
NEXT_SIZES_WORKER = Worker(_give_up_if_busy, quiet_seconds=0.05)
