"""The top of every page: what the tree predicts and how well, with what the last change did."""

from typing import Any

import streamlit as st

from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.scores import accuracy_in_full
from gainly.core.support.messages import Message, msg, plural, sentences
from gainly.core.workbench.viewed import Viewed
from gainly.pages.parts.text import escaped, say

SCORE_NAMES = {
    "test": msg("Test accuracy"),
    "validation": msg("Validation accuracy"),
    "training": msg("Training accuracy"),
}


def _metric(label: Message, value: str, delta: str | None, help: Message, **options: Any) -> None:
    st.metric(escaped(label), value, delta, help=escaped(help), width="content", **options)


def _accuracy(label: Message, now: Predictions, before: Predictions | None) -> None:
    points = 100 * (now.accuracy - before.accuracy) if before else 0.0
    delta = f"{points:+.{1 if abs(points) >= 0.1 else 2}f}" if abs(points) >= 0.005 else None
    _metric(label, f"{now.accuracy:.1%}", delta, accuracy_in_full(now))


def strip(viewed: Viewed) -> None:
    earlier, tree = viewed.earlier, viewed.model.tree
    with st.container(key="headline"):
        say(viewed.summary)
    with st.container(key="scores", horizontal=True, width="content"):
        for key, scored in viewed.scores.items():
            _accuracy(SCORE_NAMES[key], scored, earlier.scores.get(key) if earlier else None)
        added = tree.n_leaves - earlier.model.tree.n_leaves if earlier else 0
        size = plural("The tree has {count} node.", "The tree has {count} nodes.", tree.n_nodes)
        grown = viewed.fit.grown.tree.n_leaves if viewed.fit else tree.n_leaves
        unpruned = (
            msg("Before pruning it had {count} leaves.", count=grown) if grown > tree.n_leaves else None
        )
        delta = f"{added:+,}" if added else None
        _metric(msg("Leaves"), f"{tree.n_leaves:,}", delta, sentences(size, unpruned), delta_color="off")
