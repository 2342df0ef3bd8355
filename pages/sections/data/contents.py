"""The table's rows and columns, each editable in place."""

from functools import partial

import pandas as pd
import streamlit as st

from gainly.core.explain.columns.distributions import column_facts, column_scores
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.column_types import COLUMN_TYPES
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.cells import edited_cells, editing_cells
from gainly.core.workbench.edits.table import renaming
from gainly.core.workbench.page_state import RowsGrid
from gainly.pages.controls.refusals import guarded, show_refusal
from gainly.pages.controls.tables import SHOWN_COLUMNS, Edits, editable_table, table
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import remembered, worded
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit

_PAGE_ROWS = 500


def _edit(grid: RowsGrid, names: list[str], key: str) -> None:
    """The widget reports all its edits since it opened."""
    edits = st.session_state[key]
    sheet = grid.sheet
    first_row = grid.window[0]
    rows = {first_row + int(position): row for position, row in edits["edited_rows"].items()}
    rows |= {len(sheet.lines) + i: {"0": ""} | row for i, row in enumerate(edits["added_rows"])}
    cells = {
        position: {names[int(column)]: value or "" for column, value in row.items() if column.isdigit()}
        for position, row in rows.items()
    }
    deleted = [first_row + position for position in edits["deleted_rows"]]
    changes = editing_cells(grid.setup.recipe, sheet, cells, deleted)
    if not deleted:  # Otherwise the grid starts afresh, since the rows below have new numbers.
        grid.recipe = changed(grid.setup.recipe, changes)
    workspace().change(changes)


def _page(key: str, label: Message, count: int, size: int) -> range:
    """Let the user choose a page of rows or columns, and return it. A single page needs no control."""
    pages = {
        start: msg("{first} to {last}", first=start + 1, last=min(start + size, count))
        for start in range(0, count, size)
    }
    start = remembered(st.selectbox, key, label, 0, **worded(pages)) if len(pages) > 1 else 0
    return range(start, min(start + size, count))


def _grid(window: tuple[int, int]) -> RowsGrid:
    """The grid starts afresh after a deletion, a refused edit, or a change made elsewhere, as by Undo."""
    pages = workspace().pages
    result = workspace().run
    tab = visit()
    if not (pages.grid and pages.grid.key in st.session_state and pages.grid.shows(result.setup, window)):
        tab.renewals["cells"] += 1
        pages.grid = RowsGrid(tab.widget_key("cells"), result.setup, result.sheet, window, result.recipe)
    return pages.grid


def show_rows() -> None:
    sheet = workspace().run.sheet
    with st.container(horizontal=True):
        rows = _page("page of rows", msg("Rows shown"), len(sheet.lines), _PAGE_ROWS)
        shown = _page("page of columns", msg("Columns shown"), len(sheet.columns), SHOWN_COLUMNS)
    grid = _grid((rows.start, shown.start))
    sheet = grid.sheet
    key = grid.key
    names = list(sheet.columns)[shown.start : shown.stop]
    rows = range(rows.start, min(rows.start + _PAGE_ROWS, len(sheet.lines)))
    with st.container():
        show_refusal("cells")
        caption(
            msg("Double-click a cell to change it. Add a row at the bottom, or tick rows to delete them.")
        )
    # Columns go by position: Streamlit gives some names a meaning of its own.
    columns = enumerate(sheet.columns[name] for name in names)
    cells = {
        str(i): column.spellings.take(column.codes[rows.start : rows.stop]).to_pylist()
        for i, column in columns
    }
    config = {str(i): st.column_config.TextColumn(name) for i, name in enumerate(names)}
    st.data_editor(
        pd.DataFrame({"row": range(rows.start + 1, rows.stop + 1), **cells}),
        column_config={
            "row": st.column_config.NumberColumn("#", disabled=True, width=45 if rows.stop < 1000 else 65),
            **config,
        },
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=key,
        on_change=guarded(partial(_edit, grid, names, key), "cells"),
    )
    if len(edited := edited_cells(workspace().run.recipe.read, workspace().run.sheet)):
        caption(msg("These cells differ from the file."))
        headings = {"row": msg("Row"), "in the file": msg("In the file"), "now": msg("Now")}
        table(edited, {key: str(heading) for key, heading in headings.items()})


def show_columns() -> None:
    current = workspace()
    result = workspace().run
    names = list(result.table.columns)
    roles = dict.fromkeys(result.recipe.drop, msg("left out")) | {
        result.recipe.target: msg("target"),
        result.recipe.weight or "": msg("weight"),
        result.recipe.evaluate.group_by or "": msg("keeps rows together"),
    }
    frame = current.cache.run(column_facts, result.table).assign(
        type=[str(COLUMN_TYPES[result.model.types[name]].name) for name in names],
        use=[str(roles.get(name, msg("feature"))) for name in names],
    )
    gains = column_scores(result.fit, current.cache)

    def rename(edits: Edits) -> None:
        new = {names[position]: name for (position, _), name in edits.items()}
        current.change(renaming(current.recipe, result.table, new))

    caption(
        msg("Double-click a name to change it. The gains are on the {rows}.", rows=result.fit.rows_phrase)
    )
    editable_table("names", frame.join(gains, on="column"), ["column"], rename)
