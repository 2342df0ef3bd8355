"""Progress reports from slow work. A listener cancels the work by raising."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gainly.core.i18n.messages import Message, msg

Progress = Callable[[float, Message], None]  # A listener takes the share done, from 0 to 1, and the activity.


def silently(share_done: float, doing: Message) -> None:
    """A progress listener that ignores every report."""


class Notice(Message):
    """A report that stays in sight while the work goes on, even where no progress is shown."""


# The report of a thread that waits for another's result. Such a thread must not keep a turn in a queue.
WAITING_FOR_THE_SAME_WORK = msg("Waiting for the same work")


_REPEAT = ContextVar[Callable[[], None]]("repeat the last report", default=lambda: None)
_LISTENER = ContextVar[Progress]("the listener", default=silently)


@contextmanager
def repeating_at_checkpoints(progress: Progress) -> Iterator[Progress]:
    """Yield a listener whose last report is repeated at each `checkpoint` of this thread."""
    last_report: tuple[float, Message] | None = None

    def report(share_done: float, doing: Message) -> None:
        nonlocal last_report
        if doing is not WAITING_FOR_THE_SAME_WORK and not isinstance(doing, Notice):
            last_report = share_done, doing
        progress(share_done, doing)

    def repeat() -> None:
        if last_report is not None:
            progress(*last_report)

    repeat_token = _REPEAT.set(repeat)
    listener_token = _LISTENER.set(report)
    try:
        yield report
    finally:
        _REPEAT.reset(repeat_token)
        _LISTENER.reset(listener_token)


def checkpoint() -> None:
    """Repeat this thread's last report, so that its listener can cancel the work or make it wait its turn.

    Call it from slow work that has nothing new to report. It does nothing outside a repeating block.
    """
    _REPEAT.get()()


def reporting_as(doing: Message) -> Progress:
    """Make a listener for work that was given none. It reports to this thread's repeating block, if any."""
    listener = _LISTENER.get()
    return lambda share_done, _: listener(share_done, doing)
