"""Offer files for download."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.export.spreadsheet import (
    check_table_fits_workbook,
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
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.server.queues import PAGE_QUEUE, WORK_QUEUE
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.server.streamlit_internals.scripts import connection_check

_MOST_WORKBOOK_CELLS = 3_000_000  # A larger table is offered only as CSV.
# Writing a file counts as heavy work if the tree has more nodes than this, or a table has more cells.
_LIGHT_NODES = 5_000
_LIGHT_CELLS = 2_000_000
_BYTES_PER_CELL = 5  # a guess, to estimate the cells of a file from its size
ICON = ":material/download:"
_CLICK_SCRIPT = files(__package__).joinpath("click_download.js").read_text("utf-8")
Writer = Callable[[], str | bytes]


@contextmanager
def disabled_on_error(label: Message) -> Iterator[None]:
    """Turn an error raised inside into a disabled button, since Streamlit hides why a download fails."""
    try:
        yield
    except GainlyError as error:
        st.button(escaped(label), icon=ICON, disabled=True, help=escaped(error.message))


def _download_name(file_name: str) -> str:
    """Name a download after the open model file, or else after the open table's file."""
    current = workspace()
    source_name = current.opened.name if current.opened else current.run.setup.source.name
    return file_name_for(source_name, file_name)


def _encoded(file_name: str, content: str | bytes) -> bytes:
    """Give the bytes of a download. A CSV file is marked as UTF-8."""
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
    """Show a download button. When it is pressed, the file waits its turn, and is written.

    `is_heavy` queues it with heavy work. `is_of_the_table` names it after the open table or model. The
    `options` go to Streamlit's button.
    """
    language = LANGUAGE.get()
    is_present = connection_check()

    def stop_if_tab_closed(share_done: float, doing: Message) -> None:
        if not is_present():
            raise GainlyError(msg("The tab was closed."))

    def write_in_turn() -> str | bytes:
        with (
            speaking(language),
            PAGE_QUEUE.turn(),
            WORK_QUEUE.taking_turns(stop_if_tab_closed, is_heavy) as progress,
        ):
            progress(0, msg("Starting"))
            return _encoded(file_name, write(progress))

    st.download_button(
        escaped(label),
        write_in_turn,
        _download_name(file_name) if is_of_the_table else file_name,
        key=file_name,
        help=escaped(help) if help else None,
        on_click="ignore",
        icon=ICON,
        **options,
    )


def _is_tree_or_table_large() -> bool:
    current = workspace()
    tree = (current.opened or current.run).model.tree
    table = current.run.table
    to_predict = current.state.table.to_predict
    n_cells_to_predict = to_predict.size // _BYTES_PER_CELL if to_predict else 0
    n_cells = max(table.n_rows * len(table.columns), n_cells_to_predict)
    return len(tree) > _LIGHT_NODES or n_cells > _LIGHT_CELLS


def download(
    label: Message,
    file_name: str,
    write: Writer,
    help: Message | None = None,
    is_of_the_table: bool = True,
    **options: Any,
) -> None:
    """Show a download button, whose file is written when it is pressed.

    A file that `is_of_the_table` is named after the open table or model, and queues with heavy work if the
    table or tree is large. Any other file queues with the pages.
    """
    is_heavy = is_of_the_table and _is_tree_or_table_large()
    download_in_turn(label, file_name, lambda _: write(), help, is_heavy, is_of_the_table, **options)


def download_after_rerun(label: Message, file_name: str, write: Writer, is_of_the_table: bool = True) -> None:
    """Offer a file that depends on typed fields.

    A plain download would start before the last field's text reaches the server. So an ordinary button reruns
    the page, which writes the file, and a script then presses a hidden download button.
    """
    if st.button(escaped(label), key=f"ask for {file_name}", icon=ICON):
        with showing_progress(is_heavy=is_of_the_table and _is_tree_or_table_large()) as progress:
            progress(0, msg("Starting"))
            content = _encoded(file_name, write())
        with st.container(key="pending-download"):
            st.download_button(
                escaped(label),
                content,
                _download_name(file_name) if is_of_the_table else file_name,
                key=file_name,
                on_click="ignore",
            )
            # The time makes each script differ from the last, so that the browser runs it again.
            st.html(f"<script>{_CLICK_SCRIPT}// {time.monotonic()}\n</script>", unsafe_allow_javascript=True)


def table_downloads(
    stem: str,
    texts: pd.DataFrame,
    whole: Callable[[], pd.DataFrame] | None = None,
    offer: Callable[[Message, str, Writer], None] = download,
    n_columns: int = 0,
    headings: Mapping[str, Message] | None = None,
    workbook: Writer | None = None,
) -> None:
    """Offer a table as `stem`.csv and, unless it is too large, as a workbook.

    `texts` is the table, which is checked for text that a spreadsheet would run as a formula. To save work,
    it may be just the columns with text: `whole` then builds the full table, which has `n_columns`.
    `headings` renames columns in the workbook only, unless `workbook` writes it. `offer` shows each button.
    """
    texts = in_words(texts)
    workbook_headings = {key: str(heading) for key, heading in (headings or {}).items()}
    full_table = whole or (lambda: texts)
    caution = formula_warning(texts)
    verbatim = False
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        if caution:
            about = msg("Write the CSV without apostrophes.")
            verbatim = remembered_widget(st.toggle, f"verbatim {stem}", msg("Verbatim"), False, help=about)
    with buttons:
        offer(msg("CSV"), f"{stem}.csv", lambda: to_csv(full_table(), verbatim))
        if len(texts) * max(texts.shape[1], n_columns) <= _MOST_WORKBOOK_CELLS:
            with disabled_on_error(msg("Workbook")):
                check_table_fits_workbook(texts, n_columns)
                offer(
                    msg("Workbook"),
                    f"{stem}.xlsx",
                    workbook or (lambda: to_workbook(full_table().rename(columns=workbook_headings))),
                )
    if caution and not verbatim:
        warning(caution)
