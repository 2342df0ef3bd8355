"""The controls for what the tree is for."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, msg
from gainly.core.learners.screening.notes import unshaped_note
from gainly.core.recipe.purposes import purpose_of
from gainly.core.values.numbers import exact_percent
from gainly.core.workbench.edits.purpose import choosing_purpose
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import Widget, choice_options, recipe_widget, setting
from gainly.pages.server.session import workspace
from gainly.pages.views.positive_class import choose_positive

QUESTION = msg("What is the tree for?")
_SHARES_TO_CATCH = [*(percent / 100 for percent in (*range(50, 80, 5), *range(80, 101))), 0.995]


def choose_purpose(widget: Widget, key: str, names: Mapping[str, Message], **options: Any) -> None:
    """Draw the choice between predicting, finding segments and catching cases, under these `names`."""
    result = workspace().run
    recipe_widget(
        widget,
        key,
        QUESTION,
        purpose_of(result.recipe),
        lambda purpose: choosing_purpose(workspace().recipe, result.model, purpose),
        label_visibility="collapsed",
        **choice_options(names),
        **options,
    )


def show_settings_of_the_purpose(result: Run) -> None:
    """Draw the class that segments or a rule are about, and a rule's share. Predicting needs neither."""
    if purpose_of(result.recipe) != "predict":
        choose_positive(result.model, "class of interest")
    if wanted := result.recipe.sensitivity:
        stops = {share: exact_percent(share) for share in sorted({*_SHARES_TO_CATCH, wanted.at_least})}
        setting(
            st.select_slider,
            ("sensitivity", "at_least"),
            msg("Catch at least (sensitivity)"),
            wanted.at_least,
            help=msg("The rule should flag this share of new cases, with as few false alarms as it can."),
            **choice_options(stops),
        )
    if note := unshaped_note(result.fit):
        caption(note)
