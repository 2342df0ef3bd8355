"""Show users' text as text. Streamlit reads labels, captions and alerts as Markdown, with additions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.i18n.messages import Message
from gainly.core.support.errors import GainlyError, error_message_of

_MARKDOWN = re.compile(
    r"[\\`*\[\]<>$~&#|]"  # characters that can be markup anywhere
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore, unless it is inside a word
    r"|^[-+]"  # a bullet
    r"|(?<=^\d)[.)]|(?<=^\d\d)[.)]"  # what follows the number of a list's item
)
# Streamlit finds its additions to Markdown after escapes are undone, so a backslash does not stop them.
# A word joiner does. This pattern is applied to text that has been escaped already.
_ADDITIONS = re.compile(
    r":(?=\S)"  # emoji codes, directives and the scheme of a link
    r"|www(?=\.)|@"  # bare links and email addresses
    r"|[-=](?=[->]|\\>)"  # dashes and arrows such as -- and ->
    r"|(?:(?<=\s\\)|(?<=^\\))[<>~](?=[-=](?:\s|\\>|$))",  # signs such as <-, <= and ~=
    re.I,
)


def escaped(words: Message | str) -> str:
    """Put text on one line, and escape it so that Streamlit's Markdown shows it literally."""
    line = " ".join(str(words).strip().splitlines())
    with_backslashes = _MARKDOWN.sub(r"\\\g<0>", line)
    return _ADDITIONS.sub("\\g<0>\u2060", with_backslashes)


def say(message: Message) -> None:
    """Show a message as plain text."""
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
    """Show a message as an error."""
    st.error(escaped(message), icon=":material/error:")


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show bad input as a message in place of the rest of this part of the page."""
    try:
        yield
    except (GainlyError, MemoryError) as error:
        problem(error_message_of(error))
