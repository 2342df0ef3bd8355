"""The part of the Export menu that sets up the picture of the tree, and shows it."""

import streamlit as st

from gainly.core.evaluation.scored import Scored
from gainly.core.explain.working.node_figures import facts_on_offer
from gainly.core.export.pictures import LONGEST_TITLE, SIZES, STYLES, PictureOptions, raster_svg, usual_title
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.pages.controls.widgets import choice_options, remembered_widget
from gainly.pages.server.session import workspace

_AUTOMATIC = "auto"


def _test_rows(fit: TrainingResult | None) -> Scored | None:
    """The rows that tested this very tree. Under cross-validation or Refit there are none."""
    if fit is None or fit is not workspace().run.fit:
        return None
    test = workspace().run.test
    return test if test and len(test.folds) == 1 else None


def _title_key(model: FittedModel) -> str:
    """The key of the typed title, which would be untrue of another target."""
    return f"picture title of {model.target.name}"


def _show_controls(model: FittedModel, fit: TrainingResult | None, has_test_rows: bool) -> None:
    title = str(usual_title(model))[:LONGEST_TITLE]
    remembered_widget(st.text_input, _title_key(model), msg("Title"), title, max_chars=LONGEST_TITLE)
    sizes = choice_options({_AUTOMATIC: msg("Whichever fits"), **SIZES})
    facts = choice_options(facts_on_offer(fit))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remembered_widget(
            st.segmented_control, "picture size", msg("Size"), _AUTOMATIC, required=True, **sizes
        )
        remembered_widget(st.pills, "facts", msg("The nodes also show"), [], selection_mode="multi", **facts)
    with st.container(horizontal=True):
        remembered_widget(st.toggle, "for print", STYLES["print"], False)
        if has_test_rows:
            remembered_widget(st.toggle, "picture test rows", msg("Also count the test rows"), False)


def picture_options(model: FittedModel, fit: TrainingResult | None) -> PictureOptions:
    """Give the options that the controls of the picture have set."""
    test = _test_rows(fit)
    pages = workspace().pages
    size = pages.choice("picture size", _AUTOMATIC)
    return PictureOptions(
        show=[key for key in pages.choice("facts", list[str]()) if key in facts_on_offer(fit)],
        style="print" if pages.choice("for print", False) else "colour",
        fit=fit,
        title=pages.choice(_title_key(model), str(usual_title(model))[:LONGEST_TITLE]),
        size=None if size == _AUTOMATIC else size,
        test=test if pages.choice("picture test rows", False) else None,
        merge_leaves=pages.drawing.merge_leaves,
    )


def show_picture_settings(model: FittedModel, fit: TrainingResult | None, options: PictureOptions) -> None:
    """Show the picture's preview, and the controls that `picture_options` reads."""
    with st.container(key="picture-preview"):
        st.image(raster_svg(model, options), width="stretch", alt=str(msg("The picture of the tree")))
    _show_controls(model, fit, _test_rows(fit) is not None)
