"""What a branch asks of a column. Paths, rules, drawings and exported programs share these values."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gainly.core.recipe.fields import NodePath
from gainly.core.support.messages import Listing, Message, as_is, joined, msg
from gainly.core.support.numbers import spelled

IS_KNOWN, IS_MISSING, OR_MISSING = "is known", "is missing", " or missing"  # in paths and files
_MEMBERS_NAMED = 12
_BOUND = re.compile(r"\s*(<=|≤|>)\s*(\S+)\s*")
_BIN = re.compile(r"\(\s*([^\s,]+)\s*,\s*([^\s,]+?)\s*[\])]")


@dataclass(frozen=True)
class Interval:
    """The numbers above `low`, up to and including `high`."""

    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def parse(cls, text: str) -> "Interval | None":
        """From `<= 5`, `> 5` or a bin's `(1, 5]`, however the numbers are spelled."""
        with suppress(ValueError):
            if bound := _BOUND.fullmatch(text.removesuffix(OR_MISSING)):
                return cls(low=float(bound[2])) if bound[1] == ">" else cls(high=float(bound[2]))
            if both := _BIN.fullmatch(text):
                return cls(float(both[1]), float(both[2]))
        return None

    def merged(self, earlier: "Known | None") -> "Interval":
        if not isinstance(earlier, Interval):
            return self
        return Interval(max(self.low, earlier.low), min(self.high, earlier.high))

    @property
    def bin_label(self) -> str:
        """Each edge is spelled in full, so the edge written is the edge used."""
        return f"({spelled(self.low)}, {spelled(self.high)}{')' if self.high == math.inf else ']'}"

    def as_text(self, column: str) -> str:
        """For files and the command line."""
        if self.high == math.inf:
            return f"{column} > {spelled(self.low)}" if self.low > -math.inf else f"{column} {IS_KNOWN}"
        return f"{'' if self.low == -math.inf else f'{spelled(self.low)} < '}{column} <= {spelled(self.high)}"

    def as_row(self) -> tuple[str | None, float | None, float | None]:
        """For the tables of branches in Python and SQL: (category, above, up to)."""
        return None, self.low if self.low > -math.inf else None, self.high if self.high < math.inf else None

    def label(self) -> Message:
        """For the screen, where the column is named nearby."""
        if self.low == -math.inf:
            return msg("any number") if self.high == math.inf else msg("up to {high}", high=self.high)
        if self.high == math.inf:
            return msg("over {low}", low=self.low)
        return msg("over {low} up to {high}", low=self.low, high=self.high)


@dataclass(frozen=True)
class Equals:
    """One category."""

    value: str

    def merged(self, earlier: "Known | None") -> "Equals":
        return self

    def as_text(self, column: str) -> str:
        return f"{column} = {self.value}"

    def as_row(self) -> tuple[str | None, float | None, float | None]:
        return self.value, None, None

    def label(self) -> Message:
        return as_is(self.value)


@dataclass(frozen=True)
class OneOf:
    """Any of several categories or bins."""

    members: tuple["Interval | Equals", ...]

    def merged(self, earlier: "Known | None") -> "OneOf":
        """A subset names only values that can reach its node, so it is the narrower already."""
        return self

    def as_text(self, column: str) -> str:
        labels = (one.bin_label if isinstance(one, Interval) else one.value for one in self.members)
        return f"{column} in {{{', '.join(labels)}}}"

    def label(self, most: int | None = _MEMBERS_NAMED) -> Message:
        """Bins that touch read as one interval."""
        joined_up: list[Interval | Equals] = []
        for member in self.members:
            last = joined_up[-1] if joined_up else None
            if isinstance(last, Interval) and isinstance(member, Interval) and last.high == member.low:
                joined_up[-1] = Interval(last.low, member.high)
            else:
                joined_up.append(member)
        return msg("{labels}", labels=Listing(tuple(one.label() for one in joined_up), most, msg(" or ")))


Known = Interval | Equals | OneOf


@dataclass(frozen=True)
class OrMissing:
    """A missing value, or one that meets `known`."""

    known: Known | None = None

    def as_text(self, column: str) -> str:
        return self.known.as_text(column) + OR_MISSING if self.known else f"{column} {IS_MISSING}"

    def label(self) -> Message:
        return or_missing(self.known.label()) if self.known else msg("missing")


Condition = Known | OrMissing


def or_missing(label: Message) -> Message:
    return msg("{values} or missing", values=label)


def known_part(condition: Condition | None) -> Known | None:
    return condition.known if isinstance(condition, OrMissing) else condition


def merged(condition: Condition, earlier: Condition | None) -> Condition:
    """Together with what a branch above asked of the same column."""
    if (known := known_part(condition)) is None:
        return condition
    known = known.merged(known_part(earlier))
    return OrMissing(known) if isinstance(condition, OrMissing) else known


def members_of(condition: Condition) -> tuple[Interval | Equals, ...]:
    """Of its known values."""
    known = known_part(condition)
    return known.members if isinstance(known, OneOf) else (known,) if known else ()


def subset_step(labels: Sequence[str], takes_missing: bool = False) -> str:
    """How a path writes the branch for these values."""
    if len(labels) == 1 and not takes_missing:
        return f"= {labels[0]}"
    return f"in {json.dumps(list(labels), ensure_ascii=False)}{OR_MISSING * takes_missing}"


def step_takes_missing(written: str) -> bool:
    """After an equals sign, all is the value's own name."""
    return written == IS_MISSING or (written.endswith(OR_MISSING) and not written.lstrip().startswith("="))


def labels_in_step(written: str) -> list[str] | None:
    """None unless it is `= value`, or `in` and a JSON list of texts."""
    before, sign, label = written.partition("=")
    if sign and not before.strip():
        return [label.removeprefix(" ")]
    with suppress(ValueError, RecursionError):
        labels = json.loads(written.removeprefix("in").removesuffix(OR_MISSING))
        if isinstance(labels, list) and all(isinstance(label, str) for label in labels):
            return labels
    return None


def described(conditions: Iterable[tuple[str, Condition]]) -> Message:
    """Conditions on their columns, for the screen."""
    clauses = [
        msg("{column} is {condition}", column=name, condition=test.label()) for name, test in conditions
    ]
    return joined(clauses, msg(" and "))


def path_text(path: NodePath) -> str:
    """As the recipe writes it."""
    return " and ".join(f"{column} {condition}" for column, condition in path)
