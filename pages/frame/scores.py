"""The top of every page: what the tree predicts and how well, with what the last change did."""

import math
from collections.abc import Mapping
from typing import Any

import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.metrics import ACCURACY, SENSITIVITY, SPECIFICITY
from gainly.core.evaluation.scored import NumberPredictions, Predictions, Scored
from gainly.core.explain.scores import empty_leaves_note, score_in_full
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.support.lazy import kept_with
from gainly.core.values.numbers import percent, significant
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.controls.text import escaped, say
from gainly.pages.frame.overfitting import show_overfitting
from gainly.pages.views.trust import show_trust_line

_ACCURACIES = {
    "test": msg("Test accuracy"),
    "validation": msg("Validation accuracy"),
    "training": msg("Training accuracy"),
}
_ROWS = {"test": msg("Test"), "validation": msg("Validation"), "training": msg("Training")}
_ERRORS = {"test": msg("Test RMSE"), "validation": msg("Validation RMSE"), "training": msg("Training RMSE")}
_LEAST_POINTS_SHOWN = 0.005  # A smaller change, in percentage points, would read as 0.00.


def _score_help(scored: Scored) -> Message:
    """Describe a score in full, for its tooltip. The text is kept with the score."""
    return kept_with(scored, "in full", lambda: score_in_full(scored))


def _show_figure(label: Message, value: str, delta: str | None, help: Message, **options: Any) -> None:
    st.metric(escaped(label), value, delta, help=escaped(help), width="content", **options)


def _sign_of(change: float) -> str:
    return "+" if change > 0 else "-"


def _is_judged(rows_key: str) -> bool:
    """Whether a change in these rows' score is good or bad news. One on the training rows is neither."""
    return rows_key != "training"


def _show_share(
    label: Message, now: float, before: float | None, help: Message, is_judged: bool = True
) -> None:
    """Show a share as a percentage, with its change in percentage points. `is_judged` colours the change."""
    points = 0.0 if before is None else 100 * (now - before)
    delta = None
    if abs(points) >= _LEAST_POINTS_SHOWN:
        decimals = 1 if abs(points) >= 0.1 else 2
        delta = f"{points:+.{decimals}f}"
    _show_figure(
        label,
        "–" if math.isnan(now) else percent(now),
        delta,
        help,
        delta_color="normal" if is_judged else "off",
    )


def _show_loss(
    label: Message, now: float, before: float | None, help: Message, is_judged: bool = True
) -> None:
    """Show a figure that is better when lower, with its change if that shows in the written digits."""
    change = 0.0 if before is None or significant(before) == significant(now) else now - before
    delta = f"{_sign_of(change)}{significant(abs(change), 2)}" if change else None
    _show_figure(label, significant(now), delta, help, delta_color="inverse" if is_judged else "off")


def _needs_recall_and_precision(predictions: Predictions) -> bool:
    """Tell whether one class matters most, because it has a threshold or is rare."""
    return bool(predictions.model.recipe.threshold) or diagnostics.rare_class(predictions) is not None


def _show_recall_and_precision(key: str, now: Predictions, before: Scored | None) -> None:
    """Show the recall and precision of the class of interest, with their changes."""
    label = diagnostics.class_of_interest(now.model)
    rates = diagnostics.rates(now, label)
    name = now.model.shown_class(now.labels[label])
    earlier_recall = earlier_precision = None
    if isinstance(before, Predictions) and before.classes == now.classes:
        earlier_rates = diagnostics.rates(before, label)
        earlier_recall = earlier_rates.recall
        earlier_precision = earlier_rates.precision
    about = msg("The tree finds this share of the {label:q} rows among {rows}.", label=name, rows=now.source)
    _show_share(msg("Recall of {label:q}", label=name), rates.recall, earlier_recall, about, _is_judged(key))
    about = msg(
        "Where it predicts {label:q} among {rows}, it is right this often.", label=name, rows=now.source
    )
    _show_share(
        msg("Precision for {label:q}", label=name), rates.precision, earlier_precision, about, _is_judged(key)
    )


def _show_chosen_metric(scores: Mapping[str, Scored], earlier: Mapping[str, Scored]) -> None:
    """Show each set of rows' score by a metric other than accuracy. A threshold adds recall and precision."""
    for key, scored in scores.items():
        metric = scored.metric
        before = earlier.get(key)
        label = msg("{rows} {measure}", rows=_ROWS[key], measure=metric.name)
        written = metric.write(scored.score)
        delta = None
        if before and before.metric is metric:
            change = scored.score - before.score
            if metric.write(before.score) != written and abs(change) > 0:
                delta = f"{_sign_of(change)}{metric.write(abs(change))}"
        colour = "normal" if metric.sign > 0 else "inverse"
        if not _is_judged(key):
            colour = "off"
        _show_figure(label, written, delta, _score_help(scored), delta_color=colour)
    main_score = next(iter(scores.values()))
    if isinstance(main_score, Predictions) and main_score.model.recipe.threshold:
        _show_recall_and_precision(next(iter(scores)), main_score, next(iter(earlier.values()), None))


def _show_figures_of_a_rule(key: str, now: Scored, before: Scored | None) -> None:
    """Show a rule's sensitivity and specificity on the rows with this key, with their changes."""
    table = diagnostic_table(now)
    if table is None:
        return
    is_comparable = (
        before
        and before.model.caught_class is not None
        and before.model.recipe.named_class == now.model.recipe.named_class
    )
    earlier = diagnostic_table(before) if before and is_comparable else None
    for field, metric in (("sensitivity", SENSITIVITY), ("specificity", SPECIFICITY)):
        figure = getattr(table, field)
        interval = msg(
            "On {rows}, its 95% interval is {low} to {high}.",
            rows=now.source,
            low=metric.write(figure.low),
            high=metric.write(figure.high),
        )
        label = msg("{rows} {measure}", rows=_ROWS[key], measure=metric.name)
        _show_share(
            label,
            figure.value,
            earlier and getattr(earlier, field).value,
            sentences(metric.meaning, interval),
            _is_judged(key),
        )


def _comparable_earlier_scores(viewed: ShownTree) -> Mapping[str, Scored]:
    """Give the scores from before the last change, or none if that changed the target or the task."""
    if not viewed.earlier:
        return {}
    before = viewed.earlier.model
    now = viewed.model
    if before.target.name == now.target.name and before.is_regression == now.is_regression:
        return viewed.earlier.scores
    return {}


def _show_scores(viewed: ShownTree) -> None:
    """Show the test, validation and training scores, each with what the last change did to it."""
    main_score = viewed.scored
    scores = viewed.scores
    earlier = _comparable_earlier_scores(viewed)
    if main_score and viewed.model.recipe.sensitivity:
        main_key = next(iter(scores))
        _show_figures_of_a_rule(main_key, main_score, earlier.get(main_key))
        return
    if isinstance(main_score, Predictions) and main_score.metric is not ACCURACY:
        _show_chosen_metric(scores, earlier)
        return
    if isinstance(main_score, Predictions):
        main_key = next(iter(scores))
        main_before = earlier.get(main_key)
        if _needs_recall_and_precision(main_score):
            _show_recall_and_precision(main_key, main_score, main_before)
            scores = {main_key: main_score}  # There is no room left for the other accuracies.
        if main_score.cost is not None:
            about = msg("This is the sum of the costs on {rows}.", rows=main_score.source)
            earlier_cost = main_before.cost if isinstance(main_before, Predictions) else None
            _show_loss(msg("Total cost"), main_score.cost, earlier_cost, about, _is_judged(main_key))
    for key, scored in scores.items():
        before = earlier.get(key)
        earlier_score = before.score if before and before.metric is scored.metric else None
        if isinstance(scored, Predictions):
            _show_share(_ACCURACIES[key], scored.score, earlier_score, _score_help(scored), _is_judged(key))
        else:
            _show_loss(_ERRORS[key], scored.score, earlier_score, _score_help(scored), _is_judged(key))
    if isinstance(main_score, NumberPredictions) and not math.isnan(main_score.errors.r2):
        _show_figure(msg("R²"), f"{main_score.errors.r2:.3f}", None, _score_help(main_score))


def _show_leaf_count(viewed: ShownTree) -> None:
    tree = viewed.model.tree
    label = msg("Leaves ({count} empty)", count=tree.n_empty_leaves) if tree.n_empty_leaves else msg("Leaves")
    n_added = tree.n_leaves - viewed.earlier.model.tree.n_leaves if viewed.earlier else 0
    delta = f"{n_added:+,}" if n_added else None
    size_note = plural("The tree has {count} node.", "The tree has {count} nodes.", tree.n_nodes)
    n_grown = viewed.fit.grown.tree.n_leaves if viewed.fit else tree.n_leaves
    pruning_note = None
    if n_grown > tree.n_leaves:
        pruning_note = msg("Before pruning it had {count} leaves.", count=n_grown)
    about = sentences(size_note, empty_leaves_note(viewed.model), pruning_note)
    _show_figure(label, f"{tree.n_leaves:,}", delta, about, delta_color="off")


def show_scores(viewed: ShownTree, with_trust_line: bool) -> None:
    """Draw the strip under the header: a sentence about the tree, its scores and its number of leaves."""
    with st.container(key="headline"):
        say(viewed.summary)
        if viewed.run and "test" in viewed.scores:
            overfits = show_overfitting(viewed.run)
            if with_trust_line and not overfits:
                show_trust_line(viewed.run)
    with st.container(key="scores", horizontal=True, width="content"):
        _show_scores(viewed)
        _show_leaf_count(viewed)
