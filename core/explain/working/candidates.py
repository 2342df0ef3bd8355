"""The columns that could split a node, ranked as its algorithm ranks them."""

from functools import partial

import numpy as np

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import Forcing
from gainly.core.learners.learner import Candidate
from gainly.core.learners.shapes import branch_for_missing
from gainly.core.values.numbers import score_text


def _score(working: NodeExplanation, column: int) -> float:
    """Give the score of a column's best split, with missing values treated as the algorithm treats them."""
    has_gaps = working.fit.learner.algorithm.places_missing and working.is_shared_out(column).any()
    branches = working.branches(column) if has_gaps else None
    if branches is None:
        return max(float(working.scored.scores.score[column]), 0.0)
    target = working.tree.target
    placed = branches.statistics.copy()
    branch = branch_for_missing(np.vstack([placed, branches.missing]), target)
    placed[branch] = target.pooled(np.stack([placed[branch], branches.missing]))
    whole = target.pooled(placed)[None]
    removed = target.weighted_impurity(whole).sum() - target.weighted_impurity(placed).sum()
    return max(float(removed / target.weight(whole).sum()), 0.0)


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
    scores = {column: _score(working, column) for column in working.splittable()}
    ranked = list(scores)
    if fit.learner.algorithm.places_missing:
        ranked.sort(key=lambda column: -scores[column])

    def candidate(column: int) -> Candidate:
        named = msg("{measure} = {score}", measure=target.criterion.name, score=score_text(scores[column]))
        return Candidate(column, named, partial(forcing.best_test, column, working.rows))

    return list(map(candidate, ranked))
