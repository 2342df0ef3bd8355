"""One row's way down the tree, and the reason for its prediction in words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.arrays import Floats
from gainly.core.errors import listed, quoted
from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.learning.routes import route_table
from gainly.core.numbers import rows_text, weight_text
from gainly.core.predicting import tested_table
from gainly.core.showing.rules import conditions_at


@dataclass(frozen=True, eq=False)
class Journey:
    prediction: str
    shares: Floats
    visited: frozenset[int]
    end: int  # the node that took most of the row
    reason: str


def _reason(learned: Learned, visited: frozenset[int], end: int, is_unseen: bool) -> str:
    tree = learned.tree
    forks = (node for node in sorted(visited) if sum(child in visited for child in tree.children(node)) > 1)
    missing = list(dict.fromkeys(learned.features[tree.column[node]].name for node in forks))
    conditions = " and ".join(conditions_at(learned, end))
    label, weight = learned.classes[tree.prediction[end]], tree.weight[end]
    way = f"{'Its largest part' if missing else 'The row'} meets {conditions}. " if conditions else ""
    if missing:
        way = f"It has no value for {listed(missing)}, so it follows every branch there, by weight. {way}"
    if is_unseen:
        way += (
            f"Training never saw its {quoted(learned.features[tree.column[end]].name)}, so it stops there. "
        )
    if weight < EPSILON:
        return f"{way}No training row came there, so the node above answers with {quoted(label)}."
    right = weight_text(weight - tree.errors[end])
    return f"{way}In training, {right} of the {rows_text(weight)} there had the class {quoted(label)}."


def journey(learned: Learned, cells: Mapping[str, str]) -> Journey:
    """`cells` holds the tested columns as they would stand in a file."""
    table = tested_table(learned, pd.DataFrame(dict(cells), index=[0], dtype=object))
    only = np.zeros(1, np.int64)
    routes = route_table(learned.tree, learned.features, table, only, only, shares=True)
    visited, end = frozenset(np.flatnonzero(routes.arrivals[:, 0]).tolist()), int(routes.end[0])
    reason = _reason(learned, visited, end, bool(routes.unseen_at[0] == end))
    return Journey(learned.classes[routes.predicted[0]], routes.shares[0], visited, end, reason)
