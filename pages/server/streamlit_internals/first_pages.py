"""Make the first pages of the tabs that were given a shared one, while nobody waits for a page."""

import asyncio
from collections import deque
from collections.abc import Callable

from gainly.pages.server.streamlit_internals.tab import Tab

_SECONDS_BETWEEN_LOOKS = 0.02
_TABS = deque[Tab]()


def _make_the_next(is_idle: Callable[[], bool]) -> None:
    while _TABS and is_idle() and not _TABS.popleft().make_first_page():
        pass
    if _TABS:
        _look_soon(is_idle)


def _look_soon(is_idle: Callable[[], bool]) -> None:
    asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_LOOKS, _make_the_next, is_idle)


def make_when_idle(tab: Tab, is_idle: Callable[[], bool]) -> None:
    """Call this on the server's event loop."""
    if not _TABS:
        _look_soon(is_idle)
    _TABS.append(tab)
