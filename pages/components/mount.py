"""Put a component on the page, and take in its gestures.

A component numbers its gestures, and keeps sending each until the page has acknowledged it. So none is lost
when Streamlit merges several reruns into one, or cuts one short.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from gainly.core.i18n.messages import Message
from gainly.pages.components.library import text_of
from gainly.pages.server.language import speak
from gainly.pages.server.visit import visit

Gesture = dict[str, Any]
_SCRIPT = text_of("mount.js")


def mount(
    name: str,
    key: str,
    data: dict[str, Any],
    words: Mapping[str, Message],
    on_gesture: Callable[[Gesture], object],
) -> None:
    key = f"{name}-{key}"
    is_known = key in visit().gestures
    seen = visit().gestures[key]

    def receive() -> None:
        speak()
        outbox = st.session_state.get(key, {}).get("outbox") or {"sender": None, "gestures": []}
        with seen.lock:  # A run that was cut short can still be here.
            for gesture in outbox["gestures"]:
                if outbox["sender"] != seen.sender or gesture["number"] > seen.number:
                    if is_known:  # Otherwise it was made before the server's restart, and is dealt with.
                        on_gesture(gesture)
                    seen.sender = outbox["sender"]
                    seen.number = gesture["number"]

    component = st.components.v2.component(f"gainly_{name}", js=_SCRIPT)
    data = data | {
        "words": {word: str(message) for word, message in words.items()},
        "seen": {"sender": seen.sender, "number": seen.number},
    }
    component(key=key, data=data, on_outbox_change=receive)
    receive()
    is_known = True  # `receive` is also the callback for the next run.
    if [seen.sender, seen.number] != list(
        data["seen"].values()
    ):  # The callback belonged to a run that was cut short.
        st.rerun()
