"""A tab that was given a shared page has no widgets on the server. So its own first page is made, unseen.

That happens once nobody waits for a page, or else before the tab's first request is taken up.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner_utils.script_requests import _coalesce_widget_states

_SECONDS_BETWEEN_LOOKS = 0.02


def _ends_a_page(message: ForwardMsg) -> bool:
    return message.HasField("script_finished") and message.script_finished != message.FINISHED_EARLY_FOR_RERUN


class UnseenRun:
    """All of it runs on the server's event loop."""

    def __init__(self, session: AppSession, request: ClientState, is_idle: Callable[[], bool]) -> None:
        self._session, self._id, self._request, self.is_idle = session, session.id, request, is_idle
        self.has_begun = self.is_over = False
        self.waiting: list[BackMsg] = []

    def begin(self) -> None:
        """Begin it, or begin it again."""
        self.has_begun = True
        self._session._browser_queue.clear()
        self._session.request_rerun(self._request)

    def begin_if_needed(self) -> bool:
        if is_needed := not self.has_begun and Runtime.instance().is_active_session(self._id):
            self.begin()
        return is_needed

    def put_off(self, request: BackMsg) -> None:
        """A later rerun takes the place of an earlier one, and keeps its clicks."""
        reruns = [own for own in self.waiting if own.HasField("rerun_script")]
        if reruns and request.HasField("rerun_script"):
            self.waiting.remove(reruns[0])
            states = request.rerun_script.widget_states
            states.CopyFrom(_coalesce_widget_states(reruns[0].rerun_script.widget_states, states) or states)
        self.waiting.append(request)
        self.begin_if_needed()

    def seen_of(self, messages: Sequence[ForwardMsg]) -> Sequence[ForwardMsg]:
        """Those of the session's messages that are for the browser: the shared page, and none of this run."""
        has_ended = any(map(_ends_a_page, messages))
        if has_ended and not self.has_begun:
            _begin_when_idle(self)
        self.is_over = has_ended and self.has_begun
        return [] if self.has_begun else messages


_PUT_OFF = deque[UnseenRun]()


def _begin_the_next() -> None:
    try:
        while _PUT_OFF and _PUT_OFF[0].is_idle() and not _PUT_OFF.popleft().begin_if_needed():
            pass
    finally:
        if _PUT_OFF:
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_LOOKS, _begin_the_next)


def _begin_when_idle(run: UnseenRun) -> None:
    if not _PUT_OFF:
        asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_LOOKS, _begin_the_next)
    _PUT_OFF.append(run)
