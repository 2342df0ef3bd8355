"""Send a quick rerun's changes at its end, all at once.

The browser renders the whole page when it hears that a run has begun. That would take as long as the run, on
a core that the run may need.
"""

import time
from collections.abc import Callable, Sequence

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gainly.pages.server.streamlit_internals.shown_page import is_of_changes, place_of

_SECONDS_UNANNOUNCED = 0.13
_CLOCK_TICK = 0.02  # On Windows, a timer can fire this much early.
_ANNOUNCEMENTS = ("new_session", "session_status_changed")


def _sent_only_changes(messages: Sequence[ForwardMsg]) -> bool:
    """Whether these are one run from its start to its end, after which the browser removes nothing."""
    ends = [own for own in messages if own.WhichOneof("type") in ("new_session", "script_finished")]
    return len(ends) == 2 and ends[1].HasField("script_finished") and all(map(is_of_changes, ends))


def _is_sent_again(message: ForwardMsg) -> bool:
    """Whether a full run that follows makes it needless."""
    return bool(place_of(message)) or is_of_changes(message)


def _changes_first(run: Sequence[ForwardMsg]) -> list[ForwardMsg]:
    """The browser needs no word of the start. The status ends its wait for a rerun that it asked for."""
    changes = [message for message in run if message.WhichOneof("type") not in _ANNOUNCEMENTS]
    return changes + [message for message in run if message.HasField("session_status_changed")]


class QuickRuns:
    """`wake_after` must have `to_send` called again after that many seconds."""

    def __init__(self, wake_after: Callable[[float], object]) -> None:
        self.held: list[ForwardMsg] = []
        self._wake_after, self._held_until = wake_after, 0.0

    def to_send(self, messages: Sequence[ForwardMsg]) -> list[ForwardMsg]:
        for message in messages:
            if message.HasField("new_session") and message.metadata.run.fragment_ids and not self.held:
                self._held_until = time.monotonic() + _SECONDS_UNANNOUNCED
                self._wake_after(_SECONDS_UNANNOUNCED + _CLOCK_TICK)
            elif (
                message.HasField("new_session") and not message.metadata.run.fragment_ids and self._held_until
            ):
                self.held = [own for own in self.held if not _is_sent_again(own)]
            elif message.HasField("script_finished"):
                self._held_until = 0.0
            self.held.append(message)
        if time.monotonic() < self._held_until:
            return []
        run, self.held, self._held_until = self.held, [], 0.0
        return _changes_first(run) if _sent_only_changes(run) else run
