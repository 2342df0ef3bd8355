"""Would a larger model do much better?"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.assessing.gap import missed_column, score_without_trends
from gainly.core.evaluation.assessing.split_tests import SIGNIFICANT
from gainly.core.evaluation.assessing.yardsticks import NAMES, Yardstick
from gainly.core.evaluation.intervals import interval, paired_t
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.support.cache import NO_CACHE, StageCache


class Measured(NamedTuple):
    name: Message
    score: float
    low: float
    high: float


def _guessing(test: Scored) -> float:
    """The score of always giving the same answer."""
    if not isinstance(test, Predictions):
        return test.baseline.rmse
    judged = test.judged()
    root = test.model.unweighted_statistics[0]
    shares = np.tile(np.pad(root / root.sum(), (0, len(test.labels) - len(root))), (len(test.rows), 1))
    same = judged._replace(predicted=np.full(len(test.rows), int(test.model.guess)), shares=lambda: shares)
    return test.metric.estimate(same).value


def on_one_scale(result: Run, yardsticks: Mapping[str, Yardstick]) -> list[Measured]:
    assert result.test
    others = [(NAMES[kind], found.scored(result)) for kind, found in yardsticks.items()]
    lines = [
        Measured(name, test.score, *interval(test))
        for name, test in [(msg("this tree"), result.test), *others]
    ]
    return [Measured(msg("always guessing"), _guessing(result.test), math.nan, math.nan), *lines]


def _best(result: Run, yardsticks: Mapping[str, Yardstick]) -> tuple[str, Scored]:
    scored = {kind: found.scored(result) for kind, found in yardsticks.items()}
    return max(scored.items(), key=lambda item: item[1].metric.sign * item[1].score)


def yardstick_line(result: Run, yardsticks: Mapping[str, Yardstick]) -> Message:
    """One line for the top of the page."""
    assert result.test
    kind, best = _best(result, yardsticks)
    write = result.test.metric.write
    low, high = map(write, interval(result.test))
    return msg(
        "The tree's 95% interval is {low} to {high}. On the same rows, {other} gets {score}.",
        low=low,
        high=high,
        other=NAMES[kind],
        score=write(best.score),
    )


def _advice(result: Run, yardsticks: Mapping[str, Yardstick], cache: StageCache) -> Message:
    """Say what could close the gap to the larger models."""
    assert result.test
    trends = list(result.fit.learner.trends) if isinstance(result.fit.learner, TrendLearner) else []
    if trends and (free := score_without_trends(result, cache)):
        lead, p_value, _ = paired_t(free, result.test, result.recipe)
        if lead > 0 and p_value < SIGNIFICANT:
            return msg(
                "The trend in {columns:q} holds the tree back: without it, the same settings get {score}. "
                "Keep the trend only if it is worth that.",
                columns=trends,
                score=free.metric.write(free.score),
            )
    if (name := missed_column(result, yardsticks)) is None:
        return msg("Try more leaves, or finer bins if you have made any.")
    missed = msg("Boosting leans on {column:q}, which this tree leaves out.", column=name)
    if trends:  # A forced split could be refused.
        return sentences(missed, msg("Try more leaves. A trend may also bar a split on it."))
    return sentences(missed, msg("Try more leaves, or force a split on it."))


def about_yardsticks(
    result: Run, yardsticks: Mapping[str, Yardstick], cache: StageCache = NO_CACHE
) -> Message:
    if not (result.test and yardsticks):
        return msg("To compare the tree with a forest and boosting, hold rows out or give a test table.")
    kind, best = _best(result, yardsticks)
    write = result.test.metric.write
    lead, p_value, _ = paired_t(best, result.test, result.recipe)
    scores = msg(
        "On {rows}, this tree's {measure} is {score}, and that of {other} is {best}.",
        rows=result.test.source,
        measure=result.test.metric.name,
        score=write(result.test.score),
        other=NAMES[kind],
        best=write(best.score),
    )
    sampled = yardsticks[kind].sampled
    note = msg("The larger models learned from a sample of {count} rows.", count=sampled) if sampled else None
    if not (lead > 0 and p_value < SIGNIFICANT):
        return sentences(
            scores, msg("These rows do not show that the larger model is better by more than noise."), note
        )
    gap = msg("The gap is more than noise.")
    return sentences(scores, gap, _advice(result, yardsticks, cache), note)
