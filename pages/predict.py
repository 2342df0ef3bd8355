"""What does the tree say for new rows?"""

import streamlit as st

from gainly.core.evaluation.run import refitted
from gainly.core.explain.segment_names import dropped_names_note
from gainly.core.i18n.messages import msg, sentences
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import bound_widget, sections
from gainly.pages.frame.page import frame
from gainly.pages.sections.predict import many_rows, monitor, one_row
from gainly.pages.server.session import showing_progress, workspace

PARTS = {
    "row": msg("One row"),
    "table": msg("A table"),
    "monitor": msg("Monitor"),
}

with frame("predict") as viewed:
    fit = viewed.fit
    with st.container(horizontal=True, vertical_alignment="center"):
        part = sections("way to predict", msg("Way to predict"), PARTS)
        st.space("stretch")
        n_rows = len(viewed.run.kept.rows) if viewed.run else 0
        if viewed.run and n_rows > len(viewed.run.fit.dataset.rows):  # Some rows were held out.
            about = msg(
                "This counts for predictions, exports and the report's tree. The scores stay as they are."
            )
            label = msg("Refit on all {count} rows", count=n_rows)
            current = workspace()
            refits = bound_widget(
                st.toggle,
                "refit",
                label,
                current.state.table.refits,
                lambda new: current.update_table_state(refits=new),
                help=about,
            )
            if refits:
                with showing_progress() as progress:
                    fit = refitted(viewed.run, workspace().cache, progress)
    with st.container():
        if (
            viewed.run
            and fit is not viewed.fit
            and (fixed := refit_hand_choices_note(viewed.run.recipe.tree))
        ):
            caption(sentences(msg("The tree was grown again on all the rows."), fixed))
        if fit and fit is not viewed.fit and (dropped := dropped_names_note(fit.model)):
            caption(sentences(msg("The refitted tree has other leaves."), dropped))
    model = fit.model if fit else viewed.model
    section = {"row": one_row, "table": many_rows, "monitor": monitor}[part]
    if part == "monitor" and viewed.run and viewed.run.is_test_hidden:
        caption(msg("Monitoring scores the tree on other rows, so show the test scores first."))
    else:
        section.show(model, fit)
