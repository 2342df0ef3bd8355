"""How long work reports on itself. A listener cancels the work by raising."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gainly.core.i18n.messages import Message, msg

Progress = Callable[[float, Message], None]


def silently(share_done: float, doing: Message) -> None:
    """A progress listener that ignores every report."""


class Notice(Message):
    """A report that stays in sight while the work goes on, even where no progress is shown."""


WAITING_FOR_THE_SAME_WORK = msg("Waiting for the same work")  # Such a thread must not keep a turn in a queue.


_REPEAT = ContextVar[Callable[[], None]]("repeat the last report", default=lambda: None)


@contextmanager
def repeating(progress: Progress) -> Iterator[Progress]:
    """Yield a listener whose last report is repeated at each `checkpoint` of this thread."""
    last: list[tuple[float, Message]] = []

    def report(share_done: float, doing: Message) -> None:
        if doing is not WAITING_FOR_THE_SAME_WORK and not isinstance(doing, Notice):
            last[:] = [(share_done, doing)]
        progress(share_done, doing)

    token = _REPEAT.set(lambda: progress(*last[0]) if last else None)
    try:
        yield report
    finally:
        _REPEAT.reset(token)


def checkpoint() -> None:
    """A place where work that has nothing new to report can be cancelled, or wait for its turn."""
    _REPEAT.get()()
