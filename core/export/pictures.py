"""The tree as a figure in SVG, PNG and PDF, drawn without a browser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from gainly.core.evaluation.scored import Scored
from gainly.core.explain.held_out import held_out_by_node
from gainly.core.explain.scores import rows_counted_note, training_rows_note, weights_note
from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.explain.working.node_figures import FACTS, facts_at, facts_on_offer
from gainly.core.export.rasters import as_pdf, check_fonts, rasterised
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.filters import filter_note
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.palette import legend
from gainly.core.render.tree.cards import CardOptions, usual_rate
from gainly.core.render.tree.figure import Captions, Sheet, figure_svg, scale_within, sheet_svg
from gainly.core.render.tree.layout import LINE, Layout, Room
from gainly.core.render.tree.left_to_right import LeftToRight
from gainly.core.render.tree.summaries import summaries_of
from gainly.core.render.tree.unfolding import Folding, unfolded
from gainly.core.support.errors import GainlyError
from gainly.core.values.numbers import exact_percent

STYLES = {"colour": msg("Colour"), "print": msg("Black and white")}
SIZES = {"slide": msg("Slide"), "page": msg("Page")}
# A 16:9 slide of 13.33 inches, and A4. The scales make small type 17 to 10.5 points, and 10.5 to 8.5.
_SHEETS = {
    "slide": Sheet(1280, 720, margin=28, scales=(1.9, 1.6, 1.35, 1.17), most_scale=2.3),
    "page": Sheet(794, 1123, margin=48, scales=(1.17, 1.05, 0.95), most_scale=1.5),
}
_MOST_NODES_IN_A_RASTER = 400  # A larger tree shows its heaviest nodes, and says what it hides.
_MOST_LEAVES_WITH_EMPTY = 24  # A textbook's tree shows its empty leaves. In a larger one they only take room.
LONGEST_TITLE = 300


def usual_title(model: FittedModel) -> Message:
    if model.caught_class is not None:
        return msg(
            "A rule to catch {label:q} in {target}",
            label=model.shown(model.caught_class),
            target=model.target.title,
        )
    if purpose_of(model.recipe) == "segments":
        if model.positive is None:
            return msg("Segments that differ in {target}", target=model.target.title)
        label = model.shown(model.positive)
        return msg("Segments by their rate of {label:q} in {target}", label=label, target=model.target.title)
    return msg("A decision tree that predicts {target}", target=model.target.title)


def _about_bars(model: FittedModel) -> Message | None:
    """Say what the bars show, if each shows the rate of one class."""
    summaries = summaries_of(model, usual_rate(model), None)
    if model.positive is None or not summaries.card_bars_show_one_figure:
        return None
    return msg(
        "The bars show the rate of {label:q}, from 0 to {highest:.0%}.",
        label=model.shown(model.positive),
        highest=summaries.full_bar,
    )


def check_facts(keys: Sequence[str]) -> None:
    """Raise a GainlyError unless all the keys are among `FACTS`."""
    if unknown := [key for key in keys if key not in FACTS]:
        raise GainlyError(
            msg("A node cannot show {unknown:q}. It can show {keys:q}.", unknown=unknown, keys=list(FACTS))
        )


@dataclass(frozen=True)
class PictureOptions:
    show: Sequence[str] = ()  # keys of `FACTS`
    style: str = "colour"
    fit: TrainingResult | None = None  # for the gain at a split that shares rows out
    title: str | None = None  # None takes the usual one
    # None takes the first size that holds the whole tree, or else as much room as it needs.
    size: str | None = None
    test: Scored | None = None  # rows to count beside the training rows
    merge_leaves: bool = False  # Sibling leaves with the same prediction or verdict are drawn as one.

    def __post_init__(self) -> None:
        check_facts(self.show)
        if self.style not in STYLES:
            raise GainlyError(
                msg("There is no style {style:q}. There are {keys:q}.", style=self.style, keys=list(STYLES))
            )
        if self.size is not None and self.size not in SIZES:
            raise GainlyError(
                msg("There is no size {size:q}. There are {keys:q}.", size=self.size, keys=list(SIZES))
            )
        if not facts_on_offer(self.fit).keys() >= set(self.show):
            raise GainlyError(
                msg("Only a CHAID tree can show its tests, and only in gainly train, which has its table.")
            )
        if len(self.title or "") > LONGEST_TITLE:
            raise GainlyError(msg("A title can have at most {most} characters.", most=LONGEST_TITLE))

    @property
    def is_for_print(self) -> bool:
        return self.style == "print"

    def cards(self, model: FittedModel) -> CardOptions:
        return CardOptions(
            hide_empty=model.tree.n_leaves > _MOST_LEAVES_WITH_EMPTY,
            merge_leaves=self.merge_leaves,
            join_splits={"score", "test"}.isdisjoint(self.show),  # Each split has its own.
            rate_of=usual_rate(model),
            held_out=held_out_by_node(model, self.test) if self.test else None,
            facts=partial(facts_at, model, self.show, self.fit),
        )

    def rows_counted(self, model: FittedModel) -> Message:
        if self.fit:
            return rows_counted_note(self.fit)
        summaries = summaries_of(model, None, None)
        if not summaries.knows_rows:
            return msg("The nodes give the weights of the training rows.")
        rows = training_rows_note(round(summaries.n_rows((0,))))
        return sentences(rows, filter_note(model.recipe), weights_note(model.recipe))

    def captions(self, model: FittedModel) -> Captions:
        test_rows = msg("The test figures are for {rows}.", rows=self.test.source) if self.test else None
        aim = None
        if wanted := model.recipe.sensitivity:
            aim = msg("The rule aims to catch {share} of new cases.", share=exact_percent(wanted.at_least))
        return Captions(
            title=str(usual_title(model)) if self.title is None else self.title.strip(),
            legend=legend(model, usual_rate(model)),
            legend_title=str(msg("{target}:", target=model.target.title)),
            notes=str(
                sentences(
                    aim,
                    self.rows_counted(model),
                    test_rows,
                    _about_bars(model),
                    where_unnamed_values_go(model),
                )
            ),
        )


USUAL = PictureOptions()


def _is_whole(layout: Layout, room: Room) -> bool:
    return not any(card.is_folded for card in layout.boxes) and scale_within(layout, room) >= 1


def _whole_on_sheet(
    model: FittedModel, cards: CardOptions, captions: Captions, sheet: Sheet
) -> tuple[Layout, float] | None:
    """Lay out the whole tree for a sheet, and give the scale. Give None if its type would be too small.

    It is drawn from the top down if that leaves fair type. Otherwise it takes the largest type that fits,
    but gives up the very largest rather than hang branches below their cards.
    """
    fair_scale = sheet.scales[-2]
    n_leaves = model.tree.n_leaves - (model.tree.n_empty_leaves if cards.hide_empty else 0)
    if n_leaves * LINE * sheet.scales[-1] > sheet.height:
        return None
    for scale, sideways in [(fair_scale, False), *((scale, True) for scale in sheet.scales)]:
        room = captions.room_left(sheet.room_at(scale))
        layout = unfolded(model, Folding(room, sideways), cards)
        is_crowded = isinstance(layout, LeftToRight) and len(layout.hanging) > 1
        if _is_whole(layout, room) and not (is_crowded and scale > fair_scale):
            return layout, scale
    return None


def tree_svg(model: FittedModel, options: PictureOptions = USUAL, most_nodes: float = float("inf")) -> str:
    """Draw the figure. With no size asked for, one that fits no slide or page is as large as it needs."""
    cards = options.cards(model)
    captions = options.captions(model)
    for sheet in [_SHEETS[options.size]] if options.size else _SHEETS.values():
        if whole := _whole_on_sheet(model, cards, captions, sheet):
            return sheet_svg(whole[0], captions, sheet, whole[1], options.is_for_print)
    if options.size:
        sheet = _SHEETS[options.size]
        scale = sheet.scales[-1]
        layout = unfolded(model, Folding(captions.room_left(sheet.room_at(scale))), cards)
        return sheet_svg(layout, captions, sheet, scale, options.is_for_print)
    if len(model.tree) <= most_nodes:
        cards = replace(cards, hide_empty=False)
    layout = unfolded(model, Folding(most_cards=most_nodes), cards)
    return figure_svg(layout, captions, options.is_for_print)


def raster_svg(model: FittedModel, options: PictureOptions = USUAL) -> str:
    """Draw the figure that a PNG or a PDF shows."""
    return tree_svg(model, options, _MOST_NODES_IN_A_RASTER)


def illustration(model: FittedModel, options: PictureOptions, room: Room) -> tuple[str, bool]:
    """Draw as much of the tree as fits a room, without a title, for a document that has its own headings.

    Give the SVG, and whether it shows the whole tree.
    """
    layout = unfolded(model, Folding(room, most_cards=_MOST_NODES_IN_A_RASTER), options.cards(model))
    svg = figure_svg(layout, replace(options.captions(model), title=""), options.is_for_print)
    return svg, not any(card.is_folded for card in layout.boxes)


def illustration_svg(model: FittedModel, options: PictureOptions, room: Room) -> str:
    svg, _ = illustration(model, options, room)
    return svg


def tree_png(model: FittedModel, options: PictureOptions = USUAL) -> bytes:
    check_fonts(model, options.title or "")
    return rasterised(raster_svg(model, options))


def tree_pdf(model: FittedModel, options: PictureOptions = USUAL) -> bytes:
    check_fonts(model, options.title or "")
    return as_pdf(raster_svg(model, options))
