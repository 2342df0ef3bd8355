"""Present: the page enlarged for a projector, without its controls, and moved on by a clicker."""

from importlib.resources import files

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.workbench.classroom.lessons import place_in_lesson, step_under_way
from gainly.core.workbench.classroom.presenting import can_go_on, go_back, go_on
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit

_FILES = files(__package__)
_STYLE = "".join(
    _FILES.joinpath(name).read_text("utf-8")
    for name in ("presenting.css", "streamlit_internals/presenting.css")
)
_WITHOUT_CONTROLS = _FILES.joinpath("streamlit_internals/without_controls.css").read_text("utf-8")
_WORDS = {
    "start": msg("Present"),
    "back": msg("Back"),
    "on": msg("Next"),
    "controls": msg("Controls"),
    "stop": msg("Stop presenting"),
}
_MOST_ZOOM = 4.0
_PIXELS_OUTSIDE = 84
_PIXELS_INSIDE = 380


def presenting_style() -> str:
    """The CSS that Present adds to the page's own. Outside Present there is none."""
    if not visit().is_presenting:
        return ""
    return _STYLE + (_WITHOUT_CONTROLS if visit().hides_controls else "")


def presented_arrangement(arrangement: str) -> str:
    """Give the arrangement of the panels. In Present, only what a step needs stands beside the tree."""
    if not visit().hides_controls:
        return arrangement
    under_way = step_under_way(workspace())
    if under_way is None:
        return "alone"
    _, step = under_way
    names_a_panel = bool(step.view.choices.keys() & {"column", "panel"})
    return "matrix" if arrangement == "explore" and not names_a_panel else arrangement


def presenter(page: str) -> None:
    """Draw the button that starts Present or, during it, the presenter's buttons. They take the keys too."""
    current = workspace()
    tab = visit()

    def on_gesture(gesture: Gesture) -> None:
        with current.trying():
            match gesture["kind"]:
                case "start" | "stop" as kind:
                    tab.is_presenting = kind == "start"
                    tab.presents_controls = False
                case "controls":
                    tab.presents_controls = not tab.presents_controls
                case "zoom":
                    tab.presenting_zoom = min(max(float(gesture["zoom"]), 1.0), _MOST_ZOOM)
                case "on":
                    go_on(current, page)
                case "back":
                    go_back(current, page)

    data = {
        "isPresenting": tab.is_presenting,
        "showsControls": tab.presents_controls,
        "zoom": tab.presenting_zoom,
        "hasSteps": bool(place_in_lesson(current)) or (page == "tree" and current.pages.steps.is_on),
        "canGoOn": can_go_on(current, page),
    }
    with st.container(width=_PIXELS_INSIDE if tab.is_presenting else _PIXELS_OUTSIDE):
        mount("presenter", "keys", data, _WORDS, on_gesture)
