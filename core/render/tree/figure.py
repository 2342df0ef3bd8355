"""A drawing as a figure that stands alone: a title above it, and a legend and notes below."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from gainly.core.render.lettering import BOLD, text_width, wrapped
from gainly.core.render.palette import colours_of
from gainly.core.render.tree.elements import add, add_lines
from gainly.core.render.tree.layout import LINE, MARGIN, SMALL_TYPE, Layout, Room
from gainly.core.render.tree.plain_svg import as_plain_svg
from gainly.core.render.tree.svg import blank_svg, drawing, markup

_TITLE_TYPE = 19.0
_TITLE_LINE = 24.0
_LEGEND_LINE = 18.0
_SWATCH = 15.0  # with the space after it
_LEGEND_GAP = 14.0
_NARROWEST = 480.0


@dataclass(frozen=True)
class Captions:
    """The words round a drawing."""

    title: str
    legend: Sequence[tuple[str, str]]  # labels with their colours
    legend_title: str
    notes: str

    def title_lines(self, width: float) -> tuple[str, ...]:
        return wrapped(self.title, (width - 2 * MARGIN) / (BOLD * _TITLE_TYPE)) if self.title else ()

    def note_lines(self, width: float) -> tuple[str, ...]:
        return wrapped(self.notes, (width - 2 * MARGIN) / SMALL_TYPE, evenly=False) if self.notes else ()

    def legend_places(self, width: float) -> list[tuple[float, int, str, str]]:
        """Flow the legend over lines. Give each text's left end, its line, itself and any colour."""
        places = []
        x = MARGIN
        line = 0
        for label, colour in [(self.legend_title, ""), *self.legend]:
            swatch = _SWATCH if colour else 0.0
            for number, text in enumerate(wrapped(label, (width - 2 * MARGIN - swatch) / SMALL_TYPE)):
                length = swatch + SMALL_TYPE * text_width(text)
                if number or (x > MARGIN and x + length > width - MARGIN):
                    x = MARGIN
                    line += 1
                places.append((x, line, text, "" if number else colour))
                x += length + _LEGEND_GAP
        return places

    def height_above(self, width: float) -> float:
        return _TITLE_LINE * len(self.title_lines(width)) + MARGIN if self.title else 0.0

    def height_below(self, width: float) -> float:
        n_legend_lines = self.legend_places(width)[-1][1] + 1
        return _LEGEND_LINE * n_legend_lines + LINE * len(self.note_lines(width)) + MARGIN

    def room_left(self, room: Room) -> Room:
        """The part of a room that is left for the drawing."""
        width, height = room
        return width, max(height - self.height_above(width) - self.height_below(width), LINE)


@dataclass(frozen=True)
class Sheet:
    """A slide or a page, in pixels at 96 to the inch."""

    width: float
    height: float
    margin: float
    scales: tuple[float, ...]  # to try, from the largest down to the least at which small type can be read
    most_scale: float  # of a small drawing

    def room_at(self, scale: float) -> Room:
        """The room within the margins, in the units of a figure that is enlarged by `scale`."""
        return (self.width - 2 * self.margin) / scale, (self.height - 2 * self.margin) / scale


def _draw_captions(group: Element, captions: Captions, width: float, top_of_legend: float) -> None:
    if lines := captions.title_lines(width):
        add_lines(group, "headline start", lines, MARGIN, 2, _TITLE_TYPE, _TITLE_LINE)
    places = captions.legend_places(width)
    for x, line, text, colour in places:
        y = top_of_legend + line * _LEGEND_LINE
        if colour:
            add(group, "rect", x=x, y=y + 2, width=11, height=11, fill=colour)
        add_lines(group, "legend start", [text], x + (_SWATCH if colour else 0), y)
    top = top_of_legend + (places[-1][1] + 1) * _LEGEND_LINE
    for number, line_of_notes in enumerate(captions.note_lines(width)):
        add_lines(group, "detail start", [line_of_notes], MARGIN, top + number * LINE)


def _compose(parent: Element, layout: Layout, captions: Captions, width: float, scale: float) -> float:
    """Draw the figure in a width, with the drawing enlarged by `scale`. Give the height that it takes."""
    top = captions.height_above(width)
    left = (width - layout.full_width * scale) / 2
    group = add(parent, "g", transform=f"translate({left:.1f},{top:.1f}) scale({scale:.4f})")
    group.extend(drawing(layout))
    bottom = top + layout.full_height * scale
    _draw_captions(parent, captions, width, bottom + 2)
    return bottom + captions.height_below(width)


def _finished(root: Element, layout: Layout, for_print: bool) -> str:
    return markup(as_plain_svg(root, for_print, colours_of(layout.summaries.model))) + "\n"


def figure_svg(layout: Layout, captions: Captions, for_print: bool = False) -> str:
    """Draw a figure that is just as large as its drawing needs."""
    width = max(layout.full_width, _NARROWEST)
    root = blank_svg(width, layout.full_height + captions.height_above(width) + captions.height_below(width))
    _compose(root, layout, captions, width, 1.0)
    return _finished(root, layout, for_print)


def scale_within(layout: Layout, room: Room) -> float:
    """The most that a drawing can be enlarged within a room, with its key."""
    return min(room[0] / layout.full_width, room[1] / layout.full_height)


def sheet_svg(layout: Layout, captions: Captions, sheet: Sheet, scale: float, for_print: bool) -> str:
    """Draw a figure on a slide or a page. `scale` enlarges the captions; the drawing fills the rest."""
    room = sheet.room_at(scale)
    further = min(scale_within(layout, captions.room_left(room)), sheet.most_scale / scale)
    root = blank_svg(sheet.width, sheet.height)
    group = add(root, "g")
    height = _compose(group, layout, captions, room[0], further)
    is_slide = (
        sheet.width > sheet.height
    )  # A figure stands in the middle of a slide, and at the top of a page.
    top = sheet.margin + (max(room[1] - height, 0.0) * scale / 2 if is_slide else 0.0)
    group.set("transform", f"translate({sheet.margin:.1f},{top:.1f}) scale({scale:.4f})")
    return _finished(root, layout, for_print)
