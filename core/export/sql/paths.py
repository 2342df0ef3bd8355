"""Where each code leads at each split, and the nested CASE for the rows that follow one path."""

from collections.abc import Callable, Iterator, Sequence

from gainly.core.export.codes import MISSING, Codes, runs
from gainly.core.export.sql.cells import Cells
from gainly.core.export.walk import Node, Walk

# A deeper tree is written so as to nest as little as possible. SQLite's parser takes only about 18 levels of
# CASE.
_MOST_NESTED_DEPTH = 10
# A split's codes, by their destination. That is a child, or the node itself for codes that stop there, or
# None for a missing value that is shared out among the branches.
Exits = dict[int | None, list[range]]


def _exits(node: Node, codes: Codes) -> Exits:
    exits: Exits = dict(codes.by_exit(node).items())
    if codes.can_be_missing:
        if node.shares_rows:
            destination = None
        else:
            destination = next((branch.child for branch in node.branches if branch.share), node.number)
        exits.setdefault(destination, []).extend(runs([MISSING]))
    return exits


class Paths:
    """Knows where each split sends each code, and writes that as a nested CASE."""

    def __init__(self, tree_walk: Walk, codes: Sequence[Codes], cells: Sequence[Cells]) -> None:
        self.exits: dict[int, Exits] = {}  # by node; a leaf has no entry
        self._cells: dict[int, Cells] = {}
        self._n_leaves: dict[int | None, int] = {}
        height: dict[int, int] = {}
        for node in reversed(tree_walk.nodes):
            children = [branch.child for branch in node.branches]
            self._n_leaves[node.number] = sum(self._n_leaves[child] for child in children) or 1
            height[node.number] = max((height[child] + 1 for child in children), default=0)
        for node in tree_walk.nodes:
            if node.column is not None:
                self.exits[node.number] = _exits(node, codes[node.column])
                self._cells[node.number] = cells[node.column]
        self.depth = height[0]

    @property
    def shares_rows(self) -> bool:
        """Whether any split shares out a row with a missing value among its branches."""
        return any(None in exits for exits in self.exits.values())

    def _last_exit(self, node: int) -> int | None:
        """Choose the destination that needs no WHEN, because it takes all the rows that are left.

        If it is a split, its tests go on in the same CASE. So a deep tree chooses the largest child.
        """
        exits = self.exits[node]
        if self.depth > _MOST_NESTED_DEPTH:
            children = [destination for destination in exits if destination not in (None, node)]
            if children:
                return max(children, key=lambda child: self._n_leaves[child])
        fallback = self._cells[node].fallback
        return next(
            destination for destination, codes in exits.items() if any(fallback in run for run in codes)
        )

    def _clause_lines(
        self, start: str, node: int, destination: int | None, value: Callable[[int], str]
    ) -> Iterator[str]:
        """Yield the lines of a WHEN or an ELSE: `start`, and then a result or a nested CASE."""
        if destination is None:
            yield f"{start} NULL"
        elif destination == node or destination not in self.exits:
            yield f"{start} {value(destination)}"
        else:
            yield start
            yield from (f"  {line}" for line in self.case(value, destination))

    def case(self, value: Callable[[int], str], node: int = 0) -> list[str]:
        """The lines of a node's CASE. `value` writes the result at a node; a shared-out row gets NULL."""
        if node not in self.exits:
            return [value(node)]
        lines: list[str] = []
        while True:
            cells = self._cells[node]
            last = self._last_exit(node)
            exits = self.exits[node]
            for destination in sorted(exits.keys() - {last}, key=lambda key: -1 if key is None else key):
                when = f"WHEN {cells.has_code_in(exits[destination])} THEN"
                lines += self._clause_lines(when, node, destination, value)
            if last == node or last not in self.exits:
                break
            node = last
        if not lines:
            return ["NULL" if last is None else value(last)]
        if last is not None:  # Without an ELSE, a CASE gives NULL.
            lines += self._clause_lines("ELSE", node, last, value)
        return ["CASE", *(f"  {line}" for line in lines), "END"]
