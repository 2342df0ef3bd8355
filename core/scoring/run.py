"""The whole flow, from the bytes of a file and a recipe to a scored tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gainly.core.errors import GainlyError, counted, naming, quoted
from gainly.core.fitting import Fit, fit, kept_rows, usable_rows
from gainly.core.learned import Learned
from gainly.core.learning.routes import tested_features
from gainly.core.learning.settings import idle_settings
from gainly.core.memo import FORGETFUL, Memo
from gainly.core.predicting import read_for
from gainly.core.preparing.advice import Advice, advise
from gainly.core.preparing.encode import encode_target
from gainly.core.preparing.rows import Kept
from gainly.core.progress import Progress, silently
from gainly.core.reading.sheet import Sheet, Source, read_sheet, typed_table, typings_of
from gainly.core.reading.table import Table
from gainly.core.recipe import Recipe, rule_for
from gainly.core.scoring.plan import Plan, plan_for
from gainly.core.scoring.scored import Batch, Scored, batch_of, training_batch
from gainly.core.scoring.unseen import unseen_labels


@dataclass(frozen=True)
class Setup:
    """Everything that a result depends on."""

    source: Source
    recipe: Recipe
    test: Source | None = None


@dataclass(frozen=True, eq=False)
class Run:
    setup: Setup
    sheet: Sheet
    table: Table
    kept: Kept
    fit: Fit
    train: Scored
    validation: Scored | None
    test: Scored | None
    test_kept: Kept | None  # only with a labelled test file
    warnings: tuple[str, ...]
    advice: tuple[Advice, ...]
    label_advice: Advice | None  # about test labels that training never saw; never show the score without it

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def learned(self) -> Learned:
        return self.fit.learned

    @property
    def headline(self) -> Scored:
        return self.test or self.validation or self.train

    @property
    def messages(self) -> list[str]:
        advice = [*self.advice, *([self.label_advice] if self.label_advice else [])]
        return [*self.warnings, *idle_settings(self.recipe.tree), *(item.message for item in advice)]


def first_recipe(sheet: Sheet) -> Recipe:
    """With no target named, it is the last column."""
    return Recipe(target=list(sheet.columns)[-1])


def score_file(learned: Learned, source: Source, memo: Memo) -> tuple[Scored | None, Kept | None, list[str]]:
    """Score a test file under the recipe's row rules. Also returns what they kept, and warnings."""
    sheet, table = read_for(learned, source, memo)
    with naming(source.name):
        tested_features(learned.tree, learned.features, table.columns)
        no_score = (
            f"{source.name}: There are no labels in a column {quoted(learned.target.name)}, "
            "so there is no test score."
        )
        if learned.target.name not in table.columns:
            return None, None, [*sheet.warnings, no_score]
        present = [feature.name for feature in learned.features if feature.name in table.columns]
        kept = kept_rows(table, learned.recipe, present, memo)
        if not len(kept.rows) and kept.incomplete:
            raise GainlyError(
                "Every row has a missing value, so all are dropped. Fill them, or keep such rows."
            )
        if not len(kept.rows):
            return None, None, [*sheet.warnings, no_score]
        batch = batch_of(learned, table, kept.rows)
    scored = Scored(f"{counted(len(kept.rows), 'row')} of {source.name}", table, learned.classes, (batch,))
    return scored, kept, [*sheet.warnings, *kept.warnings("test row"), *batch.warnings]


def _pooled_warnings(batches: Sequence[Batch]) -> list[str]:
    noted = [batch.warnings[0] for batch in batches if batch.warnings]
    return (
        [f"In {len(noted)} of {len(batches)} folds, rows met a new category. In the first: {noted[0]}"]
        if noted
        else []
    )


def _score_plan(
    plan: Plan, table: Table, fitted: Fit, memo: Memo, progress: Progress
) -> tuple[Scored | None, list[str]]:
    learned, recipe = fitted.learned, fitted.recipe
    if plan.held_out is not None:
        batch = batch_of(learned, table, plan.held_out)
        return Scored(plan.source, table, learned.classes, (batch,)), list(batch.warnings)
    batches = []
    for number, (training, test) in enumerate(plan.folds):
        progress(number / len(plan.folds), f"Cross-validating: fold {number + 1} of {len(plan.folds)}")
        batches.append(batch_of(fit(table, training, recipe, memo).learned, table, test).named_as(learned))
    if not batches:
        return None, []
    return Scored(
        plan.source, table, learned.classes, tuple(batches), recipe.evaluate.repeats
    ), _pooled_warnings(batches)


def _plan(setup: Setup, table: Table, kept: Kept, memo: Memo) -> Plan:
    recipe = setup.recipe
    if setup.test:
        return Plan(kept.rows)
    key = ("plan", table.key, kept.digest, recipe.target, rule_for(recipe, recipe.target).model_dump_json())
    evaluate = recipe.evaluate
    return memo.get(
        (key, repr(evaluate.as_dict())),
        lambda: plan_for(kept.rows, encode_target(table, kept.rows, recipe), evaluate),
    )


def run(setup: Setup, memo: Memo = FORGETFUL, progress: Progress = silently) -> Run:
    recipe = setup.recipe
    progress(0.0, f"Reading {setup.source.name}")
    sheet = read_sheet(setup.source, recipe.read, memo)
    table = typed_table(sheet, typings_of(recipe, list(sheet.columns)), memo)
    with naming(setup.source.name):
        kept = usable_rows(table, recipe, memo)
        plan = _plan(setup, table, kept, memo)
        fitted = fit(table, plan.training, recipe, memo, progress)
        test, test_warnings = _score_plan(plan, table, fitted, memo, progress)
    test_kept = None
    if setup.test:
        progress(1.0, f"Scoring {setup.test.name}")
        test, test_kept, test_warnings = score_file(fitted.learned, setup.test, memo)

    def own(noun: str, batch: Batch) -> Scored:
        return Scored(counted(len(batch.rows), noun), table, fitted.learned.classes, (batch,))

    shape = recipe.model_dump_json(include={"target", "drop", "columns", "other_columns"})
    return Run(
        setup,
        sheet,
        table,
        kept,
        fitted,
        own("training row", training_batch(fitted)),
        own("validation row", training_batch(fitted, fitted.validation)) if len(fitted.validation) else None,
        test,
        test_kept,
        (*sheet.warnings, *kept.warnings(), *plan.warnings, *fitted.warnings, *test_warnings),
        tuple(memo.get(("advice", table.key, shape), partial(advise, table, recipe))),
        unseen_labels(test, recipe) if test and not plan.folds else None,
    )


def refitted(result: Run, memo: Memo = FORGETFUL, progress: Progress = silently) -> Learned:
    """The same recipe on every row of the training table that the row rules keep."""
    return fit(result.table, result.kept.rows, result.recipe, memo, progress).learned
