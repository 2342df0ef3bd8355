"""Show users' text as text. Streamlit reads labels, captions and alerts as Markdown, with additions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.i18n.messages import Message
from gainly.core.support.errors import GainlyError, explained

_MARKDOWN = re.compile(r"[\\`*\[\]<>$~&#|]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# Emoji codes, directives, links and arrows are found after escapes are undone. A word joiner breaks them.
_ADDITIONS = re.compile(
    r":(?=\S)|www(?=\.)|@|[-=](?=[->]|\\>)|(?:(?<=\s\\)|(?<=^\\))[<>~](?=[-=](?:\s|\\>|$))", re.I
)


def escaped(words: Message | str) -> str:
    line = " ".join(str(words).strip().splitlines())
    return _ADDITIONS.sub("\\g<0>\u2060", _MARKDOWN.sub(r"\\\g<0>", line))


def say(message: Message) -> None:
    st.text(str(message))


def heading(message: Message) -> None:
    st.subheader(escaped(message), anchor=False)


def caption(message: Message) -> None:
    st.caption(escaped(message))


# Without an icon, an alert takes an emoji off the front of its text, and spends half a second on finding one.
def notice(message: Message) -> None:
    st.info(escaped(message), icon=":material/info:")


def success(message: Message) -> None:
    st.success(escaped(message), icon=":material/check_circle:")


def warning(message: Message) -> None:
    st.warning(escaped(message), icon=":material/warning:")


def problem(message: Message) -> None:
    st.error(escaped(message), icon=":material/error:")


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input as a message in place of the rest of this part of the page."""
    try:
        yield
    except (GainlyError, MemoryError) as error:
        problem(explained(error))
