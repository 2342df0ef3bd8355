"""What a Word file needs and python-docx has no public way to write: fields, repeated headings and fonts."""

from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def add_field(paragraph: Any, instruction: str, result: str) -> None:
    """Add a field that Word keeps up to date, such as a caption's number. It shows `result` until then."""
    field = _element("fldSimple", instr=instruction)
    field.append(paragraph.add_run(result)._r)
    paragraph._p.append(field)


def keep_on_one_page(row: Any) -> None:
    row._tr.get_or_add_trPr().append(_element("cantSplit"))


def repeat_on_each_page(row: Any) -> None:
    row._tr.get_or_add_trPr().append(_element("tblHeader"))


def draw_rules_only(table_style: Any) -> None:
    """Leave a table style with only its horizontal lines, of which the inner ones are faint."""
    borders = table_style.element.find(qn("w:tblPr")).find(qn("w:tblBorders"))
    for side in ("left", "right", "insideV"):
        borders.remove(borders.find(qn(f"w:{side}")))
    borders.find(qn("w:insideH")).set(qn("w:color"), "C8CED6")


def set_cell_padding(table_style: Any, twips: int) -> None:
    """Set the space at the left and the right of a table's cells."""
    margins = table_style.element.find(qn("w:tblPr")).find(qn("w:tblCellMar"))
    for side in ("left", "right"):
        margins.find(qn(f"w:{side}")).set(qn("w:w"), str(twips))


def set_fonts(style: Any, latin: str, chinese: str) -> None:
    """Give a style its fonts in place of the theme's, which would set Chinese in a Japanese one."""
    style.font.name = latin
    properties = style.element.get_or_add_rPr()
    fonts = properties.get_or_add_rFonts()
    for theme in ("asciiTheme", "hAnsiTheme", "eastAsiaTheme", "cstheme"):
        fonts.attrib.pop(qn(f"w:{theme}"), None)
    fonts.set(qn("w:eastAsia"), chinese)
    # Latin text that is marked as Chinese is broken at any letter or digit.
    properties.append(_element("lang", val="en-GB", eastAsia="zh-CN"))


def describe_picture(picture: Any, text: str) -> None:
    """Give a picture the text that a screen reader says in its place."""
    picture._inline.docPr.set("descr", text)
