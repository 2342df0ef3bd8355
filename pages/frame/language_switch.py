"""The button that changes the language."""

import streamlit as st

from gainly.core.i18n.languages import LANGUAGES
from gainly.pages.server.language import speak
from gainly.pages.server.visit import visit


def switch() -> None:
    other = next(key for key in LANGUAGES if key != speak())

    def change() -> None:
        st.session_state["language"] = st.query_params["lang"] = other
        st.session_state["chose language"] = True
        visit().renewals.update(list(visit().renewals))  # A widget knows its options by their words.

    st.button(
        LANGUAGES[other], key="switch language", on_click=change, type="tertiary", icon=":material/translate:"
    )
