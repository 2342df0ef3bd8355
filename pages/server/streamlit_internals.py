"""All that relies on private parts of Streamlit. tests/unit/test_internals.py fails if it moves them."""

import logging
import secrets
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from types import MethodType
from typing import cast

from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.elements.lib.mutable_popover_container import PopoverContainer as PopoverContainer
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent, get_script_run_ctx

_SECONDS_HELD = 0.4
_RELEASE = ContextVar[Callable[[], None] | None]("release the held elements", default=None)


def is_run_as_a_script() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def discard_upload(file_id: str) -> None:
    """Free an upload, which Streamlit would otherwise keep in memory until its visitor leaves."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def is_upload(scope: Scope) -> bool:
    return (
        scope["type"] == "http"
        and scope["method"] in ("PUT", "DELETE")
        and "/_stcore/upload_file/" in scope["path"]
    )


def with_xsrf_token(scope: Scope) -> Scope:
    """The request with a cookie and a header that match, which is what Streamlit's check asks for."""
    token = f"2|00000000|{secrets.token_hex(16)}|0".encode()
    others = [header for header in scope["headers"] if header[0] not in (b"cookie", b"x-xsrftoken")]
    return {**scope, "headers": [*others, (b"cookie", b"_streamlit_xsrf=" + token), (b"x-xsrftoken", token)]}


class WithoutDelay:
    """Turn Nagle's algorithm off, which Streamlit's listening socket leaves on.

    With it, the end of each page would wait up to 40 ms for the browser to acknowledge the start.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        transport = getattr(getattr(receive, "__self__", None), "transport", None)  # uvicorn's
        if scope["type"] == "websocket" and transport:
            with suppress(OSError):
                transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await self._app(scope, receive, send)


def keep_tracebacks_out_of_the_log() -> None:
    """Stop Streamlit from logging a page's exception, whose message can quote a visitor's data."""
    logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)


def presence() -> Callable[[], bool]:
    """A function with which any thread can ask whether this visitor's tab is still connected."""
    context = get_script_run_ctx()
    if context is None or not Runtime.exists():
        return lambda: True
    return partial(Runtime.instance().is_active_session, context.session_id)


def _hand_over(runner: ScriptRunner, session_id: str, messages: Sequence[ForwardMsg]) -> None:
    """Give messages to the thread that sends them, and wake it only once."""
    known = Runtime.instance()._session_mgr.get_session_info(session_id)

    def enqueue(session: AppSession) -> None:
        for message in messages:
            session._handle_scriptrunner_event_on_event_loop(
                runner, ScriptRunnerEvent.ENQUEUE_FORWARD_MSG, message
            )

    if known and messages:
        known.session._call_soon_on_event_loop(partial(enqueue, known.session))


@contextmanager
def sending_together() -> Iterator[None]:
    """Hold a quick page's elements back until all are made.

    Streamlit sends each by itself. For each, it then visits every session, and the browser redraws the page.
    """
    context = get_script_run_ctx()
    assert context
    send, held, due = context._enqueue, list[ForwardMsg](), time.monotonic() + _SECONDS_HELD
    runner = cast(ScriptRunner, cast(MethodType, send).__self__)
    if type(runner) is not ScriptRunner:  # AppTest has no session to send through.
        yield
        return

    def release() -> None:
        context._enqueue = send
        _hand_over(runner, context.session_id, held.copy())
        held.clear()

    def hold(message: ForwardMsg) -> None:
        held.append(message)
        runner._maybe_handle_execution_control_request()  # It may stop this run for a newer one.
        if time.monotonic() > due:
            release()

    context._enqueue, token = hold, _RELEASE.set(release)
    try:
        yield
    finally:
        _RELEASE.reset(token)
        release()


def send_at_once() -> None:
    """Send what is held, and hold no more: the rest of this page may take a while."""
    if release := _RELEASE.get():
        release()
