"""The messages between a session and its browser tab. All but `Tab.call` runs on the server's event loop."""

import asyncio
import weakref
from collections.abc import Callable, Sequence

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner

from gainly.pages.server.streamlit_internals.quick_runs import QuickRuns
from gainly.pages.server.streamlit_internals.shown_page import ShownPage
from gainly.pages.server.streamlit_internals.unseen_run import UnseenRun

_SECONDS_FOR_A_REQUEST = 0.5  # A browser that knows of a run that it missed asks for another at once.


def _flush_after(seconds: float) -> None:
    asyncio.get_running_loop().call_later(seconds, Runtime.instance()._enqueued_some_message)


class Tab:
    """It takes the place of the session's methods that send, receive and take up a new connection."""

    def __init__(self, session: AppSession) -> None:
        self._session: AppSession = weakref.proxy(session)  # A cycle would keep its tables in memory.
        self._id, self._shown, self._quick = session.id, ShownPage(), QuickRuns(_flush_after)
        self._unseen: UnseenRun | None = None
        self._is_walking_history = self._may_be_behind = False
        vars(session).update(
            gainly_tab=self,
            flush_browser_queue=self._flush,
            handle_backmsg=self._receive,
            register_file_watchers=self._reconnect,
        )

    @staticmethod
    def call(session_id: str, work: Callable[["Tab"], None] = lambda _: None) -> None:
        """From any thread, give a session its tab if it has none, and have work done with that."""
        if known := Runtime.instance()._session_mgr.get_session_info(session_id):
            session = known.session
            session._call_soon_on_event_loop(lambda: work(vars(session).get("gainly_tab") or Tab(session)))

    def send(self, runner: ScriptRunner, messages: Sequence[ForwardMsg]) -> None:
        if runner is self._session._scriptrunner:  # Else a newer run has taken its place.
            for message in messages[:-1]:
                self._session._browser_queue.enqueue(message)
            self._session._enqueue_forward_msg(messages[-1])  # Only this wakes the sender.

    def send_shared(
        self,
        runner: ScriptRunner,
        page: Sequence[ForwardMsg],
        request: ClientState,
        is_idle: Callable[[], bool],
    ) -> None:
        """Send another visitor's page. The `request` makes the same for this one."""
        if runner is self._session._scriptrunner:
            self._unseen = UnseenRun(self._session, request, is_idle)
            self.send(runner, page)

    def _receive(self, message: BackMsg) -> None:
        if message.HasField("rerun_script"):
            self._is_walking_history, self._may_be_behind = message.rerun_script.is_history_navigation, False
        if self._unseen and not message.HasField("app_heartbeat"):
            self._unseen.put_off(message)
        else:
            AppSession.handle_backmsg(self._session, message)

    def _reconnect(self) -> None:
        """Messages may have been lost, and a run may have been stopped of which the browser never heard."""
        AppSession.register_file_watchers(self._session)
        self._shown.forget()
        self._may_be_behind, loop = True, asyncio.get_running_loop()
        if self._unseen and self._unseen.has_begun:
            self._unseen.begin()
        loop.call_later(_SECONDS_FOR_A_REQUEST, self._rerun_if_behind)
        _flush_after(0)

    def _rerun_if_behind(self) -> None:
        if self._may_be_behind and not self._unseen and Runtime.instance().is_active_session(self._id):
            self._receive(BackMsg(rerun_script=self._session._client_state))

    def _flush(self) -> list[ForwardMsg]:
        messages: Sequence[ForwardMsg] = AppSession.flush_browser_queue(self._session)
        if not (messages or self._quick.held):
            return []
        if unseen := self._unseen:
            messages = unseen.seen_of(messages)
            if unseen.is_over:
                self._unseen = None
                for request in unseen.waiting:
                    AppSession.handle_backmsg(self._session, request)
        if self._is_walking_history:  # The browser waits to hear of the start of that run.
            self._shown.forget()
        return self._quick.to_send([sent for message in messages for sent in self._shown.to_send(message)])
