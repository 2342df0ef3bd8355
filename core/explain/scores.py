"""Scores in sentences. Each says which rows it counts."""

import math

from gainly.core.evaluation.metrics import accuracy_interval, confusion, kappa
from gainly.core.evaluation.scored import Predictions
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.rows import KeptRows
from gainly.core.support.messages import Message, msg, plural, rows_phrase, sentences


def headline(model: FittedModel, scored: Predictions, is_unseen: bool) -> Message:
    """What the tree predicts, and how well."""
    figures = msg(
        "The tree predicts {target:q} correctly for {accuracy:.1%} of {rows}; "
        "always guessing the commonest class gets {baseline:.1%}.",
        target=model.target.name,
        accuracy=scored.accuracy,
        rows=scored.source,
        baseline=scored.baseline,
    )
    return sentences(
        figures, None if is_unseen else msg("It has seen these rows, so new ones will be harder.")
    )


def repeats_note(scored: Predictions) -> Message | None:
    if scored.repeats == 1:
        return None
    return msg(
        "Each of the {rows} rows was predicted {repeats} times, so the counts add up to {total} predictions.",
        rows=scored.total // scored.repeats,
        repeats=scored.repeats,
        total=scored.total,
    )


def accuracy_in_full(scored: Predictions) -> Message:
    (low, high), agreement = accuracy_interval(scored), kappa(confusion(scored))
    accuracy = msg(
        "On {rows}: {correct} of {total} right, or {accuracy:.1%} (95% interval {low:.1%} to {high:.1%}).",
        rows=scored.source,
        correct=scored.correct,
        total=scored.total,
        accuracy=scored.accuracy,
        low=low,
        high=high,
    )
    beyond_chance = msg("Kappa, the agreement beyond chance, is {kappa:.3f}.", kappa=agreement)
    return sentences(accuracy, repeats_note(scored), None if math.isnan(agreement) else beyond_chance)


def grown_on(fit: TrainingResult) -> Message:
    """The rows that the tree's nodes count."""
    if not len(fit.validation):
        return plural(
            "The nodes count the {count} training row.",
            "The nodes count the {count} training rows.",
            len(fit.growing),
        )
    return msg(
        "The nodes count the {grown} that the tree was grown on, and not the {held} kept for validation.",
        grown=rows_phrase(len(fit.growing)),
        held=rows_phrase(len(fit.validation)),
    )


def importance_note(model: FittedModel) -> Message:
    return msg(
        "Each column's share of the {impurity} that the splits remove "
        "from the {rows} that the tree was grown on.",
        impurity=model.tree.target.criterion.impurity.name,
        rows=rows_phrase(model.tree.weight[0]),
    )


def tally(file: str, kept: KeptRows) -> Message:
    """The rows of a file that are in use, and what the row rules removed."""
    removed = {
        plural("{count} duplicate", "{count} duplicates", kept.duplicates): kept.duplicates,
        msg("{count} without a class", count=kept.without_target): kept.without_target,
        msg("{count} with missing values", count=kept.incomplete): kept.incomplete,
    }
    rows, reasons = rows_phrase(len(kept.rows)), [reason for reason, count in removed.items() if count]
    if not reasons:
        return msg("{file} has {rows} in use.", file=file, rows=rows)
    return msg("{file} has {rows} in use, after removing {removed}.", file=file, rows=rows, removed=reasons)
