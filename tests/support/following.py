"""Follow a row through the drawing as a reader does: by the words on its branches, and the note under it."""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.render.cards import CardOptions
from gainly.core.render.unfolding import Folding, unfolded

RANGE = re.compile(r"(?:(?:over|after) (?P<low>.+?) ?)?(?:up to (?P<high>.+))?")
ANY_OTHER = {"any value", "any other", "any other value", "a new value"}


def _like(value, text):
    """A bound on a branch, as the same kind of thing as the value."""
    if isinstance(value, datetime):
        return datetime.fromisoformat(text)
    if isinstance(value, timedelta):
        return pd.Timedelta(text.replace(" d", " days"))
    return float(re.sub("[$%,]", "", text).replace("−", "-"))


def _names(answer, value):
    if value is None or isinstance(value, str):
        return answer == ("missing" if value is None else value)
    if not (match := RANGE.fullmatch(answer)):
        return False
    low, high = match["low"], match["high"]
    return (low is None or value > _like(value, low)) and (high is None or value <= _like(value, high))


def _onward(card, value, note):
    """The cards that a value leads to, each with its part of the row. None if it stops."""
    answers = {child: "".join(child.condition).split(" or ") for child in card.children}
    taken = [child for child in card.children if any(_names(answer, value) for answer in answers[child])]
    if not taken and value is not None:
        taken = [child for child in card.children if ANY_OTHER.intersection(answers[child])]
    if taken:
        assert len(taken) == 1
        return {taken[0]: 1}
    larger = max(card.children, key=lambda child: round(child.statistics.sum(), 6))
    if value is not None:
        assert ("A value that no branch names takes the branch with more rows" in note) != ("stops" in note)
        return None if "stops" in note else {larger: 1}
    placed = re.search("In (.*), a missing value that no branch names", note)
    column = "".join(card.title).removesuffix("?")
    if "A missing value that no branch names" in note or (placed and column in placed[1]):
        return {larger: 1}
    assert "follows every branch" in note
    return {child: child.statistics.sum() / card.statistics.sum() for child in card.children}


def _shares(card, row, note):
    onward = card.children and _onward(card, row["".join(card.title).removesuffix("?")], note)
    if not onward:
        return card.statistics / card.statistics.sum()
    return sum(part * _shares(child, row, note) for child, part in onward.items())


def by_the_drawing(model, rows):
    fitted = model._fitted
    root = next(iter(unfolded(fitted, Folding(sideways=False), CardOptions(hide_empty=True)).boxes))
    note = str(where_unnamed_values_go(fitted))
    return [fitted.classes[np.argmax(_shares(root, row, note).round(9))] for row in rows]
