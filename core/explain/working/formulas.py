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
    """A piece of a formula with its sign, in plain text and in LaTeX. Lines break only between terms."""

    text: str
    latex: str


@dataclass(frozen=True)
class Formula:
    """One worked equation, in the form "name = terms = result"."""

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
        """Write the formula for LaTeX's `aligned` environment, with `per_line` terms to a line."""
        terms = [term.latex for term in self.terms] or ["0"]
        lines = [" ".join(terms[i : i + per_line]) for i in range(0, len(terms), per_line)]
        figure = score_text(self.result).replace(",", "{,}")
        result_has_own_line = len(terms) > 1 and per_line <= _TERMS_PER_LINE
        result = rf"\\ &= {figure}" if result_has_own_line else f" = {figure}"
        return self.symbol + " &= " + r"\\ &\quad ".join(lines) + result


def typeset(formulas: Iterable[Formula]) -> str:
    """Write formulas as one LaTeX block, aligned at their equals signs."""
    return (
        r"\begin{aligned}"
        + r"\\[0.5em]".join(formula.latex_in(_TERMS_PER_LINE) for formula in formulas)
        + r"\end{aligned}"
    )


def _fraction(part: float, whole: float) -> Term:
    numerator = weight_text(part)
    denominator = weight_text(whole)
    return Term(
        f"{numerator}/{denominator}".replace(",", ""),
        rf"\tfrac{{{numerator}}}{{{denominator}}}".replace(",", "{,}"),
    )


def _term_from_text(text: str) -> Term:
    return Term(text, text.replace("−", "-").replace("×", r"\times"))


def _figure(value: float) -> str:
    return score_text(value).replace(",", "")


def _bracketed(prefix: Term, terms: list[Term]) -> list[Term]:
    """Put brackets around some terms, with a prefix such as a minus sign in front."""
    bracketed = list(terms)
    first = bracketed[0]
    bracketed[0] = Term(f"{prefix.text}({first.text}", f"{prefix.latex}({first.latex}")
    last = bracketed[-1]
    bracketed[-1] = Term(f"{last.text})", f"{last.latex})")
    return bracketed


def _shortened(terms: list[Term]) -> list[Term]:
    return terms if len(terms) <= _MOST_TERMS else [*terms[:_MOST_TERMS], Term("…", r"\dots")]


def _impurity_terms(impurity: Impurity, weights: Floats) -> list[Term]:
    shares = (_fraction(weight, weights.sum()) for weight in weights if weight > 0)
    terms = [
        Term(impurity.text_term.format(share=share.text), impurity.latex_term.format(share=share.latex))
        for share in shares
    ]
    start = [_term_from_text(impurity.start)] if impurity.start else []
    return [*start, *_shortened(terms)]


def _squared_error_terms(statistics: Floats) -> list[Term]:
    weight, mean, error = statistics.tolist()
    rows = weight_text(weight).replace(",", "")
    centre = f"{'+' if mean < 0 else '−'} {abs(mean):.6g}"
    total = f"{error:.6g}"
    return [
        Term(
            f"Σ (y {centre})² / {rows}",
            rf"\tfrac{{1}}{{{rows}}} \textstyle\sum (y {_term_from_text(centre).latex})^2",
        ),
        Term(f"= {total} / {rows}", rf"= \tfrac{{{total}}}{{{rows}}}"),
    ]


def impurity_formula(
    target: Target, statistics: Floats, rows: Message | None = None, subscript: str = ""
) -> Formula:
    """Work out the impurity of some rows from their statistics.

    `rows` names them in the plain text, and `subscript` marks their set D in LaTeX.
    """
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
    return _shortened(terms or [_term_from_text("0")])


def _gain_terms(target: Target, branches: Branches, node_weight: float, after: Formula | None) -> list[Term]:
    """Write a gain as the impurity before the split less that after it.

    The latter is the result of `after` or, without it, a sum over the branches. If some rows lack a value,
    the difference is multiplied by the share of those that have one.
    """
    known = target.pooled(branches.statistics)
    terms = [_term_from_text(_figure(impurity_of(target, known)))]
    if after:
        terms.append(_term_from_text(f"− {_figure(after.result)}"))
    else:
        terms += _bracketed(_term_from_text("− "), _branch_terms(target, branches))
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
    """Work out a column's gain at a node.

    A two-way split starts with the impurity after it. Any other goes on to the penalty for cut points, the
    split information and the gain ratio, where it has them.
    """
    scores = working.scored.scores
    target = working.tree.target
    weight = working.tree.weight[working.node]
    gain = scores.gain[column]
    penalty = scores.penalty[column]
    split_information = scores.split_information[column]
    symbol = r"\mathrm{Gain}"
    if working.splitter.rules.two_way:
        impurity_symbol = target.criterion.impurity.symbol
        name = msg("{symbol} after the split", symbol=impurity_symbol)
        terms = _branch_terms(target, branches)
        after = Formula(
            name, rf"\mathrm{{{impurity_symbol}}}(D, A)", terms, working.impurity_after(column, gain)
        )
        return [after, Formula(msg("gain"), symbol, _gain_terms(target, branches, weight, after), gain)]
    formulas = [Formula(msg("gain"), symbol, _gain_terms(target, branches, weight, None), gain + penalty)]
    if penalty:
        # The penalty is log₂(number of cuts) / weight.
        n_cuts = f"{2 ** (penalty * weight):.0f}"
        rows = weight_text(weight).replace(",", "")
        symbol = r"\mathrm{Gain}'"
        terms = [
            _term_from_text(f"{gain + penalty:.4f}"),
            Term(f"− log₂({n_cuts})/{rows}", rf"- \log_2({n_cuts}) / {rows}"),
        ]
        formulas.append(
            Formula(msg("gain after the penalty for {cuts} cut points", cuts=n_cuts), symbol, terms, gain)
        )
    if split_information > 0:
        sizes = np.append(branches.statistics.sum(axis=1), branches.missing.sum())
        formulas.append(
            Formula(
                msg("split information"),
                r"\mathrm{SplitInfo}",
                _impurity_terms(ENTROPY, sizes),
                split_information,
            )
        )
        ratio = Term(
            f"{gain:.4f} / {split_information:.4f}", rf"\tfrac{{{gain:.4f}}}{{{split_information:.4f}}}"
        )
        formulas.append(Formula(msg("gain ratio"), r"\mathrm{GainRatio}", [ratio], scores.ratio[column]))
    return formulas
