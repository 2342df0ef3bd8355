"""The tree in Graphviz's DOT language."""

import re
from dataclasses import replace

from gainly.core.export.pictures import USUAL, PictureOptions
from gainly.core.models.fitted import FittedModel
from gainly.core.render.lettering import wrapped
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.summaries import Summaries, summaries_of
from gainly.core.render.tree.unfolding import all_cards

_LINE_EMS = 20.0
_CAPTION_EMS = 60.0
_INCHES = {"slide": '"13.33,7.5"', "page": '"8.27,11.69"'}
_LONGEST_LINE = 400  # Graphviz refuses a long run of characters, and a very wide node.


def _label(*lines: str) -> str:
    """Quote a label. Graphviz reads backslashes and HTML entities even inside quotes."""
    short = (re.sub(rf"(.{{{_LONGEST_LINE}}})(?=.)", r"\1\n", line) for line in lines)
    text = "\n".join(short).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"\r\n?|\n", r"\\n", re.sub(r"&(?=#?\w+;)", "&amp;", text)) + '"'


def _node_lines(card: Card, summaries: Summaries) -> list[str]:
    test_line = summaries.test_line(card.nodes)
    details = [card.detail, str(test_line)] if test_line else [card.detail]
    return [*wrapped(card.heading, _LINE_EMS), *details, *card.facts]


def tree_dot(model: FittedModel, options: PictureOptions = USUAL) -> str:
    """Write the whole tree in the words of Gainly's own drawing. Graphviz places it."""
    import pydot  # It is slow to load, and the app's first page does not need it.

    card_options = replace(options.cards(model), hide_empty=False)
    cards, key = all_cards(model, card_options)
    summaries = summaries_of(model, card_options.rate_of, card_options.held_out)
    captions = options.captions(model)
    paragraphs = filter(None, [captions.title, *key, captions.notes])
    caption = _label(*(line for text in paragraphs for line in wrapped(text, _CAPTION_EMS)))
    graph = pydot.Dot("tree", graph_type="digraph", label=caption, fontname="Helvetica")
    if options.size:
        graph.set("size", _INCHES[options.size])
    graph.set_node_defaults(shape="box", style='"rounded,filled"', fillcolor="white", fontname="Helvetica")
    graph.set_edge_defaults(fontname="Helvetica")
    for card in cards:
        node = pydot.Node(f"n{card.node}", label=_label(*_node_lines(card, summaries)))
        if card.colour:
            node.set("fillcolor", '"#eeeeee"' if options.is_for_print else f'"{card.colour}40"')
        graph.add_node(node)
        if card.parent:
            answer = _label(*wrapped(card.answer, _LINE_EMS))
            graph.add_edge(pydot.Edge(f"n{card.parent.node}", f"n{card.node}", label=answer))
    return str(graph.to_string())
