"""Choices made by hand: carry each one down its path while the tree grows, and report any that is lost."""

from dataclasses import dataclass

import numpy as np

from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.errors import quoted
from gainly.core.kernels.layout import Level
from gainly.core.learning.splits import Splitter, rows_of
from gainly.core.learning.tree import Stop, conditions, path_text
from gainly.core.recipe import Forced


@dataclass(frozen=True, eq=False)
class Decisions:
    """What is to happen at each node of one level."""

    column: Ints
    threshold: Floats
    stop: Ints
    forced: Flags


class _Unusable(Exception):
    """Why a forced split cannot be made."""


class Forcing:
    def __init__(self, splitter: Splitter, choices: tuple[Forced, ...]) -> None:
        self._splitter = splitter
        self._features = splitter.dataset.features
        self._under_way = [(0, choice) for choice in {choice.path: choice for choice in choices}.values()]
        self.lost: list[tuple[Forced, str]] = []

    def _split(self, choice: Forced, node: Level) -> tuple[int, float]:
        names = [feature.name for feature in self._features]
        if choice.column not in names:
            raise _Unusable(f"{quoted(str(choice.column))} is not among the columns in use")
        column, dataset = names.index(choice.column), self._splitter.dataset
        codes = np.unique(dataset.data.codes.of(column)[node.rows])
        codes = codes[codes < dataset.data.codes.n_values[column]]
        if len(codes) < 2:
            raise _Unusable(f"{quoted(choice.column)} does not tell the node's rows apart")
        if not self._features[column].has_thresholds:
            if choice.threshold is not None:
                raise _Unusable(f"{quoted(choice.column)} is binned or a category, so it takes no threshold")
            return column, np.nan
        if choice.threshold is None:
            cuts = self._splitter.contest(node, column).cuts
            if not len(cuts.gain):
                raise _Unusable(f"the values of {quoted(choice.column)} are too close to cut")
            gains = np.where(cuts.admissible | ~cuts.admissible.any(), cuts.gain, -1.0)
            best = np.argmax(gains >= gains.max() - self._splitter.criterion.tolerance)
            return column, self._splitter.threshold(column, cuts.below[best], cuts.above[best])
        if (
            not dataset.numbers_of(column)[codes[0]]
            <= choice.threshold
            < dataset.numbers_of(column)[codes[-1]]
        ):
            raise _Unusable("all the node's rows lie on one side of the threshold")
        return column, choice.threshold

    def overrule(self, decisions: Decisions, level: Level, depth: int) -> None:
        """Apply the choices whose paths end on this level."""
        for node, choice in self._under_way:
            if len(choice.path) != depth:
                continue
            try:
                split = (-1, np.nan) if choice.column is None else self._split(choice, rows_of(level, node))
            except _Unusable as reason:
                self.lost.append((choice, str(reason)))
                continue
            decisions.column[node], decisions.threshold[node] = split
            decisions.stop[node] = Stop.BY_HAND if choice.column is None else Stop.SPLIT
            decisions.forced[node] = True

    def descend(self, decisions: Decisions, branches: Ints, depth: int) -> None:
        """Move the other choices to the next level."""
        onward = []
        for node, choice in self._under_way:
            if len(choice.path) == depth:
                continue
            (name, condition), feature = choice.path[depth], self._features[decisions.column[node]]
            tested = branches[node] and feature.name == name
            options = conditions(feature, decisions.threshold[node]) if tested else []
            if condition in options:
                onward.append((int(branches[:node].sum()) + options.index(condition), choice))
            else:
                self.lost.append((choice, "the tree no longer has that node"))
        self._under_way = onward


def lost_text(choice: Forced, reason: str) -> str:
    what = "leaf" if choice.column is None else f"split on {quoted(choice.column)}"
    return f"The forced {what} at {path_text(choice.path)} no longer applies: {reason}."
