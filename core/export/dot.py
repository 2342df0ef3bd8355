"""The tree in Graphviz's DOT language."""

import re

from gainly.core.explain.working.node_figures import facts_at
from gainly.core.export.pictures import USUAL, PictureOptions
from gainly.core.i18n.messages import exact_rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import branch_text
from gainly.core.render.palette import colours_of

_LONGEST_LINE = 400  # Graphviz refuses a long run of characters, and a very wide node.


def _label(*lines: str) -> str:
    """Quote a label. Graphviz reads backslashes and HTML entities even inside quotes."""
    short = (re.sub(rf"(.{{{_LONGEST_LINE}}})(?=.)", r"\1\n", line) for line in lines)
    text = "\n".join(short).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"\r\n?|\n", r"\\n", re.sub(r"&(?=#?\w+;)", "&amp;", text)) + '"'


def tree_dot(model: FittedModel, options: PictureOptions = USUAL) -> str:
    import pydot  # It is slow to load, and the app's first page does not need it.

    tree = model.tree
    graph = pydot.Dot("tree", graph_type="digraph")
    colours = colours_of(model)
    coloured = model.colour_positions(tree.prediction)
    graph.set_node_defaults(shape="box", style='"rounded,filled"', fillcolor="white", fontname="Helvetica")
    graph.set_edge_defaults(fontname="Helvetica")
    for node, _ in tree.depth_first():
        rows = str(exact_rows_phrase(tree.weight[node]))
        prediction = tree.prediction[node]
        facts = facts_at(model, options.show, options.fit, node)
        if tree.stop[node]:
            fill = '"#eeeeee"' if options.style == "print" else f'"{colours[coloured[node]]}40"'
            graph.add_node(
                pydot.Node(f"n{node}", label=_label(model.written(prediction), rows, *facts), fillcolor=fill)
            )
        else:
            graph.add_node(pydot.Node(f"n{node}", label=_label(model.split(node).feature.name, rows, *facts)))
        if node:
            condition = branch_text(*model.branch_to(node)).removeprefix("= ")
            graph.add_edge(pydot.Edge(f"n{tree.parent[node]}", f"n{node}", label=_label(condition)))
    return str(graph.to_string())
