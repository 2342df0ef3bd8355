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


def warning(text: str) -> None:
    st.warning(escaped(text))


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input as a message in place of the rest of this part of the page."""
    try:
        yield
    except (GainlyError, MemoryError) as error:
        st.error(escaped(explained(error)))
