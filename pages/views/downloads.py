"""Offer files for download."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.export.spreadsheet import (
    check_workbook,
    formula_warning,
    marked_as_utf8,
    to_csv,
    to_workbook,
)
from gainly.core.i18n.languages import LANGUAGE, speaking
from gainly.core.i18n.messages import Message, msg
from gainly.core.render.tables import in_words
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import file_name_for
from gainly.core.support.progress import Progress
from gainly.pages.controls.text import escaped, warning
from gainly.pages.controls.widgets import remembered
from gainly.pages.server.queues import PAGE_QUEUE, WORK_QUEUE
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.server.streamlit_internals.scripts import presence

_WORKBOOK_CELLS = 3_000_000
_LIGHT_NODES = 5_000
_LIGHT_CELLS = 2_000_000
ICON = ":material/download:"
_CLICK = files(__package__).joinpath("click_download.js").read_text("utf-8")
Writer = Callable[[], str | bytes]


@contextmanager
def offering(label: Message) -> Iterator[None]:
    """Turn an error raised inside into a disabled button, since Streamlit hides why a download fails."""
    try:
        yield
    except GainlyError as error:
        st.button(escaped(label), icon=ICON, disabled=True, help=escaped(error.message))


def _named(file_name: str) -> str:
    current = workspace()
    return file_name_for(current.opened.name if current.opened else current.run.setup.source.name, file_name)


def _for_download(file_name: str, content: str | bytes) -> bytes:
    content = content.encode() if isinstance(content, str) else content
    return marked_as_utf8(content) if file_name.endswith(".csv") else content


def download_in_turn(
    label: Message,
    file_name: str,
    write: Callable[[Progress], str | bytes],
    help: Message | None,
    is_heavy: bool,
    is_of_the_table: bool = True,
    **options: Any,
) -> None:
    """Show a download button. When it is pressed, the file waits its turn, and is written."""
    language = LANGUAGE.get()
    is_present = presence()

    def while_present(share_done: float, doing: Message) -> None:
        if not is_present():
            raise GainlyError(msg("The tab was closed."))

    def written() -> str | bytes:
        with (
            speaking(language),
            PAGE_QUEUE.turn(),
            WORK_QUEUE.taking_turns(while_present, is_heavy) as progress,
        ):
            progress(0, msg("Starting"))
            return _for_download(file_name, write(progress))

    st.download_button(
        escaped(label),
        written,
        _named(file_name) if is_of_the_table else file_name,
        key=file_name,
        help=escaped(help) if help else None,
        on_click="ignore",
        icon=ICON,
        **options,
    )


def _is_large() -> bool:
    current = workspace()
    tree = (current.opened or current.run).model.tree
    table = current.run.table
    to_predict = current.state.table.to_predict
    n_cells = max(table.n_rows * len(table.columns), len(to_predict.content) // 5 if to_predict else 0)
    return len(tree) > _LIGHT_NODES or n_cells > _LIGHT_CELLS


def download(
    label: Message,
    file_name: str,
    write: Writer,
    help: Message | None = None,
    is_of_the_table: bool = True,
    **options: Any,
) -> None:
    """Offer a file. That of a large table or tree queues with heavy work, and any other with the pages."""
    is_heavy = is_of_the_table and _is_large()
    download_in_turn(label, file_name, lambda _: write(), help, is_heavy, is_of_the_table, **options)


def download_after_rerun(label: Message, file_name: str, write: Writer, is_of_the_table: bool = True) -> None:
    """Offer a file that depends on typed fields. A plain download would start before the last one arrives."""
    if st.button(escaped(label), key=f"ask for {file_name}", icon=ICON):
        with showing_progress(is_heavy=is_of_the_table and _is_large()) as progress:
            progress(0, msg("Starting"))
            content = _for_download(file_name, write())
        with st.container(key="pending-download"):
            st.download_button(
                escaped(label),
                content,
                _named(file_name) if is_of_the_table else file_name,
                key=file_name,
                on_click="ignore",
            )
            st.html(f"<script>{_CLICK}// {time.monotonic()}\n</script>", unsafe_allow_javascript=True)


def table_downloads(
    stem: str,
    texts: pd.DataFrame,
    whole: Callable[[], pd.DataFrame] | None = None,
    offer: Callable[[Message, str, Writer], None] = download,
    n_columns: int = 0,
    headings: Mapping[str, Message] | None = None,
) -> None:
    """Offer `texts` or, if that is only the part with text in it, the `whole` table of `n_columns`."""
    texts = in_words(texts)
    words = {key: str(heading) for key, heading in (headings or {}).items()}
    frame = whole or (lambda: texts)
    caution = formula_warning(texts)
    verbatim = False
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
                offer(msg("Workbook"), f"{stem}.xlsx", lambda: to_workbook(frame().rename(columns=words)))
    if caution and not verbatim:
        warning(caution)
