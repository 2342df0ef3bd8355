"""Widgets that hold no state of their own: each shows a value from the workspace, and reports a new one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, Protocol, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.i18n.messages import Message
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import Changes, Key
from gainly.pages.controls.refusals import OnReading, guarded, is_refused, show_refusal
from gainly.pages.controls.text import escaped
from gainly.pages.server.session import memory_budget, workspace
from gainly.pages.server.streamlit_internals.scripts import discard_upload
from gainly.pages.server.visit import visit

Value = TypeVar("Value")
Widget = Callable[..., Any]


class Popover(Protocol):
    """The container that `st.popover` gives."""

    @property
    def open(self) -> bool | None: ...

    def __enter__(self) -> object: ...

    def __exit__(self, exc_type: Any, exc_val: Any, exc_tb: Any) -> Literal[False]: ...


def _with_texts_written(options: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a widget's options, with the messages under `help` and `placeholder` turned into strings."""
    written = dict(options)
    if written.get("help"):
        written["help"] = escaped(written["help"])
    if written.get("placeholder"):
        written["placeholder"] = str(written["placeholder"])
    return written


def _escaped_label(label: Message, options: Mapping[str, Any]) -> str:
    """Escape a label. A collapsed one is only read aloud, so it is merely kept from loading a picture."""
    is_unseen = options.get("label_visibility") == "collapsed"
    return str(label).replace("![", "!\u2060[") if is_unseen else escaped(label)


def _initial_value_option(widget: Widget, value: object, options: Mapping[str, Any]) -> dict[str, object]:
    """Give the keyword argument that makes this kind of widget start at `value`."""
    if widget == st.selectbox:
        choices = list(options["options"])
        return {"index": choices.index(value) if value in choices else None}
    if widget in (st.multiselect, st.pills, st.segmented_control):
        return {"default": value}
    return {"value": value}


def _draw_widget(
    widget: Widget,
    control: str,
    label: Message,
    value: object,
    on_value: Callable[[Any], object],
    options: Mapping[str, Any],
) -> None:
    """Draw a widget that shows `value`, and calls `on_value` with what the visitor enters.

    If the value has changed elsewhere, the control gets a new widget, under a new key. Were the value written
    into the old one, a gesture already on its way would bring the old value back, as an edit.
    """
    tab = visit()
    keeps_refused_text = widget in (st.text_input, st.text_area) and is_refused(control)
    key = tab.widget_key(control)
    # A menu goes on showing the old words of a value that is still the same, such as another file's name.
    words = options["format_func"](value) if widget == st.selectbox and "format_func" in options else ""
    earlier_value, earlier_words = tab.option_words.get(control, (value, words))
    tab.option_words[control] = (value, words)
    is_stale = key not in st.session_state or (earlier_value == value and earlier_words != words)
    if is_stale or (st.session_state[key] != value and not keeps_refused_text):
        tab.renewals[control] += 1
        key = tab.widget_key(control)
    arguments = _initial_value_option(widget, value, options) | _with_texts_written(options)

    held = st.session_state.get(key, value)

    def on_change() -> None:
        # Streamlit forgets the value of a widget that has left the page or was replaced. If the browser still
        # reports that value, Streamlit takes it for a change, but it is no edit.
        nonlocal held
        reported = st.session_state[key]
        is_replaced = key != tab.widget_key(control)
        is_echo = reported == held or (is_replaced and reported == value)
        held = reported
        if not is_echo:
            on_value(reported)

    widget(_escaped_label(label, arguments), key=key, on_change=on_change, **arguments)


def bound_widget(
    widget: Widget,
    key: str,
    label: Message,
    value: Value,
    on_value: Callable[[Any], object],
    /,
    **options: Any,
) -> Value:
    """Draw a widget that shows `value` and passes a new one to `on_value`. Return `value` as it was given.

    If `on_value` refuses the input, the reason is shown under the widget.
    """

    def on_input(new: object) -> None:
        callback = guarded(partial(on_value, new), key, label)
        callback()

    _draw_widget(widget, key, label, value, on_input, options)
    show_refusal(key, on_value)
    return value


def recipe_widget(
    widget: Widget,
    key: str,
    label: Message,
    value: Value,
    changes: Callable[[Any], Changes],
    /,
    **options: Any,
) -> Value:
    """Draw a widget that edits the recipe. `changes` turns its new value into the changes to make."""
    return bound_widget(widget, key, label, value, lambda new: workspace().change(changes(new)), **options)


def setting(widget: Widget, key: Key, label: Message, value: Value, /, **options: Any) -> Value:
    """Draw a widget that sets one key of the recipe."""
    return recipe_widget(widget, ".".join(key), label, value, lambda new: {key: new}, **options)


def remembered_widget(widget: Widget, key: str, label: Message, default: Value, /, **options: Any) -> Value:
    """Draw a widget for an option of the view, which is not part of the recipe, and return its value.

    The value survives a change of page, but not a new table.
    """
    choices = workspace().pages.choices
    value: object = choices.get(key, default)
    if "options" in options and isinstance(value, list):
        offered = set(options["options"])
        value = [item for item in value if item in offered]
    elif "options" in options and value not in options["options"]:
        value = default
    _draw_widget(widget, key, label, value, lambda new: choices.update({key: new}), options)
    return cast(Value, value)


def choice_options(words: Mapping[Any, Message | str]) -> dict[str, Any]:
    """Give the keyword arguments of a widget that chooses among the keys of `words`, shown as its values."""
    texts = {key: str(wording) for key, wording in words.items()}
    return {"options": list(words), "format_func": lambda key: texts.get(key, str(key))}


def sections(key: str, label: Message, names: Mapping[str, Message], first: str | None = None) -> str:
    """Draw a row of tabs, and return the open one's key. Unlike `st.tabs`, it spares drawing the others."""
    options = {"required": True, "label_visibility": "collapsed", **choice_options(names)}
    return remembered_widget(st.segmented_control, key, label, first or next(iter(names)), **options)


def action(
    key: str, label: Message, do: Callable[[], object], on_reading: OnReading | None = None, **options: Any
) -> None:
    """Draw a button that calls `do`. If that refuses its input, the reason is shown under the button."""
    st.button(escaped(label), key=key, on_click=guarded(do, key), **_with_texts_written(options))
    show_refusal(key, on_reading)


def recipe_button(key: str, label: Message, changes: Callable[[], Changes], **options: Any) -> None:
    """Draw a button that changes the recipe. `changes` is called only when it is pressed."""
    action(key, label, lambda: workspace().change(changes()), **options)


def popover(key: str, label: Message, **options: Any) -> Popover:
    """Draw a popover that `close` can shut by its key."""
    return st.popover(escaped(label), key=key, on_change="rerun", **_with_texts_written(options))


def close(popover_key: str) -> None:
    st.session_state[popover_key] = False


def disclosure(key: str, label: Message) -> DeltaGenerator | None:
    """Draw an expander that stays open or shut from page to page, and return its container.

    While it is shut, return None, so that the caller need not compute its contents.
    """
    is_open = visit().disclosed
    st.session_state[key] = is_open.get(key, False)
    expander = st.expander(
        escaped(label),
        is_open.get(key, False),
        key=key,
        on_change=lambda: is_open.update({key: st.session_state[key]}),
    )
    return expander if expander.open else None


def one_shot_options(
    control: str, take: Callable[[Any], object], shown_at: str | None = None
) -> dict[str, Any]:
    """Give the keyword arguments of a widget that passes its input to `take` once, and then starts empty.

    A refusal is shown at the control with the key `shown_at`, or else at this one.
    """
    key = visit().widget_key(control)

    def on_change() -> None:
        given = st.session_state[key]
        visit().renewals[control] += 1
        take(given)

    return {"key": key, "on_change": guarded(on_change, shown_at or control)}


def uploader(
    key: str,
    label: Message,
    take: Callable[[Source], object],
    help: Message,
    shown_at: str | None = None,
    inside: str | None = None,
) -> None:
    """Draw a file uploader that passes each file to `take`, if the memory budget admits it.

    A refusal is shown at the control with the key `shown_at`, or else under the uploader. `inside` is the key
    of a popover that holds the uploader. That shuts first, or it would hide the refusal.
    """

    def on_file(file: Any) -> None:
        if not hasattr(file, "getvalue"):  # An upload that was cancelled comes as a record without bytes.
            return
        if inside:
            close(inside)
        discard_upload(file.file_id)
        upload = Source(file.name, file.getvalue())
        memory_budget().admit(workspace(), upload)
        take(upload)

    st.file_uploader(escaped(label), help=escaped(help), **one_shot_options(key, on_file, shown_at))
    show_refusal(key)
