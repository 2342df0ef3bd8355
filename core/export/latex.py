"""The tree in LaTeX's forest, alone or at the end of the worked solution."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from gainly.core.explain.working.formulas import Formula
from gainly.core.explain.working.solution import Block, Figures, Heading, Sums, solution_blocks
from gainly.core.export.pictures import USUAL, PictureOptions
from gainly.core.export.programs import TEMPLATES
from gainly.core.export.word_solution import MOST_NODES
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.lettering import clipped, wrapped
from gainly.core.render.tables import cells_as_text
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.left_to_right import LeftToRight
from gainly.core.render.tree.summaries import Summaries
from gainly.core.render.tree.unfolding import Folding, unfolded
from gainly.core.support.errors import GainlyError

_ROOM = (900.0, 900.0)  # Shrunk to a page, more could not be read.
_NODE_EMS = 20.0
_WIDEST_CELL_EMS = 60
_ROWS_ON_A_PAGE = 30
_ESCAPED = {
    **{mark: f"\\{mark}" for mark in "_%&#${}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line break, each would start its argument.
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≈": r"$\approx$", "′": "$'$",
    "χ": r"$\chi$", "∞": r"$\infty$",
}  # fmt: skip
_CHINESE = "\u2e80-\u9fff\uff00-\uffef"
# Letters outside Latin, Greek, Cyrillic, common signs and Chinese. The document's fonts lack those.
_UNPRINTABLE = re.compile(rf"[^\x00-\u052f\u1e00-\u22ff{_CHINESE}]+")
_SECTIONS = ("section", "subsection", "subsubsection")


def escaped(text: object) -> str:
    """Escape text for LaTeX, and keep two dashes or two commas from forming a ligature."""
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", str(text)).translate(str.maketrans(_ESCAPED))
    return re.sub(r"([-,])(?=\1)", r"\1\\kern0pt{}", plain)


def _node(card: Card, summaries: Summaries, depth: int) -> Iterator[str]:
    """Yield the lines of `forest` for a card and those below it."""

    def lines_of(text: object) -> list[str]:
        return [escaped(line.rstrip()) for line in wrapped(str(text), _NODE_EMS)] if text else []

    lines = lines_of(card.answer) + [rf"\textbf{{{line}}}" for line in lines_of(card.heading)]
    for detail in (card.detail, summaries.test_line(card.nodes), *card.facts, card.is_folded and card.hidden):
        lines += lines_of(detail)
    content = r" \\ ".join(lines)
    indent = "  " * depth
    yield f"{indent}[{{{content}}}{', fill=black!8' if card.colour else ''}"
    for child in card.children:
        yield from _node(child, summaries, depth + 1)
    yield f"{indent}]"


def _forest(model: FittedModel, options: PictureOptions) -> dict[str, Any]:
    """The values for the template that draw the tree, with its title and the notes under it."""
    layout = unfolded(model, Folding(_ROOM), options.cards(model))
    captions = options.captions(model)
    return {
        "forest": "\n".join(_node(next(iter(layout.boxes)), layout.summaries, 0)),
        "sideways": isinstance(layout, LeftToRight),
        "title": escaped(captions.title),
        "notes": "\n\n".join(map(escaped, [*layout.key, captions.notes])),
        "is_slide": options.size == "slide",
    }


def _sums(formulas: Iterable[Formula]) -> str:
    lines = [
        rf"&\text{{{escaped(clipped(str(formula.name), 18))}}} & {formula.latex_in(4)}".replace(
            r"\\ &", r"\\ &&&"
        )
        for formula in formulas
    ]
    return "\\begin{flalign*}\n" + " \\\\\n".join(lines) + "\n\\end{flalign*}"


def _tables(figures: Figures) -> str:
    headings, *rows = (
        " & ".join(escaped(clipped(cell, _WIDEST_CELL_EMS)) for cell in row) + r" \\"
        for row in cells_as_text(*figures)
    )
    opening = rf"\noindent\fitted{{\begin{{tabular}}{{{'l' * figures.frame.shape[1]}}}\toprule"
    pages = (rows[start : start + _ROWS_ON_A_PAGE] for start in range(0, len(rows), _ROWS_ON_A_PAGE))
    return "\n\n".join(
        "\n".join([opening, headings, r"\midrule", *page, r"\bottomrule\end{tabular}}"]) for page in pages
    )


def _written(block: Block) -> str:
    match block:
        case Heading(level, text):
            return rf"\{_SECTIONS[level - 1]}*{{{escaped(text)}}}"
        case Sums(formulas):
            return _sums(formulas)
        case Figures():
            return _tables(block)
    return escaped(block)


def _check_scripts(text: str) -> None:
    """Refuse a letter that LaTeX would silently leave out, as it does Hebrew, Arabic and emoji."""
    if found := _UNPRINTABLE.search(text):
        raise GainlyError(
            msg("LaTeX would leave out {text:q}. Export PDF, SVG or Word instead.", text=found[0])
        )


def _document(body: str, model: FittedModel, options: PictureOptions) -> str:
    forest = _forest(model, options)
    text = body + forest["forest"] + forest["title"] + forest["notes"]
    _check_scripts(text)
    return TEMPLATES.get_template("document.tex.jinja").render(
        body=body,
        **forest,
        is_chinese=bool(re.search(f"[{_CHINESE}]", text)),
        is_latin=not re.search("[^\x00-\u017f“”‘’–—…€]", text),
    )


def tree_latex(model: FittedModel, options: PictureOptions = USUAL) -> str:
    return _document("", model, options)


def solution_latex(fit: TrainingResult, options: PictureOptions) -> str:
    return _document("\n\n".join(map(_written, solution_blocks(fit, MOST_NODES))), fit.model, options)
