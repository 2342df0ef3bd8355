"""Make a page in its turn or, for a newcomer, send the one that others got for the same link."""

from collections.abc import Hashable

import streamlit as st
from streamlit.navigation.page import Page

from gainly.core.host.cores import using_cores
from gainly.pages.server.language import speak
from gainly.pages.server.queues import PAGE_QUEUE, turn_for_a_page
from gainly.pages.server.session import autosave, stored_work_at
from gainly.pages.server.streamlit_internals.scripts import brings_widget_states
from gainly.pages.server.streamlit_internals.sending import send_shared_page, sending_together
from gainly.pages.server.visit import visit

_PUBLIC_PARAMETERS = {"sample", "state", "join", "lesson", "step", "lang"}
_SHOW_PROGRESS = ("learn", "practice")


def _public_link(page: Page) -> Hashable | None:
    """All that a first page depends on. None if the visitor's stored work or open menus play a part."""
    parameters = st.query_params.to_dict()
    if brings_widget_states() or not _PUBLIC_PARAMETERS.issuperset(parameters) or stored_work_at(parameters):
        return None
    return page.url_path, frozenset(parameters.items()), speak(), st.context.url, autosave() is None


def _shared_as(page: Page) -> Hashable | None:
    """The key of a first page, which is the one that a link opens or the one that it leads on to."""
    kept = visit()
    if not kept.has_arrived:
        kept.link = _public_link(page)
    elif not kept.is_forwarded:
        kept.link = None
    kept.has_arrived, kept.is_forwarded = True, False
    if kept.link and page.url_path in _SHOW_PROGRESS and (stored := autosave()) and stored.storage.practice:
        return None
    return kept.link and (kept.link, page.url_path)


def show(page: Page) -> None:
    key = _shared_as(page)
    if not (key and send_shared_page(key, PAGE_QUEUE.is_idle)):
        with turn_for_a_page(), using_cores(), sending_together(key):
            page.run()
