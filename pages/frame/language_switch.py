"""The button that changes the language."""

import streamlit as st

from gainly.core.i18n.languages import LANGUAGES
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.visit import visit


def language_button() -> None:
    """Draw the button that switches to the other language."""
    other = next(key for key in LANGUAGES if key != use_visitors_language())

    def change() -> None:
        st.session_state["language"] = st.query_params["lang"] = other
        st.session_state["chose language"] = True
        # A widget knows its options by their words, so every control needs a new widget.
        renewals = visit().renewals
        for control in list(renewals):
            renewals[control] += 1

    st.button(
        LANGUAGES[other], key="switch language", on_click=change, type="tertiary", icon=":material/translate:"
    )
