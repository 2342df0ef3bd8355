"""The methods' sentences on how the columns were prepared: missing values, types, bins and groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gainly.core.evaluation.run import Run
from gainly.core.explain.rules import members_of_groups
from gainly.core.export.report.lists import as_clauses, listed, quoted_list, titles
from gainly.core.i18n.messages import Message, msg, plural, rows_phrase
from gainly.core.learners.training import TrainingResult
from gainly.core.learners.trends.learner import TrendLearner
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.reading.labels import Range, number_in
from gainly.core.reading.table import Table, is_missing
from gainly.core.recipe.schema import Bins, Recipe, spec_for
from gainly.core.support.arrays import Ints
from gainly.core.values.numbers import exact_percent

_HOW_BINNED = {
    None: msg("at edges that were set by hand"),
    "equal_width": msg("into bins of equal width in the training rows"),
    "equal_frequency": msg("into bins of equal frequency in the training rows"),
    "mdl": msg("by Fayyad and Irani's rule of minimum description length, on the training rows"),
    "best": msg("at the edges with the highest gain in the training rows"),
}


def _range_in_words(missing_range: Range) -> Message:
    low, high = missing_range
    if low is None:
        return msg("up to {high}", high=high)
    return msg("{least} or more", least=low) if high is None else msg("{low} to {high}", low=low, high=high)


def _about_missing_codes(recipe: Recipe, model: FittedModel) -> Iterator[Message]:
    by_codes = defaultdict[tuple[object, ...], list[Feature]](list)
    for feature in (*model.features, model.target):
        codes: list[object] = [
            msg("{text:q}", text=code) for code in spec_for(model.recipe, feature.name).missing
        ]
        if feature.missing_range:
            codes.append(_range_in_words(feature.missing_range))
        if codes:
            by_codes[tuple(map(str, codes))].append(feature)
    clauses = [
        msg("{codes} in {columns}", codes=listed(codes), columns=titles(some))
        for codes, some in by_codes.items()
    ]
    if recipe.read.missing:
        clauses.insert(0, msg("{codes} in every column", codes=quoted_list(recipe.read.missing)))
    if clauses:
        yield msg("These codes were read as missing: {clauses}.", clauses=as_clauses(clauses))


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


def _gaps(table: Table, rows: Ints, features: Sequence[Feature]) -> dict[str, Message]:
    """Find the columns that lack values in some rows. Give each one's title and count, by its name."""
    gaps = {}
    for feature in features:
        if count := int(is_missing(table.columns[feature.name][rows]).sum()):
            gaps[feature.name] = msg("{label:q} ({rows})", label=feature.title, rows=rows_phrase(count))
    return gaps


def _about_gaps_at_splits(fit: TrainingResult) -> Iterator[Message]:
    if fit.learner.algorithm.places_missing or isinstance(fit.learner, TrendLearner):
        yield msg("At a split, the rows without a value all took one branch.")
        return
    yield msg("At a split, a row without a value was shared among the branches, by their sizes.")
    if any(choice.missing is not None for choice in fit.recipe.tree.forced):
        yield msg("Where a split that was shaped by hand names a branch for such rows, they took that.")


def _about_missing_values(run: Run, fit: TrainingResult) -> Iterator[Message]:
    model = fit.model
    columns = (*model.features, model.target)  # A row that lacks the outcome is here only if that is filled.
    gaps = _gaps(run.table, run.kept.rows, columns)
    if gaps:
        yield msg("Values were missing in {columns}.", columns=listed(list(gaps.values())))
    else:
        yield msg("No predictor had a missing value in these rows.")
    test_gaps = {}
    if run.setup.test and run.test:
        present = [feature for feature in columns if feature.name in run.test.table.columns]
        test_gaps = _gaps(run.test.table, run.test.rows, present)
    if test_gaps:
        yield msg(
            "In the test table, values were missing in {columns}.", columns=listed(list(test_gaps.values()))
        )
    incomplete = [feature for feature in columns if feature.name in gaps | test_gaps]
    if filled := [_fill_clause(run.recipe, one) for one in incomplete if one.fill is not None]:
        yield msg("Missing values were replaced {clauses}.", clauses=as_clauses(filled))
    if apart := [one for one in incomplete if one.keeps_missing]:
        yield msg("In {columns}, missing was kept as a value of its own.", columns=titles(apart))
    if len(filled) + len(apart) < len(incomplete):
        yield from _about_gaps_at_splits(fit)


def _about_constraints(bins: Bins) -> Iterator[Message]:
    if bins.min_share:
        yield msg("Each bin had to hold at least {share} of those rows.", share=exact_percent(bins.min_share))
    if bins.monotone:
        yield msg("From bin to bin, the outcome had to only rise or only fall.")
    if bins.digits:
        yield plural(
            "The edges were rounded to {count} significant digit.",
            "The edges were rounded to {count} significant digits.",
            bins.digits,
        )


def _about_bins(recipe: Recipe, model: FittedModel) -> Iterator[Message]:
    by_settings = defaultdict[Bins | None, list[Feature]](list)
    for feature in (*model.features, model.target):
        if isinstance(feature, BinnedFeature):
            bins = spec_for(recipe, feature.name).bins
            # The table of the bins shows how many there are.
            by_settings[bins and bins.model_copy(update={"count": 0})].append(feature)
    for bins, features in by_settings.items():
        yield plural(
            "{columns} was discretised {how}.",
            "{columns} were discretised {how}.",
            len(features),
            columns=titles(features),
            how=_HOW_BINNED[bins.method if bins else None],
        )
        if bins:
            yield from _about_constraints(bins)


def is_grouped(feature: Feature) -> bool:
    return isinstance(feature, CategoryFeature) and bool(feature.rest or members_of_groups(feature))


def _holds_numbers(feature: CategoryFeature) -> bool:
    return len(feature.raw_values) > 2 and all(number_in(value) is not None for value in feature.raw_values)


def _about_categories(model: FittedModel) -> Iterator[Message]:
    categories = [feature for feature in model.features if isinstance(feature, CategoryFeature)]
    if coded := list(filter(_holds_numbers, categories)):
        yield msg("The numbers in {columns} were taken as categories.", columns=titles(coded))
    if loose := [feature for feature in categories if feature.matches_loosely]:
        yield msg(
            "In {columns}, spellings that differ only in letter case or punctuation counted as one.",
            columns=titles(loose),
        )
    if grouped := list(filter(is_grouped, (*categories, model.target))):
        yield msg("The values of {columns} were merged into groups beforehand.", columns=titles(grouped))
    if ordered := [feature for feature in categories if feature.is_ordered]:
        yield msg("The values of {columns} were taken as ordered.", columns=titles(ordered))


def preparation_sentences(run: Run, fit: TrainingResult) -> Iterator[Message]:
    # The run's recipe names the methods of filling and binning. The model's has only what they found.
    yield from _about_missing_codes(run.recipe, fit.model)
    yield from _about_missing_values(run, fit)
    yield from _about_bins(run.recipe, fit.model)
    yield from _about_categories(fit.model)
