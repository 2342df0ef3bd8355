"""The report's first page: its title, the finding and the tree."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from gainly.core.evaluation.run import TUNED_ON_TEST
from gainly.core.explain.flagging import limits_of_the_words, short_reasons
from gainly.core.explain.scores import empty_leaves_note, headline
from gainly.core.explain.working.solution import Heading
from gainly.core.export.documents.blocks import Block, Bullets, Drawing
from gainly.core.export.pictures import illustration, usual_title
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import Message, as_is, leaves_phrase, msg, rows_phrase, sentences
from gainly.core.preparing.filters import filter_note
from gainly.core.recipe.purposes import purpose_of
from gainly.core.values.numbers import percent

_ROOM = (700.0, 560.0)  # the drawing's width and height in pixels. It leaves a page room for the finding.
_REFITTED = msg(
    "The tree that is shown here was grown again on all the rows. It has no test of its own, and may differ "
    "from the tested tree."
)


def _title(subject: Subject) -> Message:
    typed = (subject.picture.title or "").strip()
    return as_is(typed) if typed else usual_title(subject.model)


def _segments_finding(subject: Subject, label: int) -> Message:
    """Give the segments with the highest and the lowest rate, and what the test rows show of them."""
    table = subject.segments
    highest, lowest = table.frame.iloc[0], table.frame.iloc[-1]
    overall = msg(
        "The tree divides the {rows} that it was grown on into {count} segments, which differ in how often "
        "{target:q} is {label:q}: {overall} overall.",
        rows=rows_phrase(table.frame["n_rows"].sum()),
        count=len(table.frame),
        target=table.model.target.title,
        label=table.model.shown(label),
        overall=percent(table.segments.overall[0]),
    )

    def described(segment: "pd.Series[Any]") -> Message:
        if segment["name"]:
            return msg("{share} in {name:q}", share=percent(segment["rate"]), name=segment["name"])
        return msg("{share} (where {rule})", share=percent(segment["rate"]), rule=segment["segment"])

    extremes = msg("That rate runs from {low} to {high}.", low=described(lowest), high=described(highest))
    if table.model.recipe.weight is not None:
        extremes = sentences(extremes, msg("All the rates are weighted."))
    test = table.segments.test
    if test is None or math.isnan(lowest["test_rate"] + highest["test_rate"]):
        return sentences(overall, extremes)
    in_test = msg(
        "On {rows}, those two segments have {low} and {high}.",
        rows=test.source,
        low=percent(lowest["test_rate"]),
        high=percent(highest["test_rate"]),
    )
    return sentences(overall, extremes, in_test, TUNED_ON_TEST if subject.run.is_tuned_on_test else None)


def _size_sentence(subject: Subject) -> Message:
    model = subject.model
    if model.tree.n_leaves == 1:
        return msg("The tree has no split, so it gives every row the same answer.")
    return msg(
        "It has {leaves}, and its first question is about {column:q}.",
        leaves=leaves_phrase(model.tree.n_leaves),
        column=model.split(0).feature.title,
    )


def _scores_sentences(subject: Subject) -> Message:
    """Give the main score. Under refitting, say that it is not that of the tree which is shown."""
    run = subject.run
    scored = run.headline
    scores = headline(run.model, scored, scored is not run.train, run.is_tuned_on_test)
    interval = msg("The range in brackets is a 95% interval.") if run.recipe.sensitivity else None
    scores = sentences(scores, interval, filter_note(run.recipe))
    if not subject.refit:
        return scores
    return sentences(msg("A first tree was grown without the test rows."), scores, _REFITTED)


def _finding(subject: Subject) -> Iterator[Block]:
    model = subject.model
    finds_segments = purpose_of(model.recipe) == "segments" and len(subject.segments.frame) > 1
    if reasons := short_reasons(model):
        rule = msg("The rule flags a row if any of these holds, and clears the rest.")
        yield sentences(_scores_sentences(subject), rule)
        yield Bullets(reasons)
        if limit := limits_of_the_words(model):
            yield sentences(limit, msg("The note under the figure says where any other row goes."))
    elif finds_segments and model.positive is not None:
        yield sentences(_segments_finding(subject, model.positive), _REFITTED if subject.refit else None)
    elif finds_segments:
        division = msg(
            "The tree divides the rows into {count} segments, which differ in {target:q}.",
            count=len(subject.segments.frame),
            target=model.target.title,
        )
        yield sentences(division, _scores_sentences(subject))
    else:
        yield sentences(_scores_sentences(subject), _size_sentence(subject))


def _figure(subject: Subject) -> Drawing:
    model = subject.model
    svg, is_whole = illustration(model, replace(subject.picture, fit=subject.fit), _ROOM)
    how_to_read = msg(
        "The decision tree. A row follows the branches that describe it, until it reaches a leaf."
    )
    folded = msg(
        "Of its {leaves}, only the part with the most rows is drawn.",
        leaves=leaves_phrase(model.tree.n_leaves),
    )
    hides_empty = subject.picture.cards(model).hide_empty
    caption = sentences(
        how_to_read, None if is_whole else folded, empty_leaves_note(model) if hides_empty else None
    )
    return Drawing(caption, svg)


def finding_blocks(subject: Subject) -> Iterator[Block]:
    yield Heading(1, _title(subject))
    yield from _finding(subject)
    yield _figure(subject)
