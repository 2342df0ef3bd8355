"""Play the growth of the tree one split at a time."""

import time
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg, plural
from gainly.core.workbench.growth import go_to_stage, move_in_growth, n_splits, splits_made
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


@st.fragment(run_every=_SECONDS_PER_SPLIT / 3)
def _advance_when_due() -> None:
    """While the growth is playing, make the next split once its time has come. Stop after the last."""
    current = workspace()
    steps = current.pages.steps
    if steps.playing_since and time.monotonic() >= steps.playing_since + _SECONDS_PER_SPLIT:
        move_in_growth(current, 1)
        steps.playing_since = time.monotonic() if steps.splits < n_splits(current) else None
        st.rerun()


def show() -> None:
    """Show the controls that play the growth."""
    current = workspace()
    steps = current.pages.steps
    n_all = n_splits(current)
    if not n_all:
        caption(msg("This tree has no split to play."))
        return
    splits = splits_made(current)
    is_playing = bool(steps.playing_since)

    def play_or_pause() -> None:
        if is_playing:
            steps.playing_since = None
        else:
            steps.playing_since = time.monotonic()
            go_to_stage(current, splits + 1 if splits < n_all else 0)

    with st.container(key="controls", horizontal=True, vertical_alignment="center"):
        back = partial(move_in_growth, current, -1)
        action("back", msg("Back"), back, icon=":material/skip_previous:", disabled=not splits)
        icon = ":material/pause:" if is_playing else ":material/play_arrow:"
        action("play", msg("Pause") if is_playing else msg("Play"), play_or_pause, icon=icon)
        forward = partial(move_in_growth, current, 1)
        action("next", msg("Next split"), forward, icon=":material/skip_next:", disabled=splits == n_all)
        options = {"min_value": 0, "max_value": n_all, "label_visibility": "collapsed"}
        bound_widget(
            st.slider, "splits", msg("Splits made"), splits, partial(go_to_stage, current), **options
        )
        say(plural("{made} of {count} split", "{made} of {count} splits", n_all, made=splits))
    if note := current.run.fit.learner.notes.get("steps"):
        caption(note)
    if is_playing:
        _advance_when_due()
