"""Spare the browser the news that a quick rerun has begun.

It would render the whole page for that, which takes as long as the run, on a core that the run may need.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gainly.pages.server.streamlit_internals.shown_page import is_of_changes

_SECONDS_UNANNOUNCED = 0.13
_CLOCK_TICK = 0.02  # On Windows, a timer can fire this much early.


class QuickRuns:
    """`wake_after` must have `to_send` called again after that many seconds."""

    def __init__(self, wake_after: Callable[[float], object]) -> None:
        self.held: list[ForwardMsg] = []  # the start of a run that sends only changes, and then its status
        self._wake_after, self._held_until = wake_after, 0.0

    def _released(self, with_the_start: bool) -> list[ForwardMsg]:
        """The status is always sent in the end. A browser whose visitor asked for a rerun waits for it."""
        held, self.held = self.held, []
        return held if with_the_start else held[1:]

    def _passed_on(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        if message.HasField("new_session") and is_of_changes(message):
            if not self.held:
                self.held, self._held_until = [message], time.monotonic() + _SECONDS_UNANNOUNCED
                self._wake_after(_SECONDS_UNANNOUNCED + _CLOCK_TICK)
        elif message.HasField("session_status_changed") and self.held:
            self.held.append(message)
        else:
            yield message
            if message.HasField("new_session") or message.HasField("script_finished"):
                yield from self._released(with_the_start=False)

    def to_send(self, messages: Sequence[ForwardMsg]) -> list[ForwardMsg]:
        sent = [passed for message in messages for passed in self._passed_on(message)]
        return sent + (self._released(with_the_start=True) if time.monotonic() >= self._held_until else [])
