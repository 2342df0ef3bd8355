"""The page's address follows the state, and the browser's Back and Forward lead the other way."""

import weakref
from collections.abc import Mapping

import streamlit as st

from gainly.core.i18n.messages import msg, sentences
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.links import link, return_to_link, steps_in_link
from gainly.core.workbench.state import History
from gainly.pages.controls.text import warning
from gainly.pages.controls.widgets import action
from gainly.pages.server.language import in_the_address
from gainly.pages.server.session import autosave, workspace
from gainly.pages.server.visit import visit

_WENT_BACK = "back"  # navigation.js adds this parameter, so that no late request is mistaken for it.
_ADDRESSES_REMEMBERED = 200


def _place(parameters: Mapping[str, str]) -> tuple[str | None, ...]:
    return tuple(map(parameters.get, ("sample", "state", "upload", "work", "lesson", "step")))


def _return_to_an_older_address(parameters: Mapping[str, str]) -> None:
    """Follow an address from before a reload, of which this tab remembers nothing."""
    stored = autosave()
    if "sample" in parameters:
        return_to_link(workspace(), parameters)
    elif stored and "work" in parameters:
        key = stored.key_for(parameters)
        if key and key != stored.key_of(workspace().state):
            stored.restore(workspace(), key)


def follow_the_browser() -> None:
    """Return to the step that an earlier address stood for. As after Undo, the later steps are kept."""
    # Streamlit may stop the run at any of these three, so they come before the mark is used up.
    tab = visit()
    current = workspace()
    parameters = st.query_params.to_dict()
    if (mark := parameters.get(_WENT_BACK)) in (None, tab.went_back):
        return
    tab.went_back = mark
    known = tab.addresses.get(_place(parameters))
    if known is None or (step := known[0]()) is None:
        with current.trying():
            _return_to_an_older_address(parameters)
        return
    selected = known[1]

    def apply(history: History, _: object) -> Outcome:
        return Outcome(history.moved_to(step))

    if step is current.state.history.current:
        current.keep(selected=selected)
    else:
        current.request(PendingChange(apply))


def keep_address(of_the_page: Mapping[str, str] | None = None) -> None:
    """An exercise has an address of its own. Other parameters of a page are added to the link."""
    stored = autosave()
    if stored and stored.is_deleted:
        with st.container(horizontal=True, vertical_alignment="center"):
            warning(msg("This work was deleted from the server, so it is no longer being stored."))
            action("store again", msg("Store it again"), stored.store_again)
    elif stored and stored.problem:
        warning(stored.problem)
    try:
        parameters = link(workspace().state)
    except GainlyError as error:
        if not stored:
            warning(sentences(msg("A reload would lose these settings."), error.message))
        parameters = {}
    parameters |= steps_in_link(workspace()) if "sample" in parameters else {}
    if stored and "sample" not in parameters and (key := stored.key_of(workspace().state)):
        parameters["work"] = key
    if handover := workspace().handover:
        parameters = {"notebook": handover.key}
    addresses = visit().addresses
    state = workspace().state
    addresses[_place(parameters)] = weakref.ref(state.history.current), state.table.selected
    if len(addresses) > _ADDRESSES_REMEMBERED:
        del addresses[next(iter(addresses))]
    extra = of_the_page or {}
    parameters = {**({} if "exercise" in extra else parameters), **extra, **in_the_address()}
    if st.query_params.to_dict() != parameters:
        st.query_params.from_dict(parameters)
