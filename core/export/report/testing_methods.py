"""The methods' sentences on how the tree was tested."""

from collections.abc import Iterator
from importlib.metadata import version

from gainly.core.evaluation.plan import method_of, values_among
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Scored
from gainly.core.export.report.data_methods import dropped_rows
from gainly.core.export.report.lists import listed, quoted_list
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import Message, msg, rows_phrase
from gainly.core.preparing.rows import KeptRows

_DONNER_AND_ZOU = (
    "Donner, A., & Zou, G. Y. (2012). Closed-form confidence intervals for functions of the normal mean and "
    "standard deviation. Statistical Methods in Medical Research, 21(4), 347–359."
)
_KORN_AND_GRAUBARD = (
    "Korn, E. L., & Graubard, B. I. (1998). Confidence intervals for proportions with small expected number "
    "of positive counts estimated from survey data. Survey Methodology, 24(2), 193–201."
)


def works_cited(run: Run) -> Iterator[str]:
    """Give the references for the methods that `testing_sentences` cites."""
    if run.model.caught_class is not None:
        yield _DONNER_AND_ZOU
    if not run.headline.sample.is_simple:
        yield _KORN_AND_GRAUBARD


def _about_the_test_table(run: Run, test: Scored, kept: KeptRows) -> Iterator[Message]:
    dropped = dropped_rows(kept)
    if kept.filtered_out:
        dropped.insert(0, msg("{rows} outside the filter", rows=rows_phrase(kept.filtered_out)))
    if dropped:
        yield msg("From the test table, the analysis dropped {removed}.", removed=listed(dropped))
    if run.recipe.weight is not None and run.recipe.weight not in test.table.columns:
        yield msg("The test table has no weights, so each of its rows counted once.")


def _about_the_training_values(run: Run, name: str) -> Message:
    """Name the sites or years that the tree was trained on, where others were held out."""
    values = values_among(run.table, name, run.fit.dataset.rows)
    return msg("The training rows had {values} in {column:q}.", values=quoted_list(values), column=name)


def _about_the_test_rows(run: Run, test: Scored) -> Iterator[Message]:
    evaluate = run.recipe.evaluate
    method = None if run.setup.test else method_of(evaluate, len(run.kept.rows))
    if method in ("cross_validation", "leave_one_out"):
        yield msg(
            "The tree was grown on all these rows, and its method was tested on {rows}.", rows=test.source
        )
        yield msg("Each fold had a tree of its own, which was prepared and grown without that fold's rows.")
    else:
        grown_on = rows_phrase(len(run.fit.dataset.rows))
        yield msg(
            "The tree was trained on {training}, and tested on {rows}.", training=grown_on, rows=test.source
        )
    if method == "by_value" and evaluate.by is not None:
        yield _about_the_training_values(run, evaluate.by)
    if run.test_kept:
        yield from _about_the_test_table(run, test, run.test_kept)
    is_stratified = not run.model.is_regression and evaluate.group_by is None
    if method in ("holdout", "cross_validation") and is_stratified:
        yield msg(
            "The test rows were drawn at random within each class, with the seed {seed:d}.",
            seed=evaluate.seed,
        )
    elif method in ("holdout", "cross_validation"):
        yield msg("The test rows were drawn at random, with the seed {seed:d}.", seed=evaluate.seed)
    if method and evaluate.deals_at_random and evaluate.group_by is not None:
        yield msg("The rows of one {column:q} stayed together.", column=evaluate.group_by)
    if method and evaluate.deals_at_random and evaluate.group_repeats:
        yield msg("Rows that were equal in every predictor stayed together.")


def _about_their_influence(subject: Subject) -> Message | None:
    """Say whether the test rows helped to choose the tree, as far as the recipe and the other runs show."""
    run = subject.run
    if run.fit.is_pruned_by_hand and len(run.headline.folds) > 1:
        return msg(
            "Splits that had not held on some of these rows were then pruned. The folds' trees were not "
            "pruned in that way, so the test scores describe the method without that step."
        )
    if run.is_tuned_on_test or run.fit.is_pruned_by_hand:
        return msg(
            "Splits that did not hold on the test rows were then pruned, so those rows helped to choose "
            "the tree."
        )
    if subject.has_compared_on_test_rows:
        return msg(
            "Other trees were also scored on these data, so the test rows may have helped to choose this one."
        )
    if run.is_test_hidden or len(run.headline.folds) > 1:
        return None
    return msg("The test rows were not used to grow or prune the tree.")


def testing_sentences(subject: Subject) -> Iterator[Message | None]:
    run = subject.run
    if run.test:
        yield from _about_the_test_rows(run, run.test)
        yield _about_their_influence(subject)
    elif run.is_test_hidden:
        yield msg(
            "The tree was trained on {rows}. Its scores on the test rows are withheld.",
            rows=rows_phrase(len(run.fit.dataset.rows)),
        )
        yield _about_their_influence(subject)
    else:
        yield msg("No rows were set aside to test the tree.")
    if subject.refit:
        yield msg(
            "The tree that is shown was then grown in the same way on all {count} rows.",
            count=len(run.kept.rows),
        )
    if subject.refit and run.fit.is_pruned_by_hand:
        yield msg("The pruning of the splits that do not hold was not repeated.")
    if run.model.is_regression:
        yield msg("Intervals are at the 95% level, by Student's t.")
    else:
        yield msg("Intervals are at the 95% level, and those of shares and rates are Wilson's.")
    if run.model.caught_class is not None:
        yield msg(
            "Those of the likelihood ratios were calculated from the intervals of sensitivity and "
            "specificity (Donner and Zou, 2012)."
        )
    if not run.headline.sample.is_simple:
        yield msg("The intervals allow for the design by an effective sample size (Korn and Graubard, 1998).")
    if len(run.headline.folds) > 1:
        yield msg("Since the folds share training rows, the variance of a test score was doubled.")
    yield msg("The analysis was made with Gainly {version}.", version=version("gainly"))
