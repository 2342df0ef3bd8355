"""The line under the headline that names overfitting, with a remedy and a lesson."""

import streamlit as st

from gainly.core.evaluation.overfitting import overfitting, usual_pruning
from gainly.core.evaluation.run import Run
from gainly.core.explain.overfitting import about_overfitting
from gainly.core.i18n.messages import msg
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.classroom.lessons import place_in_lesson
from gainly.pages.controls.text import escaped, say
from gainly.pages.controls.widgets import action, recipe_button
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.session import workspace


def _open_tree_size() -> None:
    pages = workspace().pages
    pages.choices["way to compare"] = "size"
    pages.page_to_open = "compare"


def show_overfitting(result: Run) -> bool:
    """If the tree overfits, say so. Return whether it does. A lesson says such things in its own words."""
    gap = (
        None
        if place_in_lesson(workspace())
        else kept_with(result, "overfitting", lambda: overfitting(result))
    )
    if gap is None:
        return False
    with st.container(key="overfitting", horizontal=True, vertical_alignment="center"):
        say(about_overfitting(result, gap))
        if changes := usual_pruning(result):
            recipe_button("prune overfitting", msg("Prune it"), changes.copy)
        else:  # Pruning further by the test score would tune the tree on the test rows.
            action("size overfitting", msg("Look for a smaller tree"), _open_tree_size)
        # The lesson has its own table, so it opens in another tab.
        address = f"{st.context.url or ''}?lesson=overfitting&lang={use_visitors_language()}"
        st.link_button(escaped(msg("Open the lesson")), address, type="tertiary")
    return True
