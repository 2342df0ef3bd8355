"""The tree as one page that works offline: its drawing, its segments, and a form that predicts."""

from dataclasses import asdict
from typing import Any

from gainly.core.explain.rules import rule_at
from gainly.core.explain.segments import segments
from gainly.core.export.columns import RawColumn
from gainly.core.export.report import PAGES
from gainly.core.export.walk import spellings_of, walk
from gainly.core.i18n.messages import leaves_phrase, msg, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import CategoryFeature
from gainly.core.render import svg
from gainly.core.render.cards import CardOptions, usual_rate
from gainly.core.render.plain_svg import STYLE
from gainly.core.render.segments import listed
from gainly.core.render.unfolding import MOST_CARDS, Folding, unfolded
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE

_ROOM = (1040.0, 1e5)
_WORDS = {
    "choose": msg("Choose"),
    "unknown": msg("Unknown"),
    "other": msg("Another value"),
    "prediction": msg("Prediction: {label}", label="\0"),
    "shared": msg("A value is unknown, so the case follows every branch there, by weight."),
    "unseen": msg("Training never saw such a value, so the case stops early."),
    "invalid": msg("This is not a valid value."),
    "seconds": msg("hours:minutes:seconds"),
}


def _column(column: RawColumn) -> dict[str, Any]:
    feature, notation = column.feature, column.feature.notation
    entry: dict[str, Any] = {
        "name": feature.name,
        "kind": getattr(notation, "shows", feature.type.key),
        "unit": notation.unit or ("UTC" if column.spans_zones or getattr(notation, "is_utc", False) else ""),
        "fill": feature.fill,
        "markers": column.missing_numbers,
    }
    if isinstance(feature, CategoryFeature):
        known = spellings_of(column)
        choices = [(value, known[value]) for value in feature.raw_values]
        numbers = [(number, feature.label_of(text)) for number, text in column.spellings.items()]
        entry |= {"choices": choices, "numbers": numbers, "fill": known[""], "rest": feature.rest}
    if column.derived:
        entry |= {"operation": column.derived.operation, "of": list(map(_column, column.sources))}
        for source in entry["of"]:
            source["unit"] = source["unit"] or entry["unit"]
    return entry


def check_page(model: FittedModel) -> None:
    if len(model.tree) > MOST_CARDS:
        raise GainlyError(
            msg("A page holds up to {most} nodes. Prune the tree, or export Python.", most=MOST_CARDS)
        )


def tree_page(model: FittedModel) -> str:
    check_page(model)
    tree, found, described = model.tree, walk(model), segments(model)
    layout = unfolded(model, Folding(_ROOM), CardOptions(hide_empty=True, rate_of=usual_rate(model)))
    ids = {card.node: card.id for card in layout.boxes}
    nodes = {
        node.number: {
            "id": ids.get(node.number),
            "column": node.column,
            "vote": node.vote,
            "shares": (tree.statistics[node.number] / tree.weight[node.number]).tolist()
            if model.classes
            else [],
            "branches": list(map(asdict, node.branches)),
            "reason": str(
                sentences(
                    msg("The row ends where {rule}.", rule=rule_at(model, node.number))
                    if node.number
                    else None,
                    model.evidence(node.number),
                )
            ),
        }
        for node in found.nodes
    }
    threshold = tree.target.threshold
    data = {
        "columns": list(map(_column, found.columns)),
        "nodes": nodes,
        "classes": [str(model.shown_class(label)) for label in model.classes],
        "threshold": threshold and (threshold[0], threshold[1] - TIE),
        "tolerance": tree.target.tolerance,
        "words": {key: str(message) for key, message in _WORDS.items()},
    }
    return PAGES.get_template("page.html.jinja").render(
        msg=msg,
        target=model.target.name,
        size=leaves_phrase(tree.n_leaves),
        tree=svg.markup(svg.drawing(layout, model, handles=True)),
        tree_style=STYLE,
        segments=listed(described),
        about_segments=described.description,
        data=data,
    )
