"""The scripts, styles and markup of all the components, as one element that never changes.

Streamlit sends an element that a browser has already as a mere reference. Were a component's script sent with
its data, it would go out again at every edit.
"""

import json
from functools import cache
from importlib.resources import files

import streamlit as st

from gainly.core.render.tree.plain_svg import STYLE

_COMPONENTS = ("tree", "bins", "chips", "order", "matrix", "map", "segments", "presenter")
# All scripts are joined into one module, without imports. So whatever these define is in scope everywhere,
# and a script must come after those whose classes it extends.
_SHARED_SCRIPTS = (
    "dom",
    "component",
    "streamlit_internals",
    "viewport",
    "motion",
    "outline",
    "axis",
    "tags",
    "missing",
    "outcome",
)


def read_asset(file: str) -> str:
    """Read a script, style sheet or piece of markup from this package."""
    return files(__package__).joinpath(file).read_text("utf-8")


@cache
def _library_module() -> str:
    """Join the markup, styles and scripts of all the components into one JavaScript module."""
    markup = {name: read_asset(f"{name}.html") for name in _COMPONENTS}
    styles = {name: read_asset(f"{name}.css") for name in ("shared", *_COMPONENTS)}
    styles["tree"] += STYLE
    constants = f"const MARKUP = {json.dumps(markup)};\nconst STYLES = {json.dumps(styles)};"
    shared = (read_asset(f"{name}.js") for name in _SHARED_SCRIPTS)
    own = (f"{{\n{read_asset(f'{name}.js')}}}" for name in _COMPONENTS)  # Each has its own scope.
    return "\n".join([constants, *shared, *own, read_asset("library.js")])


def load_components() -> None:
    """Put the library on the page. It also asks for a rerun when the tab has lost its server and found it."""
    library = st.components.v2.component("gainly_library", js=_library_module())
    library(key="component library", on_reconnected_change=lambda: None)
