"""Give a category's values an order."""

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.preparing.scales import likely_order
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.values import ordering
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.refusals import show_refusal
from gainly.pages.controls.widgets import recipe_widget
from gainly.pages.server.session import with_latest_recipe, workspace

_MOST_VALUES = 300  # A column with more values is not offered an order.
_WORDS = {
    "name": msg("The values, from low to high"),
    "hint": msg("From low to high. Drag a value to its place, or move it with the arrow keys."),
}


def show(editor: ColumnEditor) -> None:
    order = list(editor.settled_spec.order)
    fill = editor.spec.fill
    if editor.is_target:
        return
    if not order and not 2 < len(editor.values) <= _MOST_VALUES:
        return

    def on_gesture(gesture: Gesture) -> None:
        with workspace().trying("order"):
            if gesture["column"] == editor.name:
                workspace().change(ordering(with_latest_recipe(editor), gesture["order"]))

    suggested_order = likely_order(editor.result.table, editor.name, None if fill is None else str(fill))
    recipe_widget(
        st.toggle,
        "has order",
        msg("The values have an order"),
        bool(order),
        lambda has_order: ordering(with_latest_recipe(editor), suggested_order if has_order else ()),
        help=msg(
            "Branches then keep that order, and two-way splits and suggested groups join only neighbours."
        ),
    )
    if order:
        mount("order", "values", {"column": editor.name, "order": order}, _WORDS, on_gesture)
    show_refusal("order")
