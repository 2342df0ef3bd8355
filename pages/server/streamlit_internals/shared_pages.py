"""Finished first pages, which the visitors who open one link share."""

import threading
import time
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from gainly.pages.server.streamlit_internals.shown_page import is_of_a_fragment

_MOST_PAGES, _MOST_BYTES = 32, 500_000
# These name a file that the server keeps for one session, or tell of something that just happened.
_OF_ONE_SESSION = ("imgs", "download_button", "exception", "toast")


class _Page(NamedTuple):
    messages: tuple[bytes, ...]
    made_at: float
    is_confirmed: bool


def _is_of_one_session(message: ForwardMsg) -> bool:
    element = message.delta.new_element
    return (
        is_of_a_fragment(message)
        or message.HasField("ref_hash")
        or element.WhichOneof("type") in _OF_ONE_SESSION
        or element.dataframe.HasField("lazy_data")
    )


class SharedPages:
    """A page must be offered under a key of all that it depends on. After `seconds`, it is made again.

    As a second guard against chance or a visitor's own work, it is shared only once it was made twice in a
    row, byte for byte.
    """

    def __init__(self, seconds: float = 30.0) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._pages: dict[Hashable, _Page] = {}

    def offer(self, key: Hashable, messages: Sequence[ForwardMsg]) -> None:
        written = tuple(message.SerializeToString(deterministic=True) for message in messages)
        with self._lock:
            earlier = self._pages.pop(key, None)
            if sum(map(len, written)) > _MOST_BYTES or any(map(_is_of_one_session, messages)):
                return
            self._pages[key] = _Page(written, time.monotonic(), bool(earlier and earlier.messages == written))
            if len(self._pages) > _MOST_PAGES:
                del self._pages[next(iter(self._pages))]

    def find(self, key: Hashable) -> list[ForwardMsg] | None:
        page = self._pages.get(key)
        if page and page.is_confirmed and time.monotonic() - page.made_at < self._seconds:
            return [ForwardMsg.FromString(message) for message in page.messages]
        return None
