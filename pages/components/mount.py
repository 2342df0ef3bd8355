"""Put a component on the page, and take in its gestures.

A component numbers its gestures, and keeps sending each until the page has acknowledged it. So none is lost
when Streamlit merges several reruns into one, or cuts one short.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from gainly.core.i18n.messages import Message
from gainly.core.render.plain_svg import STYLE
from gainly.pages.server.language import speak
from gainly.pages.server.visit import visit

# Streamlit loads a component as one module, so its files are joined in this order.
_SCRIPTS = {
    "tree": ("viewport.js", "motion.js", "outline.js", "picture.js", "tree.js"),
    "bins": ("axis.js", "tags.js", "missing.js", "bins.js"),
    "chips": ("missing.js", "chips.js"),
    "order": ("order.js",),
    "matrix": ("matrix.js",),
    "map": ("map.js",),
    "segments": ("segments.js",),
}
Gesture = dict[str, Any]


@cache
def _definition(name: str) -> dict[str, Any]:
    def contents(*names: str) -> str:
        return "\n".join(files(__package__).joinpath(file).read_text("utf-8") for file in names)

    return {
        "html": contents(f"{name}.html"),
        "css": contents("shared.css", f"{name}.css") + (STYLE if name == "tree" else ""),
        "js": contents("dom.js", "component.js", *_SCRIPTS[name]),
    }


def mount(
    name: str,
    key: str,
    data: dict[str, Any],
    words: Mapping[str, Message],
    on_gesture: Callable[[Gesture], object],
) -> None:
    key = f"{name}-{key}"
    seen = visit().gestures[key]

    def receive() -> None:
        speak()
        outbox = st.session_state.get(key, {}).get("outbox") or {"sender": None, "gestures": []}
        with seen.lock:  # A run that was cut short can still be here.
            for gesture in outbox["gestures"]:
                if outbox["sender"] != seen.sender or gesture["number"] > seen.number:
                    on_gesture(gesture)
                    seen.sender, seen.number = outbox["sender"], gesture["number"]

    component = st.components.v2.component(f"gainly_{name}", **_definition(name))
    data = data | {
        "words": {word: str(message) for word, message in words.items()},
        "seen": {"sender": seen.sender, "number": seen.number},
    }
    component(key=key, data=data, on_outbox_change=receive)
    receive()
    if [seen.sender, seen.number] != list(
        data["seen"].values()
    ):  # The callback belonged to a run that was cut short.
        st.rerun()
