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
    positions, weights = working.table_rows()
    names = list(source.columns)

    def frame(count: int, columns: list[str]) -> pd.DataFrame:
        found = source.frame(positions[:count], columns)
        if np.any(weights != 1):
            found.insert(0, free_name(str(msg("weight")), names), weights[:count])
        return found

    rows_table(frame(SHOWN_ROWS, names[:SHOWN_COLUMNS]))
    if len(positions) > SHOWN_ROWS or len(names) > SHOWN_COLUMNS:
        caption(
            msg(
                "This is only the start. The download has all {rows}, with every column.",
                rows=rows_phrase(len(positions)),
            )
        )
    texts = [name for name in names if isinstance(source.columns[name], Categorical) or not name[0].isalnum()]
    table_downloads(
        "rows", frame(len(positions), texts), lambda: frame(len(positions), names), n_columns=len(names)
    )
