"""Send a page in one piece, whether this run makes it or another visitor's did."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import MethodType
from typing import cast

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import ScriptRunContext, ScriptRunner, get_script_run_ctx

from gainly.pages.server.streamlit_internals.shared_pages import SharedPages
from gainly.pages.server.streamlit_internals.tab import Tab

_SECONDS_HELD = 0.4
_RELEASE = ContextVar[Callable[[], None] | None]("release the held elements", default=None)
_SHARED = SharedPages()


def _context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context
    return context


def _runner() -> ScriptRunner | None:
    """None under AppTest, which has no session to send through."""
    runner = cast(MethodType, _context()._enqueue).__self__
    return runner if type(runner) is ScriptRunner else None


def send_only_changes() -> None:
    """From here on, keep track of what this tab shows. It must come before the page's first message."""
    if _runner():
        Tab.call(_context().session_id)


def send_shared_page(key: Hashable, is_idle: Callable[[], bool]) -> bool:
    """Send the finished page that has this key, and say whether there was one."""
    context, runner = _context(), _runner()
    if not (runner and (page := _SHARED.find(key))):
        return False
    request = ClientState(
        query_string=context.query_string,
        page_script_hash=context.page_script_hash,
        context_info=context.context_info,
    )
    Tab.call(context.session_id, lambda tab: tab.send_shared(runner, page, request, is_idle))
    return True


@contextmanager
def sending_together(shared_as: Hashable | None) -> Iterator[None]:
    """Hold a quick page's elements back until all are made, and offer it to other visitors if it has a key.

    Streamlit sends each by itself. For each, it then visits every session, and the browser redraws the page.
    """
    if (runner := _runner()) is None:
        yield
        return
    context = _context()
    send, held, due = context._enqueue, list[ForwardMsg](), time.monotonic() + _SECONDS_HELD

    def release() -> None:
        context._enqueue = send
        if messages := held.copy():
            Tab.call(context.session_id, lambda tab: tab.send(runner, messages))
        held.clear()

    def hold(message: ForwardMsg) -> None:
        held.append(message)
        runner._maybe_handle_execution_control_request()  # It may stop this run for a newer one.
        if time.monotonic() > due:
            release()

    context._enqueue, token = hold, _RELEASE.set(release)
    try:
        yield
        if shared_as and context._enqueue is hold:
            _SHARED.offer(shared_as, held)
    finally:
        _RELEASE.reset(token)
        release()


def send_at_once() -> None:
    """Send what is held, and hold no more: the rest of this page may take a while."""
    if release := _RELEASE.get():
        release()
