"""Where each code leads at each split, and the nested CASE for the rows that follow one path."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from gainly.core.export.sql.cells import MISSING, Cells, NumberCells, runs
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit, ThresholdSplit
from gainly.core.support.tolerances import EPSILON

_PLAIN_DEPTH = 10  # SQLite's parser takes only about 18 levels of CASE.
Exits = dict[int | None, list[range]]  # Codes by their child; by the node itself if they stop; None if shared


def _codes_by_branch(model: FittedModel, node: int, cells: Cells) -> Mapping[int | None, list[range]]:
    """The codes of the known values that each branch takes. The key None has those that no branch takes."""
    split, by_branch = model.split(node), defaultdict[int | None, list[int]](list)
    if isinstance(split, ThresholdSplit) and isinstance(cells, NumberCells):
        codes = range(len(cells.cuts) + 1)
        n_first = bisect_right(cells.cuts, split.threshold) + split.isolates_missing
        return {branch: [run] for branch, run in enumerate((codes[:n_first], codes[n_first:])) if run}
    named, otherwise = {code: code for code in range(len(split.feature.values))}, None
    if isinstance(split, SubsetSplit):
        named = {code: branch for branch, subset in enumerate(split.subsets) for code in subset}
        otherwise = int(model.tree.others[node])
    for code in set(cells.codes) - {MISSING}:
        by_branch[named.get(code, otherwise)].append(code)
    return {branch: runs(codes) for branch, codes in by_branch.items()}


def _exits(model: FittedModel, node: int, cells: Cells) -> Exits:
    tree, exits = model.tree, defaultdict[int | None, list[range]](list)

    def child(branch: int | None) -> int:
        return (
            node
            if branch is None or tree.weight[tree.children(node)[branch]] < EPSILON
            else tree.children(node)[branch]
        )

    for branch, codes in _codes_by_branch(model, node, cells).items():
        exits[child(branch)] += codes
    if MISSING in cells.codes:
        exits[None if tree.missing[node] < 0 else child(int(tree.missing[node]))] += runs([MISSING])
    return dict(exits)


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
        """The exit whose tests go on in the same CASE. In a deep tree it is the largest child."""
        exits, fallback = self.exits[node], self._cells[int(self._tree.column[node])].fallback
        if self._is_deep and (children := [to for to in exits if to not in (None, node)]):
            return max(children, key=lambda child: self._leaves[child])
        return next(to for to, codes in exits.items() if any(fallback in run for run in codes))

    def _outcome(self, start: str, node: int, to: int | None, value: Callable[[int], str]) -> Iterator[str]:
        if to is None or to == node or to not in self.exits:
            yield f"{start} {'NULL' if to is None else value(to)}"
        else:
            yield start
            yield from (f"  {line}" for line in self.case(value, to))

    def case(self, value: Callable[[int], str], node: int = 0) -> list[str]:
        """The lines of a node's CASE. `value` writes the result at a node; a shared-out row gets NULL."""
        if node not in self.exits:
            return [value(node)]
        lines: list[str] = []
        while True:
            cells, last = self._cells[int(self._tree.column[node])], self._last_exit(node)
            for to in sorted(self.exits[node].keys() - {last}, key=lambda to: -1 if to is None else to):
                lines += self._outcome(f"WHEN {cells.have(self.exits[node][to])} THEN", node, to, value)
            if last == node or last not in self.exits:
                break
            node = last
        if not lines:
            return ["NULL" if last is None else value(last)]
        lines += [] if last is None else self._outcome("ELSE", node, last, value)
        return ["CASE", *(f"  {line}" for line in lines), "END"]
