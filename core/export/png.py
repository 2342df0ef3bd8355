"""The tree as a PNG, drawn without a browser."""

from functools import cache

import resvg_py

from gainly.core.models.fitted import FittedModel
from gainly.core.render.cards import CardOptions, usual_rate
from gainly.core.render.svg import standalone, whole_layout
from gainly.core.render.unfolding import Folding, unfolded
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import msg

_ROOM = (4000.0, 4000.0)  # A larger tree shows its heaviest nodes, and says what it hides.
_MOST_NODES = 400
_ZOOM = 2
_FALLBACK_FONT = "DejaVu Sans"
_SAMPLE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
    '<text y="15" font-family="Arial, Helvetica, Liberation Sans, sans-serif">{}</text></svg>'
)


def _drawn(svg: str) -> bytes:
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=_ZOOM, sans_serif_family=_FALLBACK_FONT))


@cache
def check_font() -> None:
    if _drawn(_SAMPLE.format("A")) == _drawn(_SAMPLE.format("")):
        raise GainlyError(
            msg("A PNG needs a font. Install Arial, Liberation Sans or DejaVu Sans, or export SVG.")
        )


def tree_png(model: FittedModel) -> bytes:
    check_font()
    layout = whole_layout(model) if len(model.tree) <= _MOST_NODES else None
    if layout is None or layout.scale_to_fit(_ROOM) < 1:
        layout = unfolded(
            model,
            Folding(_ROOM, most_cards=_MOST_NODES),
            CardOptions(hide_empty=True, rate_of=usual_rate(model)),
        )
    return _drawn(standalone(layout, model))
