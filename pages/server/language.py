"""Choose the visitor's language, and make it known to each thread and to the browser."""

import json
import os
from importlib.resources import files

import streamlit as st

from gainly.core.i18n.languages import LANGUAGE, language_of
from gainly.core.i18n.messages import msg

COOKIE = "gainly_language"
_SCRIPT = files(__package__).joinpath("language.js").read_text("utf-8")


def _default_language() -> str:
    """Choose the language for an address that names none.

    An earlier choice in this browser comes first, then the host's language unless that is English,
    then the browser's.
    """
    cookie = st.context.cookies.get(COOKIE)
    chosen = language_of(cookie if isinstance(cookie, str) else None)
    if chosen:
        return chosen
    host_language = language_of(os.environ.get("GAINLY_LANGUAGE"))
    if host_language and host_language != "en":
        return host_language
    return language_of(st.context.locale) or "en"


def use_visitors_language() -> str:
    """Set this thread's language to the visitor's, and return its code.

    Pages, callbacks and fragments run on separate threads, so each must call this.
    """
    if "language" not in st.session_state:
        st.session_state["language"] = language_of(st.query_params.get("lang")) or _default_language()
    language = str(st.session_state["language"])
    LANGUAGE.set(language)
    return language


def language_parameter() -> dict[str, str]:
    """Give the language as a parameter for the address, but only if the address has one already.

    A link without it opens in the language of whoever follows it.
    """
    return {"lang": use_visitors_language()} if "lang" in st.query_params else {}


def send_language_to_browser() -> None:
    """Run language.js, which sets the document's language, and keeps a visitor's own choice in a cookie."""
    language = use_visitors_language()
    was_chosen = "chose language" in st.session_state
    if language != "en" or was_chosen:
        arguments = {
            "language": language,
            "cookie": COOKIE if was_chosen else "",
            "upload": str(msg("Upload")),
        }
        st.html(f"<script>({_SCRIPT})({json.dumps(arguments)})</script>", unsafe_allow_javascript=True)
