"""The tree as one page that works offline: its drawing, its segments, and a form that predicts."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, assert_never

from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_names import about_segment_of_row
from gainly.core.explain.segment_table import segment_table
from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.export.documents.web_page import PAGES
from gainly.core.export.pictures import USUAL
from gainly.core.export.walk import walk
from gainly.core.i18n.messages import leaves_phrase, msg, sentences
from gainly.core.models import reading_steps as read
from gainly.core.models.fitted import FittedModel
from gainly.core.render.palette import legend
from gainly.core.render.segments import segments_for_display
from gainly.core.render.tree import svg
from gainly.core.render.tree.cards import CardOptions, usual_rate
from gainly.core.render.tree.plain_svg import STYLE
from gainly.core.render.tree.unfolding import MOST_CARDS, Folding, unfolded
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE

_ROOM = (1040.0, 1e5)  # the width and height that the drawing may take, in pixels
_PHONE_ROOM = (360.0, 1e5)
_MOST_CARDS_ON_A_PHONE = 100  # A larger tree is drawn only once, and scrolls there.
_WORDS = {  # the texts that page.js shows
    "choose": msg("Choose"),
    "unknown": msg("Unknown"),
    "other": msg("Another value"),
    "prediction": msg("Prediction: {label}", label="\0"),  # page.js puts the label at the NUL.
    "shared": msg("A value is unknown, so the case follows every branch there, by weight."),
    "unseen": msg("Training never saw such a value, so the case stops early."),
    "invalid": msg("This is not a valid value."),
    "seconds": msg("hours:minutes:seconds"),
}


def _steps(column: read.Reading) -> Iterator[dict[str, Any]]:
    """Translate a column's reading steps for predict.js.

    The form gives numbers and known spellings, so the steps that read text are left out.
    """
    for step in column.steps:
        match step:
            case (
                read.Trim() | read.MissingWords() | read.ReadNumber() | read.ReadDate() | read.ReadDuration()
            ):
                continue
            case read.MissingNumbers():
                yield {"do": "missingNumbers", "numbers": step.numbers}
            case read.MissingRange():
                yield {"do": "missingRange", "low": step.low, "high": step.high}
            case read.Derive(derived) if derived.option is not None:
                continue  # The form asks about the option itself.
            case read.Derive():
                yield {"do": "derive", "operation": step.derived.operation, "isOfDates": step.is_of_dates}
            case read.RestoreCuts():
                yield {"do": "restoreCuts", "cuts": list(step.cuts.items())}
            case read.LookUp():
                labels = [*step.by_stored_number.items(), *step.by_spelling.items()]
                yield {"do": "lookUp", "labels": labels, "otherwise": step.otherwise}
            case read.Fill():
                yield {"do": "fill", "value": step.value}
            case _:
                assert_never(step)


def _column_data(column: read.Reading) -> dict[str, Any]:
    """Describe a column for the page's scripts: how to ask for it, and how to read the answer."""
    feature = column.feature
    date = column.step(read.ReadDate)
    derive = column.step(read.Derive)
    entry: dict[str, Any] = {
        "name": feature.name,
        "title": feature.title,
        "kind": getattr(feature.notation, "shows", feature.type.key),
        "unit": "UTC" if date and date.needs_zones else feature.notation.unit,
        "steps": list(_steps(column)),
    }
    if derive and derive.derived.option is None:
        entry["sources"] = list(map(_column_data, derive.sources))
    elif column.step(read.LookUp):
        entry["choices"] = feature.raw_values
    return entry


def _explanation(model: FittedModel, rules: Rules, node: int) -> str:
    """Explain the prediction for a row that ends at a node, by its rule and its evidence."""
    rule = msg("The row ends where {rule}.", rule=rules.for_the_screen(node)) if node else None
    return str(sentences(rule, about_segment_of_row(model, node), model.evidence(node)))


def check_page(model: FittedModel) -> None:
    """Raise a GainlyError if the tree has too many nodes for a page."""
    if len(model.tree) > MOST_CARDS:
        raise GainlyError(
            msg("A page holds up to {most} nodes. Prune the tree, or export Python.", most=MOST_CARDS)
        )


def tree_page(model: FittedModel) -> str:
    """Write the tree as an HTML page that works offline, with a form that predicts one case."""
    check_page(model)
    tree = model.tree
    tree_walk = walk(model)
    table = segment_table(model)
    options = CardOptions(hide_empty=True, rate_of=usual_rate(model))
    layout = unfolded(model, Folding(_ROOM), options)
    for_a_phone = None
    if len(layout.boxes) <= _MOST_CARDS_ON_A_PHONE:
        for_a_phone = svg.markup(svg.drawing(unfolded(model, Folding(_PHONE_ROOM), options), is_live=True))
    ids = {node: card.id for card in layout.boxes for node in card.all_nodes}
    usual_rules = Rules(model)
    full_rules = Rules.for_any_row(model)
    nodes = {
        node.number: {
            **asdict(node),
            "id": ids.get(node.number),
            "reason": _explanation(model, usual_rules, node.number),
            # It is for a case with a missing or new value.
            "fullReason": _explanation(model, full_rules, node.number),
        }
        for node in tree_walk.nodes
    }
    threshold = None
    if tree.target.threshold:
        positive, least_share = tree.target.threshold
        threshold = (positive, least_share - TIE)
    data = {
        "columns": list(map(_column_data, tree_walk.columns)),
        "nodes": nodes,
        "classes": [str(model.shown_class(label)) for label in model.classes],
        "threshold": threshold,
        "tolerance": tree.target.tolerance,
        "words": {key: str(message) for key, message in _WORDS.items()},
    }
    return PAGES.get_template("page.html.jinja").render(
        msg=msg,
        target=model.target.title,
        size=leaves_phrase(tree.n_leaves),
        tree=svg.markup(svg.drawing(layout, is_live=True)),
        legend=legend(model, usual_rate(model)),
        rows_counted=USUAL.rows_counted(model),
        tree_for_a_phone=for_a_phone,
        tree_style=STYLE,
        unnamed_values=where_unnamed_values_go(model),
        segments=segments_for_display(table),
        about_segments=table.description,
        data=data,
    )
