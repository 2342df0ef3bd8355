"""The messages between a session and its browser tab. All but `Tab.call` runs on the server's event loop."""

import asyncio
import time
import weakref
from collections.abc import Callable, Sequence
from functools import partial

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent
from streamlit.runtime.scriptrunner_utils.script_requests import _coalesce_widget_states

from gainly.pages.server.streamlit_internals.shown_page import ShownPage

_SECONDS_UNANNOUNCED = 0.13
_CLOCK_TICK = 0.02  # On Windows, a timer can fire this much early.
_ALWAYS_SENT = ("new_session", "file_urls_response", "heartbeat_ack", "backend_operation_response")


class Tab:
    """It takes the place of two of a session's methods.

    A tab that was given a shared page has no widgets on the server. So its first request for a rerun waits,
    while its own first page is made unseen.
    """

    def __init__(self, session: AppSession) -> None:
        self._session: AppSession = weakref.proxy(session)  # A cycle would keep its tables in memory.
        self._shown = ShownPage()
        self._client = self._present_client()
        self._first_request: ClientState | None = None  # for the page that has not been made yet
        self._waiting: BackMsg | None = None
        self._has_begun = False
        self._held: list[ForwardMsg] = []
        self._held_until = 0.0
        vars(session).update(flush_browser_queue=self._flush, handle_backmsg=self._receive, gainly_tab=self)

    @staticmethod
    def call(session_id: str, work: Callable[["Tab"], None]) -> None:
        """Have work done with a session's tab, from any thread."""

        def with_the_tab(session: AppSession) -> None:
            work(vars(session).get("gainly_tab") or Tab(session))

        if known := Runtime.instance()._session_mgr.get_session_info(session_id):
            known.session._call_soon_on_event_loop(partial(with_the_tab, known.session))

    def send(
        self, runner: ScriptRunner, messages: Sequence[ForwardMsg], made_by: ClientState | None = None
    ) -> None:
        """Send a run's messages. Those of a shared page come with the request that they are `made_by`."""
        if made_by and runner is self._session._scriptrunner:
            self._first_request = made_by
        for message in messages:
            self._session._handle_scriptrunner_event_on_event_loop(
                runner, ScriptRunnerEvent.ENQUEUE_FORWARD_MSG, message
            )

    def _present_client(self) -> object:
        active = Runtime.instance()._session_mgr.get_active_session_info(self._session.id)
        return active and active.client

    def _receive(self, message: BackMsg) -> None:
        if not (message.HasField("rerun_script") and (self._first_request or self._waiting)):
            AppSession.handle_backmsg(self._session, message)
            return
        states = message.rerun_script.widget_states
        if self._waiting and (
            both := _coalesce_widget_states(self._waiting.rerun_script.widget_states, states)
        ):
            states.CopyFrom(both)  # It keeps the clicks of the earlier request.
        self._waiting = message
        if self._first_request:
            request, self._first_request = self._first_request, None
            self._session.request_rerun(request)

    def _without_the_unseen_run(self, messages: Sequence[ForwardMsg], waiting: BackMsg) -> list[ForwardMsg]:
        """The browser learns only that it has begun. At its end, the waiting request is taken up."""
        kept, is_over = [], False
        for message in messages:
            kind = message.WhichOneof("type")
            self._has_begun |= kind == "new_session"
            if (
                not self._has_begun
                or kind in _ALWAYS_SENT
                or message.session_status_changed.script_is_running
            ):
                kept.append(message)
            elif kind == "script_finished":
                is_over = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if is_over:
            self._waiting = None
            AppSession.handle_backmsg(self._session, waiting)
        return kept

    def _all_at_once(self, messages: Sequence[ForwardMsg]) -> list[ForwardMsg]:
        """Hold a quick rerun's messages until its end, since the browser would redraw the page for each."""
        wake = Runtime.instance()._enqueued_some_message
        for message in messages:
            if message.HasField("new_session") and message.metadata.run.fragment_ids and not self._held:
                self._held_until = time.monotonic() + _SECONDS_UNANNOUNCED
                asyncio.get_running_loop().call_later(_SECONDS_UNANNOUNCED + _CLOCK_TICK, wake)
            elif message.HasField("script_finished"):
                self._held_until = 0.0
            self._held.append(message)
        if time.monotonic() < self._held_until:
            return []
        held, self._held = self._held, []
        return held

    def _flush(self) -> list[ForwardMsg]:
        if not ((messages := AppSession.flush_browser_queue(self._session)) or self._held):
            return messages
        if (client := self._present_client()) is not self._client:  # Messages may have been lost in between.
            self._client, self._shown = client, ShownPage(has_missed_some=True)
        if self._waiting:
            messages = self._without_the_unseen_run(messages, self._waiting)
        return self._all_at_once([sent for message in messages for sent in self._shown.to_send(message)])
