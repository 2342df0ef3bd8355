"""The figures by which a diagnostic test is judged, for one class against the rest, with intervals."""

import math
from typing import NamedTuple

from gainly.core.evaluation.intervals import Figure, share_among
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.support.lazy import kept_with


def _lower_end_of_ratio(top: Figure, bottom: Figure) -> float:
    """Recover the lower end of a ratio's interval from those of its parts (Donner and Zou's MOVER)."""
    product = top.value * bottom.value
    of_top = top.low * (2 * top.value - top.low)
    of_bottom = bottom.high * (2 * bottom.value - bottom.high)
    return of_top / (product + math.sqrt(max(product**2 - of_top * of_bottom, 0.0))) if of_top > 0 else 0.0


def _ratio(top: Figure, bottom: Figure) -> Figure:
    """Divide two shares of different rows. Over a share of 0, the ratio and its upper end are infinite."""
    if math.isnan(top.value + bottom.value) or top.value == bottom.value == 0:
        return Figure()
    lowest_inverse = _lower_end_of_ratio(bottom, top)
    return Figure(
        top.value / bottom.value if bottom.value else math.inf,
        _lower_end_of_ratio(top, bottom),
        1 / lowest_inverse if lowest_inverse else math.inf,
    )


def _complement(share: Figure) -> Figure:
    return Figure(1 - share.value, 1 - share.high, 1 - share.low)


class DiagnosticTable(NamedTuple):
    """How well predicting one class, or flagging a row, tells that class from the rest."""

    sensitivity: Figure
    specificity: Figure
    ppv: Figure  # the positive predictive value
    npv: Figure  # the negative one

    @property
    def positive_likelihood_ratio(self) -> Figure:
        return _ratio(self.sensitivity, _complement(self.specificity))

    @property
    def negative_likelihood_ratio(self) -> Figure:
        return _ratio(_complement(self.sensitivity), self.specificity)

    def as_dict(self) -> dict[str, object]:
        return {key: figure.as_dict() for key, figure in self._asdict().items()}


def _measured(scored: Predictions, label: int) -> DiagnosticTable:
    is_case = scored.actual == label
    is_flagged = scored.predicted == label
    return DiagnosticTable(
        sensitivity=share_among(scored, is_flagged, among=is_case),
        specificity=share_among(scored, ~is_flagged, among=~is_case),
        ppv=share_among(scored, is_case, among=is_flagged),
        npv=share_among(scored, ~is_case, among=~is_flagged),
    )


def diagnostic_table(scored: Scored) -> DiagnosticTable | None:
    """Measure some scored rows for their model's class of interest. Without such a class, give None."""
    if not isinstance(scored, Predictions) or (label := scored.model.positive) is None:
        return None
    return kept_with(scored, "diagnostic table", lambda: _measured(scored, label))
