"""All that relies on private parts of Streamlit. tests/unit/test_internals.py fails if it moves them."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

import streamlit as st
from starlette.types import Scope
from streamlit.elements.lib.mutable_popover_container import PopoverContainer as PopoverContainer
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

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


def keep_tracebacks_out_of_the_log() -> None:
    """Stop Streamlit from logging a page's exception, whose message can quote a visitor's data."""
    logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)


def presence() -> Callable[[], bool]:
    """A function with which any thread can ask whether this visitor's tab is still connected."""
    context = get_script_run_ctx()
    if context is None or not Runtime.exists():
        return lambda: True
    return partial(Runtime.instance().is_active_session, context.session_id)


@contextmanager
def sending_together() -> Iterator[None]:
    """Hold a quick page's elements back until all are made.

    Streamlit sends each by itself. For each, it then visits every session, and the browser redraws the page.
    """
    context = get_script_run_ctx()
    assert context
    send, held, due = context._enqueue, deque[ForwardMsg](), time.monotonic() + _SECONDS_HELD

    def release() -> None:
        context._enqueue = send
        while held:
            send(held.popleft())

    def hold(message: ForwardMsg) -> None:
        held.append(message)
        st.session_state.get("language")  # A look at the state lets Streamlit stop this run for a newer one.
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
