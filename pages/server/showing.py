"""Make a page in its turn or, for a newcomer, send the one that others got for the same link."""

from collections.abc import Hashable

import streamlit as st
from streamlit.navigation.page import Page

from gainly.core.host.cores import using_cores
from gainly.pages.server.language import speak
from gainly.pages.server.queues import PAGE_QUEUE, turn_for_a_page
from gainly.pages.server.session import autosave
from gainly.pages.server.streamlit_internals.sending import send_shared_page, sending_together
from gainly.pages.server.visit import visit

_PUBLIC_PARAMETERS = {"sample", "state", "join", "lesson", "step", "lang"}
_SHOW_PROGRESS = ("learn", "practice")


def _public_link(page: Page) -> Hashable | None:
    """All that a first page depends on. None if the address stands for the visitor's own work."""
    parameters, stored = st.query_params.to_dict(), autosave()
    is_stored = stored and "join" not in parameters and stored.key_for(parameters)
    if is_stored or not _PUBLIC_PARAMETERS.issuperset(parameters):
        return None
    return page.url_path, frozenset(parameters.items()), speak(), st.context.url, stored is None


def _shared_as(page: Page) -> Hashable | None:
    """The key of a first page, which is the one that a link opens or the one that it leads on to."""
    tab = visit()
    tab.link = _public_link(page) if not tab.has_arrived else tab.link if tab.is_forwarded else None
    tab.has_arrived, tab.is_forwarded = True, False
    if not tab.link or (
        page.url_path in _SHOW_PROGRESS and (stored := autosave()) and stored.storage.practice
    ):
        return None
    return tab.link, page.url_path


def show(page: Page) -> None:
    key = _shared_as(page)
    if not (key and send_shared_page(key, PAGE_QUEUE.is_idle)):
        with turn_for_a_page(), using_cores(), sending_together(key):
            page.run()
