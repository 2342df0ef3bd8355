"""Learning curves for up to three sets of columns."""

import streamlit as st

from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import msg
from gainly.core.support.typed_numbers import numbers_as_typed, typed_numbers
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, escaped
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.studies import SPREAD, figures_table, run_study, typing_into

_FEATURE_SETS = 3
_NAMES_IN_A_LEGEND = 4  # A larger set goes by its number, and not by its columns' names.


def _choose_feature_sets(result: Run) -> dict[str, list[str]]:
    """Let the visitor choose sets of columns, and return them by their names in the chart's legend.

    The first set defaults to the columns in use. Other sets that are empty are left out.
    """
    names = [name for name in result.table.columns if name not in result.recipe.roles]
    sets = {}
    for number, column in enumerate(st.columns(_FEATURE_SETS), 1):
        with column:
            label = msg("Feature set {number}", number=number)
            placeholder = msg("The columns in use") if number == 1 else msg("Optional")
            chosen: list[str] = remembered_widget(
                st.multiselect, f"feature set {number}", label, [], options=names, placeholder=placeholder
            )
        if not chosen and number == 1:
            chosen = [feature.name for feature in result.model.features]
        if chosen:
            legend_name = ", ".join(chosen) if len(chosen) <= _NAMES_IN_A_LEGEND else str(label)
            sets[legend_name] = chosen
    return sets


def show() -> None:
    result = workspace().run
    sets = _choose_feature_sets(result)
    with st.container(horizontal=True):
        typed_percents = remembered_widget(
            st.text_input,
            "training shares",
            msg("Training shares, in percent"),
            numbers_as_typed(range(10, 100, 10)),
        )
        about = msg("Each point is the mean of this many random draws.")
        shuffles = remembered_widget(
            st.number_input,
            "shuffles",
            msg("Shuffles"),
            10,
            min_value=1,
            max_value=1000,
            width=160,
            help=about,
        )
    finished = run_study(
        "learning curves",
        msg("Draw the curves"),
        "learning",
        lambda workers: studies.learning_curves(
            result, sets, [percent / 100 for percent in typed_numbers(typed_percents)], shuffles, workers
        ),
        typing_into("training shares"),
    )
    if finished:
        chart(finished.charts[0], "learning")
        caption(SPREAD)
        with st.expander(escaped(msg("The figures"))):
            figures_table("learning-curves", finished.study)
