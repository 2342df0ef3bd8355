"""The text of a card in a drawing from left to right, in each way that it can be broken into lines."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from gainly.core.i18n.messages import msg
from gainly.core.render.lettering import BOLD, line_starts, text_width, words_of
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.layout import DISTRIBUTION_HEIGHT, DISTRIBUTION_WIDTH, LINE, SMALL_TYPE

PADDING = 5.0  # on either side of the text
PADDING_ABOVE = 2.0  # and below
_UNBROKEN_EMS = 6.2  # An answer up to this wide, such as "up to 33", stays on one line.
_NARROWING = 0.9  # Each way of breaking a label is at most this share as wide as the one before.
_WIDEST_EMS = 70.0
_NARROWEST_EMS = 4.5  # A narrower label would be a column of syllables.


class Run(NamedTuple):
    """Some text in one style. The kind is its class in the SVG."""

    text: str
    kind: Literal["column", "condition", "name", "detail"]

    @property
    def is_bold(self) -> bool:
        return self.kind in ("column", "name")


Line = tuple[Run, ...]


class Label(NamedTuple):
    lines: tuple[Line, ...]
    width: float  # with the padding
    height: float


def _width(run: Run) -> float:
    return SMALL_TYPE * text_width(run.text) * (BOLD if run.is_bold else 1)


def _words(run: Run) -> list[Run]:
    if run.kind == "condition" and text_width(run.text) <= _UNBROKEN_EMS:
        return [run]
    return [Run(word, run.kind) for word in words_of(run.text)]


def _broken(words: Sequence[Run], width: float) -> list[Line]:
    """Fill lines of a width with words, and join the neighbours that have one style."""
    starts = line_starts(
        [(_width(word), _width(word._replace(text=word.text.rstrip()))) for word in words], width
    )
    lines = []
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        styles = groupby(words[start:end], key=lambda word: word.kind)
        lines.append(tuple(Run("".join(word.text for word in some), kind) for kind, some in styles))
    return lines


def _line_width(line: Line) -> float:
    *others, last = line
    return sum(map(_width, others)) + _width(last._replace(text=last.text.rstrip()))


@lru_cache(maxsize=2048)
def _ways_to_break(runs: tuple[Run, ...]) -> list[tuple[tuple[Line, ...], float]]:
    """Each number of lines that the runs can take, from the fewest up, with the least width for it."""
    by_run = [_words(run) for run in runs]
    all_words = [word for words in by_run for word in words]
    narrowest = max(_NARROWEST_EMS * SMALL_TYPE, *(_line_width((word,)) for word in all_words))
    ways: list[tuple[tuple[Line, ...], float]] = []
    width = _WIDEST_EMS * SMALL_TYPE
    while True:
        # Each run starts its own line, unless that takes more lines. A question that must break always does.
        lines = [line for words in by_run for line in _broken(words, width)]
        flowing = _broken(all_words, width)
        if len(flowing) < len(lines) and (len(flowing) == 1 or runs[-1].kind != "name"):
            lines = flowing
        used = max(map(_line_width, lines))
        if ways and len(ways[-1][0]) == len(lines):
            ways.pop()
        ways.append((tuple(lines), used))
        if used <= narrowest + 0.01:
            return ways
        width = max(narrowest, _NARROWING * used) + 0.001


def _column_run(name: str) -> Run:
    """A column's name as it stands before an answer."""
    has_a_mark = name.endswith(("?", "？", ":", "："))
    return Run(f"{name} " if has_a_mark else str(msg("{column}: ", column=name)), "column")


def _runs(card: Card, names_column_once: bool) -> tuple[Run, ...]:
    """A card's text: the column and its answer; or the answer, and then the next question."""
    if card.parent is None:
        text = card.answer or card.detail
        runs = [Run(text, "condition" if card.answer else "detail")]
    else:
        runs = [Run(card.answer or card.title, "condition")]
    if card.parent and not names_column_once:
        runs.insert(0, _column_run(card.column))
    elif names_column_once and not (card.colour or card.is_stub):
        runs.append(Run(f" → {card.title}", "name"))
    elif names_column_once and card.parent and card.parent.colour:  # A pruned parent shows no question.
        runs.insert(0, _column_run(card.column))
    if card.name:
        runs.append(Run(f" → {card.name}", "name"))
    return tuple(runs)


def _further_lines(card: Card) -> list[str]:
    """The lines under a card's answer, which are never broken."""
    if not (card.colour and card.hidden):
        return list(card.facts)
    # A pruned split is shown with its branches, so it has no place in the column of leaves.
    return [card.title, card.detail, *card.facts] if card.children else [card.detail, *card.facts]


def labels_of(card: Card, names_column_once: bool) -> list[Label]:
    """The ways to set a card's text, from the widest to the narrowest."""
    further = tuple((Run(text, "detail"),) for text in _further_lines(card))
    least_width = max(map(_line_width, further), default=0.0)
    below_text = 0.0
    if card.distribution:
        least_width = max(least_width, DISTRIBUTION_WIDTH - 2 * PADDING)
        below_text = DISTRIBUTION_HEIGHT
    labels = []
    for lines, width in _ways_to_break(_runs(card, names_column_once)):
        height = LINE * (len(lines) + len(further)) + below_text + 2 * PADDING_ABOVE
        labels.append(Label(lines + further, max(width, least_width) + 2 * PADDING, height))
        if width <= least_width:
            break
    return labels
