"""Show users' text as text. Streamlit reads labels, captions and alerts as Markdown, with additions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.errors import GainlyError, explained

_MARKDOWN = re.compile(r"[\\`*\[\]<>$~&#|]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# Emoji codes, directives, links and arrows are found after escapes are undone. A word joiner breaks them.
_ADDITIONS = re.compile(
    r":(?=\S)|www(?=\.)|@|[-=](?=[->]|\\>)|(?:(?<=\s\\)|(?<=^\\))[<>~](?=[-=](?:\s|\\>|$))", re.I
)


def escaped(text: str) -> str:
    return _ADDITIONS.sub("\\g<0>\u2060", _MARKDOWN.sub(r"\\\g<0>", " ".join(text.strip().splitlines())))


def caption(text: str) -> None:
    st.caption(escaped(text))


# Without an icon, an alert takes an emoji off the front of its text, and spends half a second on finding one.
def notice(text: str) -> None:
    st.info(escaped(text), icon=":material/info:")


def warning(text: str) -> None:
    st.warning(escaped(text), icon=":material/warning:")


def problem(text: str) -> None:
    st.error(escaped(text), icon=":material/error:")


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input as a message in place of the rest of this part of the page."""
    try:
        yield
    except (GainlyError, MemoryError) as error:
        problem(explained(error))
