"""Show tables and charts."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.core.render.palette import colours_of
from gainly.core.render.plotting import Chart, with_larger_text
from gainly.core.render.tables import HEADINGS, as_shown, in_words, number_formats
from gainly.pages.controls.refusals import guarded, show_refusal
from gainly.pages.server.visit import visit

# A table of a user's rows is cut off at this size.
SHOWN_ROWS = 200
SHOWN_COLUMNS = 60
_ROW_PIXELS = 30
Edits = dict[tuple[int, str], str]  # the new text of each cell, by its row's position and its column's name


def _headings(frame: pd.DataFrame) -> dict[str, Any]:
    """Give the translated headings of those columns that have a standard one."""
    return {key: str(HEADINGS[key]) for key in frame.columns if key in HEADINGS}


def table(frame: pd.DataFrame, columns: Mapping[str, Any] | None = None, **options: Any) -> None:
    """Show a table of Gainly's own figures. `columns` gives other headings, or whole configurations."""
    has_bars = any(key.isdigit() and not isinstance(config, str) for key, config in (columns or {}).items())
    if visit().is_presenting and not has_bars:  # A grid cannot be enlarged with the page.
        narrow_table(frame, {key: text for key, text in (columns or {}).items() if isinstance(text, str)})
        return
    configured = {key for key, config in (columns or {}).items() if not isinstance(config, str)}
    formats: dict[Any, Any] = {
        key: write for key, write in number_formats(frame).items() if key not in configured
    }
    options = {"hide_index": True, "placeholder": "", "row_height": _ROW_PIXELS, **options}
    # With the random id that pandas gives a style, the table would be sent anew at every run.
    styled = in_words(frame).style.set_uuid("figures").format(formats)
    st.dataframe(styled, column_config=_headings(frame) | dict(columns or {}), **options)


def narrow_table(frame: pd.DataFrame, headings: Mapping[str, str] | None = None) -> None:
    """Show a table in a side panel. Its cells wrap, where those of a grid would be clipped."""
    with pd.option_context("display.max_colwidth", None):
        cells = as_shown(frame, headings).to_html(index=False, border=0)
    st.html(f'<div class="narrow-table" tabindex="0">{cells}</div>')


def rows_table(frame: pd.DataFrame, **options: Any) -> None:
    """Show the first of a user's rows, with their row numbers, and their cells as a file holds them."""
    start = frame.iloc[:SHOWN_ROWS, :SHOWN_COLUMNS]
    # Columns go by position: Streamlit gives some names a meaning of its own.
    config: dict[str, Any] = {}
    for position, (name, dtype) in enumerate(start.dtypes.items()):
        if dtype.kind in "iuf":
            config[str(position)] = st.column_config.NumberColumn(str(name), format="%s")
        else:
            config[str(position)] = str(name)
    row_numbers = np.asarray(start.index) + 1
    relabelled = start.set_axis(row_numbers).set_axis(list(config), axis=1)
    st.dataframe(relabelled, column_config=config, placeholder="", row_height=_ROW_PIXELS, **options)


def editable_table(
    key: str,
    frame: pd.DataFrame,
    editable: Collection[str],
    on_edits: Callable[[Edits], object],
    headings: Mapping[str, str] | None = None,
) -> None:
    """Show a table with editable text columns. The cursor stays, unless an edit is refused or undone."""
    tab = visit()
    cells = {column: frame[column].tolist() for column in editable}

    def edits() -> Edits:
        """Find the cells in which the widget holds another text than `frame`."""
        edited_rows = st.session_state.get(tab.widget_key(key), {}).get("edited_rows", {})
        differing: Edits = {}
        for row_key, row in edited_rows.items():
            position = int(row_key)
            for column, typed in row.items():
                text = typed or ""
                # The slice is empty if the frame has lost this row or column.
                if cells.get(column, [])[position : position + 1] != [text]:
                    differing[position, column] = text
        return differing

    if edits():  # They were refused or undone, and only a new widget forgets them.
        tab.renewals[key] += 1
    texts = {name: frame[name].map(write) for name, write in number_formats(frame).items()}
    st.data_editor(
        in_words(frame.assign(**texts)),
        key=tab.widget_key(key),
        on_change=guarded(lambda: on_edits(edits()), key),
        column_config=_headings(frame) | dict(headings or {}),
        disabled=[name for name in frame.columns if name not in editable],
        hide_index=True,
        placeholder="",
        row_height=_ROW_PIXELS,
    )
    show_refusal(key)


def _share_columns(model: FittedModel) -> dict[str, Any]:
    """Configure a column of bars for each class, keyed by the class's position: "0", "1" and so on."""
    return {
        str(k): st.column_config.ProgressColumn(
            str(model.shown_class(label)),
            format="%.1f%%",
            min_value=0,
            max_value=100,
            color=colour,
            width=115,
        )
        for k, (label, colour) in enumerate(zip(model.classes, colours_of(model), strict=False))
    }


def shares_table(frame: pd.DataFrame, model: FittedModel) -> None:
    """Show a table with bars for the classes' shares, whose columns are named "0", "1" and so on."""
    columns = dict(list(_share_columns(model).items())[:SHOWN_COLUMNS])
    order = [str(k) for k in natural_order(model.classes) if str(k) in columns]
    others = [key for key in frame.columns if not key.isdigit()]
    table(frame[others].join(100 * frame[order]), {key: columns[key] for key in order})


def chart(figure: Chart, key: str, **options: Any) -> None:
    """Show a Plotly chart whose only tool saves it as a picture."""
    buttons = {"displaylogo": False, "modeBarButtons": [["toImage"]]}
    if visit().is_presenting:
        figure = with_larger_text(figure, visit().presenting_zoom)
    st.plotly_chart(figure, key=key, config=buttons, **options)
