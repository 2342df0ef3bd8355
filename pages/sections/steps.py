"""Play the growth of the tree one split at a time."""

import time

import streamlit as st

from gainly.core.fitting import Fit
from gainly.core.learning.tree import Tree, path_to
from gainly.core.showing.stages import split_order, stage
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import action, bound

_SECONDS_PER_SPLIT = 1.5


def switch() -> bool:
    own = bench()

    def on_value(stepping: bool) -> None:
        own.view.update(stepping=stepping, splits=0, playing=None)
        own.selected = ()

    about = "Grow the tree one split at a time, before any pruning."
    return bound(st.toggle, "Step by step", bool(own.view.get("stepping")), on_value, help=about)


def _go(fit: Fit, order: list[int], splits: int) -> None:
    """Select the split that was just made, so that its working is shown."""
    own, splits = bench(), min(max(splits, 0), len(order))
    own.view["splits"] = splits
    own.selected = path_to(fit.grown.tree, fit.dataset.features, order[splits - 1]) if splits else ()


@st.fragment(run_every=_SECONDS_PER_SPLIT / 3)
def _play(fit: Fit, order: list[int]) -> None:
    view = bench().view
    if view.get("playing") and time.monotonic() >= view["playing"] + _SECONDS_PER_SPLIT:
        _go(fit, order, view["splits"] + 1)
        view["playing"] = time.monotonic() if view["splits"] < len(order) else None
        st.rerun()


def show(fit: Fit) -> Tree:
    view, order = bench().view, split_order(fit.grown.tree)
    if not order:
        caption("This tree has no split to play.")
        return fit.grown.tree
    splits, playing = min(view.get("splits", 0), len(order)), view.get("playing")

    def play_or_pause() -> None:
        view["playing"] = None if playing else time.monotonic()
        if not playing:
            _go(fit, order, splits + 1 if splits < len(order) else 0)

    with st.container(horizontal=True, vertical_alignment="center"):
        action(
            "Back",
            lambda: _go(fit, order, view["splits"] - 1),
            icon=":material/skip_previous:",
            disabled=not splits,
        )
        action(
            "Pause" if playing else "Play",
            play_or_pause,
            icon=f":material/{'pause' if playing else 'play_arrow'}:",
        )
        at_end = splits == len(order)
        action(
            "Next split",
            lambda: _go(fit, order, view["splits"] + 1),
            icon=":material/skip_next:",
            disabled=at_end,
        )
        bound(
            st.slider,
            "Splits made",
            splits,
            lambda new: _go(fit, order, new),
            min_value=0,
            max_value=len(order),
            label_visibility="collapsed",
        )
        st.text(f"{splits:,} of {len(order):,} splits")
    if playing:
        _play(fit, order)
    return stage(fit.grown.tree, order[splits:])
