"""The report's results: the scores, the matrix or the diagnostic table, the subgroups and the pinned runs."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from gainly.core.evaluation.comparing import Pin, scoreboard, verdicts
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.diagnostics import confusion, kappa
from gainly.core.evaluation.intervals import Figure, accuracy_interval, interval
from gainly.core.evaluation.metrics import ACCURACY, SENSITIVITY, SPECIFICITY, Metric
from gainly.core.evaluation.scored import NumberPredictions, Predictions, Scored
from gainly.core.evaluation.subgroups import Subgroups, subgroups_of
from gainly.core.explain.diagnostic_table import (
    about_diagnostic_table,
    about_subgroups,
    diagnostic_frame,
    subgroup_figures,
    subgroup_warnings,
    subgroups_frame,
)
from gainly.core.explain.scores import repeats_note
from gainly.core.explain.working.solution import Heading
from gainly.core.export.documents.blocks import Block, Table, table_of, table_of_frame
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import PRUNINGS, in_force
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.matrix import drawn_matrix
from gainly.core.render.segments import Cell
from gainly.core.values.numbers import percent, significant

MOST_CLASSES_IN_THE_MATRIX = 12  # A larger matrix would not fit across a page.
_MOST_CLASSES_WITH_LONG_HEADINGS = 4
_NO_FIGURE = "–"


def _count_text(count: float) -> str:
    return f"{count:,.0f}"


def _with_interval(write: Callable[[float], str], value: float, low: float, high: float) -> Cell:
    if math.isnan(value):
        return Cell(_NO_FIGURE)
    ends = "" if math.isnan(low) or low == high else msg("{low} to {high}", low=write(low), high=write(high))
    return Cell(write(value), str(ends))


def _figure_cell(figure: Figure, metric: Metric) -> Cell:
    return _with_interval(metric.write, figure.value, figure.low, figure.high)


def _scores_of_numbers(scored: NumberPredictions) -> dict[Message, object]:
    errors = scored.errors
    return {
        msg("RMSE"): _with_interval(significant, errors.rmse, *interval(scored)),
        msg("MAE"): significant(errors.mae),
        msg("R²"): _NO_FIGURE if math.isnan(errors.r2) else f"{errors.r2:.3f}",
        msg("RMSE of guessing the mean"): significant(scored.baseline.rmse),
    }


def _scores_of_classes(scored: Predictions) -> dict[Message, object]:
    purpose = purpose_of(scored.model.recipe)
    if purpose == "catch" and (table := diagnostic_table(scored)):
        return {
            SENSITIVITY.title: _figure_cell(table.sensitivity, SENSITIVITY),
            SPECIFICITY.title: _figure_cell(table.specificity, SPECIFICITY),
        }
    scores: dict[Message, object] = {}
    if scored.metric is not ACCURACY:
        scores[scored.metric.title] = _with_interval(scored.metric.write, scored.score, *interval(scored))
    if purpose == "segments":
        return scores
    agreement = kappa(confusion(scored))
    scores |= {
        msg("Predicted rightly"): msg(
            "{count} of {total}", count=_count_text(scored.correct), total=_count_text(scored.total)
        ),
        ACCURACY.title: _with_interval(percent, scored.accuracy, *accuracy_interval(scored)),
        msg("Accuracy of guessing"): percent(scored.baseline),
        msg("Kappa"): _NO_FIGURE if math.isnan(agreement) else f"{agreement:.3f}",
    }
    if scored.cost is not None:
        scores[msg("Total cost")] = significant(scored.cost)
    return scores


def _meaning_of_scores(scored: Scored) -> Message | None:
    if isinstance(scored, NumberPredictions):
        return msg(
            "RMSE is the root of the mean squared error, MAE the mean absolute error, and R² the share of "
            "the variance that the tree explains."
        )
    purpose = purpose_of(scored.model.recipe)
    if purpose == "segments" and scored.model.positive is not None:
        return msg(
            "AUC is the chance that the tree ranks a random {label:q} above a random other row. Guessing "
            "gives 0.5, and a perfect tree 1.",
            label=scored.model.shown(scored.model.positive),
        )
    if purpose == "segments":
        return msg(
            "AUC is the chance that the tree ranks a random row of a class above a random other row, "
            "averaged over the classes. Guessing gives 0.5, and a perfect tree 1."
        )
    if purpose == "predict":
        return msg("Guessing always predicts the commonest class. Kappa is the agreement beyond chance.")
    return None


def _about_counts(scored: Scored) -> Message:
    weighted = None if scored.weights is None else msg("Counts are sums of weights, rounded.")
    return sentences(weighted, repeats_note(scored))


def _scores_table(subject: Subject) -> Table:
    run = subject.run
    parts = [scored for scored in (run.test, run.validation, run.train) if scored]
    scores = [
        _scores_of_numbers(one) if isinstance(one, NumberPredictions) else _scores_of_classes(one)
        for one in parts
    ]
    headings = list(dict.fromkeys(heading for some in scores for heading in some))
    rows = [
        [one.source, *(some.get(heading, _NO_FIGURE) for heading in headings)]
        for one, some in zip(parts, scores, strict=True)
    ]
    has_counts = isinstance(run.headline, Predictions) and purpose_of(run.recipe) == "predict"
    note = sentences(_meaning_of_scores(run.headline), _about_counts(run.headline) if has_counts else None)
    caption = msg("The tree's scores, with 95% intervals.")
    if subject.refit:
        caption = msg("The scores before refitting, with 95% intervals.")
    return table_of(caption, [msg("Scored on"), *headings], rows, note)


def _verdicts_table(scored: Predictions, caught: int) -> Table:
    """Cross the cases and the other rows with a rule's two verdicts."""
    counts = confusion(scored)
    is_case = np.arange(len(counts)) == caught
    others = [label for k, label in enumerate(scored.labels) if k != caught]
    names = (
        scored.model.shown(caught),
        scored.model.shown_class(others[0]) if len(others) == 1 else msg("any other"),
    )
    rows = []
    for name, line in zip(names, (counts[is_case].sum(axis=0), counts[~is_case].sum(axis=0)), strict=True):
        rows.append([name, *map(_count_text, (line[caught], line[~is_case].sum(), line.sum()))])
    headings = scored.model.target.title, msg("Flagged"), msg("Cleared"), msg("Total")
    return table_of(
        msg("The rule's verdicts on {rows}.", rows=scored.source), headings, rows, _about_counts(scored)
    )


def _matrix_table(scored: Predictions) -> Table:
    matrix = drawn_matrix(scored)
    headings = [
        msg("Actual"),
        *(msg("Predicted {label}", label=label) for label in matrix.labels),
        msg("Recall"),
    ]
    if len(matrix.labels) > _MOST_CLASSES_WITH_LONG_HEADINGS:
        headings[1:-1] = matrix.labels
    rows = []
    for place, (label, cells) in enumerate(zip(matrix.labels, matrix.rows, strict=True)):
        recall = percent(cells[place].share) if any(cell.count for cell in cells) else _NO_FIGURE
        rows.append([label, *(_count_text(cell.count) for cell in cells), recall])
    note = sentences(
        msg("Rows are actual classes, and columns predicted ones."),
        msg("Recall is the share of a class that is predicted rightly."),
        _about_counts(scored),
    )
    return table_of(msg("Confusion matrix of {rows}.", rows=scored.source), headings, rows, note)


def diagnostic_block(scored: Scored) -> Iterator[Table]:
    frame = diagnostic_frame(scored)
    if frame is not None:
        yield table_of_frame(msg("Diagnostic accuracy."), frame, about_diagnostic_table(scored), texts=(0, 3))


def _errors_blocks(scored: Scored) -> Iterator[Block]:
    if not isinstance(scored, Predictions):
        return
    caught = scored.model.caught_class
    if caught is not None:
        yield _verdicts_table(scored, caught)
        yield from diagnostic_block(scored)
    elif purpose_of(scored.model.recipe) == "predict" and len(scored.labels) <= MOST_CLASSES_IN_THE_MATRIX:
        yield _matrix_table(scored)


def _subgroups_table(subgroups: Subgroups) -> Table:
    """Tabulate the subgroups as the screen does, but with each interval below its figure."""
    caption = msg("The test figures by {column:q}.", column=subgroups.column)
    table = table_of_frame(caption, subgroups_frame(subgroups), about_subgroups(subgroups))
    rows = []
    for row, subgroup in zip(table.rows, subgroups.members, strict=True):
        figures = [
            _figure_cell(figure, metric) for figure, metric in subgroup_figures(subgroup.scored).values()
        ]
        name_and_counts = row[: -len(figures)]
        rows.append([*name_and_counts, *figures])
    return table._replace(rows=rows)


def _subgroups_blocks(test: Scored | None) -> Iterator[Block]:
    if subgroups := subgroups_of(test):
        yield Heading(3, msg("Subgroups"))
        yield from subgroup_warnings(subgroups)
        yield _subgroups_table(subgroups)


def _pruning_of(pin: Pin) -> Message:
    params = in_force(pin.setup.recipe.tree)
    is_ignored = "prune" in ALGORITHMS[params.algorithm].ignores
    return PRUNINGS["none" if is_ignored or params.prune is None else params.prune]


def _are_tested_alike(first: Pin, second: Pin) -> bool:
    if not (first.test and second.test) or first.tested_file != second.tested_file:
        return False
    is_same_method = str(first.tested_on) == str(second.tested_on)
    return is_same_method and np.array_equal(np.sort(first.test.rows), np.sort(second.test.rows))


def _pins_blocks(subject: Subject) -> Iterator[Block]:
    if not subject.pins:
        return
    recipe = subject.run.recipe
    yield Heading(3, msg("Trees compared"))
    board = scoreboard(subject.pins, recipe).drop(columns="nodes")
    algorithms = [ALGORITHMS[pin.setup.recipe.tree.algorithm].name for pin in subject.pins]
    board.insert(1, "algorithm", list(map(str, algorithms)))
    board.insert(2, "pruning", [str(_pruning_of(pin)) for pin in subject.pins])
    first, *others = subject.pins
    note = None
    if all(_are_tested_alike(first, other) for other in others) and first.test:
        note = msg("The test figures are for {rows}.", rows=first.tested_on)
        board = board.drop(columns="tested on")
    elif all(pin.test for pin in subject.pins):
        note = msg("The trees were not all tested in the same way on the same rows.")
    yield table_of_frame(
        msg("The trees that were compared."), board.rename(columns={"run": "tree"}), note, (0, 1, 2)
    )
    compared = subject.pins if subject.compared is None else subject.compared
    if findings := verdicts(compared, recipe):
        yield sentences(*findings)


def results_blocks(subject: Subject) -> Iterator[Block]:
    yield Heading(2, msg("Results"))
    yield _scores_table(subject)
    yield from _errors_blocks(subject.run.headline)
    yield from _subgroups_blocks(subject.run.test)
    yield from _pins_blocks(subject)
