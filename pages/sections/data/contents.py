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
from gainly.pages.controls.widgets import choice_options, remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit

_PAGE_ROWS = 500


def _apply_grid_edits(grid: RowsGrid, names: list[str], key: str) -> None:
    """Put the grid's edited, added and deleted rows into the recipe.

    The widget with this `key` reports all its edits since it opened. `names` are the columns that it shows.
    """
    edits = st.session_state[key]
    sheet = grid.sheet
    first_row = grid.window[0]
    rows = {first_row + int(position): row for position, row in edits["edited_rows"].items()}
    # An added row gets an empty first cell, so that it counts even if nothing is typed into it.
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


def _choose_page(key: str, label: Message, count: int, size: int) -> range:
    """Let the user choose a page of rows or columns, and return it. A single page needs no control."""
    pages = {
        start: msg("{first} to {last}", first=start + 1, last=min(start + size, count))
        for start in range(0, count, size)
    }
    start = remembered_widget(st.selectbox, key, label, 0, **choice_options(pages)) if len(pages) > 1 else 0
    return range(start, min(start + size, count))


def _grid_for(window: tuple[int, int]) -> RowsGrid:
    """Give the grid whose first row and column are `window`, and keep the open one if it still fits.

    The grid starts afresh after a deletion, a refused edit, or a change made elsewhere, as by Undo.
    """
    pages = workspace().pages
    result = workspace().run
    tab = visit()
    if pages.grid and pages.grid.key in st.session_state and pages.grid.shows(result.setup, window):
        return pages.grid
    tab.renewals["cells"] += 1
    pages.grid = RowsGrid(tab.widget_key("cells"), result.setup, result.sheet, window, result.recipe)
    return pages.grid


def _show_grid(grid: RowsGrid, rows: range, names: list[str]) -> None:
    """Show these rows and columns of the grid's sheet as editable text, beside the rows' numbers."""
    # Columns go by position: Streamlit gives some names a meaning of its own.
    cells = {}
    for position, name in enumerate(names):
        column = grid.sheet.columns[name]
        cells[str(position)] = column.spellings.take(column.codes[rows.start : rows.stop]).to_pylist()
    config = {str(position): st.column_config.TextColumn(name) for position, name in enumerate(names)}
    number_pixels = 45 if rows.stop < 1000 else 65
    st.data_editor(
        pd.DataFrame({"row": range(rows.start + 1, rows.stop + 1), **cells}),
        column_config={
            "row": st.column_config.NumberColumn("#", disabled=True, width=number_pixels),
            **config,
        },
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=grid.key,
        on_change=guarded(partial(_apply_grid_edits, grid, names, grid.key), "cells"),
    )


def _show_edited_cells() -> None:
    result = workspace().run
    edited = edited_cells(result.recipe.read, result.sheet)
    if len(edited):
        caption(msg("These cells differ from the file."))
        headings = {"row": msg("Row"), "in the file": msg("In the file"), "now": msg("Now")}
        table(edited, {key: str(heading) for key, heading in headings.items()})


def show_rows() -> None:
    """Show a page of the sheet as an editable grid, and list the cells that differ from the file."""
    sheet = workspace().run.sheet
    with st.container(horizontal=True):
        row_page = _choose_page("page of rows", msg("Rows shown"), len(sheet.lines), _PAGE_ROWS)
        column_page = _choose_page("page of columns", msg("Columns shown"), len(sheet.columns), SHOWN_COLUMNS)
    grid = _grid_for((row_page.start, column_page.start))
    # The grid keeps the sheet that it opened with, which lacks any rows that were added since.
    names = list(grid.sheet.columns)[column_page.start : column_page.stop]
    rows = range(row_page.start, min(row_page.start + _PAGE_ROWS, len(grid.sheet.lines)))
    with st.container():
        show_refusal("cells")
        caption(
            msg("Double-click a cell to change it. Add a row at the bottom, or tick rows to delete them.")
        )
    _show_grid(grid, rows, names)
    _show_edited_cells()


def show_columns() -> None:
    """Show each column's type, use and gain, in a table in which its name can be edited."""
    current = workspace()
    result = workspace().run
    names = list(result.table.columns)
    roles = dict.fromkeys(result.recipe.drop, msg("left out")) | {
        result.recipe.target: msg("target"),
        result.recipe.weight or "": msg("weight"),
        result.recipe.evaluate.held_out_by or "": msg("test rows"),
        result.recipe.evaluate.group_by or "": msg("keeps rows together"),
    }
    frame = current.cache.run(column_facts, result.table).assign(
        type=[str(COLUMN_TYPES[result.model.types[name]].name) for name in names],
        use=[str(roles.get(name, msg("feature"))) for name in names],
    )
    gains = column_scores(result.fit, current.cache)

    def rename(edits: Edits) -> None:
        new_names = {names[position]: name for (position, _), name in edits.items()}
        current.change(renaming(current.recipe, result.table, new_names))

    caption(
        msg("Double-click a name to change it. The gains are on the {rows}.", rows=result.fit.rows_phrase)
    )
    editable_table("names", frame.join(gains, on="column"), ["column"], rename)
