"""What the app proposes for a table: a tree that ranks, rows kept together, and missing values kept."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from gainly.core.evaluation.intervals import interval
from gainly.core.evaluation.overfitting import overfitting
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions
from gainly.core.evaluation.subgroups import subgroups_of
from gainly.core.explain.columns.evidence import informative_missing_note
from gainly.core.explain.diagnostic_table import subgroup_warnings
from gainly.core.i18n.messages import as_is, msg
from gainly.core.learners.screening.notes import few_cases_note
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import RARE_SHARE
from gainly.core.preparing.changes import spec_change
from gainly.core.preparing.checks.advice import Advice, Harm, worst_first
from gainly.core.preparing.checks.checkup import advice_on_zeros
from gainly.core.preparing.checks.subjects import Evidence, subject_column
from gainly.core.preparing.checks.survey import advice_on_non_answers, advice_on_weights
from gainly.core.preparing.scales import order_on_a_scale
from gainly.core.preparing.ticks import ticked_options
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, changed, declared_type, spec_for
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.edits.table import splitting_ticks

# The changes that give a tree which ranks rows by their chance of a class
RANKING: Changes = {
    ("tree", "algorithm"): "compact",
    ("tree", "objective"): "overall",
    ("evaluate", "metric"): "auc",
}
_COLUMNS_EXAMINED = 100
# Segments are offered if the tree saves few of guessing's errors, and yet its rates lie far apart.
_FEW_ERRORS_SAVED = 0.2
_WIDE_RATES = 0.25
_LEAST_SHARE_OF_A_SEGMENT = 0.02  # of the rows. The rate of a smaller leaf is mostly chance.
# An order is proposed only for a column with so many values, in a table with so many rows.
_FEWEST_VALUES_TO_ORDER = 3
_MOST_VALUES_TO_ORDER = 15
_FEWEST_ROWS_TO_ORDER = 51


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


def _advice_to_order(result: Run) -> Iterator[Advice]:
    """Advise an order for the features that have none, although their values lie on an ordinary scale."""
    if len(result.kept.rows) < _FEWEST_ROWS_TO_ORDER:
        return
    table = result.table
    orders = {}
    changes: Changes = {}
    for feature in result.model.features[:_COLUMNS_EXAMINED]:
        is_short = _FEWEST_VALUES_TO_ORDER <= len(feature.raw_values) <= _MOST_VALUES_TO_ORDER
        if feature.is_ordered or feature.name in table.orders or not is_short:
            continue
        if order := order_on_a_scale(as_categorical(table.columns[feature.name]).labels):
            orders[feature.name] = order
            with_fill = order if feature.fill is None else list(dict.fromkeys([*order, str(feature.fill)]))
            changes |= spec_change(result.recipe, feature.name, feature.type, order=with_fill)
    if not orders:
        return
    name, order = next(iter(orders.items()))
    if len(orders) == 1:
        message = msg(
            "The values of {column:q} seem to have an order: {values:q}.", column=name, values=order
        )
        yield Advice(message, msg("Use that order"), changes, is_question=True)
    else:
        message = msg(
            "The values of {columns:q} seem to have an order, such as {values:q}.",
            columns=list(orders),
            values=order,
        )
        yield Advice(message, msg("Use those orders"), changes, is_question=True)


def _advice_on_ticks(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Offer a yes-or-no column for each option of a column that lists ticked options."""
    skipped = {*recipe.roles, *recipe.sources, *recipe.derived}
    for name in islice((name for name in table.columns if name not in skipped), _COLUMNS_EXAMINED):
        options = kept_with(
            table.typed.get(name, table), ("ticks", name), partial(ticked_options, table, name)
        )
        if options:
            message = msg(
                "{column:q} lists ticked options, such as {options:q}.",
                column=name,
                options=options.names[:3],
            )
            remedy = msg("Make a yes-or-no column for each")
            yield Advice(message, remedy, splitting_ticks(recipe, table, name), Harm.BLURS, is_question=True)


def questions_on_cells(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Ask what only the owner of a table knows, and what would spoil its tree if it went unasked."""
    yield from advice_on_weights(table, recipe)
    yield from advice_on_zeros(table, recipe)


def _class_with_widest_rates(model: FittedModel) -> tuple[int, float, float]:
    """Find the class whose rate differs most between sizeable leaves, with its lowest and highest rate."""
    statistics = model.unweighted_statistics
    weights = statistics.sum(axis=1)
    is_sizeable = (model.tree.stop != 0) & (weights >= _LEAST_SHARE_OF_A_SEGMENT * weights[0])
    rates = statistics[is_sizeable] / weights[is_sizeable, None]
    if not len(rates):
        return 0, 0.0, 0.0
    label = int(np.ptp(rates, axis=0).argmax()) if model.positive is None else model.positive
    return label, float(rates[:, label].min()), float(rates[:, label].max())


def _advice_to_find_segments(result: Run) -> Iterator[Advice]:
    """Offer segments where a tree hardly beats guessing, although its leaves' rates really differ widely."""
    scored = result.test
    if not isinstance(scored, Predictions) or overfitting(result):  # Then it needs pruning first.
        return
    if 1 - scored.accuracy < (1 - _FEW_ERRORS_SAVED) * (1 - scored.baseline):
        return
    label, lowest, highest = _class_with_widest_rates(result.model)
    if highest - lowest < _WIDE_RATES:
        return
    changes: Changes = {("evaluate", "metric"): "auc", ("positive",): result.model.classes[label]}
    least_auc, _ = interval(scored, changed(result.recipe, changes))
    if least_auc > 0.5:
        message = msg(
            "The tree hardly beats guessing, but its share of {label:q} runs from {low:.0%} to {high:.0%} "
            "between the larger leaves.",
            label=result.model.shown(label),
            low=lowest,
            high=highest,
        )
        yield Advice(message, msg("Find segments"), changes, is_question=True)


def _advice_on_the_purpose(result: Run) -> Iterator[Advice]:
    """If a tree is judged by its accuracy and that says little, offer to judge it by its rates."""
    recipe = result.recipe
    if recipe.evaluate.metric != "accuracy" or recipe.costs or recipe.threshold or recipe.sensitivity:
        return
    if rare := rare_class(result.table, recipe):
        label, share = rare
        message = msg(
            "Only {share:.1%} of the rows are {label:q}, so accuracy says little.", label=label, share=share
        )
        yield Advice(message, msg("Grow a tree that ranks"), RANKING)
    else:
        yield from _advice_to_find_segments(result)


def proposals(result: Run) -> Iterator[Advice]:
    """Propose changes to a run: a tree that ranks, rows kept together, missing values kept, and orders."""
    table = result.table
    recipe = result.recipe
    yield from _advice_on_the_purpose(result)
    yield from _advice_to_group_rows(table, recipe)
    yield from questions_on_cells(table, recipe)
    yield from advice_on_non_answers(table, recipe)
    yield from _advice_on_ticks(table, recipe)
    yield from _advice_to_order(result)
    for column in range(min(len(result.model.features), _COLUMNS_EXAMINED)):
        if (advice := advice_to_keep_missing(result, column)) and advice.changes:
            yield advice


def all_advice(result: Run) -> tuple[Advice, ...]:
    """Gather the check-up's advice and the proposals for a run, worst first."""
    proposed = kept_with(result, "proposals", lambda: list(proposals(result)))
    findings = [few_cases_note(result.fit), *subgroup_warnings(subgroups_of(result.test))]
    without_remedy = [Advice(finding, as_is(""), {}, Harm.BLURS) for finding in findings if finding]
    return worst_first([*without_remedy, *proposed, *result.advice])
