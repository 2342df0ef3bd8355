"""Play the growth of the tree one split at a time."""

import time
from functools import partial

import streamlit as st

from gainly.core.explain.working.steps import split_order, stage
from gainly.core.i18n.messages import msg, plural
from gainly.core.learners.training import TrainingResult
from gainly.core.models.tree import Tree
from gainly.core.workbench.page_state import Steps
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, bound
from gainly.pages.server.session import workspace

_SECONDS_PER_SPLIT = 1.5


def switch() -> bool:
    current = workspace()

    def on_value(stepping: bool) -> None:
        current.pages.steps = Steps(stepping)
        current.keep(selected=())

    about = msg("Grow the tree one split at a time, before any pruning.")
    return bound(st.toggle, "stepping", msg("Step by step"), current.pages.steps.is_on, on_value, help=about)


def _go(fit: TrainingResult, order: list[int], splits: int) -> None:
    """Select the split that was just made, so that its working is shown."""
    current = workspace()
    splits = min(max(splits, 0), len(order))
    current.pages.steps.splits = splits
    current.keep(selected=fit.grown_model.path_to(order[splits - 1]) if splits else ())


def step(fit: TrainingResult, by: int) -> None:
    order = split_order(fit.grown.tree)
    _go(fit, order, min(workspace().pages.steps.splits, len(order)) + by)


@st.fragment(run_every=_SECONDS_PER_SPLIT / 3)
def _play(fit: TrainingResult, order: list[int]) -> None:
    steps = workspace().pages.steps
    if steps.playing_since and time.monotonic() >= steps.playing_since + _SECONDS_PER_SPLIT:
        _go(fit, order, steps.splits + 1)
        steps.playing_since = time.monotonic() if steps.splits < len(order) else None
        st.rerun()


def show(fit: TrainingResult) -> Tree:
    steps = workspace().pages.steps
    order = split_order(fit.grown.tree)
    if not order:
        caption(msg("This tree has no split to play."))
        return fit.grown.tree
    splits = min(steps.splits, len(order))
    playing = steps.playing_since

    def play_or_pause() -> None:
        steps.playing_since = None if playing else time.monotonic()
        if not playing:
            _go(fit, order, splits + 1 if splits < len(order) else 0)

    with st.container(horizontal=True, vertical_alignment="center"):
        action(
            "back", msg("Back"), partial(step, fit, -1), icon=":material/skip_previous:", disabled=not splits
        )
        icon = f":material/{'pause' if playing else 'play_arrow'}:"
        action("play", msg("Pause") if playing else msg("Play"), play_or_pause, icon=icon)
        action(
            "next",
            msg("Next split"),
            partial(step, fit, 1),
            icon=":material/skip_next:",
            disabled=splits == len(order),
        )
        options = {"min_value": 0, "max_value": len(order), "label_visibility": "collapsed"}
        bound(st.slider, "splits", msg("Splits made"), splits, partial(_go, fit, order), **options)
        say(plural("{made} of {count} split", "{made} of {count} splits", len(order), made=splits))
    if note := fit.learner.notes.get("steps"):
        caption(note)
    if playing:
        _play(fit, order)
    return stage(fit.grown.tree, order[splits:])
