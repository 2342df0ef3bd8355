"""The visitor's stored work."""

import time
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.server.autosave import Autosave, entry_title
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import action, close, popover
from gainly.pages.server.session import autosave, start_afresh, workspace

_POPOVER = "recent"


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


def _forget(stored: Autosave) -> None:
    stored.storage.forget()
    close(_POPOVER)
    start_afresh(msg("All your stored work has been deleted."))


def recent_work() -> None:
    if (stored := autosave()) is None or not (
        menu := popover(_POPOVER, msg("Recent"), icon=":material/history:")
    ).open:
        return
    with menu:
        entries, current = stored.storage.entries(), stored.key_of(workspace().state)
        for entry in entries:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                label = msg(
                    "{work} ({age})",
                    work=entry_title(entry),
                    age=msg("open now") if entry.key == current else _age(entry.saved),
                )
                action(
                    f"open {entry.key}",
                    label,
                    partial(_open, stored, entry.key),
                    width="stretch",
                    disabled=entry.key == current,
                )
                action(
                    f"remove {entry.key}", msg("Remove"), partial(stored.remove, entry.key), type="tertiary"
                )
        caption(
            msg(
                "Your work is kept on this server for {days} days after you last use it. "
                "Only this browser can open it.",
                days=stored.storage.storage.days,
            )
        )
        about = msg("This deletes all your stored tables and settings, and cannot be undone.")
        action(
            "forget",
            msg("Forget my data"),
            partial(_forget, stored),
            help=about,
            disabled=not entries,
            icon=":material/delete:",
        )
