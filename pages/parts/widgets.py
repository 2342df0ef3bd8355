"""Widgets that hold no state of their own: each shows a value from the bench, and reports a new one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gainly.core.reading.sheet import Source
from gainly.core.recipe import Key
from gainly.core.workbench.editing import Changes
from gainly.pages.parts.session import bench

Value = TypeVar("Value")
Widget = Callable[..., Any]


def guarded(action: Callable[[], object]) -> Callable[[], None]:
    """A callback in which bad input becomes the message at the top of the page."""

    def callback() -> None:
        with bench().trying():
            action()

    return callback


def _starting_at(widget: Widget, value: object, options: Mapping[str, Any]) -> dict[str, object]:
    """The browser draws a widget at its default on each new page, whatever the session's state holds."""
    if widget == st.selectbox:
        choices = list(options["options"])
        return {"index": choices.index(value) if value in choices else None}
    return {"default" if widget in (st.multiselect, st.pills, st.segmented_control) else "value": value}


def bound(
    widget: Widget,
    label: str,
    value: Value,
    on_value: Callable[[Any], object],
    /,
    key: str = "",
    **options: Any,
) -> Value:
    key = key or label
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    options = _starting_at(widget, value, options) | options
    widget(label, key=key, on_change=guarded(lambda: on_value(st.session_state[key])), **options)
    return value


def editing(
    widget: Widget, label: str, value: Value, changes: Callable[[Any], Changes], /, **options: Any
) -> Value:
    """A widget whose new value leads to changes of the recipe."""
    return bound(widget, label, value, lambda new: bench().change(changes(new)), **options)


def setting(widget: Widget, label: str, key: Key, value: Value, /, **options: Any) -> Value:
    """A widget for one key of the recipe."""
    return editing(widget, label, value, lambda new: {key: new}, key=".".join(key), **options)


def remembered(widget: Widget, label: str, default: Value, /, key: str = "", **options: Any) -> Value:
    """A widget for a way of looking. Its value survives a change of page, but not a new table."""
    view, key = bench().view, key or label
    value = view.get(key, default)
    if "options" in options and isinstance(value, list):
        offered = set(options["options"])
        value = [own for own in value if own in offered]
    elif "options" in options and value not in options["options"]:
        value = default
    shown: Value = bound(widget, label, value, lambda new: view.update({key: new}), key, **options)
    return shown


def worded(words: Mapping[Any, str]) -> dict[str, Any]:
    """The options of a widget that chooses among the keys of `words`."""
    return {"options": list(words), "format_func": lambda key: words.get(key, str(key))}


def sections(key: str, names: Sequence[str]) -> str:
    """Like tabs, but only the open one is computed."""
    return remembered(
        st.segmented_control, key, names[0], options=names, required=True, label_visibility="collapsed"
    )


def action(label: str, do: Callable[[], object], **options: Any) -> None:
    st.button(label, on_click=guarded(do), **options)


def changing(label: str, changes: Callable[[], Changes], **options: Any) -> None:
    action(label, lambda: bench().change(changes()), **options)


def taken(name: str, take: Callable[[Any], object]) -> dict[str, Any]:
    """The options of a widget that hands its input over once, and then starts empty again."""
    turns = st.session_state.setdefault("turns", {})
    key = f"{name} {turns.get(name, 0)}"

    def on_change() -> None:
        turns[name] = turns.get(name, 0) + 1
        take(st.session_state[key])

    return {"key": key, "on_change": guarded(on_change)}


def uploader(label: str, take: Callable[[Source], object], help: str) -> None:
    def on_file(file: Any) -> None:
        if file is None:
            return
        # Streamlit would keep every upload until the visitor leaves.
        if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
        take(Source(file.name, file.getvalue()))

    st.file_uploader(label, help=help, **taken(label, on_file))
