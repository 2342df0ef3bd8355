"""Would a larger model do much better?"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.assessing.gap import missed_column, score_without_trends
from gainly.core.evaluation.assessing.split_tests import SIGNIFICANT
from gainly.core.evaluation.assessing.yardsticks import USUAL_SIZES, Yardstick
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.intervals import interval, paired_t
from gainly.core.evaluation.metrics import SPECIFICITY
from gainly.core.evaluation.overfitting import overfitting
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.recipe.purposes import purpose_of
from gainly.core.support.cache import NO_CACHE, StageCache


class ScoreWithInterval(NamedTuple):
    """A model's score on the test rows, with the ends of its 95% interval, or NaN without one."""

    name: Message
    score: float
    low: float
    high: float


def _score_of_guessing(test: Scored) -> float:
    """The score of always giving the same answer or, beside a rule, of flagging as many cases by chance."""
    if not isinstance(test, Predictions):
        return test.baseline.rmse
    if test.metric is SPECIFICITY:  # Clearing rows at random clears as large a share of the cases.
        return 1 - test.by_name()["sensitivity"]()
    judged = test.metric_inputs()
    root = test.model.unweighted_statistics[0]
    n_rows = len(test.rows)
    # Classes that only the test rows have get a share of 0.
    training_shares = np.pad(root / root.sum(), (0, len(test.labels) - len(root)))
    shares = np.tile(training_shares, (n_rows, 1))
    guessed = judged._replace(predicted=np.full(n_rows, int(test.model.guess)), shares=lambda: shares)
    return test.metric.estimate(guessed).value


def scores_to_chart(result: Run, yardsticks: Mapping[str, Yardstick]) -> list[ScoreWithInterval]:
    """List the test scores of always guessing, of the tree and of each yardstick, to be charted together."""
    assert result.test
    others = [(yardstick.name, yardstick.scored(result)) for yardstick in yardsticks.values()]
    lines = [
        ScoreWithInterval(name, test.score, *interval(test))
        for name, test in [(msg("this tree"), result.test), *others]
    ]
    guessing = msg("flagging at random") if result.recipe.sensitivity else msg("always guessing")
    return [
        ScoreWithInterval(guessing, _score_of_guessing(result.test), math.nan, math.nan),
        *lines,
    ]


def _best_yardstick(result: Run, yardsticks: Mapping[str, Yardstick]) -> tuple[str, Scored]:
    """Find the yardstick that scores best, and give its kind and its scored predictions."""
    scored = {kind: yardstick.scored(result) for kind, yardstick in yardsticks.items()}
    return max(scored.items(), key=lambda item: item[1].metric.sign * item[1].score)


def yardstick_line(result: Run, yardsticks: Mapping[str, Yardstick]) -> Message:
    """Set the tree's 95% interval beside the best yardstick's score, in one line for the top of the page."""
    assert result.test
    kind, best = _best_yardstick(result, yardsticks)
    write = result.test.metric.write
    if result.recipe.sensitivity:
        return msg(
            "Set to catch as many of the same cases, {other} clears {score:.0%} of the rest.",
            other=yardsticks[kind].name,
            score=best.score,
        )
    low, high = map(write, interval(result.test))
    figures = {"low": low, "high": high, "other": yardsticks[kind].name, "score": write(best.score)}
    if purpose_of(result.recipe) == "segments":
        return msg(
            "The 95% interval of its AUC is {low} to {high}. On the same rows, {other} gets {score}.",
            **figures,
        )
    return msg(
        "The tree's 95% interval is {low} to {high}. On the same rows, {other} gets {score}.", **figures
    )


def _advice(result: Run, yardsticks: Mapping[str, Yardstick], cache: StageCache) -> Message:
    """Say what could close the gap to the larger models."""
    assert result.test
    trends = list(result.fit.learner.trends) if isinstance(result.fit.learner, TrendLearner) else []
    without_trends = score_without_trends(result, cache) if trends else None
    if without_trends:
        advantage, p_value, _ = paired_t(without_trends, result.test, result.recipe)
        if advantage > 0 and p_value < SIGNIFICANT:
            return msg(
                "The trend in {columns:q} holds the tree back: without it, the same settings get {score}. "
                "Keep the trend only if it is worth that.",
                columns=trends,
                score=without_trends.metric.write(without_trends.score),
            )
    if overfitting(result):
        return msg("This tree overfits, so more leaves would not help.")
    name = missed_column(result, yardsticks)
    if name is None:
        return msg("Try more leaves, or finer bins if you have made any.")
    missed = msg("Boosting leans on {column:q}, which this tree leaves out.", column=name)
    if trends:  # A forced split could be refused.
        return sentences(missed, msg("Try more leaves. A trend may also bar a split on it."))
    return sentences(missed, msg("Try more leaves, or force a split on it."))


def _what_was_left_out(yardstick: Yardstick) -> Message | None:
    """Say how a yardstick was cut down to save time, if it was."""
    usual = USUAL_SIZES[yardstick.kind]
    is_forest = yardstick.kind == "forest"
    smaller = sampled = None
    if yardstick.size < usual and is_forest:
        smaller = msg(
            "To save time, the forest has {count} trees, and not {usual}.", count=yardstick.size, usual=usual
        )
    elif yardstick.size < usual:
        smaller = msg(
            "To save time, boosting has {count} rounds, and not {usual}.", count=yardstick.size, usual=usual
        )
    if yardstick.sampled and is_forest:
        sampled = msg("The forest learned from a sample of {count} rows.", count=yardstick.sampled)
    elif yardstick.sampled:
        sampled = msg("Boosting learned from a sample of {count} rows.", count=yardstick.sampled)
    return sentences(smaller, sampled) if smaller or sampled else None


def about_yardsticks(
    result: Run, yardsticks: Mapping[str, Yardstick], cache: StageCache = NO_CACHE, advises: bool = True
) -> Message:
    """Say whether the best larger model beats the tree by more than noise. If it `advises`, add a remedy."""
    if result.is_test_hidden:
        return TEST_IS_HIDDEN
    if not (result.test and yardsticks):
        return msg("To compare the tree with a forest and boosting, hold rows out or give a test table.")
    kind, best = _best_yardstick(result, yardsticks)
    write = result.test.metric.write
    rival = best
    matched = None
    handicap = None
    if result.recipe.sensitivity and (table := diagnostic_table(result.test)):
        # The sensitivities are matched on few cases, so the larger model must win with some to spare.
        rival = yardsticks[kind].scored(result, catching=table.sensitivity.high)
        matched = msg("The larger models are set to catch as many of these cases as the tree does.")
        handicap = msg(
            "But the tree's true sensitivity could be as high as {share:.1%}, and there the larger model has "
            "a specificity of {score}.",
            share=table.sensitivity.high,
            score=write(rival.score),
        )
    advantage, p_value, _ = paired_t(rival, result.test, result.recipe)
    scores = msg(
        "On {rows}, this tree's {measure} is {score}, and that of {other} is {best}.",
        rows=result.test.source,
        measure=result.test.metric.name,
        score=write(result.test.score),
        other=yardsticks[kind].name,
        best=write(best.score),
    )
    scores = sentences(scores, matched)
    left_out = list(filter(None, map(_what_was_left_out, yardsticks.values())))
    note = sentences(*left_out) if left_out else None
    if not (advantage > 0 and p_value < SIGNIFICANT):
        if best.metric.sign * (best.score - result.test.score) <= 0:
            return sentences(scores, msg("The larger model does no better."), note)
        unproven = msg("These rows do not show that the larger model is better by more than noise.")
        return sentences(scores, handicap, unproven, note)
    gap = msg("The gap is more than noise.")
    return sentences(scores, gap, _advice(result, yardsticks, cache) if advises else None, note)
