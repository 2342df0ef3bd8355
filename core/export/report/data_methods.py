"""The methods' sentences on the data: the rows, the columns, missing values, bins and groups."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gainly.core.evaluation.run import Run
from gainly.core.explain.rules import members_of_groups
from gainly.core.i18n.messages import Listing, Message, in_context, joined, msg, plural, rows_phrase
from gainly.core.learners.training import TrainingResult
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import is_missing
from gainly.core.recipe.derived import OPERATIONS, Derived
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.recipe.schema import Recipe, spec_for

_MOST_NAMED = 15  # A longer list names its first items, and counts the rest.
_MOST_CLAUSES = 8
_BETWEEN_ITEMS = in_context("of things", ", ")
_HOW_BINNED = {
    None: msg("at edges that were set by hand"),
    "equal_width": msg("into bins of equal width in the training rows"),
    "equal_frequency": msg("into bins of equal frequency in the training rows"),
    "mdl": msg("by Fayyad and Irani's rule of minimum description length, on the training rows"),
    "best": msg("at the edges with the highest gain in the training rows"),
}


def listed(items: Sequence[object]) -> Message:
    """List some words as a sentence does: a, b and c."""
    if len(items) < 2 or len(items) > _MOST_NAMED:
        return msg("{items}", items=Listing(tuple(items), _MOST_NAMED, _BETWEEN_ITEMS))
    return msg("{items} and {last}", items=joined(items[:-1], _BETWEEN_ITEMS), last=items[-1])


def _names(names: Sequence[str]) -> Message:
    return listed([msg("{text:q}", text=name) for name in names])


def titles(features: Sequence[Feature]) -> Message:
    return _names([feature.title for feature in features])


def _clauses(clauses: Sequence[Message]) -> Listing:
    return Listing(tuple(clauses), _MOST_CLAUSES, msg("; "))


def _about_the_rows(run: Run) -> Iterator[Message]:
    recipe = run.recipe
    kept = run.kept
    yield msg(
        "The data were the {rows} of {file}.", rows=rows_phrase(run.table.n_rows), file=run.setup.source.name
    )
    if recipe.read.skip_rows:
        count = len(recipe.read.skip_rows)
        yield plural(
            "Before that, {count} row was deleted by hand.",
            "Before that, {count} rows were deleted by hand.",
            count,
        )
    if recipe.read.edits:
        yield plural(
            "{count} cell was changed by hand.", "{count} cells were changed by hand.", len(recipe.read.edits)
        )
    if recipe.rows.keep:
        yield msg(
            "Only the rows where {filter} were used, which left out {count}.",
            filter=filter_in_words(recipe.rows.keep),
            count=kept.filtered_out,
        )
    removed = [
        (kept.duplicates, msg("{rows} that repeated another", rows=rows_phrase(kept.duplicates))),
        (kept.without_target, msg("{rows} without an outcome", rows=rows_phrase(kept.without_target))),
        (kept.incomplete, msg("{rows} with a missing predictor", rows=rows_phrase(kept.incomplete))),
        (kept.weightless, msg("{rows} of weight 0", rows=rows_phrase(kept.weightless))),
    ]
    if reasons := [words for count, words in removed if count]:
        yield msg("The analysis dropped {removed}.", removed=listed(reasons))
    if len(kept.rows) < run.table.n_rows:
        yield msg("That left {rows}.", rows=rows_phrase(len(kept.rows)))
    if recipe.weight is not None and recipe.weights_are_counts:
        yield msg("Each row stood for as many observations as {column:q} gives.", column=recipe.weight)
    elif recipe.weight is not None:
        yield msg("Rows were weighted by {column:q}.", column=recipe.weight)


def _about_the_outcome(run: Run, model: FittedModel) -> Message:
    target = model.target
    if model.is_regression:
        return msg("The outcome was the number {target:q}.", target=target.title)
    codes = target.codes(run.table.columns[target.name][run.kept.rows])
    counts = np.bincount(codes, minlength=len(target.values))
    order = range(len(target.values)) if target.is_ordered else natural_order(target.values)
    classes = [msg("{label:q} ({rows})", label=model.shown(k), rows=rows_phrase(counts[k])) for k in order]
    return msg(
        "The outcome was {target:q}, with the classes {classes}.",
        target=target.title,
        classes=listed(classes),
    )


def _formula(derived: Derived) -> str:
    operands = derived.of if derived.option is None else (*derived.of, derived.option)
    return OPERATIONS[derived.operation].usual_name(operands)


def _about_the_columns(run: Run, model: FittedModel) -> Iterator[Message]:
    features = model.features
    yield plural(
        "The only predictor on offer was {columns}.",
        "The {count} predictors on offer were {columns}.",
        len(features),
        columns=titles(features),
    )
    if 0 < len(model.tested_features) < len(features):
        yield msg("The tree uses {columns}.", columns=titles(model.tested_features))
    derived = [
        msg("{column:q} as {formula}", column=name, formula=_formula(one))
        for name, one in run.recipe.derived.items()
        if name in model.by_name
    ]
    if derived:
        yield msg("Some columns were derived from others: {clauses}.", clauses=_clauses(derived))
    if left_out := [name for name in model.recipe.drop if name not in run.recipe.derived]:
        yield plural(
            "The column {columns} was left out.",
            "The columns {columns} were left out.",
            len(left_out),
            columns=_names(left_out),
        )


def _about_missing_codes(recipe: Recipe, model: FittedModel) -> Iterator[Message]:
    by_codes = defaultdict[tuple[object, ...], list[Feature]](list)
    for feature in (*model.features, model.target):
        codes: list[object] = [
            msg("{text:q}", text=code) for code in spec_for(model.recipe, feature.name).missing
        ]
        if feature.missing_range:
            low, high = feature.missing_range
            codes.append(
                msg(
                    "{low} to {high}",
                    low=-math.inf if low is None else low,
                    high=math.inf if high is None else high,
                )
            )
        if codes:
            by_codes[tuple(map(str, codes))].append(feature)
    clauses = [
        msg("{codes} in {columns}", codes=listed(codes), columns=titles(some))
        for codes, some in by_codes.items()
    ]
    if recipe.read.missing:
        clauses.insert(0, msg("{codes} in every column", codes=_names(recipe.read.missing)))
    if clauses:
        yield msg("These codes were read as missing: {clauses}.", clauses=_clauses(clauses))


def _fill_clause(recipe: Recipe, feature: Feature) -> Message:
    fill = feature.fill
    words = {
        "column": feature.title,
        "value": fill if isinstance(fill, str) else feature.notation.shown(fill or 0),
    }
    method = spec_for(recipe, feature.name).fill_with
    if method == "median":
        return msg("in {column:q} by the training rows' median, {value}", **words)
    if method == "mode":
        return msg("in {column:q} by the training rows' commonest value, {value}", **words)
    return msg("in {column:q} by {value}", **words)


def _about_missing_values(run: Run, fit: TrainingResult) -> Iterator[Message]:
    features = fit.model.features
    counts = {one.name: int(is_missing(run.table.columns[one.name][run.kept.rows]).sum()) for one in features}
    incomplete = [feature for feature in features if counts[feature.name]]
    if not incomplete:
        yield msg("No predictor had a missing value in these rows.")
        return
    gaps = [
        msg("{label:q} ({rows})", label=one.title, rows=rows_phrase(counts[one.name])) for one in incomplete
    ]
    yield msg("Values were missing in {columns}.", columns=listed(gaps))
    if filled := [_fill_clause(run.recipe, one) for one in incomplete if one.fill is not None]:
        yield msg("Missing values were replaced {clauses}.", clauses=_clauses(filled))
    if apart := [one for one in incomplete if one.keeps_missing]:
        yield msg("In {columns}, missing was kept as a value of its own.", columns=titles(apart))
    if len(filled) + len(apart) == len(incomplete):
        return
    if fit.learner.algorithm.places_missing or isinstance(fit.learner, TrendLearner):
        yield msg("At a split, the rows without a value all took one branch.")
    else:
        yield msg("At a split, a row without a value was shared among the branches, by their sizes.")


def is_grouped(feature: Feature) -> bool:
    return isinstance(feature, CategoryFeature) and bool(feature.rest or members_of_groups(feature))


def _about_bins_and_groups(recipe: Recipe, model: FittedModel) -> Iterator[Message]:
    by_method = defaultdict[str | None, list[Feature]](list)
    columns = (*model.features, model.target)
    for feature in columns:
        if isinstance(feature, BinnedFeature):
            bins = spec_for(recipe, feature.name).bins
            by_method[bins.method if bins else None].append(feature)
    for method, features in by_method.items():
        yield plural(
            "{columns} was discretised {how}.",
            "{columns} were discretised {how}.",
            len(features),
            columns=titles(features),
            how=_HOW_BINNED[method],
        )
    if grouped := list(filter(is_grouped, columns)):
        yield msg("The values of {columns} were merged into groups beforehand.", columns=titles(grouped))
    if ordered := [one for one in model.features if isinstance(one, CategoryFeature) and one.is_ordered]:
        yield msg("The values of {columns} were taken as ordered.", columns=titles(ordered))


def data_sentences(run: Run, fit: TrainingResult) -> Iterator[Message]:
    yield from _about_the_rows(run)
    yield _about_the_outcome(run, fit.model)
    yield from _about_the_columns(run, fit.model)
    yield from _about_missing_codes(run.recipe, fit.model)
    yield from _about_missing_values(run, fit)
    yield from _about_bins_and_groups(run.recipe, fit.model)
