"""Show tables, and offer files for download."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gainly.core.exporting.formats import FORMATS
from gainly.core.exporting.spreadsheet import formula_warning, to_csv, to_workbook
from gainly.core.learned import Learned
from gainly.core.showing.charts import Chart
from gainly.core.showing.palette import class_colour
from gainly.pages.parts.text import warning
from gainly.pages.parts.widgets import remembered

SHOWN_ROWS, SHOWN_COLUMNS = 200, 60
_WORKBOOK_CELLS = 3_000_000


def table(frame: pd.DataFrame, shares: Iterable[str] = (), exact: bool = False, **options: Any) -> None:
    """Fractions get four decimals unless `exact`, and the columns named in `shares` are percentages."""
    fractional = [] if exact else list(frame.select_dtypes("float").columns)
    formats = dict.fromkeys(fractional, "%.4f") | dict.fromkeys(shares, "%.1f%%")
    config = {name: st.column_config.NumberColumn(format=own) for name, own in formats.items()}
    frame = frame.assign(**{name: 100 * frame[name] for name in shares})
    st.dataframe(frame, **{"hide_index": True, "placeholder": "", "column_config": config, **options})


def share_columns(classes: Sequence[str]) -> dict[str, Any]:
    """For columns that are named by the position of their class."""
    return {
        str(k): st.column_config.ProgressColumn(
            label, format="percent", min_value=0, max_value=1, color=class_colour(k)
        )
        for k, label in enumerate(classes)
    }


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """The start of a table's rows, under their numbers."""
    shown = frame.iloc[:SHOWN_ROWS, :SHOWN_COLUMNS]
    return shown.set_axis(np.asarray(shown.index) + 1)


def chart(figure: Chart, key: str, **options: Any) -> None:
    buttons = {"displaylogo": False, "modeBarButtons": [["toImage"]]}
    st.plotly_chart(figure, key=key, config=buttons, **options)


def download(label: str, file_name: str, write: Callable[[], str | bytes], **options: Any) -> None:
    """The file is written only when the button is pressed."""
    st.download_button(label, write, file_name, on_click="ignore", icon=":material/download:", **options)


def exports(learned: Callable[[], Learned], *formats: str) -> None:
    for own in (FORMATS[name] for name in formats):
        download(own.label, own.file_name, lambda own=own: own.write(learned()))  # type: ignore[misc]


def table_downloads(stem: str, texts: pd.DataFrame, whole: Callable[[], pd.DataFrame] | None = None) -> None:
    """Offer `texts` or, if that is only the part with text in it, the `whole` table."""
    frame = whole or (lambda: texts)
    guarded, verbatim = formula_warning(texts), False
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        if guarded:
            verbatim = remembered(
                st.toggle, "Verbatim", False, key=f"verbatim {stem}", help="No apostrophes."
            )
    with buttons:
        download("CSV", f"{stem}.csv", lambda: to_csv(frame(), verbatim), key=f"{stem}.csv")
        if texts.size <= _WORKBOOK_CELLS and len(texts) < 2**20:
            download("Workbook", f"{stem}.xlsx", lambda: to_workbook(frame()), key=f"{stem}.xlsx")
    if guarded and not verbatim:
        warning(guarded)
