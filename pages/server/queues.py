"""The two queues that all visitors of a server share."""

from gainly.core.host.machine import n_cores
from gainly.core.host.siblings import shared_folder
from gainly.core.server.lines import SharedLine
from gainly.core.server.queueing import PageQueue, WorkQueue

_FOLDER = shared_folder("queue")

PAGE_QUEUE = PageQueue(2)
WORK_QUEUE = WorkQueue(
    max(1, n_cores() // 2), give_way=PAGE_QUEUE.give_way, line=SharedLine(_FOLDER) if _FOLDER else None
)
