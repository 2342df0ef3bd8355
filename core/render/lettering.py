"""How wide text is, and where it breaks. Drawings ask for Arial, or a font with the same widths."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

_THOUSANDTHS_OF_AN_EM = {
    230: "ijl'",
    280: " !,./:;I[]\\ft|·",
    340: '()-`r{}"*',
    500: "Jcksvxyz^",
    560: "0123456789#$?L_abdeghnopqu",
    615: "+<=>~FTZ−≤",
    670: "&ABEKPSVXY",
    725: "CDHNRUw",
    780: "GOQ",
    840: "Mm",
    1020: "%@W…",
}
_WIDTHS = {
    character: width / 1000 for width, characters in _THOUSANDTHS_OF_AN_EM.items() for character in characters
}
BOLD = 1.1  # How much wider bold type is.


def _em_width(character: str) -> float:
    if unicodedata.category(character) == "Mn":
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if character > "\U0001f000" else 1.02
    return _WIDTHS.get(character) or (0.95 if ord(character) > 0x2FF else 0.75)


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """The width of a text in ems."""
    return sum(map(_em_width, text))


def clipped(text: str, ems: float) -> str:
    if text_width(text) <= ems:
        return text
    widths = np.cumsum([_em_width(character) for character in text[: 5 * int(ems)]])
    return text[: int(np.searchsorted(widths, ems - 1))] + "…"


def wrapped(text: str, ems: float) -> tuple[str, ...]:
    """The text as one line or, past this width, as the two most even lines. No character is dropped."""
    breaks = [match.end() for match in re.finditer(r"(?<=\S)(?: |(?<=[^\W\d_])[-_/](?=\w))", text)]
    if text_width(text) <= ems or not breaks:
        return (text,)
    at = min(breaks, key=lambda at: max(text_width(text[:at]), text_width(text[at:])))
    return text[:at], text[at:]
