"""The visitor's language: the address's, else the one chosen before in this browser, else the browser's."""

import json
import os
from importlib.resources import files

import streamlit as st

from gainly.core.i18n.languages import LANGUAGE, language_of
from gainly.core.i18n.messages import msg

COOKIE = "gainly_language"
_REMEMBER = files(__package__).joinpath("language.js").read_text("utf-8")


def _usual() -> str:
    cookie = st.context.cookies.get(COOKIE)
    chosen = language_of(cookie if isinstance(cookie, str) else None)
    browsers = language_of(st.context.locale)
    hosts = language_of(os.environ.get("GAINLY_LANGUAGE"))
    return chosen or (hosts if hosts != "en" else None) or browsers or "en"


def speak() -> str:
    """Set this thread's language. Pages, callbacks and fragments run on separate threads, so each must."""
    if "language" not in st.session_state:
        st.session_state["language"] = language_of(st.query_params.get("lang")) or _usual()
    LANGUAGE.set(language := str(st.session_state["language"]))
    return language


def in_the_address() -> dict[str, str]:
    """The address's language parameter, only if one was asked for, so that a link leaves others their own."""
    return {"lang": speak()} if "lang" in st.query_params else {}


def tell_the_browser() -> None:
    if (language := speak()) != "en" or "chose language" in st.session_state:
        told = {
            "language": language,
            "cookie": COOKIE * ("chose language" in st.session_state),
            "upload": str(msg("Upload")),
        }
        st.html(f"<script>({_REMEMBER})({json.dumps(told)})</script>", unsafe_allow_javascript=True)
