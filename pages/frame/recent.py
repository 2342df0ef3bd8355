"""The Recent menu, which opens and deletes the visitor's stored work."""

import time
from collections.abc import Callable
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
_EVERYTHING = "everything"  # stands in for an entry's key when all stored work is to be deleted
_MINUTES_IN_A_DAY = 24 * 60


def _age(saved: float) -> Message:
    """Say how long ago something was saved. `saved` is in seconds since 1970."""
    minutes = int(time.time() - saved) // 60
    if minutes <= 0:
        return msg("just now")
    if minutes < 60:
        return plural("{count} minute ago", "{count} minutes ago", minutes)
    if minutes < 2 * _MINUTES_IN_A_DAY:
        return plural("{count} hour ago", "{count} hours ago", minutes // 60)
    return msg("{count} days ago", count=minutes // _MINUTES_IN_A_DAY)


def _confirmation_callback(key: str | None) -> Callable[[], None]:
    """Make a callback that asks for a yes to deleting the entry `key`. None withdraws the question."""
    return partial(setattr, visit(), "deletion_to_confirm", key)


def _open_entry(stored: Autosave, key: str) -> None:
    stored.restore(workspace(), key)
    close(_POPOVER)


def _delete(stored: Autosave, key: str) -> None:
    """Delete one entry, or everything.

    If that includes the open work, close it, or it would stay on screen without being stored.
    """
    visit().deletion_to_confirm = None
    if key == _EVERYTHING:
        stored.storage.forget()
    else:
        stored.remove(key)
    if key in (_EVERYTHING, stored.key_of_open_table(workspace().state)):
        close(_POPOVER)
        start_afresh(
            msg("All your stored work has been deleted.")
            if key == _EVERYTHING
            else msg("The work has been deleted.")
        )


def _confirm_deletion(stored: Autosave, key: str, question: Message) -> None:
    """If the deletion of `key` waits for a yes, show the question with its two answers."""
    if visit().deletion_to_confirm == key:
        warning(sentences(question, msg("This cannot be undone.")))
        with st.container(horizontal=True):
            action("keep work", msg("No, keep it"), _confirmation_callback(None), type="primary")
            action("delete work", msg("Yes, delete it"), partial(_delete, stored, key))


def _deletion_question(removal: Removal, is_open: bool) -> Message:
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


def _show_entry(stored: Autosave, entry: Entry) -> None:
    is_open = entry.key == stored.key_of_open_table(workspace().state)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        age = msg("open now") if is_open else _age(entry.saved)
        label = msg("{work} ({age})", work=entry_title(entry), age=age)
        action(
            f"open {entry.key}",
            label,
            partial(_open_entry, stored, entry.key),
            width="stretch",
            disabled=is_open,
        )
        action(
            f"remove {entry.key}",
            msg("Remove"),
            _confirmation_callback(entry.key),
            type="tertiary",
        )
    if visit().deletion_to_confirm == entry.key:
        _confirm_deletion(stored, entry.key, _deletion_question(stored.storage.removal(entry.key), is_open))


def recent_work() -> None:
    """Draw the Recent menu, unless nothing can be stored for this visitor."""
    stored = autosave()
    if stored is None:
        visit().deletion_to_confirm = None
        return
    menu = popover(_POPOVER, msg("Recent"), icon=":material/history:")
    if not menu.open:
        visit().deletion_to_confirm = None
        return
    with menu:
        entries = stored.storage.entries()
        for entry in entries:
            _show_entry(stored, entry)
        caption(
            msg(
                "Your work is kept on this server for {days} days after you last use it. "
                "Only this browser can open it.",
                days=stored.storage.storage.days,
            )
        )
        ask = _confirmation_callback(_EVERYTHING)
        is_empty = not (entries or stored.storage.has_documents)
        action("forget", msg("Forget my data"), ask, disabled=is_empty, icon=":material/delete:")
        _confirm_deletion(
            stored, _EVERYTHING, msg("Delete all your stored tables, settings, practice and lesson?")
        )
