"""The working at a node as a student would write it out, in plain text and in LaTeX.

The terms come from the counts, and each result from the scores that chose the split.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.explain.working.node import Branches, NodeExplanation
from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.models.splits import branch_text
from gainly.core.models.targets import Target, impurity_of
from gainly.core.recipe.criteria import ENTROPY, VARIANCE, Impurity
from gainly.core.support.arrays import Floats
from gainly.core.values.numbers import score_text, weight_text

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
        """Write the sum out, for example: − 9/14 log₂(9/14) − 5/14 log₂(5/14) = 0.9403"""
        return f"{' '.join(term.text for term in self.terms) or '0'} = {score_text(self.result)}"

    @property
    def text(self) -> str:
        return f"{self.name} = {self.sum_text}"

    def latex_in(self, per_line: int) -> str:
        terms = [term.latex for term in self.terms] or ["0"]
        lines = [" ".join(terms[i : i + per_line]) for i in range(0, len(terms), per_line)]
        figure = score_text(self.result).replace(",", "{,}")
        result = rf"\\ &= {figure}" if len(terms) > 1 and per_line <= _TERMS_PER_LINE else f" = {figure}"
        return self.symbol + " &= " + r"\\ &\quad ".join(lines) + result


def typeset(formulas: Iterable[Formula]) -> str:
    return (
        r"\begin{aligned}"
        + r"\\[0.5em]".join(formula.latex_in(_TERMS_PER_LINE) for formula in formulas)
        + r"\end{aligned}"
    )


def _fraction(part: float, whole: float) -> Term:
    above = weight_text(part)
    below = weight_text(whole)
    return Term(f"{above}/{below}".replace(",", ""), rf"\tfrac{{{above}}}{{{below}}}".replace(",", "{,}"))


def _plain(text: str) -> Term:
    return Term(text, text.replace("−", "-").replace("×", r"\times"))


def _figure(value: float) -> str:
    return score_text(value).replace(",", "")


def _bracketed(before: Term, terms: list[Term]) -> list[Term]:
    terms = [Term(f"{before.text}({terms[0].text}", f"{before.latex}({terms[0].latex}"), *terms[1:]]
    return [*terms[:-1], Term(f"{terms[-1].text})", f"{terms[-1].latex})")]


def _some(terms: list[Term]) -> list[Term]:
    return terms if len(terms) <= _MOST_TERMS else [*terms[:_MOST_TERMS], Term("…", r"\dots")]


def _impurity_terms(impurity: Impurity, weights: Floats) -> list[Term]:
    shares = (_fraction(weight, weights.sum()) for weight in weights if weight > 0)
    terms = [
        Term(impurity.text_term.format(share=share.text), impurity.latex_term.format(share=share.latex))
        for share in shares
    ]
    return [*[_plain(impurity.start)] * bool(impurity.start), *_some(terms)]


def _squared_error_terms(statistics: Floats) -> list[Term]:
    weight, mean, error = statistics.tolist()
    rows = weight_text(weight).replace(",", "")
    centre = f"{'+' if mean < 0 else '−'} {abs(mean):.6g}"
    total = f"{error:.6g}"
    return [
        Term(
            f"Σ (y {centre})² / {rows}", rf"\tfrac{{1}}{{{rows}}} \textstyle\sum (y {_plain(centre).latex})^2"
        ),
        Term(f"= {total} / {rows}", rf"= \tfrac{{{total}}}{{{rows}}}"),
    ]


def impurity_formula(
    target: Target, statistics: Floats, rows: Message | None = None, subscript: str = ""
) -> Formula:
    impurity = target.criterion.impurity
    name = msg("{symbol}({rows})", symbol=impurity.symbol, rows=rows) if rows else as_is(impurity.symbol)
    symbol = rf"\mathrm{{{impurity.symbol}}}(D_{{{subscript}}})"
    terms = (
        _squared_error_terms(statistics) if impurity is VARIANCE else _impurity_terms(impurity, statistics)
    )
    return Formula(name, symbol, terms, impurity_of(target, statistics))


def _branch_terms(target: Target, branches: Branches) -> list[Term]:
    """Each branch's share times its impurity, to be summed."""
    weights = target.weight(branches.statistics)
    terms: list[Term] = []
    for branch in np.flatnonzero(weights)[: _MOST_TERMS + 1]:
        share = _fraction(weights[branch], weights.sum())
        impurity = _figure(impurity_of(target, branches.statistics[branch]))
        sign = "+ " if terms else ""
        terms.append(Term(f"{sign}{share.text} × {impurity}", rf"{sign}{share.latex} \times {impurity}"))
    return _some(terms or [_plain("0")])


def _gain_terms(target: Target, branches: Branches, node_weight: float, after: Formula | None) -> list[Term]:
    known = target.pooled(branches.statistics)
    terms = [_plain(_figure(impurity_of(target, known)))]
    if after:
        terms.append(_plain(f"− {_figure(after.result)}"))
    else:
        terms += _bracketed(_plain("− "), _branch_terms(target, branches))
    if not target.weight(branches.missing):
        return terms
    share = _fraction(float(target.weight(known)), node_weight)
    return _bracketed(Term(f"{share.text} × ", rf"{share.latex} \times "), terms)


def branch_formulas(target: Target, branches: Branches) -> list[Formula]:
    """The impurity of the first branches that hold rows. Branch i is called D with the subscript i + 1."""
    filled = np.flatnonzero(target.weight(branches.statistics))[:_MOST_TERMS].tolist()
    formulas = [
        impurity_formula(
            target,
            branches.statistics[i],
            as_is(f"{branches.split.feature.name} {branch_text(branches.split, i)}"),
            str(i + 1),
        )
        for i in filled
    ]
    if target.weight(branches.missing):
        known = target.pooled(branches.statistics)
        formulas.insert(0, impurity_formula(target, known, msg("rows with a value"), r"\ast"))
    return formulas


def score_formulas(working: NodeExplanation, column: int, branches: Branches) -> list[Formula]:
    scores = working.scored.scores
    target = working.tree.target
    weight = working.tree.weight[working.node]
    gain = scores.gain[column]
    penalty = scores.penalty[column]
    spread = scores.split_information[column]
    symbol = r"\mathrm{Gain}"
    if working.splitter.rules.two_way:
        short = target.criterion.impurity.symbol
        name = msg("{symbol} after the split", symbol=short)
        terms = _branch_terms(target, branches)
        after = Formula(name, rf"\mathrm{{{short}}}(D, A)", terms, working.impurity_after(column, gain))
        return [after, Formula(msg("gain"), symbol, _gain_terms(target, branches, weight, after), gain)]
    formulas = [Formula(msg("gain"), symbol, _gain_terms(target, branches, weight, None), gain + penalty)]
    if penalty:
        cuts = f"{2 ** (penalty * weight):.0f}"
        rows = weight_text(weight).replace(",", "")
        symbol = r"\mathrm{Gain}'"
        terms = [
            _plain(f"{gain + penalty:.4f}"),
            Term(f"− log₂({cuts})/{rows}", rf"- \log_2({cuts}) / {rows}"),
        ]
        formulas.append(
            Formula(msg("gain after the penalty for {cuts} cut points", cuts=cuts), symbol, terms, gain)
        )
    if spread > 0:
        sizes = np.append(branches.statistics.sum(axis=1), branches.missing.sum())
        formulas.append(
            Formula(msg("split information"), r"\mathrm{SplitInfo}", _impurity_terms(ENTROPY, sizes), spread)
        )
        ratio = Term(f"{gain:.4f} / {spread:.4f}", rf"\tfrac{{{gain:.4f}}}{{{spread:.4f}}}")
        formulas.append(Formula(msg("gain ratio"), r"\mathrm{GainRatio}", [ratio], scores.ratio[column]))
    return formulas
