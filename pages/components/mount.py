"""Put a component on the page, and take in its gestures.

A component numbers its gestures, and keeps sending each until the page has acknowledged it. So none is lost
when Streamlit merges several reruns into one, or cuts one short.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from gainly.core.i18n.messages import Message
from gainly.pages.components.library import read_asset
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.visit import visit

Gesture = dict[str, Any]
_SCRIPT = read_asset("mount.js")


def mount(
    name: str,
    key: str,
    data: dict[str, Any],
    words: Mapping[str, Message],
    on_gesture: Callable[[Gesture], object],
) -> None:
    """Draw the component that `name`.js defines, and call `on_gesture` once for each gesture made in it.

    `key` tells apart several components of one kind. The script gets `data`, and `words` translated.
    """
    widget_key = f"{name}-{key}"
    was_mounted = widget_key in visit().gestures
    seen = visit().gestures[widget_key]

    def receive_gestures() -> None:
        use_visitors_language()
        outbox = st.session_state.get(widget_key, {}).get("outbox") or {"sender": None, "gestures": []}
        with seen.lock:  # A run that was cut short can still be in this function.
            for gesture in outbox["gestures"]:
                if outbox["sender"] != seen.sender or gesture["number"] > seen.number:
                    if was_mounted:  # Otherwise it was made before the server's restart, and is dealt with.
                        on_gesture(gesture)
                    seen.sender = outbox["sender"]
                    seen.number = gesture["number"]

    component = st.components.v2.component(f"gainly_{name}", js=_SCRIPT)
    translated = {word: str(message) for word, message in words.items()}
    acknowledged = {"sender": seen.sender, "number": seen.number}
    payload = data | {"words": translated, "seen": acknowledged}
    component(key=widget_key, data=payload, on_outbox_change=receive_gestures)
    receive_gestures()
    was_mounted = True  # `receive_gestures` reads this again, as the callback before the next run.
    if seen.sender != acknowledged["sender"] or seen.number != acknowledged["number"]:
        # A gesture was taken in only now, because its callback belonged to a run that was cut short.
        st.rerun()
