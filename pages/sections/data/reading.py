"""What was detected about the file, and the means to overrule it."""

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.reading.sheet import Sheet
from gainly.core.workbench.opening.uploads import reread
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import disclosure
from gainly.pages.server.session import workspace
from gainly.pages.views.header_line import choose_header_line
from gainly.pages.views.reading import DECIMALS, SEPARATORS, reading_controls


def _how_it_was_read(sheet: Sheet) -> Message:
    layout = sheet.layout
    text_format = msg(
        "The file was read as {encoding} text, with {separators} between the cells.",
        encoding="UTF-8" if layout.encoding == "ascii" else layout.encoding,
        separators=SEPARATORS.get(layout.separator or "", layout.separator),
    )
    if sheet.header_line:
        header = msg("The names are on line {line:d}.", line=sheet.header_line)
    else:
        header = msg("It has no header.")
    return sentences(
        text_format if layout.separator else None,
        msg("The sheet {name:q} was read.", name=layout.sheet) if layout.sheet else None,
        None if layout.names else header,
        msg("The decimal mark is a {mark}.", mark=DECIMALS[sheet.decimal]),
    )


def show() -> None:
    current = workspace()
    result = workspace().run
    say(_how_it_was_read(result.sheet))
    if result.sheet.layout.header.first_lines and (
        lines := disclosure("first lines", msg("The first lines"))
    ):
        with lines:
            choose_header_line("data", result.sheet)
    reading_controls(
        "read",
        result.recipe.read,
        result.sheet.layout.sheets,
        lambda key, value: reread(current, {("read", key): value}),
    )
