"""The methods' sentences on the data: the rows, the outcome and the predictors."""

from collections.abc import Iterator

import numpy as np

from gainly.core.evaluation.run import Run
from gainly.core.export.report.lists import as_clauses, listed, quoted_list, titles
from gainly.core.i18n.messages import Message, msg, plural, rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.rows import KeptRows
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.derived import OPERATIONS
from gainly.core.recipe.row_conditions import filter_in_words


def dropped_rows(kept: KeptRows) -> list[Message]:
    """Count the rows that each row rule but the filter removed, as items of a list."""
    removed = [
        (kept.duplicates, msg("{rows} that repeated another", rows=rows_phrase(kept.duplicates))),
        (kept.without_target, msg("{rows} without an outcome", rows=rows_phrase(kept.without_target))),
        (kept.incomplete, msg("{rows} with a missing predictor", rows=rows_phrase(kept.incomplete))),
        (kept.weightless, msg("{rows} of weight 0", rows=rows_phrase(kept.weightless))),
    ]
    return [words for count, words in removed if count]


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
    if n_added := int(np.count_nonzero(run.sheet.lines == 0)):
        yield plural("{count} row was added by hand.", "{count} rows were added by hand.", n_added)
    if n_edits := len(recipe.read.edits):
        yield plural("{count} cell was typed in by hand.", "{count} cells were typed in by hand.", n_edits)
    if recipe.rows.keep:
        yield msg(
            "Only the rows where {filter} were used, which left out {count}.",
            filter=filter_in_words(recipe.rows.keep),
            count=kept.filtered_out,
        )
    if reasons := dropped_rows(kept):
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
    cells = target.labels(run.table.columns[target.name][run.kept.rows])
    labels = list(dict.fromkeys([*target.values, *cells.in_order_of_appearance()]))  # Test rows may add some.
    counts = np.bincount(cells.positions_in(labels, len(labels), len(labels)), minlength=len(labels))
    order = range(len(labels)) if target.is_ordered else natural_order(labels)
    classes = [
        msg("{label:q} ({rows})", label=model.shown_class(labels[k]), rows=rows_phrase(counts[k]))
        for k in order
    ]
    return msg(
        "The outcome was {target:q}, with the classes {classes}.",
        target=target.title,
        classes=listed(classes),
    )


def _about_the_columns(run: Run, model: FittedModel) -> Iterator[Message]:
    features = model.features
    yield plural(
        "The only candidate predictor was {columns}.",
        "The {count} candidate predictors were {columns}.",
        len(features),
        columns=titles(features),
    )
    if 0 < len(model.tested_features) < len(features):
        yield msg("The tree uses {columns}.", columns=titles(model.tested_features))
    derived = [
        msg(
            "{column:q} as {formula}", column=name, formula=OPERATIONS[one.operation].usual_name(one.operands)
        )
        for name, one in run.recipe.derived.items()
        if name in model.by_name
    ]
    if derived:
        yield msg("Some columns were derived from others: {clauses}.", clauses=as_clauses(derived))
    evaluate = run.recipe.evaluate
    unused = dict.fromkeys([*model.recipe.drop, evaluate.group_by, evaluate.held_out_by])
    if left_out := [name for name in unused if name is not None and name not in run.recipe.derived]:
        yield plural(
            "The column {columns} was not used as a predictor.",
            "The columns {columns} were not used as predictors.",
            len(left_out),
            columns=quoted_list(left_out),
        )


def data_sentences(run: Run, model: FittedModel) -> Iterator[Message]:
    yield from _about_the_rows(run)
    yield _about_the_outcome(run, model)
    yield from _about_the_columns(run, model)
