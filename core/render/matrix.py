"""The confusion matrix as it is drawn: in natural order, with errors apart from hits."""

from dataclasses import dataclass

import numpy as np

from gainly.core.evaluation.diagnostics import confusion
from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.scores import repeats_note
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.fitted import CLEARED, FLAGGED
from gainly.core.reading.column_types import natural_order

_MOST_CLASSES = 40


@dataclass(frozen=True)
class Cell:
    actual: int  # positions among the scored labels
    predicted: int
    count: float
    share: float  # of the rows of its actual class
    shade: float  # from 0 to 1; errors are measured against the largest error, so that they show
    is_hit: bool  # Under a rule, any class that is no case is rightly cleared, whichever it is taken for.


@dataclass(frozen=True)
class Matrix:
    labels: list[Message]
    answers: list[Message]  # above the columns: the same labels, or a rule's verdicts
    rows: list[list[Cell]]
    caption: Message


def drawn_matrix(scored: Predictions) -> Matrix:
    """Lay out the confusion matrix, with a row for each actual class and a column for each predicted one."""
    counts = confusion(scored)
    model = scored.model
    totals = counts.sum(axis=1)
    commonest = set(np.argsort(-totals, kind="stable")[:_MOST_CLASSES].tolist())
    order = [k for k in natural_order(scored.labels) if k in commonest]
    shares = counts / np.where(totals, totals, 1)[:, None]
    is_hit = np.eye(len(counts), dtype=bool)
    if model.caught_class is not None:
        is_case = np.arange(len(counts)) == model.caught_class
        is_hit = np.equal.outer(is_case, is_case)
    largest_error = counts[~is_hit].max(initial=0) or 1
    shades = np.where(is_hit, shares, np.sqrt(counts / largest_error))

    def cell(actual: int, predicted: int) -> Cell:
        place = actual, predicted
        return Cell(
            actual,
            predicted,
            counts[place].item(),
            float(shares[place]),
            float(shades[place]),
            bool(is_hit[place]),
        )

    rows = [[cell(actual, predicted) for predicted in order] for actual in order]
    only_commonest = msg(
        "Only the {shown} commonest of {classes} classes are shown.", shown=len(order), classes=len(counts)
    )
    caption = sentences(
        msg("Confusion matrix of {rows}.", rows=scored.source),
        repeats_note(scored),
        only_commonest if len(order) < len(counts) else None,
    )
    labels = [model.shown_class(scored.labels[k]) for k in order]
    answers = labels
    if model.caught_class is not None and len(order) == 2:
        answers = list(map(model.verdict, order))
    elif model.caught_class is not None:
        answers = [
            FLAGGED if k == model.caught_class else msg("{label} ({verdict})", label=CLEARED, verdict=label)
            for k, label in zip(order, labels, strict=True)
        ]
    return Matrix(labels, answers, rows, caption)
