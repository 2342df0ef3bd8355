"""Offer files for download."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.explain.working.node_figures import FACTS
from gainly.core.export.formats import FORMATS, SOLUTIONS, Format
from gainly.core.export.pictures import STYLES, PictureOptions
from gainly.core.export.spreadsheet import (
    check_workbook,
    formula_warning,
    marked_as_utf8,
    to_csv,
    to_workbook,
)
from gainly.core.export.sql.dialects import DIALECTS
from gainly.core.export.sql.query import SqlOptions, sql_program
from gainly.core.i18n.languages import LANGUAGE, speaking
from gainly.core.i18n.messages import Message, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.tables import in_words
from gainly.core.support.errors import GainlyError
from gainly.pages.controls.text import caption, escaped, reporting, warning
from gainly.pages.controls.widgets import remembered, worded

_WORKBOOK_CELLS = 3_000_000
_ICON = ":material/download:"
_CLICK = files(__package__).joinpath("click_download.js").read_text("utf-8")
Writer = Callable[[], str | bytes]


@contextmanager
def offering(label: Message) -> Iterator[None]:
    """Turn an error raised inside into a disabled button, since Streamlit hides why a download fails."""
    try:
        yield
    except GainlyError as error:
        st.button(escaped(label), icon=_ICON, disabled=True, help=escaped(error.message))


def _for_download(file_name: str, content: str | bytes) -> bytes:
    content = content.encode() if isinstance(content, str) else content
    return marked_as_utf8(content) if file_name.endswith(".csv") else content


def download(
    label: Message, file_name: str, write: Writer, help: Message | None = None, **options: Any
) -> None:
    """Show a download button. The file is written only when the button is pressed."""
    language = LANGUAGE.get()

    def written() -> str | bytes:
        with speaking(language):
            return _for_download(file_name, write())

    st.download_button(
        escaped(label),
        written,
        file_name,
        key=file_name,
        help=escaped(help) if help else None,
        on_click="ignore",
        icon=_ICON,
        **options,
    )


def download_after_rerun(label: Message, file_name: str, write: Writer) -> None:
    """Offer a file that depends on typed fields. A plain download would start before the last one arrives."""
    if st.button(escaped(label), key=f"ask for {file_name}", icon=_ICON):
        with st.container(key="pending-download"):
            st.download_button(
                escaped(label), _for_download(file_name, write()), file_name, key=file_name, on_click="ignore"
            )
            st.html(f"<script>{_CLICK}// {time.monotonic()}\n</script>", unsafe_allow_javascript=True)


def _sql(model: FittedModel) -> None:
    with st.popover(escaped(FORMATS["sql"].label), icon=_ICON, size="medium"):
        names = {key: dialect.name for key, dialect in DIALECTS.items()}
        dialect = remembered(st.selectbox, "dialect", msg("Database"), "sqlite", **worded(names))
        about = msg("Write SCHEMA.NAME for a table in another schema.")
        table = remembered(st.text_input, "sql table", msg("Table"), "data", help=about).strip()
        leaf = remembered(st.toggle, "sql leaf", msg("Also give the leaf"), False)
        shares = model.has_probabilities and remembered(
            st.toggle, "sql probabilities", msg("Also give the probabilities"), False
        )
        with reporting():
            write = partial(sql_program, model, SqlOptions(dialect, table, leaf, shares))
            download_after_rerun(msg("Download the query"), FORMATS["sql"].file_name, write)


def _picture_options(fit: TrainingResult | None) -> PictureOptions:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown: list[str] = remembered(
            st.pills, "facts", msg("The nodes also show"), [], selection_mode="multi", **worded(FACTS)
        )
        is_print = remembered(st.toggle, "for print", STYLES["print"], False)
    return PictureOptions(shown, "print" if is_print else "colour", fit)


def _offer(entry: Format, model: FittedModel, *arguments: object) -> None:
    with offering(entry.label):
        entry.check(model)
        download(entry.label, entry.file_name, partial(entry.write, *arguments))


def pictures(model: FittedModel, fit: TrainingResult | None) -> None:
    """Offer the pictures of the tree, and the worked solution, which ends in one."""
    options = _picture_options(fit)
    with st.container(horizontal=True):
        for entry in FORMATS.values():
            if entry.options is PictureOptions:
                _offer(entry, model, model, options)
    if fit:
        caption(msg("The worked solution:"))
        with st.container(horizontal=True):
            for entry in SOLUTIONS.values():
                _offer(entry, model, fit, options)


def programs(model: FittedModel) -> None:
    for entry in FORMATS.values():
        if entry.options is None:
            _offer(entry, model, model)
    _sql(model)


def table_downloads(
    stem: str,
    texts: pd.DataFrame,
    whole: Callable[[], pd.DataFrame] | None = None,
    offer: Callable[[Message, str, Writer], None] = download,
    n_columns: int = 0,
) -> None:
    """Offer `texts` or, if that is only the part with text in it, the `whole` table of `n_columns`."""
    texts = in_words(texts)
    frame, caution, verbatim = whole or (lambda: texts), formula_warning(texts), False
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        if caution:
            about = msg("Write the CSV without apostrophes.")
            verbatim = remembered(st.toggle, f"verbatim {stem}", msg("Verbatim"), False, help=about)
    with buttons:
        offer(msg("CSV"), f"{stem}.csv", lambda: to_csv(frame(), verbatim))
        if len(texts) * max(texts.shape[1], n_columns) <= _WORKBOOK_CELLS:
            with offering(msg("Workbook")):
                check_workbook(texts, n_columns)
                offer(msg("Workbook"), f"{stem}.xlsx", lambda: to_workbook(frame()))
    if caution and not verbatim:
        warning(caution)
