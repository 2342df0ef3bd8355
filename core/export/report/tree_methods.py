"""The methods' sentences on the tree: how it was grown and pruned, and how it was tested."""

from collections.abc import Iterator
from importlib.metadata import version

from gainly.core.evaluation.plan import method_of
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Scored
from gainly.core.explain.scores import interval_basis_note
from gainly.core.explain.trust.trends import kept_trends
from gainly.core.export.report.data_methods import listed
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import Message, exact_rows_phrase, msg, rows_phrase
from gainly.core.learners.training import TrainingResult
from gainly.core.recipe.hand_choices import forced_phrase
from gainly.core.recipe.parameters import TreeParams, criterion_of, in_force, is_simplest, validation_of
from gainly.core.values.numbers import exact_percent, significant

_NO_LIMIT = {"min_leaf": 1, "min_split": 2, "min_gain": 0, "purity": 1}  # values that limit nothing


def _limits_of_growth(params: TreeParams) -> dict[str, Message]:
    """Word each setting that limits growth, by its key, as an item of a list."""
    return {
        "max_leaves": msg("at most {count} leaves", count=params.max_leaves),
        "max_depth": msg("a depth of at most {depth}", depth=params.max_depth),
        "min_split": msg("at least {count} rows in a node to be split", count=params.min_split),
        "min_leaf": msg("a minimum leaf of {rows}", rows=exact_rows_phrase(params.min_leaf or 0)),
        "min_gain": msg("a gain of at least {gain}", gain=params.min_gain),
        "purity": msg("no split once one class has over {share}", share=exact_percent(params.purity or 0)),
        "significance": msg("a significance level of {level} for splitting", level=params.significance),
        "merge_significance": msg("a level of {level} for merging", level=params.merge_significance),
    }


def _about_the_aim(fit: TrainingResult, params: TreeParams) -> Iterator[Message]:
    """Say what the splits were chosen for, where the algorithm's own sentence leaves that open."""
    settings = fit.learner.settings
    if fit.learner.algorithm.tests_splits:
        test = msg("the F-test") if fit.model.is_regression else msg("Pearson's chi-square")
        yield msg("It used {test}, and first cut any number without bins into deciles.", test=test)
    elif "objective" not in settings and fit.learner.algorithm.criterion is None:
        yield msg(
            "Each split was the one that most lowered the {impurity}.",
            impurity=criterion_of(params).impurity.name,
        )
    elif "objective" in settings and params.objective == "overall":
        yield msg(
            "The search aimed at the best predictions for unseen rows. On a small, noisy table it does so by "
            "following a forest and boosting that are fitted to the training rows."
        )
    elif "objective" in settings:
        yield msg("The search aimed at the least {loss} on the training rows.", loss=_loss_name(fit, params))
    if is_simplest(params):
        yield msg("Splits were removed where noise could explain them.")
    if "above_average_gain" in settings and params.above_average_gain:
        yield msg("Only predictors with at least the average gain competed.")


def _loss_name(fit: TrainingResult, params: TreeParams) -> Message:
    if fit.model.is_regression:
        return msg("squared error")
    return msg("log loss") if params.objective == "log_loss" else msg("number or cost of errors")


def _about_pruning(fit: TrainingResult, params: TreeParams) -> Iterator[Message]:
    if validation_of(params):
        yield msg("Of the training rows, {count} were set aside for validation.", count=len(fit.validation))
    if params.stop_early:
        yield msg("A split was made only if it did better on the validation rows.")
    if not fit.learner.prunes:
        return
    if params.prune == "error":
        yield msg(
            "It was pruned by C4.5's estimated errors, at a confidence of {level}.", level=params.confidence
        )
        if not params.subtree_raising:
            yield msg("No subtree was raised.")
    elif params.prune == "reduced_error":
        yield msg("It was pruned by reduced-error pruning on the validation rows.")
        if params.prune_ties:
            yield msg("A tie counted for pruning.")
    elif params.prune == "cost_complexity":
        yield msg("It was pruned by cost-complexity, with α = {alpha}.", alpha=params.alpha)
    elif params.prune == "cp":
        yield msg("It was pruned by cost-complexity, with a complexity parameter of {cp}.", cp=params.cp)
    elif params.max_leaves:
        yield msg("It was pruned only to keep within the number of leaves.")
    else:
        yield msg("It was not pruned.")


def _about_decisions(fit: TrainingResult) -> Iterator[Message]:
    """Say how a leaf's rows become its prediction, unless that is by their majority."""
    model = fit.model
    recipe = model.recipe
    if isinstance(recipe.class_weights, dict):
        weights = [
            msg("{label:q} by {weight}", label=model.shown_class(label), weight=significant(weight, 3))
            for label, weight in recipe.class_weights.items()
        ]
        yield msg("The classes were weighted: {weights}.", weights=listed(weights))
    if recipe.costs:
        costs = [
            msg(
                "{cost} for taking {actual:q} as {predicted:q}", cost=cost, actual=actual, predicted=predicted
            )
            for actual, by_prediction in recipe.costs.items()
            for predicted, cost in by_prediction.items()
        ]
        yield msg("The costs were {costs}, and 1 for any other error.", costs=listed(costs))
    if threshold := recipe.threshold:
        label = model.shown_class(threshold.label)
        yield msg(
            "A leaf predicts {label:q} where its share is at least {share}.",
            label=label,
            share=exact_percent(threshold.at),
        )
    if wanted := recipe.sensitivity:
        aim = {"label": model.shown_class(wanted.label), "share": exact_percent(wanted.at_least)}
        yield msg(
            "The target was to flag at least {share} of new cases of {label:q}, with few false alarms.", **aim
        )
        if fit.learner.shapes_rules:
            yield msg("The splits were searched for that target.")
        yield msg(
            "The leaves with the lowest rates of cases were cleared, as far as cross-validation within the "
            "training rows showed that the target allowed."
        )


def growing_sentences(fit: TrainingResult) -> Iterator[Message]:
    params = in_force(fit.recipe.tree)
    algorithm = fit.learner.algorithm
    yield algorithm.method or msg("The tree was grown by {algorithm}.", algorithm=algorithm.name)
    yield from _about_the_aim(fit, params)
    limits = [
        words
        for key, words in _limits_of_growth(params).items()
        if key in fit.learner.settings and getattr(params, key) not in (None, _NO_LIMIT.get(key))
    ]
    if limits:
        yield msg("It was grown with {limits}.", limits=listed(limits))
    yield from _about_pruning(fit, params)
    in_force_by_hand = tuple(choice for choice in params.forced if choice not in fit.lost_choices)
    if forced := forced_phrase(params.model_copy(update={"forced": in_force_by_hand})):
        yield msg("The tree is held to {choices}, chosen by hand.", choices=forced)
    yield from kept_trends(fit)
    yield from _about_decisions(fit)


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
    is_stratified = not run.model.is_regression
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
    if subject.run.is_tuned_on_test:
        return msg(
            "Splits that did not hold on the test rows were then pruned, so those rows helped to choose "
            "the tree."
        )
    if subject.has_compared_on_test_rows:
        return msg(
            "Other trees were also scored on these data, so the test rows may have helped to choose this one."
        )
    if len(subject.run.headline.folds) > 1:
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
    else:
        yield msg("No rows were set aside to test the tree.")
    if subject.refit:
        yield msg(
            "The tree that is shown was then grown in the same way on all {count} rows.",
            count=len(run.kept.rows),
        )
    if run.model.is_regression:
        yield msg("Intervals are at the 95% level, by Student's t.")
    else:
        yield msg("Intervals are at the 95% level, and those of shares and rates are Wilson's.")
    if len(run.headline.folds) > 1:
        yield msg("Since the folds share training rows, the variance of a test score was doubled.")
    yield interval_basis_note(run.headline)
    yield msg("The analysis was made with Gainly {version}.", version=version("gainly"))
