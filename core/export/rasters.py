"""Turn a figure's SVG into PNG or PDF, with the machine's fonts."""

import re
from functools import cache
from typing import TYPE_CHECKING

from gainly.core.explain.working.node_figures import FACTS
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.support.errors import GainlyError

if TYPE_CHECKING:
    import typst

_ZOOM = 2
_LONGEST_SIDE = 20_000  # in pixels. A larger figure is drawn at a smaller zoom.
_NO_LETTER = "\u0378"  # Unicode assigns nothing to it, so it is drawn as a missing letter is.
_FALLBACK_FONT = "DejaVu Sans"
_PDF_PAGE = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg))"
_SAMPLE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
    '<text y="15" font-family="Arial, Helvetica, Liberation Sans, sans-serif">{}</text></svg>'
)


def size_of(svg: str) -> tuple[int, int]:
    """Give the width and the height, in pixels, of an SVG that Gainly has drawn."""
    size = re.search(r'width="(\d+)" height="(\d+)"', svg)
    assert size
    return int(size[1]), int(size[2])


def rasterised(svg: str) -> bytes:
    """Draw an SVG as PNG."""
    import resvg_py

    zoom = min(_ZOOM, _LONGEST_SIDE / max(size_of(svg)))
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, sans_serif_family=_FALLBACK_FONT))


@cache
def _picture_of(text: str) -> bytes:
    return rasterised(_SAMPLE.format(text))


def check_fonts(model: FittedModel, title: str = "") -> None:
    """Refuse if no font of the machine has a letter, since it would silently turn into a box."""
    if _picture_of("A") == _picture_of(""):
        raise GainlyError(
            msg("This picture needs a font. Install Arial, Liberation Sans or DejaVu Sans, or export SVG.")
        )
    features = (*model.tested_features, model.target)
    words = [word for feature in features for word in (feature.name, *feature.values)]
    words += [segment.name for segment in model.recipe.segments]
    words += [title, str(FACTS["score"])]  # The last stands for Gainly's own words, in their language.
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


@cache
def _fonts() -> "typst.Fonts":
    """The machine's fonts. Looking for them takes far longer than drawing a tree."""
    import typst

    return typst.Fonts()


def as_pdf(svg: str) -> bytes:
    """Draw an SVG as a PDF with real text in embedded fonts."""
    import typst

    svg = svg.replace('sans-serif"', f"'{_FALLBACK_FONT}', sans-serif\"")
    return typst.compile(_PDF_PAGE, font_paths=_fonts(), sys_inputs={"svg": svg})
