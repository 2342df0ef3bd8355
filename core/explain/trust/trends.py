"""Does the tree move in a sensible direction?"""

from collections.abc import Mapping

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.learners.trends.directions import Direction, directions
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.support.lazy import kept_with

_MOST_LEAVES_CHECKED = 2_000
_MOST_LEAVES_FOR_AN_OFFER = 64  # The offer to set a trend is worked out after every edit.


def trend_figure_name(model: FittedModel) -> Message:
    """Name the figure that a trend is about."""
    if model.is_regression:
        return msg("the predicted {target:q}", target=model.target.name)
    if model.positive is None:
        return msg("the probability of the class of interest")
    return msg("the probability of {label:q}", label=model.shown(model.positive))


def _why_not_checked(model: FittedModel) -> Message | None:
    if len(model.classes) == 1:
        return msg("There is only one class, so the prediction cannot move.")
    if model.classes and model.positive is None:
        return msg(
            "This was not checked. With more than two classes, choose the class of interest whose "
            "probability is to be followed."
        )
    if model.tree.n_leaves > _MOST_LEAVES_CHECKED:
        return msg(
            "This was not checked, because the tree has over {most} leaves.", most=_MOST_LEAVES_CHECKED
        )
    return None


def _directions(fit: TrainingResult) -> dict[str, Direction]:
    return kept_with(fit, "directions", lambda: directions(fit.model, fit.dataset))


def suggested_trend(fit: TrainingResult, name: str) -> str | None:
    """Suggest a trend, "rises" or "falls", for a column with which the prediction goes both up and down.

    Give None if it does not, if the tree is too large to check, or if the algorithm cannot keep a trend.
    """
    can_keep = ALGORITHMS[fit.recipe.tree.algorithm].keeps_trends
    if not can_keep or fit.model.tree.n_leaves > _MOST_LEAVES_FOR_AN_OFFER or _why_not_checked(fit.model):
        return None
    direction = _directions(fit).get(name)
    if direction is None or not direction.zigzags:
        return None
    return "rises" if direction.mostly_rises else "falls"


def _findings(fit: TrainingResult, by_column: Mapping[str, Direction]) -> list[Message]:
    """Say with which columns the prediction zigzags, only rises and only falls."""
    figure = trend_figure_name(fit.model)
    zigzags = [name for name, direction in by_column.items() if direction.zigzags]
    rising = [name for name, direction in by_column.items() if direction.rises and not direction.falls]
    falling = [name for name, direction in by_column.items() if direction.falls and not direction.rises]
    findings = []
    if zigzags:
        findings.append(
            msg(
                "With all else the same, {what} goes both up and down with {columns:q}.",
                what=figure,
                columns=zigzags,
            )
        )
        if ALGORITHMS[fit.recipe.tree.algorithm].keeps_trends:
            advice = msg("If it should not, open that column on Prepare, and set its trend.")
        else:
            advice = msg("If it should not, choose CART or Compact, and set that column's trend on Prepare.")
        findings.append(advice)
    else:
        findings.append(
            msg("Every ordered column in the tree was checked, and {what} zigzags with none.", what=figure)
        )
    if rising:
        findings.append(msg("It only rises with {columns:q}.", columns=rising))
    if falling:
        findings.append(msg("It only falls with {columns:q}.", columns=falling))
    return findings


def _kept_trend_sentence(figure: Message, name: str, trend: str) -> Message:
    if trend == "rises":
        return msg(
            "The tree was grown so that {what} never falls as {column:q} grows.", what=figure, column=name
        )
    return msg("The tree was grown so that {what} never rises as {column:q} grows.", what=figure, column=name)


def kept_trends(fit: TrainingResult) -> list[Message]:
    """Say which trends the tree was made to keep."""
    trends = fit.learner.trends if isinstance(fit.learner, TrendLearner) else {}
    return [_kept_trend_sentence(trend_figure_name(fit.model), name, trend) for name, trend in trends.items()]


def zigzags_found(fit: TrainingResult) -> Message | None:
    """If the prediction goes both up and down with a column, say so without advice."""
    if _why_not_checked(fit.model):
        return None
    zigzags = [name for name, direction in _directions(fit).items() if direction.zigzags]
    found = msg(
        "With the other columns held fixed, {what} does not always move in one direction with {columns:q}.",
        what=trend_figure_name(fit.model),
        columns=zigzags,
    )
    return found if zigzags else None


def about_trends(fit: TrainingResult) -> Message:
    """Say which trends are set, and how the prediction moves with each ordered column."""
    is_ordered = fit.dataset.data.codes.is_ordered
    if not any(is_ordered[column] for column in fit.model.tree.tested_columns):
        findings = [msg("The tree tests no number, date or ordered category, so there is nothing to check.")]
    elif reason := _why_not_checked(fit.model):
        findings = [reason]
    else:
        findings = _findings(fit, _directions(fit))
    return sentences(*kept_trends(fit), *findings)
