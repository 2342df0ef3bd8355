"""How many more cases a rule misses on unseen rows than on its own, by cross-validation in training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainly.core.learners.screening.cuts import Aim, Cuts
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.encode import EncodedTarget
from gainly.core.preparing.sampling import RowGroups, fold_numbers
from gainly.core.reading.table import Table
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE, TINY

_FOLDS = 3
_AMPLE_CASES = 1_000  # Once the folds have held out so many, the other folds are skipped.
# These two were chosen on the tables of benchmarks/tuning-tables.csv.
USUAL_RATIO = 1.25  # of the unseen misses to the apparent ones
_CASES_BEHIND_THE_USUAL_RATIO = 2.0  # It weighs as much as so many misses in the folds.
_MOST_SLOPE_BELOW = 1.5
_ROUNDS = 3  # of choosing the folds' cuts for what may be missed, and that from the cuts

# It fits a tree to some rows of the table. It gives None if they lack the class to catch.
FitRule = Callable[[Ints], tuple[FittedModel, Cuts] | None]


class _Trial(NamedTuple):
    """One fold's rules, and how each of them did on the rows that were held out."""

    cuts: Cuts
    missed: Floats  # by cut, as a share of the held-out cases
    cleared: Floats  # by cut, as a share of the other held-out rows
    n_cases: float  # the effective number that were held out


@dataclass(frozen=True)
class Optimism:
    """What rules like the final one missed in the folds. Misses are shares of the cases."""

    n_cases: float  # the effective number in the training rows
    is_shaped: bool  # The trees were searched for the aim, and their leaves not just flagged afterwards.
    apparent: float = 0.0  # what they seemed to miss on their own rows
    unseen: float = 0.0  # what they did miss on the held-out rows
    of_specificity: float = 0.0  # by how much the specificity fell on the held-out rows

    def _slope(self, is_above: bool) -> float:
        """The unseen misses that go with one apparent miss, above or below the folds' own.

        It is their ratio, drawn towards the usual one. Below, it is capped unless the tree is shaped: an
        overfitted tree misses many cases even in leaves that seem to have none, so clearing fewer saves less.
        """
        prior = _CASES_BEHIND_THE_USUAL_RATIO / max(self.n_cases, 1.0)
        ratio = (self.unseen + USUAL_RATIO * prior) / (self.apparent + prior)
        return ratio if is_above or self.is_shaped else min(ratio, _MOST_SLOPE_BELOW)

    def expected_misses(self, apparent: float) -> float:
        """Estimate the share of unseen cases that a rule will miss, from the share that it seems to miss."""
        missed = self.unseen + (apparent - self.apparent) * self._slope(apparent > self.apparent)
        return min(max(missed, 0.0), 1.0)

    def most_apparent(self, most_missed: float) -> float:
        """The share that a rule may seem to miss, if it is to miss at most this share of the unseen cases."""
        return self.apparent + (most_missed - self.unseen) / self._slope(most_missed > self.unseen)

    def aim(self, label: str, most_missed: float) -> Aim:
        return Aim(label, most_missed, self.most_apparent(most_missed))


def _effective_number(weights: Floats, counts: Floats | None) -> float:
    """Count rows by Kish's formula or, if their weights are counts, by those."""
    if counts is not None:
        return float(counts.sum())
    return float(weights.sum() ** 2 / max(np.square(weights).sum(), TINY))


def _shares_cleared(rates: Floats, weights: Floats, cuts: Cuts) -> Floats:
    """For each cut, give the share of some rows that it clears. `rates` are the tree's answers for them."""
    thresholds = np.array([cuts.threshold(cut) for cut in range(len(cuts.rates))])
    first_cut_to_clear = np.searchsorted(thresholds - TIE, rates, "right")
    cleared = np.cumsum(np.bincount(first_cut_to_clear, weights, len(thresholds) + 1))
    return np.asarray(cleared[:-1] / max(weights.sum(), TINY))


def _held_out_flags(is_case: Flags, groups: Ints | None) -> Iterator[Flags]:
    """Yield the rows that each fold holds out. Rows of one group stay together."""
    n_folds = min(_FOLDS, len(is_case) if groups is None else int(groups.max()) + 1)
    if n_folds < 2:
        return
    row_groups = None if groups is None else RowGroups(None, groups)
    folds = fold_numbers(is_case.astype(np.int64), n_folds, np.random.RandomState(0), row_groups)
    for fold in range(n_folds):
        yield folds == fold


def _trials(table: Table, rows: Ints, target: EncodedTarget, label: int, fit_rule: FitRule) -> list[_Trial]:
    outcomes = target.outcomes
    is_case = outcomes.classes == label
    weights = outcomes.without_class_weights
    trials: list[_Trial] = []
    for is_held in _held_out_flags(is_case, outcomes.groups):
        cases = is_held & is_case
        others = is_held & ~is_case
        try:
            rule = fit_rule(rows[~is_held]) if cases.any() else None
        except GainlyError:  # The recipe may not suit a part of the rows.
            continue
        if rule is None:
            continue
        model, cuts = rule
        rates = np.zeros(len(rows))
        rates[is_held] = model.answers(table, rows[is_held], shares=True).routes.shares[:, model.positive]
        trials.append(
            _Trial(
                cuts,
                missed=_shares_cleared(rates[cases], weights[cases], cuts),
                cleared=_shares_cleared(rates[others], weights[others], cuts),
                n_cases=_effective_number(weights[cases], outcomes[cases].counts),
            )
        )
        if sum(trial.n_cases for trial in trials) >= _AMPLE_CASES:
            break
    return trials


def _pooled(trials: Sequence[_Trial], so_far: Optimism, most_missed: float) -> Optimism:
    """Pool the folds, each at the cut nearest to what a rule may seem to miss by the estimate `so_far`.

    The cut that flags everyone shows no optimism, so it is never taken.
    """
    near = so_far.most_apparent(most_missed)
    lines = []
    for trial in trials:
        cut = 1 + int(np.abs(trial.cuts.apparent[1:] - near).argmin())
        lines.append(
            (trial.cuts.apparent[cut], trial.missed[cut], trial.cuts.cleared[cut] - trial.cleared[cut])
        )
    sizes = [trial.n_cases for trial in trials]
    apparent, missed, of_specificity = np.average(lines, axis=0, weights=sizes).tolist()
    return replace(so_far, apparent=apparent, unseen=missed, of_specificity=of_specificity)


def measured_optimism(
    table: Table,
    rows: Ints,
    target: EncodedTarget,
    label: int,
    most_missed: float,
    fit_rule: FitRule,
    is_shaped: bool,
) -> Optimism:
    """Cross-validate, on the training `rows` alone, rules that may miss this share of the class `label`."""
    cases = target.outcomes[target.outcomes.classes == label]
    optimism = Optimism(_effective_number(cases.without_class_weights, cases.counts), is_shaped)
    trials = [trial for trial in _trials(table, rows, target, label, fit_rule) if len(trial.missed) > 1]
    for _ in range(_ROUNDS if trials else 0):
        optimism = _pooled(trials, optimism, most_missed)
    return optimism
