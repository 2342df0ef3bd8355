"""Turn a recipe's `evaluate` part into the rows to train on and the rows to test on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import Listing, Message, msg, plural
from gainly.core.preparing.encode import EncodedTarget
from gainly.core.preparing.filters import has_value
from gainly.core.preparing.sampling import RowGroups, fold_numbers, hold_out
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Categorical, Table, as_categorical, is_missing
from gainly.core.recipe.schema import Evaluate, Recipe
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError

FEWEST_ROWS_TO_HOLD_OUT = 50
_MOST_NAMED = 6  # of the values or groups that are held out

RowSplit = tuple[Ints, Ints]  # the rows to train on, and the rows to test on

TEST_METHODS = {
    "holdout": msg("Held-out rows"),
    "first_rows": msg("The last rows"),
    "latest_rows": msg("The latest rows"),
    "by_value": msg("Named sites or years"),
    "cross_validation": msg("Cross-validation"),
    "leave_one_out": msg("Leave-one-out"),
    "training": msg("The training rows"),
}


@dataclass(frozen=True, eq=False)
class Folds:
    """The folds of a cross-validation. Each one's rows are listed on demand, to save memory."""

    rows: Ints
    numbers: Ints  # the number of each row's fold: shape (repeats, rows)
    count: int  # the folds in one repeat
    leaves_one_out: bool = False

    def __len__(self) -> int:
        return self.count * len(self.numbers)

    def __getitem__(self, position: int) -> RowSplit:
        repeat, fold = divmod(position, self.count)
        is_tested = self.numbers[repeat] == fold
        return self.rows[~is_tested], self.rows[is_tested]

    def __iter__(self) -> Iterator[RowSplit]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """Which rows train and which test. It has held-out rows, or folds, or neither if nothing is tested."""

    training: Ints  # the rows of the tree that is shown and saved
    held_out: Ints | None = None
    folds: Folds | None = None
    source: Message | None = None  # says which rows are tested; None if none are
    warnings: tuple[Message, ...] = ()

    @property
    def nbytes(self) -> int:
        return 2 * self.training.nbytes + (self.folds.numbers.nbytes if self.folds else 0)


def method_of(evaluate: Evaluate, n_rows: int) -> str:
    """The method of testing to use. Unless the recipe asks for one, it goes by the number of rows."""
    if evaluate.requested_method:
        return evaluate.requested_method
    return "holdout" if n_rows >= FEWEST_ROWS_TO_HOLD_OUT else "training"


def repeated_folds(rows: Ints, classes: Ints, evaluate: Evaluate, groups: RowGroups | None) -> Folds:
    """Assign the rows to stratified folds, afresh for each repeat of the cross-validation."""
    limits.FOLD_ROWS.check(evaluate.folds * evaluate.repeats * len(rows))
    random = np.random.RandomState(evaluate.seed)
    numbers = [fold_numbers(classes, evaluate.folds, random, groups) for _ in range(evaluate.repeats)]
    return Folds(rows, np.array(numbers), evaluate.folds, leaves_one_out=evaluate.folds == len(rows))


def can_leave_one_out(n_rows: int, n_groups: int | None = None) -> bool:
    n_folds = n_groups or n_rows
    return 1 < n_folds <= limits.STUDY_TREES.most and n_folds * n_rows <= limits.FOLD_ROWS.most


def _leave_one_out(rows: Ints, groups: RowGroups | None) -> SplitPlan:
    """Make a fold of each row or, if the rows are grouped, of each group."""
    numbers = groups.codes if groups else np.arange(len(rows))
    count = int(numbers.max()) + 1
    if count < 2:
        raise GainlyError(msg("Cross-validation needs at least two training rows."))
    limits.STUDY_TREES.check(count)
    limits.FOLD_ROWS.check(count * len(rows))
    source = msg("all {rows} rows by leave-one-out", rows=len(rows))
    if groups and groups.column:
        source = msg(
            "all {rows} rows, leaving out one {column:q} at a time", rows=len(rows), column=groups.column
        )
    return SplitPlan(rows, folds=Folds(rows, numbers[None], count, leaves_one_out=True), source=source)


def _warnings_of_rows_without(name: str, count: int) -> tuple[Message, ...]:
    """Warn of the rows that lack the value by which the test rows are chosen."""
    warning = plural(
        "{count} row has no {column:q}, and is trained on.",
        "{count} rows have no {column:q}, and are trained on.",
        count,
        column=name,
    )
    return (warning,) if count else ()


def latest_rows(table: Table, rows: Ints, evaluate: Evaluate) -> SplitPlan:
    """Hold out the latest rows. Rows of one date stay together, and those without a date are trained on."""
    name = evaluate.by or ""
    column = table.columns[name]
    if isinstance(column, Categorical):
        raise GainlyError(
            msg("{column:q} holds no dates or numbers, so it cannot find the latest rows.", column=name)
        )
    dates = column[rows].astype(np.float64)
    values, counts = np.unique(dates[~np.isnan(dates)], return_counts=True)
    if len(values) < 2:
        raise GainlyError(
            msg("{column:q} has fewer than two values, so no rows are later than others.", column=name)
        )
    n_wanted = (1 - evaluate.share) * counts.sum()
    rows_up_to = counts.cumsum()[:-1]  # The very last date is always tested.
    last_training_date = values[np.abs(rows_up_to - n_wanted).argmin()]
    is_later = dates > last_training_date
    n_undated = int(np.isnan(dates).sum())
    source = plural(
        "the {count} row with {column} after {date}",
        "the {count} rows with {column} after {date}",
        int(is_later.sum()),
        column=name,
        date=table.notation(name).shown(last_training_date),
    )
    return SplitPlan(
        rows[~is_later], rows[is_later], source=source, warnings=_warnings_of_rows_without(name, n_undated)
    )


def _warnings_of_parted_groups(groups: RowGroups | None, is_tested: Flags) -> tuple[Message, ...]:
    """Warn of the groups of `group_by` with rows on both sides. The check-up tells of mere repeats."""
    if groups is None or groups.column is None:
        return ()
    count = len(np.intersect1d(groups.codes[is_tested], groups.codes[~is_tested]))
    warning = plural(
        "{count} value of {column:q} has both training and test rows, so the test score may be too hopeful.",
        "{count} values of {column:q} have both training and test rows, "
        "so the test score may be too hopeful.",
        count,
        column=groups.column,
    )
    return (warning,) if count else ()


def rows_by_value(table: Table, rows: Ints, recipe: Recipe, groups: RowGroups | None) -> SplitPlan:
    """Hold out the rows that have one of the named values. Those without any value are trained on."""
    name = recipe.evaluate.by or ""
    values = list(dict.fromkeys(recipe.evaluate.values))
    flags = [has_value(table, recipe, name, [value])[rows] for value in values]
    if absent := [value for value, has_it in zip(values, flags, strict=True) if not has_it.any()]:
        raise GainlyError(
            msg(
                "No row in use has {values:q} in {column:q}, so it cannot be tested on.",
                values=absent,
                column=name,
            )
        )
    is_tested = np.logical_or.reduce(flags)
    lacks_value = is_missing(table.columns[name])[rows]
    if (is_tested | lacks_value).all():
        raise GainlyError(
            msg("Testing on every value of {column:q} leaves none to train on. Choose fewer.", column=name)
        )
    source = plural(
        "the {count} row where {column} is {values}",
        "the {count} rows where {column} is {values}",
        int(is_tested.sum()),
        column=name,
        values=Listing(tuple(values), _MOST_NAMED, msg(" or ")),
    )
    warnings = _warnings_of_rows_without(name, int(lacks_value.sum()))
    warnings += _warnings_of_parted_groups(groups, is_tested)
    return SplitPlan(rows[~is_tested], rows[is_tested], source=source, warnings=warnings)


def values_among(table: Table, name: str, rows: Ints) -> tuple[str, ...]:
    """List the values that a column has in some rows, as its file writes them and in their natural order."""
    column = table.columns[name]
    values = as_categorical(column[rows]).in_order_of_appearance()
    if not isinstance(column, Categorical):
        values = tuple(table.notation(name).written(float(value)) for value in values)
    return tuple(values[k] for k in natural_order(values))


def with_held_out_groups_named(plan: SplitPlan, table: Table, recipe: Recipe) -> SplitPlan:
    """If a holdout under `group_by` has only a few groups, name them in its phrase."""
    name = recipe.evaluate.group_by
    if name is None or plan.held_out is None or not recipe.evaluate.deals_at_random:
        return plan
    cells = as_categorical(table.columns[name][plan.held_out])
    if len(cells.in_order_of_appearance()) > _MOST_NAMED or is_missing(cells).any():
        return plan
    source = msg(
        "{rows} where {column} is {values}",
        rows=plan.source,
        column=name,
        values=Listing(values_among(table, name, plan.held_out), None, msg(" or ")),
    )
    return replace(plan, source=source)


def counted_label(label: str, count: int) -> Message:
    return plural("{label:q} ({count} row)", "{label:q} ({count} rows)", count, label=label)


def _rare_classes(target: EncodedTarget, fewer_than: int) -> list[Message]:
    """Name each class that has fewer rows than `fewer_than`, with its count."""
    counts = np.bincount(target.outcomes.classes).tolist()
    labels_and_counts = zip(target.feature.values, counts, strict=False)  # A numeric target has no labels.
    return [counted_label(label, count) for label, count in labels_and_counts if count < fewer_than]


def _cross_validation(
    rows: Ints, target: EncodedTarget, evaluate: Evaluate, groups: RowGroups | None
) -> SplitPlan:
    folds = repeated_folds(rows, target.outcomes.classes, evaluate, groups)
    rare = _rare_classes(target, evaluate.folds)
    source = plural(
        "all {rows} rows by {folds}-fold cross-validation",
        "all {rows} rows by {folds}-fold cross-validation, repeated {count} times",
        evaluate.repeats,
        rows=len(rows),
        folds=evaluate.folds,
    )
    warning = msg("Too few rows for these classes to be in every fold: {classes}.", classes=rare)
    return SplitPlan(rows, folds=folds, source=source, warnings=(warning,) if rare else ())


def _holdout(rows: Ints, target: EncodedTarget, evaluate: Evaluate, groups: RowGroups | None) -> SplitPlan:
    training, test = hold_out(
        target.outcomes.classes, evaluate.share, np.random.RandomState(evaluate.seed), groups
    )
    if not len(test):
        return SplitPlan(
            rows, warnings=(msg("The classes are too small to hold any row out, so there is no test."),)
        )
    rare = _rare_classes(target, fewer_than=2)
    source = plural("{count} held-out row", "{count} held-out rows", len(test))
    warning = msg("Too few rows to test these classes, which stay in training: {classes}.", classes=rare)
    return SplitPlan(rows[training], rows[test], source=source, warnings=(warning,) if rare else ())


def _first_rows(rows: Ints, count: int, groups: RowGroups | None) -> SplitPlan:
    """Train on the first `count` rows and test on the rest. Warn if a group has rows on both sides."""
    if count >= len(rows):
        raise GainlyError(
            msg(
                "Training on the first {wanted} of {rows} rows leaves none to test. Use fewer.",
                wanted=count,
                rows=len(rows),
            )
        )
    source = plural("the last {count} row", "the last {count} rows", len(rows) - count)
    warnings = _warnings_of_parted_groups(groups, np.arange(len(rows)) >= count)
    return SplitPlan(rows[:count], rows[count:], source=source, warnings=warnings)


def plan_for(rows: Ints, target: EncodedTarget, evaluate: Evaluate, groups: RowGroups | None) -> SplitPlan:
    """Plan which of `rows` to train on and which to test on. `target` holds their classes."""
    match method_of(evaluate, len(rows)):
        case "holdout":
            return _holdout(rows, target, evaluate, groups)
        case "first_rows":
            return _first_rows(rows, evaluate.rows or 0, groups)
        case "cross_validation":
            return _cross_validation(rows, target, evaluate, groups)
        case "leave_one_out":
            return _leave_one_out(rows, groups)
    note = msg(
        "With fewer than {rows} rows, none is held out: scores are on the training rows.",
        rows=FEWEST_ROWS_TO_HOLD_OUT,
    )
    return SplitPlan(rows, warnings=() if evaluate.method else (note,))
