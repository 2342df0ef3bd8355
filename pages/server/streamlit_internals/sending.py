"""Send a page in one piece, whether this run makes it or another visitor's did."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import MethodType
from typing import cast

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import ScriptRunContext, ScriptRunner, get_script_run_ctx

from gainly.pages.server.streamlit_internals.first_pages import make_when_idle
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


def _hand_over(runner: ScriptRunner, messages: Sequence[ForwardMsg]) -> None:
    """Give messages to the thread that sends them, and wake it only once."""
    Tab.call(_context().session_id, lambda tab: tab.send(runner, messages))


def send_only_changes() -> None:
    """From here on, keep track of what this tab shows. It must come before the page's first message."""
    if runner := _runner():
        _hand_over(runner, [])


def send_shared_page(key: Hashable, is_idle: Callable[[], bool]) -> bool:
    """Send the finished page that has this key, and say whether there was one."""
    context, runner = _context(), _runner()
    is_reconnecting = context.cached_message_hashes  # That browser brings the state of its widgets.
    if is_reconnecting or not (runner and (messages := _SHARED.find(key))):
        return False
    addresses = [own.page_info_changed.query_string for own in messages if own.HasField("page_info_changed")]
    request = ClientState(
        query_string=[context.query_string, *addresses][-1],
        page_script_hash=context.page_script_hash,
        context_info=context.context_info,
    )
    on_sent = partial(make_when_idle, is_idle=is_idle)
    Tab.call(context.session_id, lambda tab: tab.send_shared(runner, messages, request, on_sent))
    return True


@contextmanager
def sending_together(shared_as: Hashable | None = None) -> Iterator[None]:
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
        if held:
            _hand_over(runner, held.copy())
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
