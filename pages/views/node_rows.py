"""The training rows at a node."""

import numpy as np
import pandas as pd

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import msg, rows_phrase
from gainly.core.reading.table import Categorical, Table
from gainly.core.support.names import free_name
from gainly.pages.controls.tables import SHOWN_COLUMNS, SHOWN_ROWS, rows_table
from gainly.pages.controls.text import caption
from gainly.pages.views.downloads import table_downloads


def show_rows(working: NodeExplanation, source: Table) -> None:
    """Show the first training rows that reach a node, and offer them all for download."""
    positions, weights = working.table_rows()
    names = list(source.columns)

    def first_rows(count: int, columns: list[str]) -> pd.DataFrame:
        frame = source.frame(positions[:count], columns)
        if np.any(weights != 1):
            frame.insert(0, free_name(str(msg("counts as")), names), weights[:count])
        return frame

    rows_table(first_rows(SHOWN_ROWS, names[:SHOWN_COLUMNS]))
    if len(positions) > SHOWN_ROWS or len(names) > SHOWN_COLUMNS:
        caption(
            msg(
                "This is only the start. The download has all {rows}, with every column.",
                rows=rows_phrase(len(positions)),
            )
        )
    # A spreadsheet could take a category, or a heading that starts with a sign, for a formula.
    text_columns = [
        name for name in names if isinstance(source.columns[name], Categorical) or not name[0].isalnum()
    ]
    table_downloads(
        "rows",
        first_rows(len(positions), text_columns),
        lambda: first_rows(len(positions), names),
        n_columns=len(names),
    )
