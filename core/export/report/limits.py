"""The report's limits: what the checks of the tree found, as statements and never as advice."""

from collections.abc import Iterator

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.assessing.split_tests import SplitTests
from gainly.core.evaluation.run import TUNED_ON_TEST, Run
from gainly.core.explain.rules import Rules
from gainly.core.explain.segments import FAILS, TOO_FEW
from gainly.core.explain.trust.splits import about_splits
from gainly.core.explain.trust.stability import about_stability
from gainly.core.explain.trust.trends import zigzags_found
from gainly.core.explain.trust.yardsticks import about_yardsticks
from gainly.core.explain.working.solution import Heading
from gainly.core.export.documents.blocks import Block, Bullets
from gainly.core.export.report.subject import Subject
from gainly.core.export.report.tree_methods import choices_in_force
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.learners.screening.notes import few_cases_note, flags_everyone_note
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.checks.advice import Harm
from gainly.core.values.numbers import percent

_MOST_NAMED = 3  # of the doubtful splits, and of the segments that do not hold up


def _what_flatters_the_scores(subject: Subject) -> Iterator[Message | None]:
    run = subject.run
    if run.test is None:
        yield msg(
            "The scores are on rows that helped to make the tree, so new rows are likely to score worse."
        )
    elif run.is_tuned_on_test:
        yield TUNED_ON_TEST
    elif subject.has_compared_on_test_rows:
        yield msg("Several trees were scored on the test rows, so the score of this one may be optimistic.")
    if run.test and len(run.test.folds) > 1 and choices_in_force(run.fit):
        yield msg(
            "The choices by hand were made with all the rows in view, so cross-validation does not test them."
        )
    if run.test and len(run.test.folds) > 1 and run.fit.is_pruned_by_hand:
        yield msg(
            "The tree was pruned further than the folds' trees, so its own score may differ from theirs."
        )
    if run.test:
        yield from run.split_warnings
    yield from (advice.message for advice in run.advice if advice.harm == Harm.FLATTERS)
    yield run.label_advice.message if run.label_advice else None
    yield flags_everyone_note(subject.model)
    yield few_cases_note(subject.fit)


def _doubtful_splits(model: FittedModel, tests: SplitTests) -> Iterator[Message]:
    """Name the first few splits that could be noise, each with the rows that reach it."""
    rules = Rules(model)
    doubtful = sorted(node for node, test in tests.by_node.items() if test.holds is False)
    for node in doubtful[:_MOST_NAMED]:
        column = model.split(node).feature.title
        if node == 0:
            yield msg("The first split, on {column:q}, was not confirmed.", column=column)
        else:
            yield msg(
                "The split on {column:q} was not confirmed among the rows where {rule}.",
                column=column,
                rule=rules.as_drawn(node),
            )


def _what_trust_found(run: Run, assessment: Assessment | None) -> Iterator[Message | None]:
    if assessment and assessment.yardsticks and run.test:
        compared = msg(
            "The tree was compared with larger models, which combine many trees and are too complex to read. "
            "They learned from the same training rows, and the best of them is reported."
        )
        yield sentences(compared, about_yardsticks(run, assessment.yardsticks, advises=False))
    if assessment and assessment.splits and assessment.splits.by_node:
        tested = msg(
            "Each split was checked on rows that played no part in choosing it, to see whether its branches "
            "differ by more than noise."
        )
        counts = about_splits(assessment.splits, advises=False)
        yield sentences(tested, counts, *_doubtful_splits(run.model, assessment.splits))
    if assessment and assessment.stability:
        yield about_stability(assessment.stability)
    else:
        yield msg("The tree's stability was not tested, so other training rows might give another tree.")
    yield zigzags_found(run.fit)


def _about_weak_segments(subject: Subject) -> Iterator[Message]:
    """Name the largest segments that do not hold up, with their figures, and count the other weak ones."""
    table = subject.segments
    frame = table.frame
    if "holds_up" not in frame:
        return
    value = table.segments.value
    write = table.model.shown if table.model.is_regression else percent
    failing = frame[[verdict == FAILS for verdict in frame["holds_up"]]]
    for segment in failing.nlargest(_MOST_NAMED, "rows").to_dict("records"):
        yield msg(
            "The segment “{rule}” does not hold up: it has {training} in the training rows, and {test} "
            "in the test rows.",
            rule=segment["segment"],
            training=write(segment[value]),
            test=write(segment[f"test_{value}"]),
        )
    if len(failing) > _MOST_NAMED:
        yield plural(
            "{count} more segment does not hold up.",
            "{count} more segments do not hold up.",
            len(failing) - _MOST_NAMED,
        )
    if n_small := sum(verdict == TOO_FEW for verdict in frame["holds_up"]):
        yield plural(
            "{count} segment has too few test rows to be checked.",
            "{count} segments have too few test rows to be checked.",
            n_small,
        )


def limits_blocks(subject: Subject) -> Iterator[Block]:
    yield Heading(2, msg("Limits"))
    if subject.refit:
        yield msg(
            "These findings are about the tree before refitting, whose splits can differ from those drawn."
        )
    statements = [
        *_what_flatters_the_scores(subject),
        *_what_trust_found(subject.run, subject.assessment),
        *_about_weak_segments(subject),
        msg("The tree shows associations, not causes, and its figures hold only for rows like these."),
    ]
    yield Bullets([statement for statement in statements if statement])
