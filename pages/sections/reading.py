"""What was detected about the file, and the means to overrule it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gainly.core.errors import counted, quoted
from gainly.core.files import validated
from gainly.core.reading.delimited import ENCODINGS
from gainly.core.recipe import Read
from gainly.core.workbench.uploads import open_table, reread
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption, escaped
from gainly.pages.parts.widgets import action, bound, worded

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_DECIMALS = {".": "point", ",": "comma"}
_DETECT = ""


def show_detected() -> None:
    sheet = bench().run.sheet
    layout = sheet.layout
    facts = [
        f"{counted(len(sheet.lines), 'row')} × {counted(len(sheet.columns), 'column')}",
        layout.kind != "text" and layout.kind,
        layout.sheet and f"sheet {quoted(layout.sheet)}",
        layout.encoding,
        layout.separator and f"{_SEPARATORS.get(layout.separator, layout.separator)}-separated",
        f"decimal {_DECIMALS[sheet.decimal]}",
        not layout.names and (f"header on line {sheet.header_line}" if sheet.header_line else "no header"),
    ]
    caption(f"Read as {', '.join(fact for fact in facts if fact)}.")


def _split(text: str) -> list[str] | None:
    return [word.strip() for word in text.split(",") if word.strip()] or None


def _controls(read: Read, sheets: tuple[str, ...], on_key: Callable[[str, Any], object], place: str) -> None:
    def choice(label: str, key: str, words: dict[str, str]) -> None:
        value = getattr(read, key) or _DETECT
        words = {_DETECT: "detect", **words} | ({} if value in (_DETECT, *words) else {value: value})
        bound(
            st.selectbox,
            label,
            value,
            lambda new: on_key(key, new or None),
            key=f"{place} {key}",
            **worded(words),
        )

    def words(label: str, key: str, help: str) -> None:
        value = ", ".join(getattr(read, key) or ())
        bound(
            st.text_input, label, value, lambda new: on_key(key, _split(new)), key=f"{place} {key}", help=help
        )

    with st.container(horizontal=True):
        choice(
            "Encoding",
            "encoding",
            {name: name for name in (*ENCODINGS[1:], "big5", "shift_jis", "cp1250", "cp1251")},
        )
        choice("Separator", "separator", _SEPARATORS)
        choice("Decimal mark", "decimal", _DECIMALS)
        bound(
            st.number_input,
            "Header line",
            read.header_row,
            lambda new: on_key("header_row", new),
            key=f"{place} header",
            value=None,
            min_value=0,
            placeholder="detect",
            help="The line that holds the names. 0 means that there is none.",
        )
    if len(sheets) > 1:
        choice("Sheet", "sheet", {name: name for name in sheets})
    words("Column names", "names", "For a file without a header: every name, with commas between.")
    words("More markers of a missing value", "missing", "With commas between, such as -999, unknown.")


def show() -> None:
    own = bench()
    _controls(
        own.run.recipe.read,
        own.run.sheet.layout.sheets,
        lambda key, v: reread(own, {("read", key): v}),
        "read",
    )


def show_refused() -> None:
    """A file that gave no tree may still give one, read in another way or with another target."""
    own = bench()
    if (refused := own.refused) is None:
        return

    def on_key(key: str, value: object) -> None:
        open_table(
            own,
            refused.source,
            validated(
                Read, refused.read.as_dict() | {key: value or (() if key == "missing" else value)}, "setting"
            ),
        )

    with st.expander(escaped(f"Read {refused.source.name} in another way")):
        _controls(refused.read, (), on_key, "retry")
        if refused.names:
            bound(
                st.selectbox,
                "Try with this target",
                None,
                lambda name: open_table(own, refused.source, refused.read, name),
                options=refused.names,
            )
        action("Discard this file", lambda: setattr(own, "refused", None))
