"""The blocks of a document. A `Message` by itself is a paragraph. All text is plain, and never markup."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from gainly.core.explain.working import solution
from gainly.core.explain.working.solution import Heading, Sums
from gainly.core.i18n.messages import Message, in_context, msg
from gainly.core.render.plotting import Chart
from gainly.core.render.segments import Cell
from gainly.core.render.tables import as_shown, cells_as_text

# The words that stand before the number of a caption
TABLE = in_context("in a caption", "Table")
FIGURE = msg("Figure")


class Bullets(NamedTuple):
    items: Sequence[Message]


class Table(NamedTuple):
    """A table, which gets a number if it has a caption."""

    caption: Message | None
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    is_figure: Sequence[bool]  # for each column, whether it holds numbers
    note: Message | None = None  # small print below it


class Drawing(NamedTuple):
    """A picture, which gets a number if it has a caption."""

    caption: Message | None
    svg: str


class WebChart(NamedTuple):
    """A chart that a browser draws, so that only the web page has it."""

    title: Message
    chart: Chart


class Code(NamedTuple):
    text: str


class NewPage(NamedTuple):
    """The heading that follows starts a page."""


Block = Message | Heading | Bullets | Table | Drawing | WebChart | Sums | Code | NewPage


def table_of(
    caption: Message | None,
    headings: Iterable[object],
    rows: Iterable[Iterable[object]],
    note: Message | None = None,
    texts: Sequence[int] = (0,),
) -> Table:
    """Make a table of cells or of anything that can be written. All columns but `texts` hold figures."""
    written = list(map(str, headings))
    cells = [[cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in row] for row in rows]
    return Table(caption, written, cells, [column not in texts for column in range(len(written))], note)


def table_of_frame(
    caption: Message, frame: pd.DataFrame, note: Message | None = None, texts: Sequence[int] = (0,)
) -> Table:
    """Make a table of a frame, with the headings and the number formats of the screen."""
    shown = as_shown(frame)
    headings = [heading[:1].upper() + heading[1:] for heading in shown.columns]
    return table_of(caption, headings, shown.itertuples(index=False), note, texts)


def of_the_working(block: solution.Block) -> Block:
    """Turn a block of a worked solution into one of a document."""
    if not isinstance(block, solution.Figures):
        return block
    headings, *rows = cells_as_text(*block)
    return table_of(None, headings, rows, texts=range(len(headings)))
