"""What the app proposes for a table: a tree that ranks, rows kept together, and missing values kept."""

import re
from collections.abc import Iterator

import numpy as np

from gainly.core.evaluation.run import Run
from gainly.core.explain.columns.evidence import missing_tells
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.targets import RARE_SHARE
from gainly.core.preparing.changes import spec_change
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.preparing.checks.checkup import declared_order
from gainly.core.preparing.rows import feature_names
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, declared_type, spec_for

RANKING: Changes = {
    ("tree", "algorithm"): "compact",
    ("tree", "objective"): "overall",
    ("evaluate", "metric"): "auc",
}
NOT_RANKING: Changes = {("tree", "objective"): None, ("evaluate", "metric"): None}
_NAMES_A_UNIT = re.compile(r"(?i:(^|[\W_])id$|customer|client|patient|subject|household)|[a-z]I[dD]$")
_FEWEST_UNITS = 30
_COLUMNS_EXAMINED = 100
_SCALES = (
    "none, very low, low, medium, mid, moderate, high, very high",
    "very small, small, medium, large, very large",
    "very poor, very bad, poor, bad, fair, average, good, very good, excellent",
    "never, rarely, seldom, sometimes, often, usually, always",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "cold, cool, mild, warm, hot",
    "xs, s, m, l, xl, xxl",
)


def rare_share(table: Table, recipe: Recipe) -> tuple[str, float] | None:
    """The smaller of two classes and its share, if it is rare."""
    spec = spec_for(recipe, recipe.target)
    if spec.is_grouped or declared_type(recipe, recipe.target) == "number":
        return None
    text = as_categorical(table.columns[recipe.target])
    shares = text.counts() / max(text.counts().sum(), 1)
    return (
        (text.labels[shares.argmin()], float(shares.min()))
        if len(shares) == 2 and 0 < shares.min() <= RARE_SHARE
        else None
    )


def suiting_the_target(table: Table, recipe: Recipe) -> Changes:
    """A new table's compact tree is the best on unseen rows. It is judged by AUC if a class is rare."""
    if recipe.tree.algorithm != "compact":
        return NOT_RANKING
    return RANKING | ({} if rare_share(table, recipe) else {("evaluate", "metric"): None})


def why_it_ranks(result: Run) -> Message | None:
    ranks = (result.recipe.tree.objective, result.recipe.evaluate.metric) == ("overall", "auc")
    if not ranks or not (rare := rare_share(result.table, result.recipe)):
        return None
    return msg(
        "Only {share:.1%} of the rows are {label:q}, "
        "so never predicting it would already be {rest:.1%} right. "
        "This tree ranks rows by their chance of it instead, and is judged by AUC.",
        label=rare[0],
        share=rare[1],
        rest=1 - rare[1],
    )


def _on_a_scale(labels: list[str]) -> list[str]:
    for scale in (words.split(", ") for words in _SCALES):
        keys = [re.sub(r"[\s_-]+", " ", label.casefold()) for label in labels]
        if set(keys) <= set(scale):
            return [label for _, label in sorted(zip(map(scale.index, keys), labels, strict=True))]
    return []


def likely_order(table: Table, name: str, fill: str | None = None) -> list[str]:
    """A likely order for a column's values: the file's, a well-known scale's, or else natural sort order."""
    labels = list(as_categorical(table.columns[name]).labels)
    order = declared_order(table, name) or _on_a_scale(labels) or [labels[i] for i in natural_order(labels)]
    return list(dict.fromkeys([*order, *([] if fill is None else [fill])]))


def _about_units(table: Table, recipe: Recipe) -> Iterator[Advice]:
    names = feature_names(table, recipe)
    for name in filter(_NAMES_A_UNIT.search, names) if recipe.evaluate.group_by is None and names[1:] else ():
        n_units = np.count_nonzero(as_categorical(table.columns[name]).counts())
        if max(_FEWEST_UNITS, table.n_rows / 100) <= n_units < table.n_rows:
            message = msg(
                "Several rows share each value of {column:q}. If some are trained on and others tested, "
                "the test score is too hopeful.",
                column=name,
            )
            yield Advice(message, msg("Keep them together"), {("evaluate", "group_by"): name}, Harm.FLATTERS)


def keeping_missing(result: Run, column: int) -> Advice | None:
    feature = result.model.features[column]
    is_kept = feature.keeps_missing or ALGORITHMS[result.recipe.tree.algorithm].places_missing
    if (message := missing_tells(result.fit, column)) is None:
        return None
    changes = {} if is_kept else spec_change(result.recipe, feature.name, feature.type, keep_missing=True)
    return Advice(message, msg("Keep missing as a value"), changes)


def proposals(result: Run) -> Iterator[Advice]:
    table = result.table
    recipe = result.recipe
    if (
        recipe.evaluate.metric == "accuracy"
        and not (recipe.costs or recipe.threshold)
        and (rare := rare_share(table, recipe))
    ):
        message = msg(
            "Only {share:.1%} of the rows are {label:q}, so accuracy says little.",
            label=rare[0],
            share=rare[1],
        )
        yield Advice(message, msg("Grow a tree that ranks"), RANKING)
    yield from _about_units(table, recipe)
    for column, feature in enumerate(result.model.features[:_COLUMNS_EXAMINED]):
        if (advice := keeping_missing(result, column)) and advice.changes:
            yield advice
        is_unordered = (
            not (feature.is_ordered or feature.name in table.orders) and 2 < len(feature.raw_values) < 10
        )
        if (
            is_unordered
            and len(result.kept.rows) > 50
            and (order := _on_a_scale(list(as_categorical(table.columns[feature.name]).labels)))
        ):
            message = msg(
                "The values of {column:q} seem to have an order: {values:q}.",
                column=feature.name,
                values=order,
            )
            order = likely_order(table, feature.name, None if feature.fill is None else str(feature.fill))
            yield Advice(
                message, msg("Use that order"), spec_change(recipe, feature.name, feature.type, order=order)
            )
