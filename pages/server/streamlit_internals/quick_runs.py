"""Let the browser draw a quick rerun's changes before it does anything else.

It would render the whole page on hearing that a run has begun, and a new address costs it nearly as much.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gainly.pages.server.streamlit_internals.shown_page import is_of_changes

_SECONDS_UNANNOUNCED, _SECONDS_TO_DRAW = 0.13, 0.08
_CLOCK_TICK = 0.02  # On Windows, a timer can fire this much early.


class QuickRuns:
    """`wake_after` must have `to_send` called again after that many seconds."""

    def __init__(self, wake_after: Callable[[float], object]) -> None:
        self.held: list[ForwardMsg] = []
        self._wake_after, self._held_until = wake_after, 0.0

    def _hold_for(self, seconds: float) -> None:
        self._held_until = time.monotonic() + seconds
        self._wake_after(seconds + _CLOCK_TICK)

    def _take(self, kind: str) -> list[ForwardMsg]:
        taken = [message for message in self.held if message.WhichOneof("type") == kind]
        self.held = [message for message in self.held if message.WhichOneof("type") != kind]
        return taken

    def _passed_on(self, message: ForwardMsg) -> Iterator[ForwardMsg]:
        kind, is_unannounced = message.WhichOneof("type"), any(map(is_of_changes, self.held))
        if kind == "new_session" and is_of_changes(message):
            # This run was asked for from the old address, and will correct it.
            self._take("page_info_changed")
            if not is_unannounced:
                self.held.append(message)
                self._hold_for(_SECONDS_UNANNOUNCED)
        elif kind in ("session_status_changed", "page_info_changed") and is_unannounced:
            self.held.append(message)
        elif kind in ("new_session", "script_finished"):
            self._take("new_session")
            if not is_of_changes(message):
                yield from self._take("page_info_changed")
            yield message
            yield from self._take("session_status_changed")  # A visitor who asked for a rerun waits for it.
            if self.held:
                self._hold_for(_SECONDS_TO_DRAW)
        else:
            yield message

    def to_send(self, messages: Sequence[ForwardMsg]) -> list[ForwardMsg]:
        sent = [passed for message in messages for passed in self._passed_on(message)]
        if time.monotonic() >= self._held_until:
            sent, self.held = sent + self.held, []
        return sent
