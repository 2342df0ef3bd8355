"""Warnings and advice about the table, with the remedies that take one click."""

from collections.abc import Callable

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, plural
from gainly.core.preparing.checks.advice import Advice, worst_first
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.opening.proposals import proposals
from gainly.pages.controls.text import caption, escaped, warning
from gainly.pages.controls.widgets import changing, disclosure

_MOST_ADVICE = 30


def show_advice(key: str, advice: Advice, show: Callable[[Message], None] = warning) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(advice.message)
        if advice.changes:
            changing(key, advice.remedy, advice.changes.copy)
        if advice.alternative:
            changing(f"{key} otherwise", advice.alternative[0], advice.alternative[1].copy)


def _advice(result: Run) -> tuple[Advice, ...]:
    proposed = kept_with(result, "proposals", lambda: list(proposals(result)))
    return worst_first([*proposed, *result.advice])


def show_notes(place: str, result: Run, most: int = _MOST_ADVICE) -> None:
    every = _advice(result)
    for number, advice in enumerate(every[:most]):
        show_advice(f"{place} advice {number}", advice)
    if (others := len(every) - most) > 0:
        caption(
            plural(
                "There is {count} more piece of advice.", "There are {count} more pieces of advice.", others
            )
        )
    for message in result.warnings:
        warning(message)


def show_check_up(result: Run) -> None:
    """Show the table's advice and warnings. A clean table shows nothing."""
    count = len(_advice(result)) + len(result.warnings)
    label = plural("The check-up has {count} note", "The check-up has {count} notes", count)
    if count and (notes := disclosure("check-up", label)):
        with notes:
            show_notes("data", result)


def notes_popover(result: Run) -> None:
    if count := len(_advice(result)) + len(result.warnings):
        label = escaped(plural("{count} note", "{count} notes", count))
        with st.popover(
            label, key="notes", icon=":material/warning:"
        ):  # With on_change, a new label shuts it.
            show_notes("popover", result)
