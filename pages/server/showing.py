"""Make a page in its turn or, for a newcomer, send the one that others got for the same link."""

from collections.abc import Hashable

import streamlit as st
from streamlit.navigation.page import Page

from gainly.core.host.cores import using_cores
from gainly.pages.server.language import speak
from gainly.pages.server.queues import PAGE_QUEUE, turn_for_a_page
from gainly.pages.server.session import autosave
from gainly.pages.server.streamlit_internals.sending import send_shared_page, sending_together

_PUBLIC_PARAMETERS = {"sample", "state", "join", "lesson", "step", "lang"}
_SHOW_PROGRESS = ("learn", "practice")


def _link_opened(page: Page) -> Hashable | None:
    """All that a first page depends on. None for a later page, or if the visitor's own work plays a part."""
    parameters = st.query_params.to_dict()
    if "has arrived" in st.session_state:
        return None
    st.session_state["has arrived"] = True
    if not _PUBLIC_PARAMETERS.issuperset(parameters):
        return None
    if (stored := autosave()) and (
        ("join" not in parameters and stored.key_for(parameters))
        or (page.url_path in _SHOW_PROGRESS and stored.storage.practice)
    ):
        return None
    return page.url_path, frozenset(parameters.items()), speak(), st.context.url, stored is None


def show(page: Page) -> None:
    link = _link_opened(page)
    if not (link and send_shared_page(link, PAGE_QUEUE.is_idle)):
        with turn_for_a_page(), using_cores(), sending_together(link):
            page.run()
