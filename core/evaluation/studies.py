"""Sweeps of one threshold, learning curves, and the search for good settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.evaluation.metrics import Metric
from gainly.core.evaluation.plan import repeated_folds
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run
from gainly.core.evaluation.trials import MEASURES, Splits, TrainTestSplit, Workers, measure_all
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.preparing.deriving import with_all_derived
from gainly.core.preparing.encode import encode_target
from gainly.core.preparing.filters import marked_if_filtered
from gainly.core.preparing.rows import usable_rows
from gainly.core.preparing.sampling import hold_out, row_groups
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.sheet import typed_table, typings_of
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import (
    PARAMETERS,
    SWEEPABLE,
    TreeParams,
    applies,
    changes_to_set,
    choices_for,
)
from gainly.core.recipe.schema import Evaluate, Recipe, changed
from gainly.core.support import limits
from gainly.core.support.arrays import Floats
from gainly.core.support.documents import first_complaint
from gainly.core.support.errors import GainlyError, no_such_column
from gainly.core.support.tolerances import CART_TIE

SEARCH_FOLDS = 10
_FOLDS_FOR_RULES = 5  # Each rule is itself cross-validated, and so takes four fits.


@dataclass(frozen=True, eq=False)
class Study:
    """The scores of many runs that differ in one respect.

    `points` has a line for each setting that was tried. A measure there is a mean over the folds or shuffles.
    Its standard deviation may stand under its name + "_sd", or its standard error under its name + "_se".
    """

    points: pd.DataFrame
    source: Message  # which rows `test` comes from
    metric: Metric  # of `train` and `test`
    changes: tuple[Changes, ...] = ()  # what adopting each point does to the recipe
    chosen: int | None = None  # the position of the suggested point

    @property
    def best(self) -> int:
        """The position of the point with the best test score."""
        return int((self.metric.sign * self.points["test"]).argmax())

    def with_suggestion(self) -> "Study":
        """Mark as suggested the smallest tree within one standard error of the best."""
        points = self.points
        merit = self.metric.sign * self.points["test"]
        margin = points["test_se"].iloc[self.best] + CART_TIE * merit.abs().max()
        near_best = points.assign(merit=merit)[merit >= merit.iloc[self.best] - margin]
        smallest_first = near_best.sort_values(["leaves", "merit"], ascending=[True, False], kind="stable")
        chosen = int(smallest_first.index[0])
        return replace(self, points=points.assign(suggested=points.index == chosen), chosen=chosen)


def _summary(measured: Floats) -> pd.DataFrame:
    """Tabulate each measure's mean and standard deviation over the splits, with a line for each recipe.

    A fold that lacks positive or negative rows has no AUC, and is left out.
    """
    is_scored = ~np.isnan(measured).any(axis=(1, 2))
    if not is_scored.any():
        raise GainlyError(
            msg("No fold has rows both of the class and of others. Use fewer folds, or accuracy.")
        )
    measured = measured[is_scored]
    mean = measured.mean(axis=0)
    spread = measured.std(axis=0, ddof=1) if len(measured) > 1 else np.full_like(mean, np.nan)
    columns: dict[str, Floats] = {}
    for position, name in enumerate(MEASURES):
        columns[name] = mean[:, position]
        columns[f"{name}_sd"] = spread[:, position]
    return pd.DataFrame(columns)


def training_folds(result: Run, folds: int) -> tuple[Splits, Message]:
    """Split a run's training rows for cross-validation. Give the splits, and a phrase that names them."""
    rows = result.fit.dataset.rows
    table = result.table
    if len(rows) < 2:
        raise GainlyError(msg("Cross-validation needs at least two training rows."))
    groups = row_groups(table, result.recipe, rows)
    folds = min(folds, groups.count if groups else len(rows))
    evaluate = Evaluate(method="cross_validation", folds=folds, seed=result.recipe.evaluate.seed)
    row_splits = repeated_folds(rows, result.fit.dataset.data.classes, evaluate, groups)
    source = msg(
        "{folds}-fold cross-validation of the {rows} training rows", folds=evaluate.folds, rows=len(rows)
    )

    def split(number: int) -> TrainTestSplit:
        training, test = row_splits[number]
        return TrainTestSplit(table, training, table, test)

    return Splits(len(row_splits), split), marked_if_filtered(source, result.recipe)


def _splits_of_the_test(result: Run) -> tuple[Splits, Message]:
    """Give the train-test splits that a run was itself tested on, and a phrase that names the test rows."""
    test = result.test
    if result.is_test_hidden:
        raise GainlyError(TEST_IS_HIDDEN)
    if test is None:
        raise GainlyError(msg("There are no test rows. Hold some out, or score by cross-validation."))
    rows = result.fit.dataset.rows
    folds = test.folds

    def split(number: int) -> TrainTestSplit:
        training = np.setdiff1d(rows, folds[number].rows) if len(folds) > 1 else rows
        return TrainTestSplit(result.table, training, test.table, folds[number].rows)

    return Splits(len(folds), split), test.source


def _check_values(key: str, values: Sequence[float]) -> None:
    """Refuse, with the reason, any value that the tree parameter `key` cannot take."""
    for value in values:
        try:
            Recipe(target="", tree={key: value})
        except GainlyError as error:
            refusal = msg("The value {value} cannot be tried.", value=value)
            complaint = first_complaint(error)
            reason = complaint.about(PARAMETERS[key].label) if complaint else None
            raise GainlyError(sentences(refusal, reason)) from None


def can_be_swept(key: str, params: TreeParams) -> bool:
    """Whether a sweep can vary this parameter. A pruning threshold switches its pruning method on."""
    method = PARAMETERS[key].pruning
    has_method = method is None or method in choices_for("prune", params)
    return has_method and applies(key, params.model_copy(update={"prune": method or params.prune}))


def sweep(result: Run, key: str, values: Sequence[float], folds: int | None, workers: Workers) -> Study:
    """Vary one threshold. Score on folds of the training rows or, without `folds`, on the test rows."""
    values = sorted(set(values))
    if not values:
        raise GainlyError(msg("Give at least one value to try."))
    _check_values(key, values)
    if not can_be_swept(key, result.recipe.tree):
        raise GainlyError(
            msg("{parameter:q} has no effect on this kind of tree.", parameter=PARAMETERS[key].label)
        )
    limits.STUDY_TREES.check(len(values) * (folds or 1))
    changes = tuple(changes_to_set(key, value) for value in values)
    splits, source = training_folds(result, folds) if folds else _splits_of_the_test(result)
    recipes = [changed(result.recipe, change) for change in changes]
    points = _summary(measure_all(splits, recipes, workers))
    points.insert(0, key, values)
    return Study(points, source, result.train.metric, changes)


def _with_only_features(recipe: Recipe, names: Sequence[str], features: Sequence[str]) -> Recipe:
    """Make a recipe drop all of the columns `names`, except `features` and those that have a role."""
    if not features:
        raise GainlyError(msg("A feature set is empty. Give each at least one column."))
    for name in features:
        if name not in names or name in recipe.roles:
            problem = msg("The table has no column {column:q}, which could be a feature.", column=name)
            raise no_such_column(problem, name, [other for other in names if other != recipe.target])
    used = {*features, *recipe.roles}
    return changed(recipe, {("drop",): [name for name in names if name not in used]})


def learning_curves(
    result: Run,
    feature_sets: Mapping[str, Sequence[str]],
    shares: Sequence[float],
    shuffles: int,
    workers: Workers,
) -> Study:
    """Train on a share of the table's rows and test on the rest. Every set of features gets the same rows.

    While the run's test is hidden, only its training rows are used.
    """
    shares = sorted(set(shares))
    names = list(result.table.columns)
    if not feature_sets or not shares or not 0 < shares[0] <= shares[-1] < 1:
        raise GainlyError(msg("Give at least one feature set, and training shares between 0 and 100%."))
    limits.STUDY_TREES.check(len(shares) * shuffles * len(feature_sets))
    limits.FOLD_ROWS.check(len(shares) * shuffles * result.table.n_rows)
    recipes = [_with_only_features(result.recipe, names, features) for features in feature_sets.values()]
    all_features = [name for features in feature_sets.values() for name in features]
    widest = _with_only_features(result.recipe, names, all_features)
    table = with_all_derived(typed_table(result.sheet, typings_of(widest, names)), widest)
    rows = usable_rows(table, widest).rows
    if result.is_test_hidden:
        rows = np.intersect1d(rows, result.fit.dataset.rows)
    target = encode_target(feature_spec(widest, table, widest.target), table.columns[widest.target], rows)
    classes = target.outcomes.classes
    random = np.random.RandomState(widest.evaluate.seed)
    groups = row_groups(table, widest, rows)
    packed_test_flags = []  # For each split, one bit for each row says whether it is held out.
    for _ in range(shuffles):
        for share in shares:
            test = hold_out(classes, 1 - share, random, groups)[1]
            packed_test_flags.append(np.packbits(np.bincount(test, minlength=len(rows))))

    def split(number: int) -> TrainTestSplit:
        is_held = np.unpackbits(packed_test_flags[number], count=len(rows)).astype(bool)
        return TrainTestSplit(table, rows[~is_held], table, rows[is_held])

    measured = measure_all(Splits(len(packed_test_flags), split), recipes, workers)
    points = _summary(measured.reshape(shuffles, -1, len(MEASURES)))
    points.insert(0, "features", list(feature_sets) * len(shares))
    points.insert(1, "share", np.repeat(shares, len(recipes)))
    return Study(
        points,
        plural(
            "the rows not trained on, in {count} shuffle",
            "the rows not trained on, as the mean of {count} shuffles",
            shuffles,
        ),
        result.train.metric,
    )


def cross_validated(
    result: Run, changes: Sequence[Changes], folds: int, workers: Workers
) -> tuple[pd.DataFrame, Message]:
    """Score each change to the recipe on folds of the training rows.

    Give a table with a line for each change, and a phrase that names the rows. The sizes in the table are
    those of the tree that adopting a change gives: the one grown on all the training rows.
    """
    recipes = [changed(result.recipe, change) for change in changes]
    splits, source = training_folds(result, folds)
    all_training = TrainTestSplit(result.table, result.fit.dataset.rows, result.table, np.zeros(0, int))

    def split(number: int) -> TrainTestSplit:
        return all_training if number == 0 else splits.make(number - 1)

    measured = measure_all(Splits(len(splits) + 1, split), recipes, workers)
    on_all_training = measured[0]
    over_folds = _summary(measured[1:])
    sizes = {name: on_all_training[:, MEASURES.index(name)].astype(int) for name in ("leaves", "nodes")}
    standard_error = over_folds["test_sd"].fillna(0) / np.sqrt(len(splits))
    return pd.DataFrame(sizes).assign(test=over_folds["test"], test_se=standard_error), source


def suggest(result: Run, workers: Workers) -> Study:
    """Choose the smallest tree within one standard error of the best, from the training rows alone."""
    changes = result.fit.learner.settings_to_try(
        result.fit.grown.tree, len(result.fit.dataset.rows), result.recipe.ranks
    )
    folds = _FOLDS_FOR_RULES if result.recipe.sensitivity else SEARCH_FOLDS
    scores, source = cross_validated(result, changes, folds, workers)
    values_tried = {}
    for key in SWEEPABLE:
        if any(change.get(("tree", key)) is not None for change in changes):
            values_tried[key] = [change["tree", key] for change in changes]
    points = pd.DataFrame(values_tried, dtype=float)
    return Study(points.join(scores), source, result.train.metric, tuple(changes)).with_suggestion()
