"""Scores in sentences. Each says which rows it counts."""

import math

import numpy as np
import pandas as pd

from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.diagnostics import confusion, kappa, rare_class, rates
from gainly.core.evaluation.intervals import accuracy_interval, interval
from gainly.core.evaluation.metrics import ACCURACY, METRICS, NO_RANKING, SENSITIVITY, SPECIFICITY, Metric
from gainly.core.evaluation.run import TUNED_ON_TEST
from gainly.core.evaluation.scored import NumberPredictions, Predictions, Scored
from gainly.core.explain.segments import segments
from gainly.core.i18n.messages import Message, msg, plural, rows_phrase, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.filters import filter_note, marked_if_filtered
from gainly.core.preparing.rows import KeptRows
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import Recipe, Sensitivity
from gainly.core.support.lazy import kept_with
from gainly.core.values.numbers import exact_percent, percent


def _metric_sentence(model: FittedModel, scored: Predictions) -> Message:
    """Say how well the tree predicts classes, by a metric other than accuracy."""
    if math.isnan(scored.score) and scored.leaves_one_out:
        return NO_RANKING
    figures = {"value": scored.metric.write(scored.score), "rows": scored.source}
    if scored.metric is METRICS["auc"] and model.positive is not None:
        return msg(
            "The tree ranks rows by their chance of {target:q} being {label:q}, "
            "with an AUC of {value} on {rows}; "
            "guessing gives 0.5.",
            target=model.target.title,
            label=model.shown(model.positive),
            **figures,
        )
    return msg(
        "The tree predicts {target:q}. Its {measure} is {value} on {rows}.",
        target=model.target.title,
        measure=scored.metric.name,
        **figures,
    )


def _catching_sentence(
    model: FittedModel, scored: Predictions, wanted: Sensitivity, is_unseen: bool
) -> Message:
    """Say what share of the cases a rule catches, and of the other rows clears."""
    table = diagnostic_table(scored)
    label = model.shown_class(wanted.label)
    if table is None or math.isnan(table.sensitivity.value):
        return msg(
            "There is no {label:q} among {rows}, so they cannot show what the rule catches.",
            label=label,
            rows=scored.source,
        )
    caught = table.sensitivity
    figures = {
        "rows": scored.source,
        "label": label,
        "share": caught.value,
        "low": caught.low,
        "high": caught.high,
    }
    if math.isnan(table.specificity.value):
        return msg(
            "On {rows}, the rule catches {share:.0%} of {label:q} ({low:.0%} to {high:.0%}).", **figures
        )
    sentence = msg(
        "On {rows}, the rule catches {share:.0%} of {label:q} ({low:.0%} to {high:.0%}), "
        "and clears {cleared:.0%} of the rest.",
        cleared=table.specificity.value,
        **figures,
    )
    short = msg("That falls short of the target of {target}.", target=exact_percent(wanted.at_least))
    return sentences(sentence, short if is_unseen and caught.high < wanted.at_least else None)


def _segments_sentence(model: FittedModel, scored: Predictions, is_unseen: bool) -> Message:
    """Say how far the rate of the class of interest runs over the leaves, and whether that holds."""
    segmentation = segments(model, scored if is_unseen else None)
    table = segmentation.table
    rates = table["rate"].to_numpy()
    figures = {
        "label": model.shown(segmentation.label or 0),
        "overall": percent(segmentation.overall[0]),
        "rows": marked_if_filtered(msg("the training rows"), model.recipe),
    }
    if len(table) == 1:
        return msg("The tree finds no segments: {label:q} is {overall} of {rows}.", **figures)
    in_training = msg(
        "In {rows}, {label:q} runs from {low} to {high} over {count} segments; it is {overall} overall.",
        low=percent(rates[-1]),
        high=percent(rates[0]),
        count=len(table),
        **figures,
    )
    if not is_unseen:
        return in_training
    if segmentation.in_test is None or np.isnan(segmentation.in_test.values[[0, -1]]).any():
        return sentences(in_training, _metric_sentence(model, scored))
    in_test = msg(
        "On {rows}, those two segments have {low} and {high}.",
        rows=scored.source,
        low=percent(segmentation.in_test.values[-1]),
        high=percent(segmentation.in_test.values[0]),
    )
    return sentences(in_training, in_test)


def _main_score_sentence(model: FittedModel, scored: Scored, is_unseen: bool) -> Message:
    if isinstance(scored, NumberPredictions):
        return msg(
            "The tree predicts {target:q} with a typical error (RMSE) of {rmse:s} on {rows}; "
            "always guessing the mean gives {baseline:s}.",
            target=model.target.title,
            rmse=scored.errors.rmse,
            rows=scored.source,
            baseline=scored.baseline.rmse,
        )
    if model.recipe.sensitivity:
        return _catching_sentence(model, scored, model.recipe.sensitivity, is_unseen)
    if purpose_of(model.recipe) == "segments" and model.positive is not None:
        return kept_with(
            scored, ("segments sentence", is_unseen), lambda: _segments_sentence(model, scored, is_unseen)
        )
    if scored.metric is not ACCURACY:
        return _metric_sentence(model, scored)
    rare = rare_class(scored)
    if rare is not None:
        common = 1 - rare
        return msg(
            "The tree finds {recall:.0%} of the rare class {label:q} in {rows}. Accuracy misleads here: "
            "never predicting it would get {baseline:.1%}.",
            recall=rates(scored, rare).recall,
            label=model.shown_class(scored.labels[rare]),
            rows=scored.source,
            baseline=scored.sum_of(scored.actual == common) / scored.total,
        )
    return msg(
        "The tree predicts {target:q} correctly for {accuracy:.1%} of {rows}; "
        "always guessing the commonest class gets {baseline:.1%}.",
        target=model.target.title,
        accuracy=scored.accuracy,
        rows=scored.source,
        baseline=scored.baseline,
    )


def headline(model: FittedModel, scored: Scored, is_unseen: bool, is_tuned_on_test: bool) -> Message:
    """Say what the tree predicts, and how well, with a warning where the score flatters it.

    `is_unseen` says that the tree did not learn from the scored rows.
    """
    return sentences(
        _main_score_sentence(model, scored, is_unseen),
        None if is_unseen else msg("It has seen these rows, so new ones will be harder."),
        TUNED_ON_TEST if is_unseen and is_tuned_on_test else None,
    )


def repeats_note(scored: Scored) -> Message | None:
    """Explain why the counts exceed the rows when each row was predicted several times. Else give None."""
    if scored.repeats == 1:
        return None
    return msg(
        "Each of the {rows} rows was predicted {repeats} times, "
        "so the counts add up to {total:w} predictions.",
        rows=len(scored.rows) // scored.repeats,
        repeats=scored.repeats,
        total=scored.total,
    )


def _errors_in_full(scored: NumberPredictions) -> Message:
    errors = scored.errors
    low, high = interval(scored)
    figures = msg(
        "On {rows}: RMSE {rmse:s} and MAE {mae:s}.", rows=scored.source, rmse=errors.rmse, mae=errors.mae
    )
    rmse_interval = None
    if not math.isnan(low):
        rmse_interval = msg("The 95% interval of the RMSE is {low:s} to {high:s}.", low=low, high=high)
    explained = None
    if not math.isnan(errors.r2):
        explained = msg("R², the share of the variance that the tree explains, is {r2:.3f}.", r2=errors.r2)
    return sentences(figures, rmse_interval, interval_basis_note(scored), explained)


def _with_its_interval(metric: Metric, value: float, low: float, high: float) -> Message:
    return msg(
        "The {measure} is {value} (95% interval {low} to {high}).",
        measure=metric.name,
        value=metric.write(value),
        low=metric.write(low),
        high=metric.write(high),
    )


def _chosen_metric_in_full(scored: Predictions) -> Message | None:
    """Give the score by the recipe's metric, with its interval. If that metric is accuracy, give None."""
    if scored.metric is ACCURACY:
        return None
    if math.isnan(scored.score) and scored.leaves_one_out:
        return NO_RANKING
    return _with_its_interval(scored.metric, scored.score, *interval(scored))


def _rule_in_full(scored: Predictions) -> Message | None:
    """Give a rule's sensitivity and specificity with their intervals. For any other tree, give None."""
    table = diagnostic_table(scored) if scored.model.recipe.sensitivity else None
    if table is None:
        return None
    figures = ((SENSITIVITY, table.sensitivity), (SPECIFICITY, table.specificity))
    return sentences(*(_with_its_interval(metric, *figure[:3]) for metric, figure in figures))


def score_in_full(scored: Scored) -> Message:
    """Report the scores in a paragraph, with their 95% intervals."""
    if isinstance(scored, NumberPredictions):
        return _errors_in_full(scored)
    low, high = accuracy_interval(scored)
    agreement = kappa(confusion(scored))
    accuracy = msg(
        "On {rows}: {correct:w} of {total:w} right, or {accuracy:.1%} (95% interval {low:.1%} "
        "to {high:.1%}).",
        rows=scored.source,
        correct=scored.correct,
        total=scored.total,
        accuracy=scored.accuracy,
        low=low,
        high=high,
    )
    cost = None if scored.cost is None else msg("The total cost is {cost:s}.", cost=scored.cost)
    beyond_chance = None
    if not math.isnan(agreement):
        beyond_chance = msg("Kappa, the agreement beyond chance, is {kappa:.3f}.", kappa=agreement)
    if of_a_rule := _rule_in_full(scored):  # Accuracy and kappa would misjudge it.
        rows = msg("The figures count {rows}.", rows=scored.source)
        return sentences(of_a_rule, rows, interval_basis_note(scored), cost, repeats_note(scored))
    return sentences(
        accuracy,
        _chosen_metric_in_full(scored),
        interval_basis_note(scored),
        cost,
        repeats_note(scored),
        beyond_chance,
    )


def interval_basis_note(scored: Scored) -> Message | None:
    """Say how the interval counts grouped or weighted rows. For ordinary rows, give None."""
    sample = scored.sample
    name = scored.model.recipe.evaluate.group_by
    if sample.groups is not None and name is None:
        return msg("The interval takes equal rows as one draw.")
    if sample.groups is not None:
        return msg("The interval takes the rows of one {column:q} as one draw.", column=name)
    if scored.weights is None or sample.are_counts:
        return None
    return msg("The interval goes by the effective number of rows, {count}.", count=round(sample.n_rows))


def empty_leaves_note(model: FittedModel) -> Message | None:
    note = plural(
        "{count} of the {leaves} leaves is empty: no training row reaches it, and the drawing hides it.",
        "{count} of the {leaves} leaves are empty: no training row reaches them, and the drawing hides them.",
        model.tree.n_empty_leaves,
        leaves=model.tree.n_leaves,
    )
    return note if model.tree.n_empty_leaves else None


def training_rows_note(count: int) -> Message:
    return plural(
        "The nodes count the {count} training row.", "The nodes count the {count} training rows.", count
    )


def rows_counted_note(fit: TrainingResult) -> Message:
    """Say which rows the figures on the tree's nodes count."""
    rows = training_rows_note(len(fit.growing))
    if len(fit.validation):
        rows = msg(
            "The nodes count the {grown} that the tree was grown on, and not the {held} kept for validation.",
            grown=rows_phrase(len(fit.growing)),
            held=rows_phrase(len(fit.validation)),
        )
    return sentences(rows, filter_note(fit.recipe), weights_note(fit.recipe))


def weights_note(recipe: Recipe) -> Message | None:
    """Say what the weights of rows and of classes do to the figures on the tree's nodes."""
    if recipe.weight is None and not recipe.class_weights:
        return None
    of_rows = msg("Percentages are weighted, and counts of rows are not.")
    if recipe.is_regression:
        of_rows = msg("Means are weighted, and counts of rows are not.")
    of_classes = msg("The class weights decide the predictions, but change no figure here.")
    return sentences(
        of_rows if recipe.weight is not None else None, of_classes if recipe.class_weights else None
    )


def errors_table(scored: NumberPredictions) -> pd.DataFrame:
    lines = {msg("this tree"): scored.errors, msg("always guessing the mean"): scored.baseline}
    return pd.DataFrame(
        [(name, *errors) for name, errors in lines.items()], columns=["predictor", "RMSE", "MAE", "R²"]
    )


def importance_note(model: FittedModel) -> Message:
    return msg(
        "Each column's share of the {impurity} that the splits remove "
        "from the {rows} that the tree was grown on.",
        impurity=model.tree.target.criterion.impurity.name,
        rows=marked_if_filtered(rows_phrase(model.n_rows_at(0)), model.recipe),
    )


def rows_in_use_note(file: str, kept: KeptRows) -> Message:
    """Say how many rows of a file are in use, and how many the row rules removed."""
    removed = {
        msg("{count} by the filter", count=kept.filtered_out): kept.filtered_out,
        plural("{count} duplicate", "{count} duplicates", kept.duplicates): kept.duplicates,
        msg("{count} of weight 0", count=kept.weightless): kept.weightless,
        msg("{count} without a target", count=kept.without_target): kept.without_target,
        msg("{count} with missing values", count=kept.incomplete): kept.incomplete,
    }
    rows = rows_phrase(len(kept.rows))
    reasons = [reason for reason, count in removed.items() if count]
    if not reasons:
        return msg("{file} has {rows} in use.", file=file, rows=rows)
    return msg("{file} has {rows} in use, after removing {removed}.", file=file, rows=rows, removed=reasons)


def score_line(part: Message, scored: Scored) -> Message:
    """Write the scores as one line for the command line. `part` names the rows, and starts the line."""
    if isinstance(scored, NumberPredictions):
        rmse, mae, r2 = scored.errors
        return msg(
            "{part}: RMSE {rmse:.6g}, MAE {mae:.6g}, R² {r2}, RMSE of the mean {baseline:.6g}, on {rows}",
            part=part,
            rmse=rmse,
            mae=mae,
            r2=msg("undefined (the target is constant)") if math.isnan(r2) else f"{r2:.4f}",
            baseline=scored.baseline.rmse,
            rows=scored.source,
        )
    line = msg(
        "{part}: {correct:w} of {total:w} right ({accuracy:.1%}), majority baseline {baseline:.1%}, "
        "on {rows}",
        part=part,
        correct=scored.correct,
        total=scored.total,
        accuracy=scored.accuracy,
        baseline=scored.baseline,
        rows=scored.source,
    )
    if scored.model.recipe.sensitivity:
        caught = SENSITIVITY.write(SENSITIVITY.estimate(scored.metric_inputs()).value)
        line = msg("{scores}; {measure} {value}", scores=line, measure=SENSITIVITY.name, value=caught)
    if scored.metric is not ACCURACY:
        line = msg(
            "{scores}; {measure} {value}",
            scores=line,
            measure=scored.metric.name,
            value=scored.metric.write(scored.score),
        )
    if scored.cost is not None:
        line = msg("{scores}; total cost {cost:s}", scores=line, cost=scored.cost)
    return line
