"""The visitor's stored work."""

import time
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.server.autosave import Autosave, entry_title
from gainly.core.server.storage import Entry, Removal
from gainly.pages.controls.text import caption, warning
from gainly.pages.controls.widgets import action, close, popover
from gainly.pages.server.session import autosave, start_afresh, workspace
from gainly.pages.server.visit import visit

_POPOVER = "recent"
_EVERYTHING = "everything"


def _age(saved: float) -> Message:
    minutes = int(time.time() - saved) // 60
    if minutes < 60:
        return (
            plural("{count} minute ago", "{count} minutes ago", minutes) if minutes > 0 else msg("just now")
        )
    return (
        plural("{count} hour ago", "{count} hours ago", minutes // 60)
        if minutes < 2880
        else msg("{count} days ago", count=minutes // 1440)
    )


def _open(stored: Autosave, key: str) -> None:
    stored.restore(workspace(), key)
    close(_POPOVER)


def _delete(stored: Autosave, key: str) -> None:
    """Work that is open goes with its entry, or it would stay on screen without being stored."""
    visit().confirming = None
    if key == _EVERYTHING:
        stored.storage.forget()
    else:
        stored.remove(key)
    if key in (_EVERYTHING, stored.key_of(workspace().state)):
        close(_POPOVER)
        start_afresh(
            msg("All your stored work has been deleted.")
            if key == _EVERYTHING
            else msg("The work has been deleted.")
        )


def _confirm(stored: Autosave, key: str, question: Message) -> None:
    if visit().confirming == key:
        warning(sentences(question, msg("This cannot be undone.")))
        with st.container(horizontal=True):
            action(
                "keep work", msg("No, keep it"), partial(setattr, visit(), "confirming", None), type="primary"
            )
            action("delete work", msg("Yes, delete it"), partial(_delete, stored, key))


def _question(removal: Removal, is_open: bool) -> Message:
    if removal.is_table_shared:
        question = msg("Close this work, and delete it?") if is_open else msg("Delete this work?")
        return sentences(question, msg("Its file stays until you remove the other work that uses it."))
    question = (
        msg("Close this work, and delete it with its table?")
        if is_open
        else msg("Delete this work with its table?")
    )
    pins = plural(
        "Other work has {count} pinned run of that table, which goes too.",
        "Other work has {count} pinned runs of that table, which go too.",
        removal.n_pins,
    )
    return sentences(question, pins if removal.n_pins else None)


def _entry(stored: Autosave, entry: Entry) -> None:
    is_open = entry.key == stored.key_of(workspace().state)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        label = msg(
            "{work} ({age})", work=entry_title(entry), age=msg("open now") if is_open else _age(entry.saved)
        )
        action(
            f"open {entry.key}", label, partial(_open, stored, entry.key), width="stretch", disabled=is_open
        )
        action(
            f"remove {entry.key}",
            msg("Remove"),
            partial(setattr, visit(), "confirming", entry.key),
            type="tertiary",
        )
    if visit().confirming == entry.key:
        _confirm(stored, entry.key, _question(stored.storage.removal(entry.key), is_open))


def recent_work() -> None:
    if (stored := autosave()) is None or not (
        menu := popover(_POPOVER, msg("Recent"), icon=":material/history:")
    ).open:
        visit().confirming = None
        return
    with menu:
        for entry in (entries := stored.storage.entries()):
            _entry(stored, entry)
        caption(
            msg(
                "Your work is kept on this server for {days} days after you last use it. "
                "Only this browser can open it.",
                days=stored.storage.storage.days,
            )
        )
        ask = partial(setattr, visit(), "confirming", _EVERYTHING)
        is_empty = not (entries or stored.storage.practice)
        action("forget", msg("Forget my data"), ask, disabled=is_empty, icon=":material/delete:")
        _confirm(stored, _EVERYTHING, msg("Delete all your stored tables, settings and practice?"))
