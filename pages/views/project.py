"""Save the work as a project, and say what the file holds."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.i18n.messages import msg
from gainly.core.workbench.saving.projects import check_project, project_bytes
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.saving.trimming import trimmed, unused_columns
from gainly.pages.controls.text import caption, showing_errors
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import disabled_on_error, download


def save_project(button_place: DeltaGenerator) -> None:
    """Show the button that saves a project in its place, and here a switch to omit unused columns."""
    current = workspace()
    work = Work.of(current.state)
    unused = unused_columns(current.run)
    about = msg("The tables are then saved as CSV, and pinned runs that use those columns are left out.")
    label = msg("Save without the columns that are left out")
    is_trimmed = bool(unused) and remembered_widget(st.toggle, "trim project", label, False, help=about)
    if unused and not is_trimmed:
        caption(
            msg(
                "The project holds the whole file, with the columns that you left out: {columns:q}.",
                columns=unused,
            )
        )
    with button_place, showing_errors():
        _offer_project(trimmed(work, current.cache) if is_trimmed else work)


def _offer_project(work: Work) -> None:
    with disabled_on_error(msg("Save project")):
        check_project(work)
        download(msg("Save project"), "project.gainly", partial(project_bytes, work))
