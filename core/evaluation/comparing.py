"""Pinned runs: what differs between their recipes, and whether their scores differ by more than noise."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.evaluation.intervals import accuracy_interval, paired_t, shared_rows
from gainly.core.evaluation.metrics import METRICS, NO_RANKING, SENSITIVITY, SPECIFICITY
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run, Setup
from gainly.core.evaluation.scored import Errors, NumberPredictions, Predictions, Scored
from gainly.core.evaluation.uncertainty import SIGNIFICANT
from gainly.core.i18n.messages import Message, msg, rows_phrase, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.parameters import TreeParams, applies, in_force
from gainly.core.recipe.schema import Recipe
from gainly.core.support.lazy import cached_property

_MOST_TOSSES = 1_000_000  # Past this, the normal curve is as good as the exact sum.


@dataclass(frozen=True, eq=False)
class Pin:
    """A run kept for comparison: its setup, model and scores, without the training data."""

    name: str
    setup: Setup
    model: FittedModel
    train: Scored
    validation: Scored | None
    test: Scored | None
    headline: Scored
    is_tuned_on_test: bool = False
    is_test_hidden: bool = False

    @classmethod
    def of(cls, name: str, result: Run) -> "Pin":
        return cls(
            name,
            result.setup,
            result.model,
            result.train,
            result.validation,
            result.test,
            result.headline,
            result.is_tuned_on_test,
        )

    @cached_property
    def with_test_hidden(self) -> "Pin":
        return replace(
            self, test=None, headline=self.validation or self.train, is_test_hidden=bool(self.test)
        )

    @property
    def tested_on(self) -> Message:
        if self.test:
            return self.test.source
        return msg("hidden") if self.is_test_hidden else msg("no test rows")

    @property
    def tested_file(self) -> Hashable:
        """The identity of the tested file. In runs where it is equal, a row number means the same row."""
        if self.setup.test:
            return self.setup.test.digest
        read = self.setup.recipe.read
        return self.setup.source.digest, read.header_row, read.sheet, read.skip_rows


def _figures_of_a_rule(pin: Pin, by: Recipe) -> dict[str, object]:
    """A pinned run's sensitivity and specificity for the class that `by` is to catch."""
    figures: dict[str, object] = {}
    for part, scored in (("test", pin.test), ("training", pin.train)):
        if isinstance(scored, Predictions):
            rows = scored.metric_inputs(by=by)
            figures[f"{part} sensitivity"] = SENSITIVITY.estimate(rows).value
            figures[f"{part} specificity"] = SPECIFICITY.estimate(rows).value
    return figures


def _scoreboard_figures(pin: Pin, by: Recipe) -> dict[str, object]:
    """A pinned run's scores, under their headings on the scoreboard and in its order."""
    test = pin.test
    metric = by.evaluate.metric
    if isinstance(pin.train, NumberPredictions):
        errors = test.errors if isinstance(test, NumberPredictions) else Errors(math.nan, math.nan, math.nan)
        return {
            "test RMSE": errors.rmse,
            "MAE": errors.mae,
            "R²": errors.r2,
            "training RMSE": pin.train.score,
        }
    if by.sensitivity:
        return _figures_of_a_rule(pin, by)
    training = {"training accuracy": pin.train.accuracy}
    if not isinstance(test, Predictions):
        return {"test accuracy": math.nan, "95% interval": "", **training}
    low, high = accuracy_interval(test)
    figures: dict[str, object] = {}
    if metric != "accuracy":
        figures[f"test {metric}"] = METRICS[metric].estimate(test.metric_inputs(by=by)).value
    figures["test accuracy"] = test.accuracy
    figures["95% interval"] = msg("{low:.1%} to {high:.1%}", low=low, high=high)
    if test.cost is not None:
        figures["cost"] = float(test.cost)
    return {**figures, **training}


def scoreboard(pins: Sequence[Pin], by: Recipe) -> pd.DataFrame:
    """A table of the pinned runs, all judged by one recipe's metric, costs and class of interest."""
    return pd.DataFrame(
        {
            "run": pin.name,
            **_scoreboard_figures(pin, by),
            "leaves": pin.model.tree.n_leaves,
            "nodes": pin.model.tree.n_nodes,
            "tested on": pin.tested_on,
        }
        for pin in pins
    )


@dataclass(frozen=True)
class Paired:
    """McNemar's exact test: are the rows that just one run gets right shared out like coin tosses?"""

    rows: int
    only_first: int  # the rows that only the first run gets right
    only_second: int

    @property
    def p_value(self) -> float:
        n = self.only_first + self.only_second
        if n > _MOST_TOSSES:
            return 2 * NormalDist().cdf(-abs(self.only_first - self.only_second) / math.sqrt(n))
        log_chances = (
            math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
            for k in range(min(self.only_first, self.only_second) + 1)
        )
        return min(1.0, 2 * math.fsum(map(math.exp, log_chances)))


def _why_not_comparable(first: Pin, second: Pin) -> Message | None:
    if first.model.target.name != second.model.target.name:
        return msg(
            "One run predicts {one:q} and the other {other:q}, so their scores cannot be compared.",
            one=first.model.target.name,
            other=second.model.target.name,
        )
    if first.model.is_regression != second.model.is_regression:
        return msg("One run predicts a number and the other a class, so their scores cannot be compared.")
    if first.setup.recipe.weight != second.setup.recipe.weight:
        return msg("The two runs weigh their rows differently, so there is no paired test.")
    if set(first.model.classes) != set(second.model.classes):
        return msg("The two runs predict different classes, so their scores cannot be compared.")
    if first.is_test_hidden or second.is_test_hidden:
        return TEST_IS_HIDDEN
    if not (first.test and second.test):
        return msg("A paired test needs test rows in both runs. Hold rows out, and pin again.")
    if first.tested_file != second.tested_file:
        if first.setup.files[-1].digest == second.setup.files[-1].digest:
            return msg("The file had other rows in the two runs, so there is no paired test.")
        return msg("The two runs were tested on different files, so there is no paired test.")
    return None


def mcnemar_counts(first: Pin, second: Pin) -> Paired | None:
    """Count the rows for McNemar's test of two classification runs, or give None if it does not apply.

    It needs shared test rows that were drawn independently, and one tree in each run.
    """
    one = first.test
    other = second.test
    if _why_not_comparable(first, second) or not (isinstance(one, Predictions) and other):
        return None
    in_first, in_second = shared_rows(one, other)
    is_cross_validated = len(one.folds) > 1 or len(other.folds) > 1
    if not len(in_first) or is_cross_validated:
        return None
    if not (one.sample.is_simple and other.sample.is_simple):
        return None
    first_is_wrong = one.losses[in_first]
    second_is_wrong = other.losses[in_second]
    copies = one.sample.weights[in_first] if one.sample.are_counts else np.ones(len(in_first))
    return Paired(
        rows=round(copies.sum()),
        only_first=round(copies[second_is_wrong & ~first_is_wrong].sum()),
        only_second=round(copies[first_is_wrong & ~second_is_wrong].sum()),
    )


def _difference_in_words(
    first: Pin, second: Pin, advantage: float, p_value: float, test_name: Message
) -> Message:
    """Say what a paired test found. `advantage` is positive if the first run scored better."""
    chance = "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.4f}"
    test = msg("{p}, {test}", p=chance, test=test_name)
    names = {"first": first.name, "second": second.name}
    if advantage == 0:
        return msg("{first:q} and {second:q} score the same ({test}).", **names, test=test)
    if p_value >= SIGNIFICANT:
        return msg(
            "The difference between {first:q} and {second:q} could be noise ({test}).", **names, test=test
        )
    better, worse = (first, second) if advantage > 0 else (second, first)
    return msg(
        "{run:q} is better than {other:q} by more than noise ({test}).",
        run=better.name,
        other=worse.name,
        test=test,
    )


def _verdict_on_rules(first: Pin, second: Pin, by: Recipe) -> Message:
    """Compare two runs by both sensitivity and specificity, since a rule can buy either with the other."""
    assert first.test and second.test
    findings = []
    for metric in (SENSITIVITY, SPECIFICITY):
        advantage, p_value, n_rows = paired_t(first.test, second.test, by, metric)
        if math.isnan(advantage):
            return _too_few_shared_rows(first, second)
        test_name = msg("{test} on {rows}", test=metric.test, rows=rows_phrase(n_rows))
        finding = _difference_in_words(first, second, advantage, p_value, test_name)
        findings.append(msg("{measure}: {finding}", measure=metric.title, finding=finding))
    return sentences(*findings)


def _too_few_shared_rows(first: Pin, second: Pin) -> Message:
    return msg(
        "{first:q} and {second:q} share too few test rows for a paired test.",
        first=first.name,
        second=second.name,
    )


def verdict(first: Pin, second: Pin, by: Recipe | None = None) -> Message:
    """Say whether two runs differ by more than noise, on the metric of `by` or else of the second run."""
    by = by or second.setup.recipe
    if obstacle := _why_not_comparable(first, second):
        return sentences(
            msg("{first:q} and {second:q} are not compared.", first=first.name, second=second.name), obstacle
        )
    assert first.test and second.test
    if by.sensitivity and not first.model.is_regression:
        return _verdict_on_rules(first, second, by)
    mcnemar = mcnemar_counts(first, second) if by.evaluate.metric == "accuracy" else None
    if mcnemar:
        counts = msg(
            "On the {rows} that both tested, {first:q} alone gets {only_first} right, "
            "and {second:q} alone {only_second}.",
            rows=rows_phrase(mcnemar.rows),
            first=first.name,
            second=second.name,
            only_first=mcnemar.only_first,
            only_second=mcnemar.only_second,
        )
        n_more_right = mcnemar.only_first - mcnemar.only_second
        test_name = msg("McNemar's exact test")
        return sentences(
            _difference_in_words(first, second, n_more_right, mcnemar.p_value, test_name), counts
        )
    advantage, p_value, n_rows = paired_t(first.test, second.test, by)
    if math.isnan(advantage):
        is_unranked = by.evaluate.metric == "auc" and (
            first.test.leaves_one_out or second.test.leaves_one_out
        )
        return NO_RANKING if is_unranked else _too_few_shared_rows(first, second)
    _, metric = first.test.estimate(np.arange(len(first.test.rows)), by)
    test_name = msg(
        "{test} of the {measure} on {rows}", test=metric.test, measure=metric.name, rows=rows_phrase(n_rows)
    )
    return _difference_in_words(first, second, advantage, p_value, test_name)


def _differ_in_algorithm_and_pruning(one: TreeParams, other: TreeParams) -> bool:
    if one.algorithm == other.algorithm or not (applies("prune", one) and applies("prune", other)):
        return False
    return (in_force(one).prune == "none") != (in_force(other).prune == "none")


def verdicts(pins: Sequence[Pin], by: Recipe) -> list[Message]:
    """Compare every two runs, and name the comparisons that are unfair."""
    messages = [verdict(first, second, by) for first, second in combinations(pins, 2)]
    messages += [
        msg(
            "Of {first:q} and {second:q}, only one is pruned, so the algorithm may not be what sets "
            "them apart.",
            first=first.name,
            second=second.name,
        )
        for first, second in combinations(pins, 2)
        if _differ_in_algorithm_and_pruning(first.setup.recipe.tree, second.setup.recipe.tree)
    ]
    if tuned := [pin.name for pin in pins if pin.is_tuned_on_test]:
        messages.append(
            msg("The test rows have helped to prune {runs:q}, so they favour it over other runs.", runs=tuned)
        )
    return messages
