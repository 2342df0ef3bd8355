"""Migrate the answers that format 1 stored, in hand-ins and in a student's progress.

Under CART, where rows lack a value, format 1 asked for the weighted Gini index of the two branches. Format 2
asks for the fall in the Gini index, since that is what decides.
"""

import re
from contextlib import suppress

import numpy as np

from gainly.core.support.errors import GainlyError
from gainly.core.teaching.marking import typed_number
from gainly.core.teaching.questions import Question

_TWO_DECIMALS = re.compile(r"\s*\d*\D\d\d\s*")
_TWO_DECIMALS_TOLERANCE = 0.0105  # Practice let an answer with two decimals be this far off.


def _as_fall(question: Question, column: int, weighted_gini: float) -> float:
    """Convert an answer to the weighted Gini index into the fall that follows from it.

    The sheet said to share out the rows without a value, and the key left them out. Either reading counts.
    """
    working = question.working
    assert working and not isinstance(question.answer, tuple)
    branches = working.branches(column)
    assert branches
    target = working.tree.target
    known_weights = branches.statistics.sum(axis=1)
    shared_out = branches.statistics + np.outer(known_weights / known_weights.sum(), branches.missing)
    readings = [
        float(target.weighted_impurity(counts).sum() / counts.sum())
        for counts in (branches.statistics, shared_out)
    ]
    nearest = min(readings, key=lambda reading: abs(reading - weighted_gini))
    known_share = known_weights.sum() / shared_out.sum()
    return question.answer + float(known_share) * (nearest - weighted_gini)


def migrated_answer(question: Question, typed: str) -> str:
    """Give a number that was typed under format 1 as an answer to today's question."""
    with suppress(GainlyError):
        if question.fall_of is not None:
            return f"{_as_fall(question, question.fall_of, typed_number(typed)):.4f}"
    return typed


def migrated_move(question: Question, typed: str) -> str:
    """Give a number that was typed in practice under format 1, so that one accepted then is accepted now."""
    answer = migrated_answer(question, typed)
    if isinstance(question.answer, tuple) or not _TWO_DECIMALS.fullmatch(typed):
        return answer
    was_accepted = abs(typed_number(answer) - question.answer) <= _TWO_DECIMALS_TOLERANCE
    return f"{question.answer:.4f}" if was_accepted else answer
