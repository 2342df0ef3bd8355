"""What does the tree look like, and why this split?"""

from dataclasses import replace
from functools import partial

from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.pages.controls.text import showing_errors
from gainly.pages.frame.page import frame, panels
from gainly.pages.sections.tree import node, toolbar
from gainly.pages.views.tree import selected_node, tree_view, usual_look

ROOM = (600, 510)  # the tree's width and height in pixels, until the browser reports its own

with frame("tree") as viewed:
    model, show_pruned, is_stepping = toolbar.show(viewed)
    place = panels("tree")
    selected = selected_node(model, show_pruned)
    look = usual_look(
        "main", viewed, room=ROOM, selected=selected, show_pruned=show_pruned, opens_selected=is_stepping
    )
    look = replace(look, on_select=partial(node.select, model), note=where_unnamed_values_go(model))
    if is_stepping:
        look = replace(look, earlier=None)  # A half-grown tree is not compared with the one before.
    with place.tree:
        cards = tree_view(model, look)
    with place.side, showing_errors():
        node.choose(model, selected, cards)
        if viewed.run:
            depth = len(model.tree.lineage(selected)) - 1
            node.show(viewed.run.fit, model, selected, says_rule=depth > 1)
        else:
            node.show_saved(model, selected)
