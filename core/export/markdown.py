"""The worked solution as Markdown."""

import re
from collections.abc import Iterable

from gainly.core.explain.working.solution import Block, Figures, Heading, Sums, solution_blocks
from gainly.core.export.text import tree_text
from gainly.core.learners.training import TrainingResult
from gainly.core.render.tables import cells_as_text

_COLUMNS_WITH_USERS_TEXT = (
    "column",
    "cut",
    "node",
    "splits on",
    "subset",
    "first branch",
    "class",
    "group",
    "groups",
    "merged with",
)


def _code_span(text: str) -> str:
    """Put text in a code span, where Markdown leaves every character as it is."""
    if not text:
        return ""
    most_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (most_backticks + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"


def _code_block(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for text in lines for line in text.splitlines())


def _table(figures: Figures) -> str:
    headings, *rows = cells_as_text(*figures)
    keys = figures.frame.columns
    rows = [
        [
            _code_span(cell).replace("|", "\\|") if key in _COLUMNS_WITH_USERS_TEXT else cell
            for key, cell in zip(keys, row, strict=True)
        ]
        for row in rows
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(keys), *rows])


def _block_markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {text.in_words(quote=_code_span)}"
        case Sums(formulas):
            return _code_block(formula.text for formula in formulas)
        case Figures():
            return _table(block)
    return block.in_words(quote=_code_span)


def solution_markdown(fit: TrainingResult) -> str:
    return (
        "\n\n".join([*map(_block_markdown, solution_blocks(fit)), _code_block([tree_text(fit.model)])]) + "\n"
    )
