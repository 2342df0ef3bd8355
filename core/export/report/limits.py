"""The report's limits: what the checks of the tree found, as statements and never as advice."""

from collections.abc import Iterator

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.run import TUNED_ON_TEST, Run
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
from gainly.core.preparing.checks.advice import Harm


def _what_flatters_the_scores(subject: Subject) -> Iterator[Message | None]:
    run = subject.run
    if run.test is None:
        yield msg(
            "The scores are on rows that helped to make the tree, so new rows are likely to score worse."
        )
    elif run.is_tuned_on_test:
        yield TUNED_ON_TEST
    elif subject.has_compared_on_test_rows:
        yield msg("If this tree was picked for its test score, that score is somewhat too hopeful.")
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


def _what_trust_found(run: Run, assessment: Assessment | None) -> Iterator[Message | None]:
    if assessment and assessment.yardsticks and run.test:
        compared = msg(
            "The tree was compared with larger models, which combine many trees and are too complex to read. "
            "They learned from the same training rows."
        )
        yield sentences(compared, about_yardsticks(run, assessment.yardsticks, advises=False))
    if assessment and assessment.splits and assessment.splits.by_node:
        tested = msg(
            "A split holds if its branches differ by more than noise on rows that did not choose it."
        )
        yield sentences(tested, about_splits(assessment.splits, advises=False))
    if assessment and assessment.stability:
        yield about_stability(assessment.stability)
    else:
        yield msg("It was not examined whether other training rows would give the same tree.")
    yield zigzags_found(run.fit)


def _about_weak_segments(subject: Subject) -> Message | None:
    frame = subject.segments.frame
    if "holds_up" not in frame:
        return None
    n_failing = sum(verdict == FAILS for verdict in frame["holds_up"])
    n_small = sum(verdict == TOO_FEW for verdict in frame["holds_up"])
    failing = plural(
        "{count} segment does not hold up on the test rows.",
        "{count} segments do not hold up on the test rows.",
        n_failing,
    )
    small = plural(
        "{count} segment has too few test rows to be checked.",
        "{count} segments have too few test rows to be checked.",
        n_small,
    )
    return (
        sentences(failing if n_failing else None, small if n_small else None)
        if n_failing or n_small
        else None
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
        _about_weak_segments(subject),
        msg("The tree shows associations, not causes, and its figures hold only for rows like these."),
    ]
    yield Bullets([statement for statement in statements if statement])
