"""The table's rows and columns, each editable in place."""

from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.showing.mixes import column_facts, root_scores
from gainly.core.workbench.editing import editing_cells, renaming
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import SHOWN_COLUMNS, SHOWN_ROWS, numbered, table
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
    bench().change(editing_cells(bench().recipe, n_rows, cells, edits["deleted_rows"]))


def show_rows() -> None:
    run = bench().run
    names, n_rows = list(run.sheet.columns), run.table.n_rows
    if n_rows > _EDITABLE_ROWS or len(names) > SHOWN_COLUMNS:
        table(
            numbered(run.table.frame(slice(SHOWN_ROWS), names[:SHOWN_COLUMNS])), exact=True, hide_index=False
        )
        caption(
            "The start of the table. "
            f"One of up to {_EDITABLE_ROWS:,} rows and {SHOWN_COLUMNS} columns can be edited."
        )
        return
    # Columns go by position: Streamlit gives some names a meaning of its own.
    cells = {
        str(i): own.spellings.take(own.codes).to_pylist() for i, own in enumerate(run.sheet.columns.values())
    }
    config = {str(i): st.column_config.TextColumn(name) for i, name in enumerate(names)}
    st.data_editor(
        pd.DataFrame({"row": range(1, n_rows + 1), **cells}),
        column_config={"row": st.column_config.NumberColumn("#", disabled=True, width=45), **config},
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        **taken("cells", lambda edits: _edit(names, n_rows, edits)),
    )
    caption("Double-click a cell to change it. Add a row at the bottom, or tick rows to delete them.")


def show_columns() -> None:
    own = bench()
    run, names = own.run, list(own.run.table.columns)
    facts = own.memo.get(("facts", run.table.key), lambda: column_facts(run.table))
    roles = dict.fromkeys(run.recipe.drop, "left out") | {run.recipe.target: "target"}
    frame = facts.assign(
        type=[run.learned.types[name] for name in names], use=[roles.get(n, "feature") for n in names]
    )
    frame = frame.join(root_scores(run.fit)["gain"], on="column")

    def rename(edits: dict[str, Any]) -> None:
        new = {names[int(position)]: row["column"] or "" for position, row in edits["edited_rows"].items()}
        own.change(renaming(own.recipe, new))

    st.data_editor(
        frame,
        column_config={"gain": st.column_config.NumberColumn(format="%.4f")},
        disabled=list(frame.columns[1:]),
        hide_index=True,
        placeholder="",
        **taken("names", rename),
    )
    caption("Double-click a name to change it. Gains are on the training rows. Types are set under Prepare.")
