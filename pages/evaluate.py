"""How good is the tree, and where does it go wrong?"""

import streamlit as st

from gainly.core.evaluation import metrics
from gainly.core.explain.scores import accuracy_in_full, importance_note
from gainly.core.render import charts
from gainly.core.support.messages import msg, sentences
from gainly.pages.parts.downloads import table_downloads
from gainly.pages.parts.frame import frame
from gainly.pages.parts.studies import report_download
from gainly.pages.parts.tables import chart
from gainly.pages.parts.text import caption, say
from gainly.pages.parts.widgets import sections
from gainly.pages.sections.evaluate import curves, matrix

PARTS = {"matrix": msg("Confusion matrix"), "curves": msg("Curves"), "importance": msg("Column importance")}
ROWS = {"test": msg("Test"), "validation": msg("Validation"), "training": msg("Training")}

with frame("evaluate") as viewed:
    scored = viewed.scored
    with st.container(horizontal=True, vertical_alignment="center"):
        part = sections("evaluation", msg("Part of the evaluation"), PARTS)
        st.space("stretch")
        if len(viewed.scores) > 1 and part != "importance":
            offered = {key: ROWS[key] for key in viewed.scores}
            scored = viewed.scores[sections("rows to score", msg("Rows to score"), offered)]
        if viewed.run:
            report_download()

    if part == "importance":
        weights = metrics.importance(viewed.model)
        say(importance_note(viewed.model))
        chart(charts.importance(weights), "importance")
        table_downloads("importance", weights)
    elif scored is None:
        caption(msg("Give the model a table with labels, and its scores appear here."))
    else:
        seen = msg("It has seen these rows, so new ones will be harder.")
        say(sentences(accuracy_in_full(scored), seen if scored is viewed.scores.get("training") else None))
        (matrix if part == "matrix" else curves).show(scored, viewed.model)
