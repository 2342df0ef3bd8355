"""Number the values that a tree tells apart, for the formats that compare whole numbers best."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gainly.core.export.walk import Branch, Node, Walk
from gainly.core.models.reading_steps import Fill, LookUp, Reading
from gainly.core.support.lazy import cached_property

MISSING = -1  # the code of a missing value
Runs = Sequence[range]  # a set of codes, as ranges of consecutive ones


def runs(codes: Iterable[int]) -> list[range]:
    """Join consecutive codes into ranges. MISSING always gets a range of its own."""
    joined: list[range] = []
    for code in sorted(codes):
        if joined and joined[-1].stop == code and code != MISSING + 1:
            joined[-1] = range(joined[-1].start, code + 1)
        else:
            joined.append(range(code, code + 1))
    return joined


@dataclass(frozen=True)
class Codes:
    """The whole numbers that stand for the values of one tested column.

    A number's code is the count of `cuts` below it. A label's code is its position among the feature's
    values, and a label that training never saw gets the last code.
    """

    reading: Reading
    cuts: list[float]  # every number at which the tree cuts the column, in ascending order

    @cached_property
    def is_category(self) -> bool:
        return self.reading.step(LookUp) is not None

    @cached_property
    def can_be_missing(self) -> bool:
        return self.reading.step(Fill) is None

    @property
    def last(self) -> int:
        """The highest code."""
        return len(self.reading.feature.values) if self.is_category else len(self.cuts)

    def of_label(self, label: str | None) -> int:
        """The code of a label that `LookUp` gives, after any fill."""
        if label is None and (fill := self.reading.step(Fill)):
            label = str(fill.value)
        if label is None:
            return MISSING
        position = self.reading.feature.position_of(label)
        return self.last if position is None else position

    @cached_property
    def _code_above_cut(self) -> dict[float, int]:
        return {cut: code for code, cut in enumerate(self.cuts, 1)}

    def _named_by(self, branch: Branch) -> list[range]:
        """Give the codes of the categories or ranges that a branch lists."""
        if self.is_category:
            return runs(map(self.of_label, branch.values))
        named = []
        for low, high in branch.ranges:
            start = 0 if low is None else self._code_above_cut[low]
            stop = self.last + 1 if high is None else self._code_above_cut[high]
            named.append(range(start, stop))
        return runs(code for run in named for code in run) if len(named) > 1 else named

    def _complement(self, named: Iterable[range]) -> Iterator[range]:
        """Yield the ranges of the codes from 0 to `last` that are not among `named`."""
        start = 0
        end_marker = range(self.last + 1, self.last + 1)
        for run in sorted([*named, end_marker], key=lambda run: run.start):
            if run.start > start:
                yield range(start, run.start)
            start = run.stop

    def by_exit(self, node: Node) -> dict[int, list[range]]:
        """Group the codes by the child to which a split sends them, leaving out MISSING.

        Codes that no branch takes stop at the split, and are listed under the node's own number.
        """
        exits = {branch.child: self._named_by(branch) for branch in node.branches}
        otherwise = next((branch.child for branch in node.branches if branch.is_otherwise), node.number)
        exits[otherwise] = list(self._complement(run for named in exits.values() for run in named))
        return {destination: codes for destination, codes in exits.items() if codes}


def codes_of(tree_walk: Walk) -> list[Codes]:
    """The codes of each tested column."""
    cuts = defaultdict[int | None, set[float]](set)
    for node in tree_walk.nodes:
        for branch in node.branches:
            cuts[node.column].update(end for ends in branch.ranges for end in ends if end is not None)
    return [Codes(reading, sorted(cuts[place])) for place, reading in enumerate(tree_walk.columns)]
