"""The class of interest."""

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.pages.controls.widgets import choice_options, recipe_widget

_NONE = ("none",)  # The menu's option for no class. As a tuple, it equals no class's label.


def choose_positive(model: FittedModel, key: str = "positive") -> None:
    """Show the menu for the class of interest. With two classes, one of them must be chosen."""
    names: dict[object, Message] = {}
    if len(model.classes) != 2:
        names[_NONE] = msg("None")
    names |= {model.classes[k]: model.shown_class(model.classes[k]) for k in natural_order(model.classes)}
    recipe_widget(
        st.selectbox,
        key,
        msg("Class of interest"),
        _NONE if model.positive is None else model.classes[model.positive],
        lambda label: {("positive",): None if label == _NONE else label},
        help=msg("Rates, lift and recall are those of this class. It does not change the tree."),
        **choice_options(names),
    )
