"""Cells in single quotes, as Weka and some databases write them."""

import re

from gainly.core.recipe.schema import Read

_USUAL_SEPARATORS = ",;\t|"


def _in_double_quotes(match: re.Match[str]) -> str:
    unescaped = re.sub(r"\\([\\'\"%])|''", lambda escape: escape[1] or "'", match["cell"])
    return match["before"] + '"' + unescaped.replace('"', '""') + '"'


def with_double_quotes(text: str, read: Read) -> tuple[str, str]:
    """Rewrite a text whose cells are in single quotes to have double ones. Also give the quote that it had.

    Unless the recipe names the quote, it is the single one if no cell opens with a double one, and every cell
    that opens with a single one also ends with it.
    """
    if read.quote == '"' or "'" not in text:
        return text, '"'
    separators = re.escape(read.separator or _USUAL_SEPARATORS)
    start = rf"(?m)(?P<before>(?:^|[{separators}]) *)"
    quoted_cell = rf"{start}'(?P<cell>(?:[^'\\\r\n]|\\.|'')*+)'(?= *(?:[{separators}\r]|$))"
    rewritten, n_cells = re.subn(quoted_cell, _in_double_quotes, text)
    if read.quote is None and n_cells:
        has_other_quotes = re.search(f"{start}['\"]", re.sub(quoted_cell, r"\g<before>x", text))
        if has_other_quotes:
            return text, '"'
    return rewritten, "'" if n_cells else '"'
