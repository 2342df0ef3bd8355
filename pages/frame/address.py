"""Write the state into the browser's address, and restore it from there after Back or Forward."""

import weakref
from collections.abc import Mapping

import streamlit as st

from gainly.core.i18n.messages import msg, sentences
from gainly.core.server.autosave import Autosave
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.links import link_parameters, return_to_link, steps_in_link
from gainly.core.workbench.state import History
from gainly.pages.controls.text import warning
from gainly.pages.controls.widgets import action
from gainly.pages.server.language import language_parameter
from gainly.pages.server.session import autosave, workspace
from gainly.pages.server.visit import AddressedStep, visit

# After Back or Forward, navigation.js marks the address with this parameter, whose value is the time.
# Without the mark, a late request that still carries an old address would look like such a move.
_WENT_BACK = "back"
_ADDRESSES_REMEMBERED = 200


def _address_key(parameters: Mapping[str, str]) -> tuple[str | None, ...]:
    """Pick the values that identify a state from an address, as a key of `Visit.addresses`."""
    return tuple(map(parameters.get, ("sample", "state", "upload", "work", "lesson", "step")))


def _return_to_an_older_address(parameters: Mapping[str, str]) -> None:
    """Follow an address from before a reload, of which this tab remembers nothing."""
    stored = autosave()
    if "sample" in parameters:
        return_to_link(workspace(), parameters)
    elif stored and "work" in parameters:
        key = stored.key_for_address(parameters)
        if key and key != stored.key_of_open_table(workspace().state):
            stored.restore(workspace(), key)


def follow_back_or_forward() -> None:
    """After Back or Forward, return to the step of the undo history that the address stood for.

    As after Undo, the later steps are kept.
    """
    # Streamlit may stop the run at any of these three, so they come before the mark is used up.
    tab = visit()
    current = workspace()
    parameters = st.query_params.to_dict()
    mark = parameters.get(_WENT_BACK)
    if mark is None or mark == tab.last_back_mark:
        return
    tab.last_back_mark = mark
    remembered = tab.addresses.get(_address_key(parameters))
    step = remembered.step() if remembered else None
    if remembered is None or step is None:
        with current.trying():
            _return_to_an_older_address(parameters)
        return

    def apply(history: History, _: object) -> Outcome:
        return Outcome(history.moved_to(step))

    if step is current.state.history.current:
        current.update_table_state(selected=remembered.selected)
    else:
        current.request(PendingChange(apply))


def _warn_if_not_stored(stored: Autosave) -> None:
    if stored.is_deleted:
        with st.container(horizontal=True, vertical_alignment="center"):
            warning(msg("This work was deleted from the server, so it is no longer being stored."))
            action("store again", msg("Store it again"), stored.store_again)
    elif stored.problem:
        warning(stored.problem)


def _state_parameters(stored: Autosave | None) -> dict[str, str]:
    """Give the parameters that lead back to the workspace's state. Warn if a reload would lose it."""
    current = workspace()
    try:
        parameters = link_parameters(current.state)
    except GainlyError as error:
        if not stored:
            warning(sentences(msg("A reload would lose these settings."), error.message))
        parameters = {}
    if "sample" in parameters:
        parameters |= steps_in_link(current)
    elif stored and (key := stored.key_of_open_table(current.state)):
        parameters["work"] = key
    if current.handover:
        return {"notebook": current.handover.key}
    return parameters


def _remember_address(parameters: Mapping[str, str]) -> None:
    """Note which step and selected node an address stands for, so that Back can return to them."""
    addresses = visit().addresses
    state = workspace().state
    addresses[_address_key(parameters)] = AddressedStep(
        weakref.ref(state.history.current), state.table.selected
    )
    if len(addresses) > _ADDRESSES_REMEMBERED:
        oldest = next(iter(addresses))
        del addresses[oldest]


def update_address(page_parameters: Mapping[str, str] | None = None) -> None:
    """Write the current state into the browser's address, and warn if the work is not being stored.

    `page_parameters` are added to those of the state. If they name an exercise, they replace them.
    """
    stored = autosave()
    if stored:
        _warn_if_not_stored(stored)
    state_parameters = _state_parameters(stored)
    _remember_address(state_parameters)
    page_parameters = page_parameters or {}
    if "exercise" in page_parameters:
        parameters = {**page_parameters, **language_parameter()}
    else:
        parameters = {**state_parameters, **page_parameters, **language_parameter()}
    if visit().may_lack_parameters or st.query_params.to_dict() != parameters:
        st.query_params.from_dict(parameters)
