"""How long work reports on itself. A listener cancels the work by raising."""

from collections.abc import Callable

from gainly.core.i18n.messages import Message, msg

Progress = Callable[[float, Message], None]


def silently(share_done: float, doing: Message) -> None:
    """A progress listener that ignores every report."""


class Notice(Message):
    """A report that stays in sight while the work goes on, even where no progress is shown."""


WAITING_FOR_THE_SAME_WORK = msg("Waiting for the same work")  # Such a thread must not keep a turn in a queue.
