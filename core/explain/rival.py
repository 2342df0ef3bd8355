"""Say how a tree that was made by hand scores beside the algorithm's own."""

from gainly.core.evaluation.rival import Rival
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, leaves_phrase, msg


def beside_the_algorithm(result: Run, rival: Rival, shows_test: bool) -> Message:
    """Compare the two trees on the test rows or, if those may not be shown, on the training rows."""
    metric = result.train.metric
    if shows_test and result.test and rival.test is not None:
        measure = msg("test {measure}", measure=metric.name)
        scores = result.test.score, rival.test
    else:
        measure = msg("training {measure}", measure=metric.name)
        scores = result.train.score, rival.training
    own, other = map(metric.write, scores)
    return msg(
        "Your tree has {leaves} and a {measure} of {own}. Allowed as many leaves, {algorithm} gets "
        "{other} with {other_leaves}.",
        leaves=leaves_phrase(result.model.tree.n_leaves),
        measure=measure,
        own=own,
        algorithm=result.fit.learner.algorithm.name,
        other_leaves=leaves_phrase(rival.n_leaves),
        other=other,
    )
