"""The columns that could split a node, ranked as its algorithm ranks them."""

from functools import partial

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import Forcing
from gainly.core.learners.learner import Candidate
from gainly.core.values.numbers import score_text


def ranked_candidates(working: NodeExplanation) -> list[Candidate]:
    """List the columns that tell the node's rows apart, from the best down."""
    if not len(working.rows.rows):
        return []
    fit = working.fit
    own = fit.learner.own_candidates(working.model, fit.dataset, working.node, working.rows)
    if own is not None:
        return own
    target = working.tree.target
    forcing = Forcing(working.splitter, target)

    def candidate(column: int) -> Candidate:
        score = score_text(max(working.scored.scores.score[column], 0.0))
        named = msg("{measure} = {score}", measure=target.criterion.name, score=score)
        return Candidate(column, named, partial(forcing.best_test, column, working.rows))

    return list(map(candidate, working.splittable()))
