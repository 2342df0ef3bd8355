"""Where each code leads at each split, and the nested CASE for the rows that follow one path."""

from collections.abc import Callable, Iterator, Sequence

from gainly.core.export.codes import MISSING, Codes, runs
from gainly.core.export.sql.cells import Cells
from gainly.core.export.walk import Node, Walk

_PLAIN_DEPTH = 10  # SQLite's parser takes only about 18 levels of CASE.
Exits = dict[int | None, list[range]]  # Codes by their child; by the node itself if they stop; None if shared


def _exits(node: Node, codes: Codes) -> Exits:
    exits: Exits = dict(codes.by_exit(node).items())
    if codes.can_be_missing:
        taking_missing = next((branch.child for branch in node.branches if branch.share), node.number)
        exits.setdefault(None if node.shares_rows else taking_missing, []).extend(runs([MISSING]))
    return exits


class Paths:
    def __init__(self, found: Walk, codes: Sequence[Codes], cells: Sequence[Cells]) -> None:
        self.exits: dict[int, Exits] = {}
        self._cells: dict[int, Cells] = {}
        self._leaves: dict[int | None, int] = {}
        height: dict[int, int] = {}
        for node in reversed(found.nodes):
            children = [branch.child for branch in node.branches]
            self._leaves[node.number] = sum(self._leaves[child] for child in children) or 1
            height[node.number] = max((height[child] + 1 for child in children), default=0)
        for node in found.nodes:
            if node.column is not None:
                self.exits[node.number] = _exits(node, codes[node.column])
                self._cells[node.number] = cells[node.column]
        self.depth = height[0]

    @property
    def shares_rows(self) -> bool:
        return any(None in exits for exits in self.exits.values())

    def _last_exit(self, node: int) -> int | None:
        """The exit whose tests go on in the same CASE. In a deep tree it is the largest child."""
        exits = self.exits[node]
        fallback = self._cells[node].fallback
        if self.depth > _PLAIN_DEPTH and (children := [to for to in exits if to not in (None, node)]):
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
            cells = self._cells[node]
            last = self._last_exit(node)
            for to in sorted(self.exits[node].keys() - {last}, key=lambda to: -1 if to is None else to):
                lines += self._outcome(f"WHEN {cells.have(self.exits[node][to])} THEN", node, to, value)
            if last == node or last not in self.exits:
                break
            node = last
        if not lines:
            return ["NULL" if last is None else value(last)]
        lines += [] if last is None else self._outcome("ELSE", node, last, value)
        return ["CASE", *(f"  {line}" for line in lines), "END"]
