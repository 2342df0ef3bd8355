"""The weakest-link sequence: every size that pruning by cp can give. A click adopts one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.studies import Study
from gainly.core.evaluation.trials import Workers
from gainly.core.i18n.messages import leaves_phrase, msg
from gainly.core.recipe.schema import changed
from gainly.core.render import study_charts
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import action, bound, worded
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.studies import clickable_chart, figures_table

_CELLS_AT_ONCE = 1_000_000  # On a larger table, its ten further trees are grown only when asked for.
_MOST_SIZES = 300


def _sequence(result: Run) -> Study | None:
    """The pruning sequence. It does not depend on where the tree is cut, so adopting a size keeps it."""
    current = workspace()
    uncut = changed(result.recipe, dict.fromkeys([("tree", "cp"), ("tree", "max_leaves"), ("tree", "prune")]))
    basis, memo = replace(result.setup, recipe=uncut), current.pages.results.sequence
    if study := memo.found(basis):
        return study
    is_small = len(result.fit.dataset.rows) * len(result.model.features) <= _CELLS_AT_ONCE
    if not (
        is_small or st.button(escaped(msg("Cross-validate every size")), key="run sequence", type="primary")
    ):
        return None
    with showing_progress() as progress:
        return memo.get(basis, lambda: pruning_sequence(result, Workers(progress=progress), current.cache))


def show_sequence(result: Run) -> None:
    if not result.fit.learner.prunes:
        caption(msg("A compact tree is not pruned. To choose its size, open “Size against accuracy”."))
        return
    if (study := _sequence(result)) is None or study.chosen is None:
        return
    points, leaves = study.points, study.points["leaves"].tolist()

    def adopt(position: int) -> None:
        workspace().change(study.changes[position])

    choice = msg(
        "The smallest tree within one standard error of the best has {leaves}, at a cp of {cp}. "
        "Click a size to adopt it.",
        leaves=leaves_phrase(leaves[study.chosen]),
        cp=points["cp"].iloc[study.chosen],
    )
    say(choice)
    now = result.model.tree.n_leaves
    clickable_chart(study_charts.sequence_chart(study, now), "sequence chart", adopt)
    current = leaves.index(now) if now in leaves else None
    listed = sorted({*range(min(len(leaves), _MOST_SIZES)), study.chosen, current or 0})
    sizes = {
        i: msg(
            "{leaves}: {score}",
            leaves=leaves_phrase(leaves[i]),
            score=study.metric.write(points["test"].iloc[i]),
        )
        for i in listed
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(st.selectbox, "size", msg("Size"), current, adopt, **worded(sizes))
        action("adopt choice", msg("Adopt the marked size"), partial(adopt, study.chosen))
    caption(msg("The {measure} is by {rows}.", measure=study.metric.name, rows=study.source))
    figures_table("pruning-sequence", study)
