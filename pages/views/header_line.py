"""Show a file's first lines, and let the visitor click the header."""

from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.reading.sheet import Sheet
from gainly.core.workbench.opening.uploads import reread
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action
from gainly.pages.server.session import workspace


def choose_header_line(key: str, sheet: Sheet) -> None:
    """Draw a button for each of the first lines, and one for no header. The present choice stands out."""
    choices = {
        line: msg("Line {line:d}: {cells}", line=line, cells=cells)
        for line, cells in sheet.layout.header.first_lines
    }
    choices[0] = msg("There is no header")
    with st.container(key=f"header-lines-{key}", border=True, gap=None):
        say(msg("Which line holds the names of the columns? Click it."))
        for line, words in choices.items():
            is_chosen = line == sheet.header_line
            icon = ":material/radio_button_checked:" if is_chosen else ":material/radio_button_unchecked:"
            choose = partial(reread, workspace(), {("read", "header_row"): line})
            action(f"{key} header line {line}", words, choose, type="tertiary", icon=icon)
