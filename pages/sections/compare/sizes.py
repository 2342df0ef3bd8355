"""Size against accuracy for all the algorithms. A click adopts a point."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.i18n.messages import leaves_phrase, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.schema import changed
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, bound, worded
from gainly.pages.server.session import workspace
from gainly.pages.views.studies import RUN_AGAIN, adopt, clickable_chart, figures_table, run_study


def show() -> None:
    result = workspace().run
    caption(
        msg("How small can the tree be? This tries every algorithm at up to 64 leaves, on the training rows.")
    )
    finished = run_study(
        "sizes",
        msg("Try every size"),
        "sizes",
        partial(size_against_accuracy, result),
    )
    if not finished or (chosen := finished.study.chosen) is None:
        return
    study = finished.study
    words = [
        msg(
            "{algorithm} with {leaves}: {score}",
            algorithm=ALGORITHMS[algorithm].name,
            leaves=leaves_phrase(leaves),
            score=study.metric.write(score),
        )
        for algorithm, leaves, score in study.points[["algorithm", "leaves", "test"]].to_numpy().tolist()
    ]

    say(
        msg(
            "The smallest tree within one standard error of the best is {point}. Click a point to adopt it.",
            point=words[chosen],
        )
    )
    clickable_chart(finished.charts[0], "sizes chart", partial(adopt, finished))
    is_stale = not finished.suits(result.setup)
    adopted = (changed(finished.setup.recipe, change) == result.recipe for change in study.changes)
    current = next((position for position, is_adopted in enumerate(adopted) if is_adopted), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "point",
            msg("Point"),
            current,
            partial(adopt, finished),
            disabled=is_stale,
            **worded(dict(enumerate(words))),
        )
        action(
            "adopt choice",
            msg("Adopt the marked point"),
            partial(adopt, finished, chosen),
            disabled=is_stale,
            help=RUN_AGAIN if is_stale else None,
        )
    figures_table("sizes", study)
