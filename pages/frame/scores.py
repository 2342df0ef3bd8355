"""The top of every page: what the tree predicts and how well, with what the last change did."""

import math
from collections.abc import Mapping
from typing import Any

import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.metrics import ACCURACY
from gainly.core.evaluation.scored import NumberPredictions, Predictions, Scored
from gainly.core.explain.scores import empty_leaves_note, score_in_full
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.support.lazy import kept_with
from gainly.core.values.numbers import percent, significant
from gainly.core.workbench.shown_tree import Viewed
from gainly.pages.controls.text import escaped, say
from gainly.pages.views.trust import trust_line

_ACCURACIES = {
    "test": msg("Test accuracy"),
    "validation": msg("Validation accuracy"),
    "training": msg("Training accuracy"),
}
_ROWS = {"test": msg("Test"), "validation": msg("Validation"), "training": msg("Training")}
_ERRORS = {"test": msg("Test RMSE"), "validation": msg("Validation RMSE"), "training": msg("Training RMSE")}


def _in_full(scored: Scored) -> Message:
    return kept_with(scored, "in full", lambda: score_in_full(scored))


def _metric(label: Message, value: str, delta: str | None, help: Message, **options: Any) -> None:
    st.metric(escaped(label), value, delta, help=escaped(help), width="content", **options)


def _share(label: Message, now: float, before: float | None, help: Message) -> None:
    points = 0.0 if before is None else 100 * (now - before)
    delta = f"{points:+.{1 if abs(points) >= 0.1 else 2}f}" if abs(points) >= 0.005 else None
    _metric(label, "–" if math.isnan(now) else percent(now), delta, help)


def _loss(label: Message, now: float, before: float | None, help: Message) -> None:
    change = 0.0 if before is None or significant(before) == significant(now) else now - before
    delta = f"{'+' if change > 0 else '-'}{significant(abs(change), 2)}" if change else None
    _metric(label, significant(now), delta, help, delta_color="inverse")


def _about_one_class(now: Predictions, before: Scored | None) -> bool:
    """Show recall and precision if a class is rare or has a threshold. Return whether they were shown."""
    if not (now.model.recipe.threshold or diagnostics.rare_class(now) is not None):
        return False
    label = diagnostics.class_of_interest(now.model)
    rates = diagnostics.rates(now, label)
    name = now.model.shown_class(now.labels[label])
    earlier = (
        diagnostics.rates(before, label)
        if isinstance(before, Predictions) and before.classes == now.classes
        else None
    )
    about = msg("The tree finds this share of the {label:q} rows among {rows}.", label=name, rows=now.source)
    _share(msg("Recall of {label:q}", label=name), rates.recall, earlier.recall if earlier else None, about)
    about = msg(
        "Where it predicts {label:q} among {rows}, it is right this often.", label=name, rows=now.source
    )
    _share(
        msg("Precision for {label:q}", label=name),
        rates.precision,
        earlier.precision if earlier else None,
        about,
    )
    return True


def _by_metric(scores: Mapping[str, Scored], earlier: Mapping[str, Scored]) -> None:
    for key, scored in scores.items():
        measure = scored.metric
        before = earlier.get(key)
        label = msg("{rows} {measure}", rows=_ROWS[key], measure=measure.name)
        change = scored.score - before.score if before and before.metric is measure else 0.0
        is_visible = before and measure.write(before.score) != measure.write(scored.score) and abs(change) > 0
        delta = f"{'+' if change > 0 else '-'}{measure.write(abs(change))}" if is_visible else None
        colour = "normal" if measure.sign > 0 else "inverse"
        _metric(label, measure.write(scored.score), delta, _in_full(scored), delta_color=colour)
    lead = next(iter(scores.values()))
    if isinstance(lead, Predictions) and lead.model.recipe.threshold:
        _about_one_class(lead, next(iter(earlier.values()), None))


def _scores(viewed: Viewed) -> None:
    lead = viewed.scored
    scores = viewed.scores
    was = viewed.earlier.model if viewed.earlier else viewed.model
    is_comparable = (was.target.name, was.is_regression) == (
        viewed.model.target.name,
        viewed.model.is_regression,
    )
    earlier = viewed.earlier.scores if viewed.earlier and is_comparable else {}
    if isinstance(lead, Predictions) and lead.metric is not ACCURACY:
        _by_metric(scores, earlier)
        return
    if isinstance(lead, Predictions):
        key = next(iter(scores))
        before = earlier.get(key)
        is_crowded = _about_one_class(lead, earlier.get(key))
        if lead.cost is not None:
            about = msg("This is the sum of the costs on {rows}.", rows=lead.source)
            _loss(
                msg("Total cost"), lead.cost, before.cost if isinstance(before, Predictions) else None, about
            )
        scores = {key: lead} if is_crowded else scores
    for key, scored in scores.items():
        show, names = (_share, _ACCURACIES) if isinstance(scored, Predictions) else (_loss, _ERRORS)
        before = earlier.get(key)
        then = before.score if before and before.metric is scored.metric else None
        show(names[key], scored.score, then, _in_full(scored))
    if isinstance(lead, NumberPredictions) and not math.isnan(lead.errors.r2):
        _metric(msg("R²"), f"{lead.errors.r2:.3f}", None, _in_full(lead))


def strip(viewed: Viewed, says_trust: bool) -> None:
    earlier = viewed.earlier
    tree = viewed.model.tree
    with st.container(key="headline"):
        say(viewed.summary)
        if says_trust and viewed.run and "test" in viewed.scores:
            trust_line(viewed.run)
    with st.container(key="scores", horizontal=True, width="content"):
        _scores(viewed)
        added = tree.n_leaves - earlier.model.tree.n_leaves if earlier else 0
        size = plural("The tree has {count} node.", "The tree has {count} nodes.", tree.n_nodes)
        grown = viewed.fit.grown.tree.n_leaves if viewed.fit else tree.n_leaves
        unpruned = (
            msg("Before pruning it had {count} leaves.", count=grown) if grown > tree.n_leaves else None
        )
        delta = f"{added:+,}" if added else None
        empty = msg("Leaves ({count} empty)", count=tree.n_empty_leaves)
        _metric(
            empty if tree.n_empty_leaves else msg("Leaves"),
            f"{tree.n_leaves:,}",
            delta,
            sentences(size, empty_leaves_note(viewed.model), unpruned),
            delta_color="off",
        )
