"""The first line of every page: the table, its purpose and target, a way to open another, Undo and Redo."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.source import Source
from gainly.core.recipe.purposes import purpose_of
from gainly.core.support.names import free_name
from gainly.core.workbench.edits.purpose import PURPOSE_VERBS
from gainly.core.workbench.guesses import reviewing
from gainly.core.workbench.opening.samples import SAMPLES, UNUSABLE
from gainly.core.workbench.opening.uploads import open_model, open_recipe, open_table, open_test
from gainly.core.workbench.shown_tree import OpenedModel
from gainly.core.workbench.workspace import Workspace
from gainly.pages.controls.refusals import guarded
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import (
    action,
    bound_widget,
    choice_options,
    close,
    popover,
    uploader,
)
from gainly.pages.frame.export import export_menu
from gainly.pages.frame.notes import notes_popover
from gainly.pages.frame.recent import recent_work
from gainly.pages.server.session import workspace
from gainly.pages.views.purpose import choose_purpose

OPENING = "opening"  # the control key for files that fail to open, whose refusal is shown under the header
_POPOVER = "open"
_OWN_TABLE = ""  # the option for the visitor's own file in the menu of samples


def _file_uploader(
    key: str, label: Message, open_file: Callable[[Workspace, Source], object], about: Message
) -> None:
    uploader(
        key, label, lambda source: open_file(workspace(), source), about, shown_at=OPENING, inside=_POPOVER
    )


def _open_menu() -> None:
    """Draw the menu that opens a table, pasted cells, a test table, a recipe or a saved model."""

    def use_pasted() -> None:
        close(_POPOVER)
        cells = st.session_state["pasted"].encode(errors="replace")
        name = free_name(str(msg("pasted table")), [workspace().run.setup.source.name])
        open_table(workspace(), Source(name, cells))

    with popover(_POPOVER, msg("Open your table"), icon=":material/upload:", type="primary"):
        about = msg(
            "It can be CSV, Excel, Parquet, ARFF, SPSS, Stata or SAS, packed or not, or a Gainly project."
        )
        _file_uploader("table", msg("Your table"), open_table, about)
        st.text_area(escaped(msg("Or paste cells from a spreadsheet")), key="pasted", height=90)
        st.button(
            escaped(msg("Use the pasted cells")), key="use pasted", on_click=guarded(use_pasted, OPENING)
        )
        caption(msg("You can also open these:"))
        with st.container(key="other-files", horizontal=True):
            about = msg("It is scored in place of held-out rows.")
            _file_uploader("test", msg("Test table"), open_test, about)
            about = msg("A recipe holds every setting. A model file holds its recipe.")
            _file_uploader("recipe", msg("Recipe"), open_recipe, about)
            _file_uploader("model", msg("Saved model"), open_model, msg("A model needs no training table."))


def choose_target(key: str, label: Message, **options: Any) -> None:
    """Draw a menu for the column that the tree predicts."""
    result = workspace().run
    labels = {name: keys.get("label") for name, keys in result.table.declared.items()}
    bound_widget(
        st.selectbox,
        key,
        label,
        result.recipe.target,
        lambda name: reviewing.choose_target(workspace(), name),
        **choice_options(
            {name: f"{name}: {labels[name]}" if labels.get(name) else name for name in result.table.columns}
        ),
        **options,
    )


def _table_and_target_menus() -> None:
    current = workspace()
    tables = {key: sample.title for key, sample in SAMPLES.items() if key not in UNUSABLE}
    if not current.sample:
        tables = {_OWN_TABLE: msg("{file} (yours)", file=current.run.sheet.name), **tables}
    bound_widget(
        st.selectbox,
        "sample",
        msg("Table"),
        current.sample.key if current.sample else _OWN_TABLE,
        lambda key: current.open_sample(SAMPLES[key]) if key in SAMPLES else None,
        label_visibility="collapsed",
        **choice_options(tables),
    )
    if current.run.recipe.is_regression:
        st.container(key="predicts", width="content").text(str(PURPOSE_VERBS["predict"]))
    elif purpose_of(current.run.recipe) == "predict":
        choose_purpose(st.selectbox, "purpose", PURPOSE_VERBS, width=104)
    else:  # The other verbs are longer. On a phone, frame.css moves them to a second line.
        choose_purpose(st.selectbox, "purpose in two words", PURPOSE_VERBS, width=148)
    choose_target("target", msg("Target"), label_visibility="collapsed")


def table_header() -> None:
    """Draw the header for an open table: its name and target, the menus, Undo and Redo."""
    current = workspace()
    with st.container(key="table-and-target", horizontal=True, vertical_alignment="center"):
        _table_and_target_menus()
    _open_menu()
    export_menu()
    with st.container(key="recent-and-notes", horizontal=True, width="content"):
        recent_work()
        notes_popover(current.run)
    with st.container(key="history", horizontal=True, horizontal_alignment="right"):
        action(
            "undo",
            msg("Undo"),
            current.undo,
            icon=":material/undo:",
            disabled=not current.history.can_move(-1),
        )
        action(
            "redo",
            msg("Redo"),
            current.redo,
            icon=":material/redo:",
            disabled=not current.history.can_move(1),
        )


def model_header(opened: OpenedModel) -> None:
    """Draw the header for a saved model: its name, a way to give it a table, Export and Close."""
    current = workspace()

    def keep_table(source: Source) -> None:
        current.update_table_state(model_table=source)

    say(msg("You are looking at the saved model {file}.", file=opened.name))
    with popover("give table", msg("Give it a table"), icon=":material/upload:", type="primary"):
        about = msg("Its rows are predicted. If it has the target column, they are scored too.")
        uploader(
            "table for model",
            msg("Table for the model"),
            keep_table,
            about,
            shown_at=OPENING,
            inside="give table",
        )
    export_menu(opened.model)
    action(
        "close model",
        msg("Close the model"),
        lambda: current.update_table_state(model=None, model_table=None),
    )
