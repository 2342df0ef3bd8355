"""Widgets that hold no state of their own: each shows a value from the workspace, and reports a new one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, Protocol, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.i18n.messages import Message
from gainly.core.reading.sheet import Source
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


def _in_words(options: Mapping[str, Any]) -> dict[str, Any]:
    writers: dict[str, Callable[[Message], str]] = {"help": escaped, "placeholder": str}
    return {
        name: writers[name](value) if value and name in writers else value for name, value in options.items()
    }


def _label(label: Message, options: Mapping[str, Any]) -> str:
    """Escape a label. A collapsed one is only read aloud, so it is merely kept from loading a picture."""
    is_unseen = options.get("label_visibility") == "collapsed"
    return str(label).replace("![", "!\u2060[") if is_unseen else escaped(label)


def _starting_at(widget: Widget, value: object, options: Mapping[str, Any]) -> dict[str, object]:
    if widget == st.selectbox:
        choices = list(options["options"])
        return {"index": choices.index(value) if value in choices else None}
    return {"default" if widget in (st.multiselect, st.pills, st.segmented_control) else "value": value}


def _place(
    widget: Widget,
    control: str,
    label: Message,
    value: object,
    on_value: Callable[[Any], object],
    options: Mapping[str, Any],
) -> None:
    """A value that changed elsewhere gets a new widget.

    Were it written into the old one, a gesture already on its way would bring the old value back, as an edit.
    """
    tab = visit()
    keeps_refused_text = widget == st.text_input and is_refused(control)
    key = tab.widget_key(control)
    # A menu goes on showing the old words of a value that is still the same, such as another file's name.
    words = options["format_func"](value) if widget == st.selectbox and "format_func" in options else ""
    before = tab.option_words.get(control, (value, words))
    tab.option_words[control] = (value, words)
    is_stale = key not in st.session_state or (before[0] == value and before[1] != words)
    if is_stale or (st.session_state[key] != value and not keeps_refused_text):
        tab.renewals[control] += 1
        key = tab.widget_key(control)
    options = _starting_at(widget, value, options) | _in_words(options)

    def on_change() -> None:
        is_echo = key != tab.widget_key(control) and st.session_state[key] == value
        if not is_echo:
            on_value(st.session_state[key])

    widget(_label(label, options), key=key, on_change=on_change, **options)


def bound(
    widget: Widget,
    key: str,
    label: Message,
    value: Value,
    on_value: Callable[[Any], object],
    /,
    **options: Any,
) -> Value:
    _place(widget, key, label, value, lambda new: guarded(partial(on_value, new), key, label)(), options)
    show_refusal(key, on_value)
    return value


def editing(
    widget: Widget,
    key: str,
    label: Message,
    value: Value,
    changes: Callable[[Any], Changes],
    /,
    **options: Any,
) -> Value:
    """A widget whose new value leads to changes of the recipe."""
    return bound(widget, key, label, value, lambda new: workspace().change(changes(new)), **options)


def setting(widget: Widget, key: Key, label: Message, value: Value, /, **options: Any) -> Value:
    """A widget for one key of the recipe."""
    return editing(widget, ".".join(key), label, value, lambda new: {key: new}, **options)


def remembered(widget: Widget, key: str, label: Message, default: Value, /, **options: Any) -> Value:
    """A widget for a way of looking. Its value survives a change of page, but not a new table."""
    choices = workspace().pages.choices
    value: object = choices.get(key, default)
    if "options" in options and isinstance(value, list):
        offered = set(options["options"])
        value = [item for item in value if item in offered]
    elif "options" in options and value not in options["options"]:
        value = default
    _place(widget, key, label, value, lambda new: choices.update({key: new}), options)
    return cast(Value, value)


def worded(words: Mapping[Any, Message | str]) -> dict[str, Any]:
    """The options of a widget that chooses among the keys of `words`."""
    texts = {key: str(wording) for key, wording in words.items()}
    return {"options": list(words), "format_func": lambda key: texts.get(key, str(key))}


def sections(key: str, label: Message, names: Mapping[str, Message], first: str | None = None) -> str:
    """Like tabs, but only the open one is computed."""
    options = {"required": True, "label_visibility": "collapsed", **worded(names)}
    return remembered(st.segmented_control, key, label, first or next(iter(names)), **options)


def action(
    key: str, label: Message, do: Callable[[], object], on_reading: OnReading | None = None, **options: Any
) -> None:
    st.button(escaped(label), key=key, on_click=guarded(do, key), **_in_words(options))
    show_refusal(key, on_reading)


def changing(key: str, label: Message, changes: Callable[[], Changes], **options: Any) -> None:
    action(key, label, lambda: workspace().change(changes()), **options)


def popover(key: str, label: Message, **options: Any) -> Popover:
    """A popover that `close` can shut by its key."""
    return st.popover(escaped(label), key=key, on_change="rerun", **_in_words(options))


def close(popover_key: str) -> None:
    st.session_state[popover_key] = False


def disclosure(key: str, label: Message) -> DeltaGenerator | None:
    """An expander that stays as it is from page to page. None while it is shut, so that it costs nothing."""
    kept = visit().disclosed
    st.session_state[key] = kept.get(key, False)
    expander = st.expander(
        escaped(label),
        kept.get(key, False),
        key=key,
        on_change=lambda: kept.update({key: st.session_state[key]}),
    )
    return expander if expander.open else None


def taken(control: str, take: Callable[[Any], object], shown_at: str | None = None) -> dict[str, Any]:
    """The options of a widget that hands its input over once, and then starts empty again."""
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
    """The popover that it is `inside` shuts first, or it would hide a refusal."""

    def on_file(file: Any) -> None:
        if not hasattr(file, "getvalue"):  # An upload that was cancelled comes as a record without bytes.
            return
        if inside:
            close(inside)
        discard_upload(file.file_id)
        memory_budget().admit(workspace(), upload := Source(file.name, file.getvalue()))
        take(upload)

    st.file_uploader(escaped(label), help=escaped(help), **taken(key, on_file, shown_at))
    show_refusal(key)
