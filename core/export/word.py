"""The worked solution as a Word file."""

import io
from typing import Any

from gainly.core.explain.working.solution import Figures, Heading, Sums, solution_blocks
from gainly.core.export.pictures import PictureOptions, illustration_svg
from gainly.core.export.rasters import check_fonts, rasterised
from gainly.core.learners.training import TrainingResult
from gainly.core.render.lettering import in_xml
from gainly.core.render.tables import cells_as_text

MOST_NODES = 300  # whose working is written out
_ROOM = (800.0, 950.0)  # the width and height that the drawing may take, in pixels
_TABLE_POINTS = 9
_INDENT_POINTS = 18
_MOST_INCHES_WIDE = 6.5
_MOST_INCHES_HIGH = 8
_LARGEST_PICTURE_SCALE = 0.4


def _add_table(document: Any, figures: Figures, font_size: object) -> None:
    rows = cells_as_text(*figures)
    table = document.add_table(0, len(rows[0]), "Table Grid")
    for number, row in enumerate(rows):
        for cell, text in zip(table.add_row().cells, row, strict=True):
            font = cell.paragraphs[0].add_run(in_xml(text)).font
            font.size = font_size
            font.bold = number == 0  # the headings
    document.add_paragraph()


def solution_word(fit: TrainingResult, options: PictureOptions) -> bytes:
    import docx
    from docx.shared import Inches, Pt

    check_fonts(fit.model)
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    for block in solution_blocks(fit, MOST_NODES):
        match block:
            case Heading(level, text):
                document.add_heading(in_xml(str(text)), level - 1)
            case Sums(formulas):
                paragraph = document.add_paragraph(in_xml("\n".join(formula.text for formula in formulas)))
                paragraph.paragraph_format.left_indent = Pt(_INDENT_POINTS)
            case Figures():
                _add_table(document, block, Pt(_TABLE_POINTS))
            case _:
                document.add_paragraph(in_xml(str(block)))
    png = rasterised(illustration_svg(fit.model, options, _ROOM))
    picture = document.add_picture(io.BytesIO(png))
    scale = min(
        Inches(_MOST_INCHES_WIDE) / picture.width,
        Inches(_MOST_INCHES_HIGH) / picture.height,
        _LARGEST_PICTURE_SCALE,
    )
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()
