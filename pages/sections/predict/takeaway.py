"""Download the model, as a file for Gainly or as a program."""

from functools import partial

import streamlit as st

from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.recipe.schema import recipe_json
from gainly.core.support.messages import leaves_phrase, msg
from gainly.pages.parts.downloads import download, exports
from gainly.pages.parts.studies import report_download
from gainly.pages.parts.text import caption
from gainly.pages.parts.tree_view import Look, tree_view

_ROOM = (1080, 420)


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    with st.container(horizontal=True):
        download(msg("Model"), "model.json", partial(model_json, model), type="primary")
        exports(model)
        if fit:
            download(msg("Recipe"), "recipe.json", partial(recipe_json, fit.recipe))
            report_download()
    caption(
        msg(
            "The model has {leaves}. It opens under “Open your table”, and in gainly predict. "
            "The Python file defines predict(row), and the SQL is one SELECT. Both take raw values.",
            leaves=leaves_phrase(model.tree.n_leaves),
        )
    )
    tree_view(model, Look("takeaway", _ROOM, fit))
