"""Draw the branches and the cards' contents, in each of the two directions."""

from abc import ABC, abstractmethod
from xml.etree.ElementTree import Element

from gainly.core.render.palette import colours_of
from gainly.core.render.tree import top_down
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.columns import BAR_START, BAR_WIDTH, SWATCH, prediction_lines
from gainly.core.render.tree.elements import (
    HANDLE_RADIUS,
    add,
    add_bar,
    add_distribution,
    add_folding_handle,
    add_lines,
    add_unfolding_handle,
)
from gainly.core.render.tree.labels import PADDING, PADDING_ABOVE
from gainly.core.render.tree.layout import DISTRIBUTION_HEIGHT, LINE, SMALL_TYPE, Box, Layout
from gainly.core.render.tree.left_to_right import FORK, INDENT, LeftToRight, handle_width
from gainly.core.render.tree.top_down import TopDown

_THINNEST_BRANCH = 1.3
_BEND = 6.0  # the radius of a bend in a branch from left to right


class Painter(ABC):
    """Draws one layout. A card's contents are placed from the corner of its face."""

    direction: str

    def __init__(self, layout: Layout) -> None:
        self._summaries = layout.summaries
        self._colours = colours_of(layout.summaries.model)

    @abstractmethod
    def face(self, card: Card) -> Box:
        """The place of a card's outline."""

    @abstractmethod
    def branch(self, parent: Card, card: Card, share: float) -> tuple[str, float]:
        """The path of the branch to a card that has this share of the rows, and its width."""

    @abstractmethod
    def draw_contents(self, group: Element, card: Card, can_fold: bool) -> None:
        """Draw all that a card shows. `can_fold` adds a button to an unfolded one."""

    def marked_part(self, card: Card) -> Box:
        """The part of a card that a halo surrounds, measured from the corner of its face."""
        return self.face(card)._replace(x=0, y=0)

    def draw_headings(self, group: Element) -> None:  # noqa: B027
        """Draw the headings of the columns, if the layout has any."""


class _TopDownPainter(Painter):
    direction = "down"

    def __init__(self, layout: TopDown) -> None:
        super().__init__(layout)
        self._layout = layout

    def face(self, card: Card) -> Box:
        box = self._layout.boxes[card]
        answer = self._layout.texts[card].answer_height
        return Box(box.x, box.y + answer, box.width, box.height - answer)

    def branch(self, parent: Card, card: Card, share: float) -> tuple[str, float]:
        start, end = self._layout.boxes[parent], self._layout.boxes[card]
        start_x = start.x + start.width / 2
        start_y = start.y + start.height
        end_x = end.x + end.width / 2
        middle = (start_y + end.y) / 2
        curve = f"C{start_x:.1f},{middle:.1f} {end_x:.1f},{middle:.1f} {end_x:.1f},{end.y:.1f}"
        return f"M{start_x:.1f},{start_y:.1f} {curve}", _THINNEST_BRANCH + 10 * share

    def draw_contents(self, group: Element, card: Card, can_fold: bool) -> None:
        text = self._layout.texts[card]
        face = self.face(card)
        middle = face.width / 2
        inner_width = face.width - 2 * top_down.PADDING
        if text.answer:
            add(group, "line", "stem", x1=middle, x2=middle, y1=1 - top_down.STEM)
            add_lines(group, "condition", text.answer, middle, -text.answer_height, top_down.ANSWER_TYPE)
        title_x = middle
        if card.colour:
            add(group, "circle", "swatch", cx=top_down.PADDING + 4, cy=10, r=4.5, fill=card.colour)
            title_x += top_down.SWATCH / 2
        add_lines(group, "name", text.title, title_x, 1, top_down.TITLE_TYPE, top_down.TITLE_LINE)
        top = 2 + top_down.TITLE_LINE * len(text.title)
        for line in text.details:
            add_lines(group, "detail", [line], middle, top)
            top += LINE
        bar = Box(top_down.PADDING, top + 1, inner_width, 6)
        parts = self._summaries.card_bar(card.nodes)
        # Cards differ in width, so a bar that shows one figure needs a track to be read against.
        add_bar(group, parts, bar, has_track=self._summaries.card_bars_show_one_figure)
        if card.distribution:
            top += top_down.BAR - 2
            add_distribution(group, card.distribution, self._colours, top_down.PADDING, top, inner_width)
        if card.is_folded:
            add_unfolding_handle(group, card, Box(4, face.height - top_down.HANDLE, face.width - 8, LINE + 1))
        elif can_fold and card.children:
            add_folding_handle(group, middle, face.height + 3)


class _LeftToRightPainter(Painter):
    direction = "sideways"

    def __init__(self, layout: LeftToRight) -> None:
        super().__init__(layout)
        self._layout = layout

    def face(self, card: Card) -> Box:
        return self._layout.boxes[card]

    def branch(self, parent: Card, card: Card, share: float) -> tuple[str, float]:
        start, end = self.face(parent), self.face(card)
        end_y = end.y + end.height / 2
        if parent in self._layout.hanging:
            trunk_x = end.x - INDENT / 2
            start_y = start.y + start.height
            path = f"M{trunk_x:.1f},{start_y:.1f}"
        else:
            trunk_x = end.x - FORK / 2
            start_y = start.y + start.height / 2
            path = f"M{start.x + start.width:.1f},{start_y:.1f} H{trunk_x:.1f}"
        bend_y = end_y - min(max(end_y - start_y, -_BEND), _BEND)
        bend = f"Q{trunk_x:.1f},{end_y:.1f} {trunk_x + _BEND:.1f},{end_y:.1f}"
        return f"{path} V{bend_y:.1f} {bend} H{end.x:.1f}", _THINNEST_BRANCH + 3 * share

    def _fork(self, card: Card) -> tuple[float, float]:
        """The point at which a card's branches part, measured from the corner of its face."""
        face = self.face(card)
        if card in self._layout.hanging:
            return INDENT / 2, face.height + HANDLE_RADIUS
        return face.width + FORK / 2, face.height / 2

    def marked_part(self, card: Card) -> Box:
        names_its_question = any(
            run.kind == "name" for line in self._layout.labels[card].lines for run in line
        )
        if names_its_question or not card.children:
            return super().marked_part(card)
        x, y = self._fork(card)  # The card names another column, so the mark goes on its split.
        return Box(x - HANDLE_RADIUS, y - HANDLE_RADIUS, 2 * HANDLE_RADIUS, 2 * HANDLE_RADIUS)

    def _draw_label(self, group: Element, card: Card) -> None:
        label = self._layout.labels[card]
        top = (self.face(card).height - label.height) / 2 + PADDING_ABOVE
        for line in label.lines:
            text = add(group, "text", "start", x=PADDING, y=top + SMALL_TYPE - 0.5, font_size=SMALL_TYPE)
            for run in line:
                add(text, "tspan", run.kind, run.text)
            top += LINE
        if card.distribution:
            top = label.height - PADDING_ABOVE - DISTRIBUTION_HEIGHT
            add_distribution(group, card.distribution, self._colours, PADDING, top, label.width - 2 * PADDING)

    def _draw_row(self, group: Element, card: Card) -> None:
        """Draw a card's entries in the column of leaves."""
        face = self.face(card)
        left = self._layout.columns_x - face.x
        middle = face.height / 2
        bar = Box(left + BAR_START, middle - 4.5, BAR_WIDTH, 9)
        add_bar(group, self._summaries.bar(card.nodes), bar, self._summaries.bars_are_shares)
        for column in self._layout.columns.texts:
            text = getattr(card.row, column.field)
            x = left + column.x
            if text and column.field == "prediction":
                lines = prediction_lines(card.row)
                add(group, "circle", "swatch", cx=x + 4, cy=middle, r=4, fill=card.colour)
                add_lines(group, "name start", lines, x + SWATCH, middle - LINE * len(lines) / 2 - 0.5)
            elif text:
                kind = "figure end" if column.field.endswith("figure") else "detail end"
                add_lines(group, kind, [text], x, middle - LINE / 2 - 0.5)

    def draw_contents(self, group: Element, card: Card, can_fold: bool) -> None:
        face = self.face(card)
        self._draw_label(group, card)
        if not card.children:
            self._draw_row(group, card)
        if card.is_folded:
            x = self._layout.labels[card].width
            add_unfolding_handle(group, card, Box(x, (face.height - LINE) / 2, handle_width(card) - 5, LINE))
        elif can_fold and card.children:
            add_folding_handle(group, *self._fork(card))

    def draw_headings(self, group: Element) -> None:
        layout = self._layout
        bottom = min(box.y for card, box in layout.boxes.items() if card.parent or not card.children)
        for column in layout.columns.texts:
            kind = "heading start" if column.field == "prediction" else "heading end"
            lines = [line.rstrip() for line in column.heading]
            add_lines(group, kind, lines, layout.columns_x + column.x, bottom - LINE * len(lines) - 3)


def painter_for(layout: Layout) -> Painter:
    if isinstance(layout, LeftToRight):
        return _LeftToRightPainter(layout)
    assert isinstance(layout, TopDown)
    return _TopDownPainter(layout)
