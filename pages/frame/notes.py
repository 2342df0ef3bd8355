"""Warnings and advice about the table, with the remedies that take one click."""

from collections.abc import Callable

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, plural
from gainly.core.preparing.checks.advice import Advice
from gainly.core.workbench.opening.proposals import all_advice
from gainly.pages.controls.text import caption, escaped, warning
from gainly.pages.controls.widgets import disclosure, recipe_button

_MOST_ADVICE = 30  # Further pieces are only counted.


def show_advice(key: str, advice: Advice, show: Callable[[Message], None] = warning) -> None:
    """Show a piece of advice, with a button for its remedy and one for its alternative, if it has them."""
    with st.container(horizontal=True, vertical_alignment="center"):
        show(advice.message)
        if advice.changes:
            recipe_button(key, advice.remedy, advice.changes.copy)
        if advice.alternative:
            label, changes = advice.alternative
            recipe_button(f"{key} otherwise", label, changes.copy)


def show_notes(place: str, result: Run, most: int = _MOST_ADVICE) -> None:
    """Show the run's advice and warnings. `place` keeps the keys of the buttons apart from another list's."""
    pieces = all_advice(result)
    for number, advice in enumerate(pieces[:most]):
        show_advice(f"{place} advice {number}", advice)
    n_hidden = len(pieces) - most
    if n_hidden > 0:
        caption(
            plural(
                "There is {count} more piece of advice.", "There are {count} more pieces of advice.", n_hidden
            )
        )
    for message in result.warnings:
        warning(message)


def show_check_up(result: Run) -> None:
    """Show the table's advice and warnings. A clean table shows nothing."""
    count = len(all_advice(result)) + len(result.warnings)
    label = plural("The check-up has {count} note", "The check-up has {count} notes", count)
    if count and (notes := disclosure("check-up", label)):
        with notes:
            show_notes("data", result)


def notes_popover(result: Run) -> None:
    """Draw the header's button that opens the advice and warnings, if there are any."""
    count = len(all_advice(result)) + len(result.warnings)
    if count:
        label = escaped(plural("{count} note", "{count} notes", count))
        # This popover has no on_change. With one, it would shut whenever the count in its label changed.
        with st.popover(label, key="notes", icon=":material/warning:"):
            show_notes("popover", result)
