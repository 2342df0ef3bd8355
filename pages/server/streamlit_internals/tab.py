"""The messages between a session and its browser tab. All but `Tab.call` runs on the server's event loop."""

import asyncio
import weakref
from collections.abc import Callable, Sequence
from functools import partial

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner
from streamlit.runtime.scriptrunner_utils.script_requests import _coalesce_widget_states

from gainly.pages.server.streamlit_internals.quick_runs import QuickRuns
from gainly.pages.server.streamlit_internals.shown_page import ShownPage

_ANSWERS = ("file_urls_response", "heartbeat_ack", "backend_operation_response")


def _flush_after(seconds: float) -> None:
    asyncio.get_running_loop().call_later(seconds, Runtime.instance()._enqueued_some_message)


class Tab:
    """It takes the place of two of a session's methods.

    A tab that was given a shared page has no widgets on the server. So its own first page is made unseen,
    once the server has time. A request for a rerun waits for that.
    """

    def __init__(self, session: AppSession) -> None:
        self._id = session.id
        self._session: AppSession = weakref.proxy(session)  # A cycle would keep its tables in memory.
        self._shown, self._quick = ShownPage(), QuickRuns(_flush_after)
        self._client = self._present_client()
        self._first_request: ClientState | None = None  # for the page that has not been made yet
        self._on_sent: Callable[[Tab], None] | None = None
        self._waiting: BackMsg | None = None
        self._is_unseen = self._has_begun = False  # of the run that makes that page
        vars(session).update(flush_browser_queue=self._flush, handle_backmsg=self._receive, gainly_tab=self)

    @staticmethod
    def call(session_id: str, work: Callable[["Tab"], None]) -> None:
        """Have work done with a session's tab, from any thread."""

        def with_the_tab(session: AppSession) -> None:
            work(vars(session).get("gainly_tab") or Tab(session))

        if known := Runtime.instance()._session_mgr.get_session_info(session_id):
            known.session._call_soon_on_event_loop(partial(with_the_tab, known.session))

    def send(self, runner: ScriptRunner, messages: Sequence[ForwardMsg]) -> None:
        if runner is self._session._scriptrunner and messages:  # Else a newer run has taken its place.
            for message in messages[:-1]:
                self._session._browser_queue.enqueue(message)
            self._session._enqueue_forward_msg(messages[-1])  # Only this wakes the sender.

    def send_shared(
        self,
        runner: ScriptRunner,
        messages: Sequence[ForwardMsg],
        request: ClientState,
        on_sent: Callable[["Tab"], None],
    ) -> None:
        """Send another visitor's page. The `request` would make the same for this one."""
        if runner is self._session._scriptrunner:
            self._first_request, self._on_sent = request, on_sent
            self.send(runner, messages)

    def make_first_page(self) -> bool:
        """Begin the unseen run, and say whether the tab needed one."""
        if not (self._first_request and self._present_client()):
            return False
        request, self._first_request, self._is_unseen = self._first_request, None, True
        self._session.request_rerun(request)
        return True

    def _present_client(self) -> object:
        active = Runtime.instance()._session_mgr.get_active_session_info(self._id)
        return active and active.client

    def _receive(self, message: BackMsg) -> None:
        if message.rerun_script.is_history_navigation:  # The browser waits to hear of this run's start.
            self._shown.forget()
        if message.HasField("rerun_script"):
            self.make_first_page()
        if not (message.HasField("rerun_script") and self._is_unseen):
            AppSession.handle_backmsg(self._session, message)
            return
        states = message.rerun_script.widget_states
        if self._waiting and (
            both := _coalesce_widget_states(self._waiting.rerun_script.widget_states, states)
        ):
            states.CopyFrom(both)  # It keeps the clicks of the earlier request.
        self._waiting = message

    def _without_the_unseen_run(self, messages: Sequence[ForwardMsg]) -> list[ForwardMsg]:
        """At its end, the waiting request is taken up."""
        kept = []
        for message in messages:
            self._has_begun |= message.HasField("new_session")
            if not self._has_begun or message.WhichOneof("type") in _ANSWERS:
                kept.append(message)
            elif message.HasField("script_finished"):
                self._is_unseen = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if self._waiting and not self._is_unseen:
            waiting, self._waiting = self._waiting, None
            AppSession.handle_backmsg(self._session, waiting)
        return kept

    def _reconnect(self) -> None:
        """Messages may have been lost, and a run may have been stopped of which the browser never heard."""
        self._client = self._present_client()
        self._shown.forget()
        if self._quick.held:
            self._session.request_rerun(self._session._client_state)

    def _flush(self) -> list[ForwardMsg]:
        if not ((messages := AppSession.flush_browser_queue(self._session)) or self._quick.held):
            return messages
        if self._present_client() is not self._client:
            self._reconnect()
        if self._on_sent and any(message.HasField("script_finished") for message in messages):
            self._on_sent(self)
            self._on_sent = None
        if self._is_unseen:
            messages = self._without_the_unseen_run(messages)
        return self._quick.to_send([sent for message in messages for sent in self._shown.to_send(message)])
