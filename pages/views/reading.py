"""The means to overrule how a file is read."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.files.encodings import ENCODINGS
from gainly.core.recipe.schema import Read
from gainly.core.support.documents import validated
from gainly.core.workbench.opening.uploads import open_table
from gainly.pages.controls.text import escaped
from gainly.pages.controls.widgets import action, bound_widget, choice_options
from gainly.pages.server.session import workspace

SEPARATORS = {
    ",": msg("commas"),
    ";": msg("semicolons"),
    "\t": msg("tabs"),
    "|": msg("bars"),
    " ": msg("spaces"),
    "，": msg("full-width commas"),
}
DECIMALS = {".": msg("point"), ",": msg("comma")}
_ENCODINGS = ENCODINGS[1:]
_DETECT = ""  # the menus' option that leaves a setting to be detected


def _comma_separated(text: str) -> list[str] | None:
    """Split typed text at its commas. If it holds no word, give None."""
    return [word.strip() for word in text.split(",") if word.strip()] or None


def reading_controls(
    key_prefix: str, read: Read, sheets: Sequence[str], on_key: Callable[[str, Any], object]
) -> None:
    """Show the controls for how a file is read: its encoding, separators, header and so on.

    `on_key` gets the name of the field of `Read` that was changed, and its new value, or None to unset it.
    `key_prefix` starts each widget's key.
    """

    def menu(key: str, label: Message, words: Mapping[str, Message | str]) -> None:
        value = getattr(read, key) or _DETECT
        words = {value: value, _DETECT: msg("detect"), **words}
        bound_widget(
            st.selectbox,
            f"{key_prefix} {key}",
            label,
            value,
            lambda new: on_key(key, new or None),
            **choice_options(words),
        )

    def list_field(key: str, label: Message, help: Message) -> None:
        value = ", ".join(getattr(read, key) or ())
        bound_widget(
            st.text_input,
            f"{key_prefix} {key}",
            label,
            value,
            lambda new: on_key(key, _comma_separated(new)),
            help=help,
        )

    with st.container(horizontal=True):
        menu("encoding", msg("Encoding"), {name: name for name in _ENCODINGS})
        menu("separator", msg("Separators"), SEPARATORS)
        menu("decimal", msg("Decimal mark"), DECIMALS)
        bound_widget(
            st.number_input,
            f"{key_prefix} header",
            msg("Header line"),
            read.header_row,
            partial(on_key, "header_row"),
            min_value=0,
            placeholder=msg("detect"),
            help=msg("This line holds the columns' names. 0 means that there is none."),
        )
    if len(sheets) > 1:
        menu("sheet", msg("Sheet"), {name: name for name in sheets})
    list_field(
        "names", msg("Column names"), msg("If the file has no header, type every name, with commas between.")
    )
    about = msg("Type them with commas between, such as -999, unknown.")
    list_field("missing", msg("More markers of a missing value"), about)
    about = msg("Otherwise a row of units below the header, and notes and totals at the end, are skipped.")
    label = msg("Take every row as data")
    bound_widget(
        st.toggle,
        f"{key_prefix} every row",
        label,
        read.keep_every_row,
        lambda new: on_key("keep_every_row", new or None),
        help=about,
    )


def show_refused_upload() -> None:
    """Offer other ways to read a file that gave no tree, since they or another target may still give one."""
    current = workspace()
    if (refused := current.waiting.refused) is None:
        return

    def on_key(key: str, value: object) -> None:
        settings = refused.read.as_dict() | {key: value}
        given = {name: setting for name, setting in settings.items() if setting is not None}
        read = validated(Read, given, msg("The file cannot be read in that way."))
        open_table(current, refused.source, read)

    with st.expander(
        escaped(msg("Read {file} in another way", file=refused.source.name)),
        expanded=bool(refused.names) or len(refused.sheets) > 1,
    ):
        if refused.names:
            retry = partial(open_table, current, refused.source, refused.read)
            bound_widget(
                st.selectbox, "retry target", msg("Try with this target"), None, retry, options=refused.names
            )
        reading_controls("retry", refused.read, refused.sheets, on_key)
        action("discard", msg("Discard this file"), lambda: setattr(current.waiting, "refused", None))
