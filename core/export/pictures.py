"""The tree as SVG, PNG and PDF, drawn without a browser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from gainly.core.explain.unnamed_values import where_new_values_go
from gainly.core.explain.working.node_figures import FACTS, facts_at
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.cards import CardOptions, usual_rate
from gainly.core.render.layout import Layout, arrange
from gainly.core.render.svg import standalone
from gainly.core.render.unfolding import Folding, unfolded
from gainly.core.support.errors import GainlyError

if TYPE_CHECKING:
    import typst

STYLES = {"colour": msg("Colour"), "print": msg("Black and white")}
PAGE = (980.0, 430.0)
_READABLE_SCALE = 0.8
_LARGEST_ROOM = (4000.0, 4000.0)  # A larger tree shows its heaviest nodes, and says what it hides.
_MOST_NODES = 400
_ZOOM = 2
_NO_LETTER = "\u0378"  # Unicode assigns nothing to it, so it is drawn as a missing letter is.
_FALLBACK_FONT = "DejaVu Sans"
_PDF_PAGE = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg))"
_SAMPLE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
    '<text y="15" font-family="Arial, Helvetica, Liberation Sans, sans-serif">{}</text></svg>'
)


@dataclass(frozen=True)
class PictureOptions:
    show: Sequence[str] = ()
    style: str = "colour"
    fit: TrainingResult | None = None  # for the gain at a split that shares rows out

    def __post_init__(self) -> None:
        if unknown := [key for key in self.show if key not in FACTS]:
            raise GainlyError(
                msg(
                    "A node cannot show {unknown:q}. It can show {keys:q}.", unknown=unknown, keys=list(FACTS)
                )
            )
        if self.style not in STYLES:
            raise GainlyError(
                msg("There is no style {style:q}. There are {keys:q}.", style=self.style, keys=list(STYLES))
            )

    def cards(self, model: FittedModel) -> CardOptions:
        return CardOptions(
            as_in_files=True, rate_of=usual_rate(model), facts=partial(facts_at, model, self.show, self.fit)
        )

    def drawn(self, layout: Layout, model: FittedModel) -> str:
        return standalone(layout, model, self.style == "print", str(where_new_values_go(model)))


USUAL = PictureOptions()


def _whole(model: FittedModel, options: PictureOptions) -> Layout:
    """Lay out the whole tree downwards, unless sideways fits a page clearly better."""
    down = unfolded(model, Folding(sideways=False), options.cards(model))
    turned = arrange(list(down.boxes), sideways=True)
    scale = down.scale_to_fit(PAGE)
    return turned if scale < _READABLE_SCALE and turned.scale_to_fit(PAGE) > 1.1 * scale else down


def tree_svg(model: FittedModel, options: PictureOptions = USUAL) -> str:
    return options.drawn(_whole(model, options), model)


def fitting_svg(
    model: FittedModel, options: PictureOptions, room: tuple[float, float] = _LARGEST_ROOM
) -> str:
    """Draw as much of the tree as fits the room at full size."""
    layout = _whole(model, options) if len(model.tree) <= _MOST_NODES else None
    if layout is None or layout.scale_to_fit(room) < 1:
        cards = replace(options.cards(model), hide_empty=True, as_in_files=False)
        layout = unfolded(model, Folding(room, most_cards=_MOST_NODES), cards)
    return options.drawn(layout, model)


def rasterised(svg: str) -> bytes:
    import resvg_py

    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=_ZOOM, sans_serif_family=_FALLBACK_FONT))


@cache
def _picture_of(text: str) -> bytes:
    return rasterised(_SAMPLE.format(text))


def check_fonts(model: FittedModel) -> None:
    """Refuse if no font of the machine has a letter, since it would silently turn into a box."""
    if _picture_of("A") == _picture_of(""):
        raise GainlyError(
            msg("This picture needs a font. Install Arial, Liberation Sans or DejaVu Sans, or export SVG.")
        )
    features = (*model.tested_features, model.target)
    words = [*(word for feature in features for word in (feature.name, *feature.values)), str(FACTS["score"])]
    # Fonts cover whole blocks of letters, so one letter stands for its block.
    by_block = {ord(letter) // 128: (letter, word) for word in words for letter in word if letter.isalpha()}
    for letter, word in by_block.values():
        if _picture_of(letter) in (_picture_of(_NO_LETTER), _picture_of("")):
            problem = msg(
                "No font on this machine can draw {text:q}. Install one for its script, such as a Noto "
                "font, or export SVG.",
                text=word,
            )
            raise GainlyError(problem)


def tree_png(model: FittedModel, options: PictureOptions = USUAL) -> bytes:
    check_fonts(model)
    return rasterised(fitting_svg(model, options))


@cache
def _fonts() -> "typst.Fonts":
    """The machine's fonts. Looking for them takes far longer than drawing a tree."""
    import typst

    return typst.Fonts()


def tree_pdf(model: FittedModel, options: PictureOptions = USUAL) -> bytes:
    """Draw the tree as a PDF with real text in embedded fonts."""
    import typst

    check_fonts(model)
    svg = fitting_svg(model, options).replace('sans-serif"', f"'{_FALLBACK_FONT}', sans-serif\"")
    return typst.compile(_PDF_PAGE, font_paths=_fonts(), sys_inputs={"svg": svg})
