"""The working at a node as a student would write it out, in plain text and in LaTeX.

The terms come from the counts, and each result from the scores that chose the split.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.explain.node import Branches, NodeExplanation
from gainly.core.models.targets import ClassTarget
from gainly.core.recipe.criteria import ENTROPY, Impurity
from gainly.core.support.arrays import Floats
from gainly.core.support.messages import Message, as_is, msg
from gainly.core.support.numbers import weight_text

_MOST_TERMS = 12
_TERMS_PER_LINE = 2  # More would not fit a phone.


class Term(NamedTuple):
    text: str
    latex: str


@dataclass(frozen=True)
class Formula:
    name: Message
    symbol: str  # in LaTeX, and without users' text
    terms: Sequence[Term]
    result: float

    @property
    def sum_text(self) -> str:
        """For example: − 9/14 log₂(9/14) − 5/14 log₂(5/14) = 0.9403"""
        return f"{' '.join(term.text for term in self.terms) or '0'} = {self.result:.4f}"

    @property
    def text(self) -> str:
        return f"{self.name} = {self.sum_text}"

    @property
    def latex(self) -> str:
        terms = [term.latex for term in self.terms] or ["0"]
        lines = [" ".join(terms[i : i + _TERMS_PER_LINE]) for i in range(0, len(terms), _TERMS_PER_LINE)]
        result = rf"\\ &= {self.result:.4f}" if len(terms) > 1 else f"= {self.result:.4f}"
        return self.symbol + " &= " + r"\\ &\quad ".join(lines) + result


def typeset(formulas: Iterable[Formula]) -> str:
    return r"\begin{aligned}" + r"\\[0.5em]".join(formula.latex for formula in formulas) + r"\end{aligned}"


def _fraction(part: float, whole: float) -> Term:
    above, below = weight_text(part), weight_text(whole)
    return Term(f"{above}/{below}".replace(",", ""), rf"\tfrac{{{above}}}{{{below}}}".replace(",", "{,}"))


def _plain(text: str) -> Term:
    return Term(text, text.replace("−", "-").replace("×", r"\times"))


def _some(terms: list[Term]) -> list[Term]:
    return terms if len(terms) <= _MOST_TERMS else [*terms[:_MOST_TERMS], Term("…", r"\dots")]


def _impurity_terms(impurity: Impurity, weights: Floats) -> list[Term]:
    shares = (_fraction(weight, weights.sum()) for weight in weights if weight > 0)
    terms = [
        Term(impurity.text_term.format(share=share.text), impurity.latex_term.format(share=share.latex))
        for share in shares
    ]
    return [*[_plain(impurity.start)] * bool(impurity.start), *_some(terms)]


def impurity_formula(
    target: ClassTarget, weights: Floats, rows: Message | None = None, subscript: str = ""
) -> Formula:
    impurity = target.criterion.impurity
    name = msg("{symbol}({rows})", symbol=impurity.symbol, rows=rows) if rows else as_is(impurity.symbol)
    symbol = rf"\mathrm{{{impurity.symbol}}}(D_{{{subscript}}})"
    return Formula(name, symbol, _impurity_terms(impurity, weights), target.impurity(weights))


def _gain_terms(target: ClassTarget, branches: Branches, node_weight: float) -> list[Term]:
    known, terms = branches.class_weights.sum(axis=0), list[Term]()
    for weights in branches.class_weights[branches.class_weights.any(axis=1)][: _MOST_TERMS + 1]:
        share, impurity = _fraction(weights.sum(), known.sum()), f"{target.impurity(weights):.4f}"
        sign = "+ " if terms else "− ("
        terms.append(
            Term(f"{sign}{share.text} × {impurity}", rf"{_plain(sign).latex}{share.latex} \times {impurity}")
        )
    *opening, last = _plain(f"{target.impurity(known):.4f}"), *_some(terms or [_plain("− (0")])
    if not branches.missing.any():
        return [*opening, Term(f"{last.text})", f"{last.latex})")]
    share, first = _fraction(known.sum(), node_weight), opening[0]
    scaled = Term(f"{share.text} × ({first.text}", rf"{share.latex} \times ({first.latex}")
    return [scaled, *opening[1:], Term(f"{last.text}))", f"{last.latex}))")]


def branch_formulas(target: ClassTarget, branches: Branches) -> list[Formula]:
    """The impurity of the first branches that hold rows. Branch i is called D with the subscript i + 1."""
    filled = np.flatnonzero(branches.class_weights.any(axis=1))[:_MOST_TERMS].tolist()
    formulas = [
        impurity_formula(
            target, branches.class_weights[i], as_is(" ".join(branches.split.step(i))), str(i + 1)
        )
        for i in filled
    ]
    if branches.missing.any():
        known = branches.class_weights.sum(axis=0)
        formulas.insert(0, impurity_formula(target, known, msg("rows with a value"), r"\ast"))
    return formulas


def score_formulas(working: NodeExplanation, column: int, branches: Branches) -> list[Formula]:
    scores, target, weight = working.scored.scores, working.tree.target, working.tree.weight[working.node]
    gain, penalty, spread = scores.gain[column], scores.penalty[column], scores.split_information[column]
    symbol = r"\mathrm{Gain}"
    formulas = [Formula(msg("gain"), symbol, _gain_terms(target, branches, weight), gain + penalty)]
    if penalty:
        cuts, rows, symbol = (
            f"{2 ** (penalty * weight):.0f}",
            weight_text(weight).replace(",", ""),
            r"\mathrm{Gain}'",
        )
        terms = [
            _plain(f"{gain + penalty:.4f}"),
            Term(f"− log₂({cuts})/{rows}", rf"- \log_2({cuts}) / {rows}"),
        ]
        formulas.append(
            Formula(msg("gain after the penalty for {cuts} thresholds", cuts=cuts), symbol, terms, gain)
        )
    if spread > 0:
        sizes = np.append(branches.class_weights.sum(axis=1), branches.missing.sum())
        formulas.append(
            Formula(msg("split information"), r"\mathrm{SplitInfo}", _impurity_terms(ENTROPY, sizes), spread)
        )
        ratio = Term(f"{gain:.4f} / {spread:.4f}", rf"\tfrac{{{gain:.4f}}}{{{spread:.4f}}}")
        formulas.append(Formula(msg("gain ratio"), r"\mathrm{GainRatio}", [ratio], scores.ratio[column]))
    return formulas
