"""What stands above the tree: forced choices that no longer apply, and its stages."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from gainly.core.explain.working.steps import changes_to_release
from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import topmost
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.workbench.growth import model_so_far
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.controls.text import escaped, showing_errors, warning
from gainly.pages.controls.widgets import recipe_button, remembered_widget
from gainly.pages.sections.tree import building, steps
from gainly.pages.server.session import workspace

_LOST_SHOWN = 10


class Stage(NamedTuple):
    """The tree that the page is to draw, and the state of the toolbar's two switches."""

    model: FittedModel
    show_pruned: bool = False
    is_stepping: bool = False


def _show_lost_choices(fit: TrainingResult) -> None:
    """Warn of each choice made by hand that no longer applies, with a button to forget it."""
    for number, lost in enumerate(topmost(fit.lost)[:_LOST_SHOWN]):
        with st.container(horizontal=True, vertical_alignment="center"):
            warning(lost.message)
            forgetting = partial(changes_to_release, fit.recipe, [lost.choice, *lost.below])
            recipe_button(f"lost {number}", msg("Forget it"), forgetting)


def show(viewed: ShownTree) -> Stage:
    """Show the toolbar, and return the stage of the tree to draw. A model file has no toolbar."""
    if viewed.run is None:
        return Stage(viewed.model)
    fit = viewed.run.fit
    with st.container():
        _show_lost_choices(fit)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_stepping = steps.show_switch()
        about = msg("They are drawn in grey, with the two numbers that decided.")
        can_be_pruned = fit.learner.prunes or fit.is_pruned_by_hand or fit.model.tree.stopped_short
        show_pruned = can_be_pruned and remembered_widget(
            st.toggle, "show pruned", msg("Show pruned branches"), False, help=about
        )
        st.space("stretch")
        building.offer_to_start()
        if st.button(escaped(msg("As segments")), icon=":material/table_rows:", type="tertiary"):
            workspace().pages.choices["evaluation"] = "segments"
            st.switch_page("pages/evaluate.py", query_params=st.query_params.to_dict())
    with st.container(), showing_errors():
        if not is_stepping:
            building.show_scores(viewed.run)
    with st.container():
        if is_stepping:
            steps.show()
    model = model_so_far(workspace()) if is_stepping else fit.with_pruned_branches
    return Stage(model, show_pruned, is_stepping)
