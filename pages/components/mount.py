"""Put a component on the page. Each reports what the visitor did as one value, `gesture`."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from gainly.core.showing.svg import STYLE
from gainly.pages.parts.widgets import guarded

# Streamlit loads a component as one module, so its files are joined in this order.
_SCRIPTS = {
    "tree": ("dom.js", "viewport.js", "picture.js", "tree.js"),
    "bins": ("dom.js", "axis.js", "bins.js"),
    "chips": ("dom.js", "chips.js"),
}


@cache
def _definition(name: str) -> dict[str, Any]:
    def joined(*names: str) -> str:
        return "\n".join(files(__package__).joinpath(own).read_text("utf-8") for own in names)

    style = joined("shared.css", f"{name}.css") + (STYLE if name == "tree" else "")
    return {"html": joined(f"{name}.html"), "css": style, "js": joined(*_SCRIPTS[name])}


def mount(name: str, key: str, data: dict[str, Any], on_gesture: Callable[[Any], object]) -> None:
    key = f"{name}-{key}"

    def on_change() -> None:
        if (gesture := st.session_state[key].get("gesture")) is not None:
            on_gesture(gesture)

    component = st.components.v2.component(f"gainly_{name}", **_definition(name))
    component(key=key, data=data, on_gesture_change=guarded(on_change))
