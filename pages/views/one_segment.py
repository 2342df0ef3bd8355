"""One segment: its name, and how it differs from the rest."""

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.explain.profiles import about_profile, profile, profile_frame
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.schema import LONGEST_SEGMENT_NAME
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.edits.segments import naming_segment
from gainly.pages.controls.tables import narrow_table
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import recipe_widget
from gainly.pages.server.session import workspace


def show_name_field(model: FittedModel, leaf: int) -> None:
    recipe_widget(
        st.text_input,
        f"name of segment {model.path_to(leaf)}",
        msg("Name of this segment"),
        names_of_leaves(model).get(leaf, ""),
        lambda typed: naming_segment(workspace().recipe, model, leaf, typed),
        max_chars=LONGEST_SEGMENT_NAME,
        help=msg("The name goes into the drawing, the report, the predictions and the exports."),
    )


def show_profile(result: Run, leaf: int) -> None:
    differences = kept_with(result, ("profile", leaf), lambda: profile(result.train, leaf))
    caption(about_profile(result.train, leaf, differences))
    if differences:
        narrow_table(profile_frame(differences))
