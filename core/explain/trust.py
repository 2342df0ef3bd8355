"""An assessment in plain sentences."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.assessing.split_tests import SIGNIFICANT, SplitTest, SplitTests
from gainly.core.evaluation.assessing.stability import SHARE_DRAWN, Stability, question_at
from gainly.core.evaluation.assessing.yardsticks import NAMES, Yardstick
from gainly.core.evaluation.intervals import interval, paired_t
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.i18n.messages import Message, joined, msg, plural, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.learners.trends.growing import zigzag
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, table_for
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.values.numbers import percent

_STABLE, _ALIKE, _LEANS = 0.8, 0.9, 0.05  # shares of the trees, of the rows, and of boosting's gain
_MOST_LEAVES_EXAMINED = 64
QUESTIONS = {
    "yardstick": msg("Would a larger model do much better?"),
    "stability": msg("Would other rows give another tree?"),
    "splits": msg("Are the splits real?"),
    "trends": msg("Does the tree move in a sensible direction?"),
}


class Measured(NamedTuple):
    name: Message
    score: float
    low: float
    high: float


def _guessing(test: Scored) -> float:
    """The score of always giving the same answer."""
    if not isinstance(test, Predictions):
        return test.baseline.rmse
    judged, root = test.judged(), test.model.unweighted_statistics[0]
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
    (kind, best), write = _best(result, yardsticks), result.test.metric.write
    low, high = map(write, interval(result.test))
    return msg(
        "The tree's 95% interval is {low} to {high}. On the same rows, {other} gets {score}.",
        low=low,
        high=high,
        other=NAMES[kind],
        score=write(best.score),
    )


def about_yardsticks(result: Run, yardsticks: Mapping[str, Yardstick]) -> Message:
    if not (result.test and yardsticks):
        return msg("To compare the tree with a forest and boosting, hold rows out or give a test table.")
    (kind, best), write = _best(result, yardsticks), result.test.metric.write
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
    tested = {feature.name for feature in result.model.tested_features}
    leans_on = {
        name: share for found in yardsticks.values() for name, share in found.leans_on.items() if share
    }
    unused = [name for name in sorted(leans_on, key=leans_on.__getitem__, reverse=True) if name not in tested]
    advice = msg("Try more leaves, or finer bins if you have made any.")
    if unused and leans_on[unused[0]] >= _LEANS:
        advice = msg(
            "Boosting leans on {column:q}, which this tree leaves out. Try more leaves, or force a split "
            "on it.",
            column=unused[0],
        )
    return sentences(scores, msg("The gap is more than noise."), advice, note)


def about_the_root(found: Stability) -> Message | None:
    if (name := question_at(found.model, 0)) is None:
        return None
    if found.roots.get(name, 0) >= _STABLE:
        return msg("The first question is stable.")
    return msg("The first question could easily have been another.")


def about_stability(found: Stability) -> Message:
    name = question_at(found.model, 0)
    method = msg(
        "The same settings were fitted {count} times, each on another {share:.0%} of the training rows.",
        count=len(found.others),
        share=SHARE_DRAWN,
    )
    root = (
        msg(
            "{share:.0%} of those trees begin with {column:q} too.",
            share=found.roots.get(name, 0),
            column=name,
        )
        if name
        else None
    )
    agreement = (
        msg("They predict as this tree does for {share:.0%} of the rows.", share=found.agreement)
        if found.model.classes
        else msg(
            "Their predictions have a correlation of {value:.2f} with this tree's.", value=found.agreement
        )
    )
    used = [found.columns.get(feature.name, 0) for feature in found.model.tested_features]
    if found.agreement < _ALIKE:
        meaning = msg("So other rows would change many predictions. Do not lean on any single one.")
    elif min([*used, found.roots.get(name or "", 1)]) < _STABLE:
        meaning = msg(
            "So the trees look different but predict alike: trust the predictions more than the choice of "
            "columns."
        )
    else:
        meaning = msg("So other rows would give much the same tree.")
    return sentences(method, root, agreement, meaning)


def about_a_question(found: Stability, node: int) -> Message:
    shares, name = dict(found.questions_at(node)), question_at(found.model, node) or ""
    back = msg(
        "This question comes back here in {share:.0%} of the resampled trees.", share=shares.pop(name, 0)
    )
    rival = next(iter(shares), None)
    return sentences(
        back,
        msg("{column:q} takes its place in {share:.0%}.", column=rival, share=shares[rival])
        if rival
        else None,
    )


def about_a_row(found: Stability, model: FittedModel, cells: Mapping[str, str]) -> Message:
    frame = pd.DataFrame(dict(cells), index=[0], dtype=object)
    table = table_for(model, frame, [*model.features, *model.inputs_of(model.features)])
    theirs, ours = found.predictions_for(table), predict(model, table).routes.predicted[0]
    note = msg("Where they ask about other columns, the example's values count.")
    if model.classes:
        count = theirs.count(model.classes[ours])
        return sentences(
            msg("{count} of the {trees} resampled trees agree.", count=count, trees=len(theirs)), note
        )
    low, high = (model.shown(end) for end in np.quantile(np.array(theirs, float), [0.1, 0.9]))
    return sentences(
        msg("Four in five resampled trees predict from {low} to {high}.", low=low, high=high), note
    )


def about_splits(tests: SplitTests) -> Message:
    verdicts = [test.holds for test in tests.by_node.values()]
    if not verdicts:
        return msg("The tree has no split to test.")
    if tests.source is None:
        return msg("The table has too few rows to test the splits.")
    counts = msg(
        "On {rows}, {holding} of the {count} splits hold, {failing} could be noise, and {unknown} cannot "
        "be judged.",
        rows=tests.source,
        count=len(verdicts),
        holding=verdicts.count(True),
        failing=verdicts.count(False),
        unknown=verdicts.count(None),
    )
    proxy = msg(
        "This tree has learned from every row, so a second one was grown without those rows. "
        "Only the splits that it shares with this tree were tested."
    )
    return sentences(counts, proxy if tests.is_by_proxy else None)


def about_a_split(model: FittedModel, test: SplitTest) -> Message:
    if test.p is None:
        return msg("Too few unseen rows reach this split to say whether it holds.")
    chance = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    verdict = (
        msg("This split holds on unseen rows ({chance}).", chance=chance)
        if test.holds
        else msg("On unseen rows, this split could be noise ({chance}).", chance=chance)
    )

    def write(value: float) -> object:
        return (
            percent(value) if test.label is not None else model.shown(value) if math.isfinite(value) else "?"
        )

    rates = [
        plural(
            "{label}: {value} of {count} row ({low} to {high})",
            "{label}: {value} of {count} rows ({low} to {high})",
            branch.rows,
            label=branch.label,
            value=write(branch.value),
            low=write(branch.low),
            high=write(branch.high),
        )
        for branch in test.branches
    ]
    what = msg("mean") if test.label is None else msg("rate of {label:q}", label=model.shown(test.label))
    return sentences(
        verdict,
        msg(
            "The {what} by branch, with 95% intervals, is {rates}.", what=what, rates=joined(rates, msg("; "))
        ),
    )


def zigzag_in(fit: TrainingResult, name: str) -> str | None:
    """The trend to offer for a column in which the tree goes both up and down, if it does."""
    model, names = fit.model, [feature.name for feature in fit.model.features]
    is_examined = (
        ALGORITHMS[fit.recipe.tree.algorithm].is_two_way and model.tree.n_leaves <= _MOST_LEAVES_EXAMINED
    )
    if not is_examined or name not in names or (model.classes and model.positive is None):
        return None
    if (
        column := names.index(name)
    ) not in model.tree.tested_columns or not fit.dataset.data.codes.is_ordered[column]:
        return None
    return {1: "rises", -1: "falls"}.get(zigzag(fit.dataset, fit.growing, model.tree, column, model.positive))


def about_trends(fit: TrainingResult) -> Message:
    trends = fit.learner.trends if isinstance(fit.learner, TrendLearner) else {}
    said = [
        msg("For every row, the prediction never falls as {column:q} grows.", column=name)
        if trend == "rises"
        else msg("For every row, the prediction never rises as {column:q} grows.", column=name)
        for name, trend in trends.items()
    ]
    if (positive := fit.model.positive) is not None and said:
        said.append(
            msg("The prediction here is the probability of {label:q}.", label=fit.model.shown(positive))
        )
    if names := [feature.name for feature in fit.model.tested_features if zigzag_in(fit, feature.name)]:
        said.append(
            msg(
                "The prediction goes both up and down with {columns:q}. If it should not, open that column "
                "on Prepare, and set its trend.",
                columns=names,
            )
        )
    return sentences(*said) if said else msg("No trend is set. You can set one in a column's panel.")


def review(found: Assessment) -> list[tuple[Message, Message]]:
    """A reviewer's questions, each with its answer."""
    lines = []
    if {*NAMES} & {*found.parts}:
        lines.append((QUESTIONS["yardstick"], about_yardsticks(found.run, found.yardsticks)))
    if found.stability:
        lines.append((QUESTIONS["stability"], about_stability(found.stability)))
    elif "stability" in found.parts:
        lines.append(
            (
                QUESTIONS["stability"],
                msg("This has not been tested. Resample the rows on Evaluate, under Trust."),
            )
        )
    if found.splits:
        lines.append((QUESTIONS["splits"], about_splits(found.splits)))
    return [*lines, (QUESTIONS["trends"], about_trends(found.run.fit))]
