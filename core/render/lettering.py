"""How wide text is, and where it breaks. Drawings ask for Arial, or a font with the same widths."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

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
_WIDEST_WORD_EMS = 18.0
_CHINESE = "\u2e80-\u9fff"
_CLOSING = "、，。；：？！）”)"
_OPENING = "（“("
_WIDEST_CHINESE_WORD_EMS = 6.5  # A run of Chinese characters up to this wide is kept whole, like a word.
_BETWEEN_WORDS = re.compile(r"(?<=\S )(?<!\d\. )(?=\S)|(?<=[、，；：])(?=\w)|(?<=\w)(?=（)")
_BETWEEN_CHINESE = re.compile(
    rf"(?<=[{_CHINESE}])(?![{_CLOSING}\s])|(?<![{_OPENING}\s])(?=[{_CHINESE}])(?![{_CLOSING}])"
)
_WIDEST_WHOLE_NAME_EMS = 9.0  # A name up to this wide, such as Non-Travel, does not break at its dash.
_WITHIN_A_NAME = re.compile(r"(?<=[^\W\d_][-_/])(?=\w)")
_BEFORE_A_CAPITAL = re.compile(r"(?<=[a-z.])(?=[A-Z])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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


def _cut_if_wider(words: Sequence[str], ems: float, between: re.Pattern[str]) -> list[str]:
    parts = (between.split(word) if text_width(word.rstrip()) > ems else [word] for word in words)
    return [part for some in parts for part in some if part]


def words_of(text: str) -> list[str]:
    """Cut a text at each place where a line may break. No character is dropped.

    A line breaks after a space, after a dash, slash or underscore in a long name, and within a long run of
    Chinese characters. A word breaks only if it is very long: before a capital, or else anywhere.
    """
    words = _cut_if_wider(_BETWEEN_WORDS.split(text), _WIDEST_WHOLE_NAME_EMS, _WITHIN_A_NAME)
    words = _cut_if_wider(words, _WIDEST_CHINESE_WORD_EMS, _BETWEEN_CHINESE)
    words = _cut_if_wider(words, _WIDEST_WORD_EMS, _BEFORE_A_CAPITAL)
    pieces = []
    for word in words:
        if text_width(word) <= _WIDEST_WORD_EMS:
            pieces.append(word)
            continue
        starts = line_starts([(_em_width(letter),) * 2 for letter in word], _WIDEST_WORD_EMS)
        pieces += [word[start:end] for start, end in pairwise([*starts, len(word)])]
    return pieces or [""]


def line_starts(widths: Sequence[tuple[float, ...]], most: float) -> list[int]:
    """Fill lines of a width, and give the position of each line's first word.

    Each word has two widths: with the space after it, and without. One that is too wide stands alone.
    """
    starts = [0]
    used = 0.0
    for position, (with_space, at_the_end) in enumerate(widths):
        if used and at_the_end and used + at_the_end > most:
            starts.append(position)
            used = 0.0
        used += with_space
    return starts


@lru_cache(maxsize=4096)
def wrapped(text: str, ems: float, evenly: bool = True) -> tuple[str, ...]:
    """Break a text into the fewest lines within a width. `evenly` then makes them about equally long."""
    if text_width(text) <= ems:
        return (text,)
    words = words_of(text)
    widths = [(text_width(word), text_width(word.rstrip())) for word in words]
    starts = line_starts(widths, ems)
    while (
        evenly
        and len(starts) > 1
        and ems > 1
        and len(narrower := line_starts(widths, ems * 0.93)) == len(starts)
    ):
        starts = narrower
        ems *= 0.93
    return tuple("".join(words[start:end]) for start, end in pairwise([*starts, len(words)]))


def in_xml(text: str) -> str:
    """Replace the characters that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)
