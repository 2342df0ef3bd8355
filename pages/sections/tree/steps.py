"""Play the growth of the tree one split at a time."""

import time
from functools import partial

import streamlit as st

from gainly.core.explain.working.steps import split_order, tree_before_splits
from gainly.core.i18n.messages import msg, plural
from gainly.core.learners.training import TrainingResult
from gainly.core.models.tree import Tree
from gainly.core.workbench.page_state import StepByStep
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, bound_widget
from gainly.pages.server.session import workspace

_SECONDS_PER_SPLIT = 1.5


def show_switch() -> bool:
    """Show the switch for growing the tree step by step, and return whether it is on."""
    current = workspace()

    def on_value(stepping: bool) -> None:
        current.pages.steps = StepByStep(stepping)
        current.update_table_state(selected=())

    about = msg("Grow the tree one split at a time, before any pruning.")
    return bound_widget(
        st.toggle, "stepping", msg("Step by step"), current.pages.steps.is_on, on_value, help=about
    )


def _go_to_stage(fit: TrainingResult, order: list[int], splits: int) -> None:
    """Go to the stage with this many of the splits in `order` made.

    The last of them is selected, so that its working is shown.
    """
    current = workspace()
    splits = min(max(splits, 0), len(order))
    current.pages.steps.splits = splits
    current.update_table_state(selected=fit.grown_model.path_to(order[splits - 1]) if splits else ())


def step(fit: TrainingResult, by: int) -> None:
    """Go forward by this many splits, or back if `by` is negative."""
    order = split_order(fit.grown.tree)
    _go_to_stage(fit, order, min(workspace().pages.steps.splits, len(order)) + by)


@st.fragment(run_every=_SECONDS_PER_SPLIT / 3)
def _advance_when_due(fit: TrainingResult, order: list[int]) -> None:
    """While the growth is playing, make the next split once its time has come. Stop after the last."""
    steps = workspace().pages.steps
    if steps.playing_since and time.monotonic() >= steps.playing_since + _SECONDS_PER_SPLIT:
        _go_to_stage(fit, order, steps.splits + 1)
        steps.playing_since = time.monotonic() if steps.splits < len(order) else None
        st.rerun()


def show(fit: TrainingResult) -> Tree:
    """Show the controls that play the growth, and return the tree as far as it has grown."""
    steps = workspace().pages.steps
    order = split_order(fit.grown.tree)
    if not order:
        caption(msg("This tree has no split to play."))
        return fit.grown.tree
    splits = min(steps.splits, len(order))
    is_playing = bool(steps.playing_since)

    def play_or_pause() -> None:
        if is_playing:
            steps.playing_since = None
        else:
            steps.playing_since = time.monotonic()
            _go_to_stage(fit, order, splits + 1 if splits < len(order) else 0)

    with st.container(horizontal=True, vertical_alignment="center"):
        action(
            "back", msg("Back"), partial(step, fit, -1), icon=":material/skip_previous:", disabled=not splits
        )
        icon = ":material/pause:" if is_playing else ":material/play_arrow:"
        action("play", msg("Pause") if is_playing else msg("Play"), play_or_pause, icon=icon)
        action(
            "next",
            msg("Next split"),
            partial(step, fit, 1),
            icon=":material/skip_next:",
            disabled=splits == len(order),
        )
        options = {"min_value": 0, "max_value": len(order), "label_visibility": "collapsed"}
        bound_widget(
            st.slider, "splits", msg("Splits made"), splits, partial(_go_to_stage, fit, order), **options
        )
        say(plural("{made} of {count} split", "{made} of {count} splits", len(order), made=splits))
    if note := fit.learner.notes.get("steps"):
        caption(note)
    if is_playing:
        _advance_when_due(fit, order)
    return tree_before_splits(fit.grown_model.tree, order[splits:])
