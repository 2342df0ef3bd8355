"""Where each code leads at each split, and the nested CASE for the rows that follow one path."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from gainly.core.export.sql.cells import MISSING, Cells, NumberCells
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit, ThresholdSplit
from gainly.core.support.tolerances import EPSILON

_PLAIN_DEPTH = 10  # SQLite's parser takes only about 18 levels of CASE.
Exits = dict[
    int | None, list[int]
]  # The codes by their child; by the node itself if they stop; None if shared.


def _exits(model: FittedModel, node: int, cells: Cells) -> Exits:
    tree, split, exits = model.tree, model.split(node), defaultdict[int | None, list[int]](list)
    branch_of: Callable[[int], int | None]
    if isinstance(split, ThresholdSplit) and isinstance(cells, NumberCells):
        first_above = bisect_right(cells.cuts, split.threshold) + split.isolates_missing
        branch_of = lambda code: int(code >= first_above)  # noqa: E731
    elif isinstance(split, SubsetSplit):
        named = {code: branch for branch, subset in enumerate(split.subsets) for code in subset}
        branch_of = defaultdict(lambda: tree.branch_for_others(node), named).__getitem__
    else:
        branch_of = {code: code for code in range(len(split.feature.values))}.get
    for code in cells.codes:
        if code == MISSING and tree.missing[node] < 0:
            exits[None].append(code)
            continue
        branch = int(tree.missing[node]) if code == MISSING else branch_of(code)
        child = node if branch is None else tree.children(node)[branch]
        exits[child if tree.weight[child] >= EPSILON else node].append(code)
    return exits


class Paths:
    def __init__(self, model: FittedModel, cells: Mapping[int, Cells]) -> None:
        self._tree, self._cells = model.tree, cells
        splits = np.flatnonzero(model.tree.branches).tolist()
        self.exits = {node: _exits(model, node, cells[int(model.tree.column[node])]) for node in splits}
        self._is_deep = len(model.tree.internal_nodes_by_level) > _PLAIN_DEPTH
        self._leaves = model.tree.sum_over_leaves(np.ones(len(model.tree)))

    @property
    def shares_rows(self) -> bool:
        return any(None in exits for exits in self.exits.values())

    def _last_exit(self, node: int) -> int | None:
        """The one for ELSE. In a deep tree it is the largest child, whose tests go on in the same CASE."""
        exits, fallback = self.exits[node], self._cells[int(self._tree.column[node])].fallback
        if self._is_deep and (children := [to for to in exits if to not in (None, node)]):
            return max(children, key=lambda child: self._leaves[child])
        return next(to for to, codes in exits.items() if fallback in codes)

    def _outcome(self, start: str, node: int, to: int | None, value: Callable[[int], str]) -> Iterator[str]:
        if to is None or to == node or to not in self.exits:
            yield f"{start} {'NULL' if to is None else value(to)}"
        else:
            yield start
            yield from (f"  {line}" for line in self.case(value, to))

    def case(self, value: Callable[[int], str], node: int = 0) -> list[str]:
        """Its lines. `value` writes the result at a node; a row that is shared out gets NULL."""
        if node not in self.exits:
            return [value(node)]
        lines: list[str] = []
        while True:
            cells, last = self._cells[int(self._tree.column[node])], self._last_exit(node)
            for to in sorted(self.exits[node].keys() - {last}, key=lambda to: -1 if to is None else to):
                lines += self._outcome(f"WHEN {cells.have(self.exits[node][to])} THEN", node, to, value)
            if not (last in self.exits and last != node and (self._is_deep or not lines)):
                break
            node = last
        if not lines:
            return ["NULL" if last is None else value(last)]
        lines += [] if last is None else self._outcome("ELSE", node, last, value)
        return ["CASE", *(f"  {line}" for line in lines), "END"]
