"""The table's rows and columns, each editable in place."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.explain.distributions import column_facts, column_scores
from gainly.core.reading.column_types import COLUMN_TYPES
from gainly.core.support.messages import msg
from gainly.core.workbench.table_edits import editing_cells, renaming
from gainly.pages.parts.refusals import show_refusal
from gainly.pages.parts.session import workspace
from gainly.pages.parts.tables import SHOWN_COLUMNS, SHOWN_ROWS, Edits, editable_table, rows_table
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import taken

_EDITABLE_ROWS = 1_000


def _edit(names: list[str], n_rows: int, edits: dict[str, Any]) -> None:
    rows = {int(position): row for position, row in edits["edited_rows"].items()}
    rows |= {n_rows + i: {"0": ""} | row for i, row in enumerate(edits["added_rows"])}
    cells = {
        position: {names[int(column)]: value or "" for column, value in row.items() if column.isdigit()}
        for position, row in rows.items()
    }
    workspace().change(editing_cells(workspace().recipe, n_rows, cells, edits["deleted_rows"]))


def show_rows() -> None:
    result = workspace().run
    names, n_rows = list(result.sheet.columns), result.table.n_rows
    if n_rows > _EDITABLE_ROWS or len(names) > SHOWN_COLUMNS:
        rows_table(result.table.frame(slice(SHOWN_ROWS), names[:SHOWN_COLUMNS]))
        limit = msg(
            "This is the start of the table. One of up to {rows} rows and {columns} columns "
            "can be edited here.",
            rows=_EDITABLE_ROWS,
            columns=SHOWN_COLUMNS,
        )
        caption(limit)
        return
    with st.container():
        show_refusal("cells")
        caption(
            msg("Double-click a cell to change it. Add a row at the bottom, or tick rows to delete them.")
        )
    # Columns go by position: Streamlit gives some names a meaning of its own.
    columns = enumerate(result.sheet.columns.values())
    cells = {str(i): column.spellings.take(column.codes).to_pylist() for i, column in columns}
    config = {str(i): st.column_config.TextColumn(name) for i, name in enumerate(names)}
    st.data_editor(
        pd.DataFrame({"row": range(1, n_rows + 1), **cells}),
        column_config={"row": st.column_config.NumberColumn("#", disabled=True, width=45), **config},
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        **taken("cells", partial(_edit, names, n_rows)),
    )


def show_columns() -> None:
    current, result = workspace(), workspace().run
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

    caption(msg("Double-click a name to change it. The gains are on the {rows}.", rows=result.train.source))
    editable_table("names", frame.join(gains, on="column"), ["column"], rename)
