"""The scores at the top of every page, with what the last change did to each."""

import streamlit as st

from gainly.core.scoring.scored import Scored
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import escaped
from gainly.pages.parts.widgets import action


def _share(label: str, now: float, before: float | None, help: str) -> None:
    points = 0.0 if before is None else 100 * (now - before)
    delta = f"{points:+.{1 if abs(points) >= 0.1 else 2}f}" if abs(points) >= 0.005 else None
    st.metric(label, f"{now:.1%}", delta, help=escaped(help))


def _accuracy(label: str, now: Scored, before: Scored | None) -> None:
    _share(
        label,
        now.accuracy,
        before.accuracy if before else None,
        f"{now.correct:,} of {now.total:,} right, on {now.source}.",
    )


def strip() -> None:
    own = bench()
    run, before = own.run, own.previous
    if run.test:
        _accuracy("Test accuracy", run.test, before.test if before else None)
    elif not run.validation:
        st.metric(
            "Test accuracy", "none", help="No rows are held out. Choose a way of testing in the sidebar."
        )
    if run.validation:
        _accuracy("Validation accuracy", run.validation, before.validation if before else None)
    about = f"The accuracy of always answering the commonest class, on {run.headline.source}."
    _share("Majority baseline", run.headline.baseline, before.headline.baseline if before else None, about)
    _accuracy("Training accuracy", run.train, before.train if before else None)
    tree = run.learned.tree
    grown = tree.n_leaves - before.learned.tree.n_leaves if before else 0
    st.metric(
        "Leaves",
        f"{tree.n_leaves:,}",
        f"{grown:+,}" if grown else None,
        delta_color="off",
        help=f"Of {tree.n_nodes:,} nodes. Before pruning there were {run.fit.grown.tree.n_leaves:,} leaves.",
    )
    action("Undo", own.undo, icon=":material/undo:", disabled=not own.can_undo)
    action("Redo", own.redo, icon=":material/redo:", disabled=not own.can_redo)
