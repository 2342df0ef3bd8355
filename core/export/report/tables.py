"""The report's tables of the segments, and of the bins and groups. Long ones are whole in the appendix."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from gainly.core.explain.profiles import profile, profile_frame
from gainly.core.explain.rules import members_of_groups
from gainly.core.explain.working.solution import Heading
from gainly.core.export.documents.blocks import Block, Table, table_of
from gainly.core.export.report.preparation_methods import is_grouped
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import Listing, Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.extents import Extent, extent_of
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.reading.column_types import NUMBER
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.segments import MOST_LINES, segments_for_display
from gainly.core.values.numbers import percent

_SEGMENTS_IN_THE_BODY = 20
_DIFFERENCES_PER_SEGMENT = 3
_BINS_IN_THE_BODY = 30
_VALUES_LISTED = 20


def _segments_table(subject: Subject, most: int) -> Table:
    shown = segments_for_display(subject.segments, most)
    caption = msg("The leaves of the tree, as segments.")
    note = sentences(shown.note, subject.segments.description)
    is_weighted = subject.model.recipe.weight is not None
    renamed = {str(msg("Share")): str(msg("Weighted share"))} if is_weighted else {}
    headings = [renamed.get(heading, heading) for heading in shown.headings]
    if subject.model.positive is not None:
        label = subject.model.shown(subject.model.positive)
        headings[shown.sorted_by] = str(msg("Rate of {label:q}", label=label))
    return Table(caption, headings, [line.cells for line in shown.lines], shown.is_figure, note)


def _profiles_blocks(subject: Subject) -> Iterator[Block]:
    """Tabulate how each segment differs from the rest, in the columns that its rule does not name."""
    largest = subject.segments.largest(_SEGMENTS_IN_THE_BODY)
    rows = []
    for segment in largest.to_dict("records"):
        differences = profile(subject.training, segment["leaf"])[:_DIFFERENCES_PER_SEGMENT]
        for place, line in enumerate(profile_frame(differences).itertuples(index=False)):
            rows.append(["" if place else segment["name"] or segment["segment"], *line])
    if not rows:
        return
    headings = msg("Segment"), msg("Measure"), msg("This segment"), msg("The rest")
    note = msg(
        "For each segment, these are up to {count} of its largest differences from the rest that are more "
        "than noise. A segment without any is left out. The figures count {rows}.",
        count=_DIFFERENCES_PER_SEGMENT,
        rows=subject.training.source,
    )
    yield table_of(msg("How the segments differ in the other columns."), headings, rows, note, texts=(0, 1))


def _binned_or_grouped(fit: TrainingResult) -> list[int]:
    """List the columns with bins or groups. Those that the tree tests come first."""
    features = fit.model.features
    columns = [
        k for k, feature in enumerate(features) if isinstance(feature, BinnedFeature) or is_grouped(feature)
    ]
    tested = set(fit.model.tree.tested_columns)
    return sorted(columns, key=lambda column: column not in tested)


def _bin_name(feature: Feature, label: str, extent: Extent) -> Message:
    """Name a bin by its range, and a group with its members."""
    if isinstance(feature, CategoryFeature) and label == feature.rest:
        return msg("{group} (all other values)", group=label)
    if members := members_of_groups(feature).get(label):
        return msg("{group} ({members})", group=label, members=Listing(tuple(members), _VALUES_LISTED))
    condition = feature.condition(label)
    if isinstance(condition, Interval) and (
        words := extent.words_if_whole(condition, feature.notation.shown)
    ):
        return words
    return condition.label()


def _bin_lines(subject: Subject, column: int) -> Iterator[list[object]]:
    """Yield a line for each bin or group of a column, with its training rows and their rate or mean."""
    fit = subject.fit
    model = fit.model
    feature = model.features[column]
    extent = Extent()
    if isinstance(feature, BinnedFeature) and feature.type is NUMBER:
        extent = extent_of(feature.numbers(subject.run.table.columns[feature.name]))
    outcomes = fit.dataset.outcomes
    codes = fit.dataset.data.codes.of(column)
    n_codes = len(feature.values) + 1
    weights = outcomes.without_class_weights
    counts = np.bincount(codes, minlength=n_codes)
    measured = outcomes.values if model.is_regression else outcomes.classes == model.positive
    totals = np.bincount(codes, weights, n_codes)
    figures = np.bincount(codes, weights * measured, n_codes) / np.where(totals, totals, math.nan)
    write = model.shown if model.is_regression else percent
    names = [*(_bin_name(feature, label, extent) for label in feature.values), msg("(missing)")]
    for code in range(n_codes if counts[-1] else n_codes - 1):
        figure = write(figures[code]) if counts[code] else ""
        yield [
            "" if code else feature.title,
            names[code],
            f"{counts[code]:,}",
            percent(totals[code] / totals.sum()),
            figure,
        ]


def _bins_table(subject: Subject, columns: Sequence[int], most: int) -> tuple[Table, bool]:
    """Tabulate whole columns for as long as `most` lines allow. Also say whether that is all of them."""
    fit = subject.fit
    model = fit.model
    lines: list[list[object]] = []
    n_listed = 0
    for column in columns:
        if lines and len(lines) + len(model.features[column].values) > most:
            break
        room = most - len(lines) + 1  # with a line for missing values
        lines += islice(_bin_lines(subject, column), room)
        n_listed += 1
    headings = [msg("Column"), msg("Bin or group"), msg("Rows"), msg("Share")]
    if model.is_regression:
        headings.append(msg("Mean"))
    elif model.positive is not None:
        headings.append(msg("Rate of {label:q}", label=model.shown(model.positive)))
    is_cut_short = len(model.features[columns[0]].values) > most
    is_whole = n_listed == len(columns) and not is_cut_short
    note = sentences(
        msg("The figures count {rows}.", rows=fit.rows_phrase),
        None
        if model.recipe.weight is None
        else msg("Shares, rates and means are weighted by {column:q}.", column=model.recipe.weight),
        None
        if is_whole
        else msg("Only the first lines are listed, starting with the columns that the tree uses."),
    )
    rows = [line[: len(headings)] for line in lines]
    return table_of(msg("The bins and groups."), headings, rows, note, texts=(0, 1)), is_whole


def tables_blocks(subject: Subject) -> Iterator[Block]:
    yield Heading(2, msg("Segments"))
    yield _segments_table(subject, _SEGMENTS_IN_THE_BODY)
    if purpose_of(subject.model.recipe) == "segments":
        yield from _profiles_blocks(subject)
    if columns := _binned_or_grouped(subject.fit):
        yield Heading(2, msg("Bins and groups"))
        table, _ = _bins_table(subject, columns, _BINS_IN_THE_BODY)
        yield table


def long_tables(subject: Subject) -> Iterator[Table]:
    """Yield, at greater length, the tables that `tables_blocks` has had to cut short."""
    if len(subject.segments.frame) > _SEGMENTS_IN_THE_BODY:
        yield _segments_table(subject, MOST_LINES)
    if columns := _binned_or_grouped(subject.fit):
        _, is_whole_in_the_body = _bins_table(subject, columns, _BINS_IN_THE_BODY)
        if not is_whole_in_the_body:
            table, _ = _bins_table(subject, columns, MOST_LINES)
            yield table
