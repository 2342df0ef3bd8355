"""What the app proposes for a table: a tree that ranks, rows kept together, and missing values kept."""

import re
from collections.abc import Iterator

from gainly.core.evaluation.run import Run
from gainly.core.explain.columns.evidence import informative_missing_note
from gainly.core.i18n.messages import msg
from gainly.core.models.targets import RARE_SHARE
from gainly.core.preparing.changes import spec_change
from gainly.core.preparing.checks.advice import Advice, Harm, worst_first
from gainly.core.preparing.checks.checkup import advice_on_zeros, declared_order
from gainly.core.preparing.checks.subjects import Evidence, subject_column
from gainly.core.preparing.features import Feature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.support.lazy import kept_with

# The changes that give a tree which ranks rows by their chance of a class
RANKING: Changes = {
    ("tree", "algorithm"): "compact",
    ("tree", "objective"): "overall",
    ("evaluate", "metric"): "auc",
}
_COLUMNS_EXAMINED = 100
# An order is proposed only for a column with so many values, in a table with so many rows.
_FEWEST_VALUES_TO_ORDER = 3
_MOST_VALUES_TO_ORDER = 9
_FEWEST_ROWS_TO_ORDER = 51
_SCALES = (
    "none, very low, low, medium, mid, moderate, high, very high",
    "very small, small, medium, large, very large",
    "very poor, very bad, poor, bad, fair, average, good, very good, excellent",
    "never, rarely, seldom, sometimes, often, usually, always",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "cold, cool, mild, warm, hot",
    "xs, s, m, l, xl, xxl",
)


def rare_class(table: Table, recipe: Recipe) -> tuple[str, float] | None:
    """Give the smaller of the target's two classes and its share if it is rare, and else None."""
    spec = spec_for(recipe, recipe.target)
    if spec.is_grouped or declared_type(recipe, recipe.target) == "number":
        return None
    text = as_categorical(table.columns[recipe.target])
    shares = text.counts() / max(text.counts().sum(), 1)
    if len(shares) == 2 and 0 < shares.min() <= RARE_SHARE:
        return text.labels[shares.argmin()], float(shares.min())
    return None


def _order_on_known_scale(labels: list[str]) -> list[str]:
    """Sort labels by a well-known scale that has them all, such as low to high. Without one, give []."""
    for scale in (words.split(", ") for words in _SCALES):
        keys = [re.sub(r"[\s_-]+", " ", label.casefold()) for label in labels]
        if set(keys) <= set(scale):
            return [label for _, label in sorted(zip(map(scale.index, keys), labels, strict=True))]
    return []


def likely_order(table: Table, name: str, fill: str | None = None) -> list[str]:
    """A likely order for a column's values: the file's, a well-known scale's, or else natural sort order."""
    labels = list(as_categorical(table.columns[name]).labels)
    order = (
        declared_order(table, name)
        or _order_on_known_scale(labels)
        or [labels[i] for i in natural_order(labels)]
    )
    if fill is not None:
        order = [*order, fill]
    return list(dict.fromkeys(order))


def _advice_to_group_rows(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """If a column may name subjects, advise keeping each one's rows together when testing."""
    if recipe.evaluate.group_by is None and (name := subject_column(table, recipe, Evidence.DOUBTFUL)):
        message = msg(
            "Several rows share each value of {column:q}. If some are trained on and others tested, "
            "the test score is too hopeful.",
            column=name,
        )
        yield Advice(message, msg("Keep them together"), {("evaluate", "group_by"): name}, Harm.FLATTERS)


def advice_to_keep_missing(result: Run, column: int) -> Advice | None:
    """Advise keeping "missing" as a value of a feature, if the rows without a value differ from the rest.

    If the tree tells them apart already, the advice has no changes.
    """
    feature = result.model.features[column]
    is_kept = feature.keeps_missing or ALGORITHMS[result.recipe.tree.algorithm].places_missing
    if (message := informative_missing_note(result.fit, column)) is None:
        return None
    changes = {} if is_kept else spec_change(result.recipe, feature.name, feature.type, keep_missing=True)
    return Advice(message, msg("Keep missing as a value"), changes)


def _advice_to_order(result: Run, feature: Feature) -> Advice | None:
    """Advise an order for a feature that has none, if its values lie on a well-known scale."""
    table = result.table
    if feature.is_ordered or feature.name in table.orders:
        return None
    if not _FEWEST_VALUES_TO_ORDER <= len(feature.raw_values) <= _MOST_VALUES_TO_ORDER:
        return None
    if len(result.kept.rows) < _FEWEST_ROWS_TO_ORDER:
        return None
    on_scale = _order_on_known_scale(list(as_categorical(table.columns[feature.name]).labels))
    if not on_scale:
        return None
    message = msg(
        "The values of {column:q} seem to have an order: {values:q}.", column=feature.name, values=on_scale
    )
    fill = None if feature.fill is None else str(feature.fill)
    order = likely_order(table, feature.name, fill)
    changes = spec_change(result.recipe, feature.name, feature.type, order=order)
    return Advice(message, msg("Use that order"), changes)


def proposals(result: Run) -> Iterator[Advice]:
    """Propose changes to a run: a tree that ranks, rows kept together, missing values kept, and orders."""
    table = result.table
    recipe = result.recipe
    if (
        recipe.evaluate.metric == "accuracy"
        and not (recipe.costs or recipe.threshold)
        and (rare := rare_class(table, recipe))
    ):
        label, share = rare
        message = msg(
            "Only {share:.1%} of the rows are {label:q}, so accuracy says little.", label=label, share=share
        )
        yield Advice(message, msg("Grow a tree that ranks"), RANKING)
    yield from _advice_to_group_rows(table, recipe)
    yield from advice_on_zeros(table, recipe)
    for column, feature in enumerate(result.model.features[:_COLUMNS_EXAMINED]):
        if (advice := advice_to_keep_missing(result, column)) and advice.changes:
            yield advice
        if advice := _advice_to_order(result, feature):
            yield advice


def all_advice(result: Run) -> tuple[Advice, ...]:
    """Gather the check-up's advice and the proposals for a run, worst first."""
    proposed = kept_with(result, "proposals", lambda: list(proposals(result)))
    return worst_first([*proposed, *result.advice])
