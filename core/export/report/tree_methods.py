"""The methods' sentences on the tree: how it was grown and pruned, and how its leaves predict."""

from collections.abc import Iterator

from gainly.core.explain.trust.trends import kept_trends
from gainly.core.export.report.lists import listed
from gainly.core.i18n.messages import Message, exact_rows_phrase, leaves_phrase, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.recipe.algorithms import Algorithm
from gainly.core.recipe.hand_choices import forced_phrase
from gainly.core.recipe.parameters import TreeParams, criterion_of, in_force, is_simplest, validation_of
from gainly.core.values.numbers import exact_percent, significant

_NO_LIMIT = {"min_leaf": 1, "min_split": 2, "min_gain": 0, "purity": 1}  # values that limit nothing


def _limits_of_growth(params: TreeParams, algorithm: Algorithm) -> dict[str, Message]:
    """Word each setting that limits growth, by its key, as an item of a list."""
    fewest = exact_rows_phrase(params.min_leaf or 0)
    if algorithm.splits_in_two or algorithm.tests_splits:
        min_leaf = msg("a minimum leaf of {rows}", rows=fewest)
    else:
        min_leaf = msg("at least {rows} in each of two branches of a split", rows=fewest)
    return {
        "max_leaves": msg("at most {leaves}", leaves=leaves_phrase(params.max_leaves or 0)),
        "max_depth": msg("a depth of at most {depth}", depth=params.max_depth),
        "min_split": msg("at least {count} rows in a node to be split", count=params.min_split),
        "min_leaf": min_leaf,
        "min_gain": msg("a gain of at least {gain}", gain=params.min_gain),
        "purity": msg("no split once one class has over {share}", share=exact_percent(params.purity or 0)),
        "significance": msg("a significance level of {level} for splitting", level=params.significance),
        "merge_significance": msg("a level of {level} for merging", level=params.merge_significance),
    }


def _about_the_aim(fit: TrainingResult, params: TreeParams) -> Iterator[Message]:
    """Say what the splits were chosen for, where the algorithm's own sentence leaves that open."""
    settings = fit.learner.settings
    algorithm = fit.learner.algorithm
    has_objective = "objective" in settings
    has_choice_of_criterion = algorithm.criterion is None
    if algorithm.tests_splits:
        test = msg("the F-test") if fit.model.is_regression else msg("Pearson's chi-square")
        yield msg(
            "It used {test}. Numeric predictors that had no bins were first cut into deciles.", test=test
        )
        if fit.recipe.weight is not None and not fit.recipe.weights_are_counts:
            yield msg(
                "The tests allowed for the weights by Kish's effective sample size and a design effect."
            )
    elif has_choice_of_criterion and not has_objective:
        yield msg(
            "Each split was the one that most lowered the {impurity}.",
            impurity=criterion_of(params).impurity.name,
        )
    elif has_objective and params.objective == "overall":
        yield msg(
            "The search aimed at the best predictions for unseen rows. On a small, noisy table it does so by "
            "following a forest and boosting that are fitted to the training rows."
        )
    elif has_objective:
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
    validation = validation_of(params)
    if validation and validation.rows is not None:
        yield msg(
            "Of the training rows, {count} were picked by hand for validation.", count=len(fit.validation)
        )
    elif validation:
        yield msg(
            "A random {share} of the training rows was set aside for validation, with the seed {seed:d}.",
            share=exact_percent(validation.share),
            seed=validation.seed,
        )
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
    recipe = model.recipe  # It has a weight for each class in place of the word “balanced”.
    if isinstance(recipe.class_weights, dict):
        weights = [
            msg("{label:q} by {weight}", label=model.shown_class(label), weight=significant(weight, 3))
            for label, weight in recipe.class_weights.items()
        ]
        yield msg("The classes were weighted: {weights}.", weights=listed(weights))
    if recipe.costs and not recipe.sensitivity:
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
        if recipe.class_weights:
            yield msg("That share is taken with the class weights, unlike the rates in this report.")
    if wanted := recipe.sensitivity:
        aim = {"label": model.shown_class(wanted.label), "share": exact_percent(wanted.at_least)}
        yield msg(
            "The target was to flag at least {share} of new cases of {label:q}, with few false alarms.", **aim
        )
        if fit.learner.shapes_rules:
            yield msg("The search looked for the splits with the fewest false alarms at that target.")
        yield msg(
            "Leaves were then marked as cleared, starting with the lowest rate of cases, while the expected "
            "sensitivity stayed at or above the target. The expected sensitivity was that of the training "
            "rows minus its optimism, which was estimated by three-fold cross-validation within those rows."
        )


def choices_in_force(fit: TrainingResult) -> Message | None:
    """Count the forced splits and leaves that still apply to the tree. Without any, give None."""
    params = fit.recipe.tree
    applying = tuple(choice for choice in params.forced if choice not in fit.lost_choices)
    return forced_phrase(params.model_copy(update={"forced": applying}))


def growing_sentences(fit: TrainingResult) -> Iterator[Message]:
    params = in_force(fit.recipe.tree)
    algorithm = fit.learner.algorithm
    yield algorithm.method or msg("The tree was grown by {algorithm}.", algorithm=algorithm.name)
    yield from _about_the_aim(fit, params)
    limits = [
        words
        for key, words in _limits_of_growth(params, algorithm).items()
        if key in fit.learner.settings and getattr(params, key) not in (None, _NO_LIMIT.get(key))
    ]
    if limits:
        yield msg("The tree was grown with {limits}.", limits=listed(limits))
    counts_real_rows = algorithm.tests_splits and not fit.recipe.weights_are_counts
    if fit.recipe.weight is not None and not counts_real_rows:
        mean = float(fit.dataset.outcomes.without_class_weights.mean())
        yield msg("A node's size was the sum of its rows' weights, which averaged {mean:s}.", mean=mean)
    yield from _about_pruning(fit, params)
    if forced := choices_in_force(fit):
        yield msg("It also has {choices}, chosen by hand regardless of these rules.", choices=forced)
    if trends := kept_trends(fit):
        yield from trends
        yield msg("A split that would have broken a trend was passed over.")
    yield from _about_decisions(fit)
