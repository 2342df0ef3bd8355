"""Download the model, as a file for Gainly or as a program."""

from functools import partial

import streamlit as st

from gainly.core.export.script import reproducing_script
from gainly.core.i18n.messages import leaves_phrase, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.recipe.schema import recipe_json
from gainly.pages.controls.text import caption, escaped
from gainly.pages.controls.widgets import disclosure
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import download, pictures, programs
from gainly.pages.views.studies import report_download
from gainly.pages.views.tree import Look, tree_view

_ROOM = (1080, 420)


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    with st.container(horizontal=True):
        download(msg("Model"), "model.json", partial(model_json, model), type="primary")
        with st.popover(escaped(msg("Picture")), icon=":material/image:", size="medium"):
            pictures(model, fit)
        programs(model)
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
    if fit and (lines := disclosure("script", msg("The same tree in a notebook"))):
        result = workspace().run
        lines.code(reproducing_script(result, fit is not result.fit), "python")
    tree_view(model, Look("takeaway", _ROOM, fit))
