"""The whole flow, from the bytes of a file and a recipe to a scored tree."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from gainly.core.evaluation.checks.dates import (
    advice_to_test_on_latest_rows,
    date_leaned_on,
    testing_on_latest_rows,
)
from gainly.core.evaluation.checks.overlap import advice_on_repeats, without_repeats
from gainly.core.evaluation.checks.unseen import unseen_labels
from gainly.core.evaluation.folds import Fold, Predictor, predicted_fold, training_fold
from gainly.core.evaluation.metrics import NO_RANKING
from gainly.core.evaluation.plan import (
    SplitPlan,
    latest_rows,
    plan_for,
    rows_by_value,
    with_held_out_groups_named,
)
from gainly.core.evaluation.scored import Scored, scored_rows
from gainly.core.i18n.messages import Message, about_file, msg, plural, rows_phrase, sentences
from gainly.core.learners.chaid.small_tables import smaller_sizes_advice
from gainly.core.learners.compact.grounds import nothing_found
from gainly.core.learners.hand_pruning import pruned_by_hand
from gainly.core.learners.screening.notes import rule_notes
from gainly.core.learners.training import TrainingResult, fit
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import read_table_for
from gainly.core.models.routed import Routed
from gainly.core.models.routes import require_columns
from gainly.core.preparing.checks.advice import Advice, worst_first
from gainly.core.preparing.checks.checkup import check_up
from gainly.core.preparing.deriving import with_all_derived
from gainly.core.preparing.encode import encode_target
from gainly.core.preparing.filters import absent_value_warnings
from gainly.core.preparing.rows import KeptRows, kept_rows, usable_rows
from gainly.core.preparing.sampling import RowGroups, row_groups
from gainly.core.preparing.specs import FeatureSpec, feature_spec
from gainly.core.preparing.weights import check_class_names
from gainly.core.reading.sheet import Sheet, read_sheet, typed_table, typings_of
from gainly.core.reading.source import Source
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.hand_choices import for_refitting, refit_hand_choices_note
from gainly.core.recipe.parameters import unused_keys
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import Evaluate, Recipe, changed, without_segment_names
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Notice, Progress, checkpoint, reporting_as, silently

TUNED_ON_TEST = msg("The test rows have helped to prune this tree, so its test score is too hopeful.")
TEST_IS_HIDDEN = msg("The test scores are hidden while you work on the tree.")
_FOLDS_TIMED = 5  # After this many folds, the time for all of them is estimated.
_SLOW_MINUTES = 1.5  # A leave-one-out that will take longer gives a notice.
_MOST_FOLDS_CACHED = 20  # More would only push everything else out of the stage cache.


@dataclass(frozen=True)
class Setup:
    """Everything that a result depends on."""

    source: Source
    recipe: Recipe
    test: Source | None = None  # a separate file to test on

    @property
    def files(self) -> list[Source]:
        return [self.source, self.test] if self.test else [self.source]

    def with_recipe(self, recipe: Recipe) -> "Setup":
        return replace(self, recipe=recipe)

    @property
    def unnamed(self) -> "Setup":
        """The setup without the names of its segments, as the key of results that naming must not end."""
        return replace(self, recipe=without_segment_names(self.recipe))


@dataclass(frozen=True, eq=False)
class Run:
    """A recipe's tree on a table, with its scores and warnings."""

    setup: Setup
    sheet: Sheet
    table: Table
    kept: KeptRows  # what the row rules left of the table
    fit: TrainingResult
    train: Scored
    validation: Scored | None  # training rows that were held back from growing
    test: Scored | None
    test_kept: KeptRows | None  # only with a labelled test file
    warnings: tuple[Message, ...]
    split_warnings: tuple[Message, ...]  # those of them that are about the choice of the test rows
    # These run the check-up, of the table and of what flatters the test score. `advice` keeps their findings.
    check_table: Callable[[], Sequence[Advice]]
    check_test: Callable[[], Sequence[Advice]]
    label_advice: Advice | None  # about test labels that training never saw; never show the score without it
    # It has test rows, but `test` is None so that nothing can show their scores.
    is_test_hidden: bool = False

    # It holds a whole file, so the stage cache shares it only while in use.
    nbytes: ClassVar[float] = math.inf

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def model(self) -> FittedModel:
        return self.fit.model

    @property
    def headline(self) -> Scored:
        """The score to show first: on the test rows, else the validation rows, else the training rows."""
        return self.test or self.validation or self.train

    @property
    def is_tuned_on_test(self) -> bool:
        """Whether the rows behind the test score have helped to shape the tree."""
        return _is_tuned_on_test(self.fit, self.test)

    @cached_property
    def advice(self) -> tuple[Advice, ...]:
        """The findings of the check-up, which runs when they are first read."""
        return worst_first([*self.check_test(), *self.check_table()])

    @cached_property
    def with_test_hidden(self) -> "Run":
        """The same run without anything that the test rows' labels gave."""
        return replace(self, test=None, check_test=tuple, label_advice=None, is_test_hidden=True)

    @property
    def messages(self) -> list[Message]:
        """Every warning and piece of advice about the run. Reading this runs the check-up."""
        advice = list(self.advice)
        if self.label_advice:
            advice.append(self.label_advice)
        if smaller_sizes := smaller_sizes_advice(self.fit):
            advice.append(smaller_sizes)
        about_settings = [*unused_keys(self.recipe.tree), *nothing_found(self.model), *rule_notes(self.fit)]
        return [*self.warnings, *about_settings, *(item.message for item in advice)]


@dataclass(frozen=True, eq=False)
class Prepared:
    """The stage before learning: a table with its derived columns, and the rows to train and test on."""

    recipe: Recipe
    table: Table
    kept: KeptRows
    plan: SplitPlan


@dataclass(frozen=True, eq=False)
class Tested:
    """The outcome of scoring test rows. `scored` is None if there were none with labels."""

    scored: Scored | None
    warnings: Sequence[Message] = ()
    kept: KeptRows | None = None  # what the row rules left of a labelled file


def score_table(
    model: FittedModel,
    table: Table,
    name_rows: Callable[[int], Message] = rows_phrase,
    cache: StageCache = NO_CACHE,
    among: Callable[[Table, Ints], Ints] | None = None,
    predicted: tuple[Ints, Routed] | None = None,
) -> Tested:
    """Score a second table under the recipe's row rules. Without labels, there is only a warning.

    `name_rows` says which rows were scored, given their count. `among` narrows the rows that the rules keep.
    `predicted` holds some rows and the model's answers for them, which are reused if just those rows are to
    be scored.
    """
    present = [feature.name for feature in model.features if feature.name in table.columns]
    kept = None
    if model.target.name in table.columns:
        kept = kept_rows(table, model.recipe, present, cache)
    if kept is None or not len(kept.rows):
        no_score = msg(
            "There are no labels in a column {column:q}, so there is no test score.", column=model.target.name
        )
        return Tested(None, [no_score])
    rows = among(table, kept.rows) if among else kept.rows
    routed = None
    if predicted:
        predicted_rows, answers = predicted
        if np.array_equal(predicted_rows, rows):
            routed = answers
    fold = predicted_fold(model, table, rows, routed)
    return Tested(scored_rows(name_rows(len(fold.rows)), table, model, [fold]), kept.warnings, kept)


def score_file(
    model: FittedModel,
    source: Source,
    cache: StageCache,
    among: Callable[[Table, Ints], Ints] | None = None,
    predicted: tuple[Ints, Routed] | None = None,
) -> Tested:
    """Read a test file, and score it with `score_table`. `among` picks rows that repeat no training row."""

    def name_rows(count: int) -> Message:
        rows = plural("{count} row of {file}", "{count} rows of {file}", count, file=source.name)
        return msg("{rows} that repeat no training row", rows=rows) if among else rows

    sheet, table = read_table_for(model, source, cache)
    with errors_naming_file(source.name):
        require_columns(model, table.columns)
        tested = score_table(model, table, name_rows, cache, among, predicted)
    notes = [*tested.warnings, *(absent_value_warnings(table, model.recipe) if tested.scored else ())]
    weight = model.recipe.weight
    if tested.scored and weight is not None and weight not in table.columns:
        notes.append(msg("There is no weight column {column:q}, so each row counts once.", column=weight))
    subgroups = model.recipe.evaluate.subgroups
    if tested.scored and subgroups is not None and subgroups not in table.columns:
        notes.append(msg("There is no column {column:q}, so there are no subgroups.", column=subgroups))
    row_warnings = tested.scored.folds[0].warnings if tested.scored else ()
    warnings = [*sheet.warnings, *(about_file(source.name, note) for note in notes), *row_warnings]
    return replace(tested, warnings=warnings)


def _pooled_warnings(folds: Sequence[Fold]) -> list[Message]:
    """Sum up the folds' warnings in one message, which counts the folds and quotes the first warning."""
    first_warnings = [fold.warnings[0] for fold in folds if fold.warnings]
    summary = msg(
        "In {some} of {folds} folds, rows met a new category. This is the first.",
        some=len(first_warnings),
        folds=len(folds),
    )
    return [sentences(summary, first_warnings[0])] if first_warnings else []


def _slow_run_notice(n_trees: int, minutes: float) -> Notice:
    slow = msg(
        "Leave-one-out grows {count} trees here, which will take about {minutes} minutes. "
        "Cross-validation with 10 folds grows ten, and its score is about as reliable.",
        count=n_trees,
        minutes=round(minutes),
    )
    return Notice(slow.template, slow.arguments)


def score_plan(
    prepared: Prepared,
    model: FittedModel,
    predictor_from: Callable[[Ints], Predictor],
    progress: Progress = silently,
    predictor: Predictor | None = None,
) -> Tested:
    """Score a model on the plan's held-out rows, or by cross-validation on its folds.

    For each fold, `predictor_from` learns a predictor from the fold's training rows. Held-out rows are
    predicted by `predictor`, or by `model` if there is none. The scores always use `model`'s classes and
    metric.
    """
    plan = prepared.plan
    table = prepared.table
    if plan.source is None:
        return Tested(None)
    if plan.held_out is not None:
        fold = predicted_fold(predictor or model, table, plan.held_out)
        return Tested(scored_rows(plan.source, table, model, [fold]), fold.warnings)
    assert plan.folds
    folds = []
    n_folds = len(plan.folds)
    began = time.monotonic()
    for number, (training, test) in enumerate(plan.folds):
        minutes_so_far = (time.monotonic() - began) / 60
        expected_minutes = minutes_so_far * n_folds / max(number, 1)
        share_done = number / n_folds
        if number == _FOLDS_TIMED and plan.folds.leaves_one_out and expected_minutes > _SLOW_MINUTES:
            progress(share_done, _slow_run_notice(n_folds, expected_minutes))
        progress(share_done, msg("Cross-validating: fold {fold} of {folds}", fold=number + 1, folds=n_folds))
        fold = predicted_fold(predictor_from(training), table, test).with_bin_names_of(model)
        if n_folds > _MOST_FOLDS_CACHED:
            fold = fold.without_unvisited(table)
        folds.append(fold)
    n_repeats = len(plan.folds.numbers)
    scored = scored_rows(plan.source, table, model, folds, n_repeats, plan.folds.leaves_one_out)
    return Tested(scored, _pooled_warnings(folds))


def _plan_by_target(
    target: FeatureSpec, column: Column, rows: Ints, evaluate: Evaluate, groups: RowGroups | None
) -> SplitPlan:
    """Encode the target, and plan which rows train and which test. The two are cached as one stage."""
    return plan_for(rows, encode_target(target, column, rows), evaluate, groups)


def training_scores(fitted: TrainingResult, table: Table) -> Scored:
    """Score the rows that the tree was grown on."""
    source = plural("{count} training row", "{count} training rows", len(fitted.growing))
    return scored_rows(source, table, fitted.model, [training_fold(fitted, table)])


def _training_and_validation_scores(fitted: TrainingResult, table: Table) -> tuple[Scored, Scored | None]:
    """Score the rows that the tree was grown on and, apart from them, any validation rows."""
    model = fitted.model
    n_validation = len(fitted.validation)
    train = training_scores(fitted, table)
    if not n_validation:
        return train, None
    source = plural("{count} validation row", "{count} validation rows", n_validation)
    return train, scored_rows(source, table, model, [training_fold(fitted, table, fitted.validation)])


def _split_plan(table: Table, rows: Ints, recipe: Recipe, cache: StageCache = NO_CACHE) -> SplitPlan:
    if recipe.evaluate.method == "latest_rows":
        return cache.run(latest_rows, table, rows, recipe.evaluate)
    groups = row_groups(table, recipe, rows)
    if recipe.evaluate.method == "by_value":
        return rows_by_value(table, rows, recipe, groups)
    target = feature_spec(recipe, table, recipe.target)
    column = table.columns[recipe.target]
    plan = cache.run(_plan_by_target, target, column, rows, recipe.evaluate, groups)
    return with_held_out_groups_named(plan, table, recipe)


def prepare(table: Table, recipe: Recipe, holds_out: bool, cache: StageCache = NO_CACHE) -> Prepared:
    """Derive columns, apply the row rules and plan the test. Without `holds_out`, all kept rows train."""
    table = with_all_derived(table, recipe, cache)
    kept = usable_rows(table, recipe, cache)
    plan = _split_plan(table, kept.rows, recipe, cache) if holds_out else SplitPlan(kept.rows)
    return Prepared(recipe, table, kept, plan)


def learn(prepared: Prepared, cache: StageCache = NO_CACHE, progress: Progress = silently) -> TrainingResult:
    """Fit the tree to the plan's training rows, and apply any pruning that was chosen by hand."""
    fitted = pruned_by_hand(fit(prepared.table, prepared.plan.training, prepared.recipe, cache, progress))
    check_class_names(prepared.recipe, prepared.table, fitted.model.target)
    return fitted


def _is_tuned_on_test(fitted: TrainingResult, test: Scored | None) -> bool:
    if test is None:
        return False
    is_one_tree_tested = len(test.folds) == 1
    return fitted.recipe.evaluate.tuned_on_test or (fitted.is_pruned_by_hand and is_one_tree_tested)


def _test_score_warnings(
    recipe: Recipe, plan: SplitPlan, fitted: TrainingResult, test: Scored | None
) -> list[Message]:
    """Warn where the test score is missing, too hopeful, or helped by choices that were made by hand."""
    warnings = []
    if plan.folds and plan.folds.leaves_one_out and purpose_of(recipe) == "segments":
        warnings.append(NO_RANKING)
    if _is_tuned_on_test(fitted, test):
        warnings.append(TUNED_ON_TEST)
    if plan.folds and (fixed := refit_hand_choices_note(recipe.tree)):
        warnings.append(sentences(msg("Each fold grew its own tree."), fixed))
    return warnings


def _advice_on_dates(prepared: Prepared, model: FittedModel, test: Scored, cache: StageCache) -> list[Advice]:
    """If a tree that is tested on random rows leans on a date, also score its recipe on the latest rows."""
    is_random = test.table is prepared.table and prepared.recipe.evaluate.deals_at_random
    name = date_leaned_on(model, prepared.table) if is_random else None
    if name is None:
        return []
    recipe = for_refitting(changed(prepared.recipe, testing_on_latest_rows(name)))
    progress = reporting_as(msg("Training again, to test on the latest rows"))
    try:
        plan = _split_plan(prepared.table, prepared.kept.rows, recipe, cache)
        earlier = fit(prepared.table, plan.training, recipe, cache, progress).model
    except GainlyError:  # The recipe does not suit the earlier rows, so the remedy would be refused too.
        return []
    on_latest = score_plan(replace(prepared, plan=plan), earlier, lambda _: earlier).scored
    return [advice_to_test_on_latest_rows(name, test, on_latest)] if on_latest else []


def run(setup: Setup, cache: StageCache = NO_CACHE, progress: Progress = silently) -> Run:
    """Read, prepare, learn and score. A caller that needs less calls those stages itself."""
    return cache.run(_run, setup, cache=cache, progress=progress)


def _run(setup: Setup, cache: StageCache, progress: Progress) -> Run:
    recipe = setup.recipe
    progress(0.0, msg("Reading {file}", file=setup.source.name))
    sheet = read_sheet(setup.source, recipe.read, cache)
    typed = typed_table(sheet, typings_of(recipe, list(sheet.columns)), cache)
    with errors_naming_file(setup.source.name):
        prepared = prepare(typed, recipe, setup.test is None, cache)
        table = prepared.table
        kept = prepared.kept
        plan = prepared.plan
        fitted = learn(prepared, cache, progress)
        fold_cache = cache if len(plan.folds or ()) <= _MOST_FOLDS_CACHED else NO_CACHE

        def fit_fold(rows: Ints) -> FittedModel:
            return fit(table, rows, recipe, fold_cache, lambda *_: checkpoint()).model

        test = score_plan(prepared, fitted.model, fit_fold, progress)
    if setup.test:
        progress(1.0, msg("Scoring {file}", file=setup.test.name))
        among = partial(without_repeats, table, plan.training) if recipe.evaluate.drop_repeats else None
        test = score_file(fitted.model, setup.test, cache, among)
    score_warnings = _test_score_warnings(recipe, plan, fitted, test.scored)
    train, validation = _training_and_validation_scores(fitted, table)
    label_advice = None
    if test.scored and not plan.folds:
        label_advice = unseen_labels(test.scored, recipe)
    training_rows = plan.training
    test_scored = test.scored

    def check_test() -> list[Advice]:
        if not test_scored:
            return []
        on_repeats = advice_on_repeats(table, training_rows, test_scored, recipe, cache)
        return [*on_repeats, *_advice_on_dates(prepared, fitted.model, test_scored, cache)]

    return Run(
        setup,
        sheet,
        table,
        kept,
        fitted,
        train,
        validation,
        test.scored,
        test.kept,
        warnings=(
            *sheet.warnings,
            *kept.warnings,
            *absent_value_warnings(table, recipe),
            *plan.warnings,
            *fitted.warnings,
            *test.warnings,
            *score_warnings,
        ),
        split_warnings=plan.warnings,
        check_table=partial(check_up, table, recipe, cache),
        check_test=check_test,
        label_advice=label_advice,
    )


def refitted(result: Run, cache: StageCache = NO_CACHE, progress: Progress = silently) -> TrainingResult:
    """Fit the same recipe again on every row of the training table that the row rules keep."""
    return fit(result.table, result.kept.rows, for_refitting(result.recipe), cache, progress)
