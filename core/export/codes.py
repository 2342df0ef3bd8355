"""Number the values that a tree tells apart, for the formats that compare whole numbers best."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gainly.core.export.walk import Branch, Node, Walk
from gainly.core.models.reading_steps import Fill, LookUp, Reading
from gainly.core.support.lazy import cached_property

MISSING = -1
Runs = Sequence[range]  # some codes, with neighbours joined


def runs(codes: Iterable[int]) -> list[range]:
    """Join neighbouring codes. MISSING always stands alone."""
    found: list[range] = []
    for code in sorted(codes):
        is_next = bool(found) and found[-1].stop == code != MISSING + 1
        found.append(range(found.pop().start if is_next else code, code + 1))
    return found


@dataclass(frozen=True)
class Codes:
    """A tested column's codes.

    A number's code is the count of `cuts` below it. A label's is its position, and a new one comes last.
    """

    reading: Reading
    cuts: list[float]

    @cached_property
    def is_category(self) -> bool:
        return self.reading.step(LookUp) is not None

    @cached_property
    def can_be_missing(self) -> bool:
        return self.reading.step(Fill) is None

    @property
    def last(self) -> int:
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
    def _above(self) -> dict[float, int]:
        return {cut: code for code, cut in enumerate(self.cuts, 1)}

    def _named_by(self, branch: Branch) -> list[range]:
        if self.is_category:
            return runs(map(self.of_label, branch.values))
        named = [
            range(
                0 if low is None else self._above[low], self.last + 1 if high is None else self._above[high]
            )
            for low, high in branch.ranges
        ]
        return runs(code for run in named for code in run) if named[1:] else named

    def _others(self, named: Iterable[range]) -> Iterator[range]:
        start = 0
        for run in sorted([*named, range(self.last + 1, self.last + 1)], key=lambda run: run.start):
            if run.start > start:
                yield range(start, run.start)
            start = run.stop

    def by_exit(self, node: Node) -> dict[int, list[range]]:
        """The codes of known values by the child that they go to, or by the node if they stop there."""
        exits = {branch.child: self._named_by(branch) for branch in node.branches}
        otherwise = next((branch.child for branch in node.branches if branch.is_otherwise), node.number)
        exits[otherwise] = list(self._others(run for named in exits.values() for run in named))
        return {to: codes for to, codes in exits.items() if codes}


def codes_of(found: Walk) -> list[Codes]:
    """The codes of each tested column."""
    cuts = defaultdict[int | None, set[float]](set)
    for node in found.nodes:
        for branch in node.branches:
            cuts[node.column].update(end for ends in branch.ranges for end in ends if end is not None)
    return [Codes(reading, sorted(cuts[place])) for place, reading in enumerate(found.columns)]
