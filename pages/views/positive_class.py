"""The class of interest."""

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.core.workbench.edits.purpose import choosing_class_of_interest
from gainly.pages.controls.widgets import choice_options, recipe_widget
from gainly.pages.server.session import workspace

_NONE = ("none",)  # The menu's option for no class. As a tuple, it equals no class's label.
_ABOUT_RATES = msg("Rates, lift and recall are those of this class. It does not change the tree.")
_ABOUT_CASES = msg("The rows of this class are the cases, which the rule should flag.")


def choose_positive(model: FittedModel, key: str = "positive") -> None:
    """Show the menu for the class of interest. With two classes, one of them must be chosen."""
    names: dict[object, Message] = {}
    catches = bool(model.recipe.sensitivity)
    if len(model.classes) != 2 and not catches:
        names[_NONE] = msg("None")
    names |= {model.classes[k]: model.shown_class(model.classes[k]) for k in natural_order(model.classes)}
    recipe_widget(
        st.selectbox,
        key,
        msg("Class to catch") if catches else msg("Class of interest"),
        _NONE if model.positive is None else model.classes[model.positive],
        lambda label: choosing_class_of_interest(workspace().recipe, None if label == _NONE else label),
        help=_ABOUT_CASES if catches else _ABOUT_RATES,
        **choice_options(names),
    )
