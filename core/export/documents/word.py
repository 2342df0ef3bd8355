"""Write a document as a Word file, with real headings, captions and tables. This module is slow to load."""

import io
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, Emu, Pt, RGBColor

from gainly.core.explain.working.solution import Heading, Sums
from gainly.core.export.documents import docx_internals
from gainly.core.export.documents.blocks import (
    FIGURE,
    TABLE,
    Block,
    Bullets,
    Code,
    Drawing,
    NewPage,
    Table,
    WebChart,
)
from gainly.core.export.rasters import rasterised, size_of
from gainly.core.i18n.messages import Message
from gainly.core.render.lettering import BOLD, in_xml, text_width, words_of
from gainly.core.support.arrays import Floats

_A4 = Cm(21), Cm(29.7)
_MARGIN = Cm(2)
_TEXT_WIDTH = Cm(17)
_TALLEST_PICTURE = Cm(20)
_PIXEL = Pt(0.75)
_TABLE_POINTS = 9.0
_REMARK_POINTS = 7.5  # of the small print under a figure
_CELL_PADDING = Pt(3)
_CELL_PADDING_EMS = 0.8
_INK = RGBColor(0x1C, 0x24, 0x30)
_FAINT_INK = RGBColor(0x46, 0x50, 0x5E)
_GAP_AFTER_FIGURES_EMS = 0.8  # before a column of words that follows a column of numbers
# By style: the size of its type, and the space before and after a paragraph, in points
_STYLES = {
    "Normal": (11, 0, 8),
    "Title": (20, 0, 10),
    "Heading 1": (14, 14, 4),
    "Heading 2": (12, 10, 3),
    "Heading 3": (11, 8, 2),
    "Caption": (9.5, 8, 4),
    "List Bullet": (11, 0, 3),
    "Table Text": (_TABLE_POINTS, 1.5, 1.5),
    "Table Note": (8.5, 4, 8),
    "Code": (8.5, 0, 6),
}
_ROWS_KEPT_TOGETHER = 14  # A table of up to this many rows is not broken between pages.


def _follows_figures(table: Table, column: int) -> bool:
    """Whether a column's words would start right where the numbers of the column before it end."""
    return column > 0 and table.is_figure[column - 1] and not table.is_figure[column]


def _column_widths(table: Table) -> Floats:
    """Share the page's width among the columns. Each gets its longest word, and then what it can use."""
    least = []
    most = []
    for column, heading in enumerate(table.headings):
        texts = [text for row in table.rows for text in (row[column].text, row[column].remark)]
        needed = [BOLD * text_width(word) for word in words_of(heading)]
        if table.is_figure[column]:
            needed += map(text_width, texts[::2])
            needed += [text_width(remark) * _REMARK_POINTS / _TABLE_POINTS for remark in texts[1::2]]
            useful = [BOLD * text_width(heading)]
        else:
            needed += [text_width(word) for text in texts for word in words_of(text)]
            useful = [BOLD * text_width(heading), *map(text_width, texts)]
        padding = _CELL_PADDING_EMS + _GAP_AFTER_FIGURES_EMS * _follows_figures(table, column)
        least.append(max(needed) + padding)
        most.append(max(needed + useful) + padding)
    room = _TEXT_WIDTH / Pt(_TABLE_POINTS)
    wanted = np.subtract(most, least)
    spare = np.clip(room - sum(least), 0, wanted.sum())
    widths = least + wanted * spare / (wanted.sum() or 1)
    return np.asarray(widths / widths.sum() * _TEXT_WIDTH)


class _Writer:
    """Adds blocks to a Word document, and numbers its tables and figures."""

    def __init__(self) -> None:
        self.document = docx.Document()
        self._numbers = Counter[str]()
        self._starts_page = False
        self._set_up_pages()
        self._set_up_styles()

    def _set_up_pages(self) -> None:
        properties = self.document.core_properties
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        page = self.document.sections[0]
        page.page_width, page.page_height = _A4
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        docx_internals.add_field(footer, "PAGE", "1")

    def _set_up_styles(self) -> None:
        styles: Any = self.document.styles
        for name, (size, before, after) in _STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
            style = styles[name]
            style.font.size = Pt(size)
            style.font.color.rgb = _FAINT_INK if name == "Table Note" else _INK
            style.paragraph_format.space_before = Pt(before)
            style.paragraph_format.space_after = Pt(after)
            style.paragraph_format.line_spacing = 1.15 if name in ("Normal", "List Bullet") else 1.0
            if name == "Caption":
                style.font.bold = False
            font = "Consolas" if name == "Code" else "Arial"
            docx_internals.set_fonts(style, font, "Microsoft YaHei")
        docx_internals.draw_rules_only(styles["Table Grid"])
        docx_internals.set_cell_padding(styles["Table Grid"], _CELL_PADDING.twips)

    def _paragraph(self, text: object, style: str = "Normal") -> Any:
        return self.document.add_paragraph(in_xml(str(text)), style)

    def _heading(self, heading: Heading) -> None:
        is_title = heading.level == 1
        paragraph = self._paragraph(heading.text, "Title" if is_title else f"Heading {heading.level - 1}")
        if is_title:
            self.document.core_properties.title = paragraph.text[:255]  # Word allows no more.
        if self._starts_page:
            paragraph.paragraph_format.page_break_before = True
            self._starts_page = False

    def _caption(self, kind: str, word: Message, caption: Message) -> Any:
        """Add a numbered caption. `kind` is Word's own name for the series, in any language."""
        self._numbers[kind] += 1
        paragraph = self._paragraph(f"{word} ", "Caption")
        docx_internals.add_field(paragraph, rf"SEQ {kind} \* ARABIC", str(self._numbers[kind]))
        paragraph.add_run(in_xml(f". {caption}"))
        return paragraph

    def _table(self, table: Table) -> None:
        if table.caption:
            self._caption("Table", TABLE, table.caption).paragraph_format.keep_with_next = True
        grid = self.document.add_table(0, len(table.headings), "Table Grid")
        grid.autofit = False
        for column, width in zip(grid.columns, _column_widths(table), strict=True):
            column.width = Emu(round(width))
        lines = [
            [(heading, "") for heading in table.headings],
            *([cell[:2] for cell in row] for row in table.rows),
        ]
        text_style: Any = self.document.styles["Table Text"]
        for number, line in enumerate(lines):
            row = grid.add_row()
            docx_internals.keep_on_one_page(row)
            if number == 0:
                docx_internals.repeat_on_each_page(row)
            is_last = number == len(lines) - 1 and not table.note
            stays_with_next = number == 0 or (len(lines) <= _ROWS_KEPT_TOGETHER and not is_last)
            for place, (cell, (text, remark)) in enumerate(zip(row.cells, line, strict=True)):
                paragraph = cell.paragraphs[0]
                paragraph.style = text_style
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if table.is_figure[place] else None
                paragraph.paragraph_format.keep_with_next = stays_with_next
                if _follows_figures(table, place):
                    paragraph.paragraph_format.left_indent = Pt(_TABLE_POINTS * _GAP_AFTER_FIGURES_EMS)
                is_name = bool(remark) and place == 0
                paragraph.add_run(in_xml(text)).bold = number == 0 or is_name or None
                if remark:
                    font = paragraph.add_run(in_xml(f"\n{remark}")).font
                    font.color.rgb = _FAINT_INK
                    font.size = Pt(_REMARK_POINTS) if table.is_figure[place] else None
        self._paragraph(table.note or "", "Table Note")

    def _drawing(self, drawing: Drawing) -> None:
        width, height = size_of(drawing.svg)
        scale = min(_PIXEL, _TEXT_WIDTH / width, _TALLEST_PICTURE / height)
        paragraph = self._paragraph("")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        picture = paragraph.add_run().add_picture(
            io.BytesIO(rasterised(drawing.svg)), Emu(round(width * scale))
        )
        if drawing.caption:
            paragraph.paragraph_format.keep_with_next = True
            docx_internals.describe_picture(picture, in_xml(str(drawing.caption)))
            self._caption("Figure", FIGURE, drawing.caption)

    def add(self, block: Block) -> None:
        match block:
            case Heading():
                self._heading(block)
            case Bullets(items):
                for item in items:
                    self._paragraph(item, "List Bullet")
            case Table():
                self._table(block)
            case Drawing():
                self._drawing(block)
            case Sums(formulas):
                self._paragraph(
                    "\n".join(formula.text for formula in formulas)
                ).paragraph_format.left_indent = Pt(18)
            case Code(text):
                self._paragraph(text.rstrip(), "Code")
            case NewPage():
                self._starts_page = True
            case WebChart():
                pass
            case Message():
                self._paragraph(block)


def word_file(blocks: Iterable[Block]) -> bytes:
    writer = _Writer()
    for block in blocks:
        writer.add(block)
    content = io.BytesIO()
    writer.document.save(content)
    return content.getvalue()
