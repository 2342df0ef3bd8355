"""Follow a row through the drawing as a reader does: by the words on its branches, and the notes under it."""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.render.tree.cards import CardOptions
from gainly.core.render.tree.unfolding import Folding, unfolded

ANY_OTHER = {"any value", "any other", "a new value"}


def _like(value, text):
    """A bound on a branch, as the same kind of thing as the value."""
    if isinstance(value, datetime):
        return datetime.fromisoformat(text)
    if isinstance(value, timedelta):
        return pd.Timedelta(text.replace(" d", " days"))
    return float(re.sub("[$%,]", "", text).replace("−", "-"))


def _items(answer, key):
    """The values or ranges that an answer names, with a list looked up in the key."""
    for entry in key:
        if listed := re.fullmatch(r"List (\d+): (.*)\.", entry):
            answer = re.sub(rf"list {listed[1]} \(\d+ values\)", lambda _: listed[2], answer)
    return re.split(r", | or (?!more)", answer)


def _ends(item, value):
    """The least and the most that an item of numbers names. None is an open end."""
    if item.startswith("up to "):
        return None, _like(value, item.removeprefix("up to "))
    if open_ended := re.fullmatch("(?:over|after) (.*)|(.*) or more", item):
        return _like(value, open_ended[1] or open_ended[2]), None
    low, _, high = item.partition(" to ")
    return _like(value, low), _like(value, high or low)


def _by_number(answers, value):
    """The first range that holds a number. One that lies past them all, or between two, takes the lower."""
    ranges = [
        (*_ends(item, value), child)
        for child, items in answers.items()
        for item in items
        if item != "missing"
    ]
    ranges.sort(key=lambda ends: (ends[1] is None, ends[1]))
    for low, high, child in ranges:
        if (low is None or low <= value) and (high is None or value <= high):
            return child
    below = [child for _, high, child in ranges if high is not None and high < value]
    return below[-1] if below else ranges[0][2]


def _onward(card, value, note, key):
    """The cards that a value leads to, each with its part of the row. None if it stops."""
    answers = {child: _items(child.answer, key) for child in card.children}
    taken = [child for child in card.children if ("missing" if value is None else value) in answers[child]]
    if not taken and value is not None:
        taken = [child for child in card.children if ANY_OTHER.intersection(answers[child])]
    if not taken and not isinstance(value, str | None):
        taken = [_by_number(answers, value)]
    if taken:
        assert len(taken) == 1
        return {taken[0]: 1}
    larger = max(card.children, key=lambda child: round(child.weight, 6))
    if value is not None:
        assert bool(re.search("unlisted (or missing )?value takes the largest", note)) != ("stops" in note)
        return None if "stops" in note else {larger: 1}
    placed = re.search("In (.*), a missing value takes the largest", note)
    column = card.title.removesuffix("?")
    if re.search("(A|or) missing value takes the largest", note) or (placed and column in placed[1]):
        return {larger: 1}
    assert "follows every branch" in note
    return {child: child.weight / card.weight for child in card.children}


def by_the_drawing(model, rows):
    fitted = model._fitted
    layout = unfolded(fitted, Folding(), CardOptions(hide_empty=True))
    note = str(where_unnamed_values_go(fitted))

    def shares(card, row):
        onward = card.children and _onward(card, row[card.title.removesuffix("?")], note, layout.key)
        if not onward:
            node = (
                card.node if card.weight else fitted.tree.parent[card.node]
            )  # An empty leaf shows this class.
            return fitted.tree.statistics[node] / fitted.tree.weight[node]
        return sum(part * shares(child, row) for child, part in onward.items())

    root = next(iter(layout.boxes))
    return [fitted.classes[np.argmax(shares(root, row).round(9))] for row in rows]
