"""The tree in LaTeX's forest, alone or at the end of the worked solution."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gainly.core.explain.working.formulas import Formula
from gainly.core.explain.working.solution import Block, Figures, Heading, Sums, solution_blocks
from gainly.core.export.pictures import USUAL, PictureOptions
from gainly.core.export.programs import TEMPLATES
from gainly.core.export.word import MOST_NODES
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.cards import Card
from gainly.core.render.lettering import clipped
from gainly.core.render.tables import cells_as_text
from gainly.core.render.unfolding import Folding, unfolded

_ROOM = (1500.0, 1900.0)  # Shrunk to a page, more could not be read.
_WIDEST_CELL_EMS = 60
_ROWS_ON_A_PAGE = 30
_ESCAPED = {
    **{mark: f"\\{mark}" for mark in "_%&#${}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line break, each would start its argument.
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≈": r"$\approx$", "′": "$'$",
}  # fmt: skip
_SECTIONS = ("section", "subsection", "subsubsection")


def escaped(text: object) -> str:
    """Escape text for LaTeX, and keep two dashes or two commas from forming a ligature."""
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", str(text)).translate(str.maketrans(_ESCAPED))
    return re.sub(r"([-,])(?=\1)", r"\1\\kern0pt{}", plain)


def _node(card: Card, depth: int) -> Iterator[str]:
    def line(*parts: str) -> str:
        return escaped(clipped("".join(parts), _WIDEST_CELL_EMS))

    lines = [line(*card.condition)] * bool(card.condition) + [rf"\textbf{{{line(*card.title)}}}"]
    lines += map(line, (card.detail, *card.facts, *[card.hidden] * card.is_folded))
    content = r" \\ ".join(lines)
    yield f"{'  ' * depth}[{{{content}}}{', fill=black!8' * bool(card.colour)}"
    for child in card.children:
        yield from _node(child, depth + 1)
    yield f"{'  ' * depth}]"


def _forest(model: FittedModel, options: PictureOptions) -> dict[str, object]:
    cards = replace(options.cards(model), hide_empty=len(model.tree) > _ROWS_ON_A_PAGE)
    layout = unfolded(model, Folding(_ROOM), cards)
    return {
        "forest": "\n".join(_node(next(iter(layout.boxes)), 0)),
        "sideways": layout.sideways or layout.width > _ROOM[0] / 2,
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


def _document(body: str, model: FittedModel, options: PictureOptions) -> str:
    forest = _forest(model, options)
    text = body + str(forest["forest"])
    return TEMPLATES.get_template("document.tex.jinja").render(
        body=body,
        **forest,
        is_chinese=bool(re.search("[\u2e80-\u9fff\uff00-\uffef]", text)),
        is_latin=not re.search("[^\x00-\u017f“”‘’–—…€]", text),
    )


def tree_latex(model: FittedModel, options: PictureOptions = USUAL) -> str:
    return _document("", model, options)


def solution_latex(fit: TrainingResult, options: PictureOptions) -> str:
    return _document("\n\n".join(map(_written, solution_blocks(fit, MOST_NODES))), fit.model, options)
