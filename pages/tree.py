"""What does the tree look like, and why this split?"""

from dataclasses import replace

import streamlit as st

from gainly.core.exporting.solution import worked_solution
from gainly.core.learning.forcing import lost_text
from gainly.core.learning.tree import node_at
from gainly.core.showing.outline import Folding
from gainly.core.showing.stages import releasing
from gainly.pages.parts.frame import frame
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import download, exports
from gainly.pages.parts.text import caption, warning
from gainly.pages.parts.tree_view import USUAL_NODES, Look, tree_view
from gainly.pages.parts.widgets import changing, remembered, worded
from gainly.pages.sections import node, steps

BUDGETS = {USUAL_NODES: "About 20", 50: "About 50", 200: "About 200", 1000: "About 1,000"}
DIRECTIONS = {"best": "Whichever reads better", "down": "Downwards", "sideways": "Sideways"}

with frame():
    own = bench()
    fit = own.run.fit
    with st.container():
        for number, (choice, reason) in enumerate(fit.grown.lost):
            with st.container(horizontal=True, vertical_alignment="center"):
                warning(lost_text(choice, reason))
                changing("Forget it", releasing(fit, {choice.path}).copy, key=f"lost {number}")

    with st.container(horizontal=True, vertical_alignment="center"):
        stepping = steps.switch()
        show_pruned = remembered(
            st.toggle, "Show pruned branches", False, help="In grey, with the numbers that decided."
        )
        hide_empty = remembered(
            st.toggle, "Hide empty branches", False, help="Those that no training row takes."
        )
        st.space("stretch")
        with st.popover("View", icon=":material/visibility:"):
            budget = remembered(st.selectbox, "Nodes to unfold", USUAL_NODES, **worded(BUDGETS))
            direction = remembered(st.selectbox, "Direction", "best", **worded(DIRECTIONS))
            caption(
                "Drag to pan; Ctrl and the wheel zoom. Keys: arrows, Enter selects, Space folds, F focuses."
            )
        with st.popover("Download", icon=":material/download:"):
            exports(lambda: fit.learned, "svg", "dot", "rules")
            download("Worked solution", "solution.md", lambda: worked_solution(fit))
            caption("PNG is under the tree.")

    with st.container():
        learned = replace(fit.learned, tree=steps.show(fit) if stepping else fit.judged)
    selected = node_at(learned.tree, learned.features, own.selected)
    if selected is not None and not (show_pruned or learned.tree.live[selected]):
        selected = None
    look = Look(
        "main",
        Folding(budget, hide_empty=hide_empty, show_pruned=show_pruned),
        sideways=None if direction == "best" else direction == "sideways",
        earlier=own.previous.learned if own.previous and not stepping else None,
        selected=selected or 0,
    )
    cards = tree_view(learned, look)
    with st.container():
        if selected is None:
            caption("The node that you selected is not in this tree, so the root is shown.")
    node.show(learned, selected or 0, cards)
