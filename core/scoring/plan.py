"""Turn a recipe's `evaluate` part into the rows to train on and the rows to test on."""

from dataclasses import dataclass

import numpy as np

from gainly.core import limits
from gainly.core.arrays import Ints
from gainly.core.errors import GainlyError, counted, first_few, quoted
from gainly.core.preparing.encode import Encoded
from gainly.core.preparing.rows import folds, hold_out
from gainly.core.recipe import Evaluate

FEWEST_ROWS_TO_HOLD_OUT = 50

Split = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class Plan:
    training: Ints  # the rows of the tree that is shown and saved
    held_out: Ints | None = None
    folds: tuple[Split, ...] = ()
    source: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        return self.training.nbytes * (2 + len(self.folds))


def method_of(evaluate: Evaluate, n_rows: int) -> str:
    asked = n_rows >= FEWEST_ROWS_TO_HOLD_OUT or "share" in evaluate.model_fields_set
    return evaluate.method or ("holdout" if asked else "training")


def repeated_folds(rows: Ints, classes: Ints, evaluate: Evaluate) -> tuple[Split, ...]:
    limits.FOLD_ROWS.check(evaluate.folds * evaluate.repeats * len(rows), "The cross-validation")
    random = np.random.RandomState(evaluate.seed)
    dealt = (fold for _ in range(evaluate.repeats) for fold in folds(classes, evaluate.folds, random))
    return tuple((rows[training], rows[test]) for training, test in dealt)


def _rare_classes(target: Encoded, fewer_than: int, consequence: str) -> tuple[str, ...]:
    counts = zip(target.feature.values, np.bincount(target.codes).tolist(), strict=True)
    rare = [f"{quoted(label)} ({counted(count, 'row')})" for label, count in counts if count < fewer_than]
    return (f"Too few rows {consequence}: {first_few(rare)}.",) if rare else ()


def _cross_validation(rows: Ints, target: Encoded, evaluate: Evaluate) -> Plan:
    times = f", repeated {evaluate.repeats} times" if evaluate.repeats > 1 else ""
    return Plan(
        rows,
        folds=repeated_folds(rows, target.codes, evaluate),
        source=f"all {counted(len(rows), 'row')} by {evaluate.folds}-fold cross-validation{times}",
        warnings=_rare_classes(target, evaluate.folds, "for these classes to be in every fold"),
    )


def _holdout(rows: Ints, target: Encoded, evaluate: Evaluate) -> Plan:
    training, test = hold_out(target.codes, evaluate.share, np.random.RandomState(evaluate.seed))
    if not len(test):
        return Plan(rows, warnings=("The classes are too small to hold any row out, so there is no test.",))
    warnings = _rare_classes(target, 2, "to test these classes, which stay in training")
    return Plan(rows[training], rows[test], source=counted(len(test), "held-out row"), warnings=warnings)


def _first_rows(rows: Ints, count: int) -> Plan:
    if count >= len(rows):
        raise GainlyError(
            f"Training on the first {counted(count, 'row')} of {len(rows):,} leaves none to test. Use fewer."
        )
    return Plan(rows[:count], rows[count:], source=f"the last {counted(len(rows) - count, 'row')}")


def plan_for(rows: Ints, target: Encoded, evaluate: Evaluate) -> Plan:
    """`target` holds the classes of `rows`."""
    match method_of(evaluate, len(rows)):
        case "holdout":
            return _holdout(rows, target, evaluate)
        case "first_rows":
            return _first_rows(rows, evaluate.rows or 0)
        case "cross_validation":
            return _cross_validation(rows, target, evaluate)
    note = (
        f"With fewer than {FEWEST_ROWS_TO_HOLD_OUT} rows, none is held out: scores are on the training rows."
    )
    return Plan(rows, warnings=() if evaluate.method else (note,))
