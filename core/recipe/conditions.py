"""What a branch asks of a column. Paths, rules, drawings and exported programs share these values."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gainly.core.i18n.messages import Listing, Message, as_is, joined, msg
from gainly.core.recipe.fields import NodePath
from gainly.core.values.notations import PLAIN, DateNotation, Notation, seconds_in

IS_KNOWN, IS_MISSING, OR_MISSING = "is known", "is missing", " or missing"  # in paths and files
_MEMBERS_NAMED = 12
_BOUND = re.compile(r"\s*(<=|≤|>)(.+)")
_BIN = re.compile(r"\(([^,]+),([^,]+)[\])]")


def _bound(text: str) -> float:
    moment = seconds_in(text.strip())
    return float(text if moment is None else moment)


@dataclass(frozen=True)
class Interval:
    """The numbers above `low`, up to and including `high`."""

    low: float = -math.inf
    high: float = math.inf
    notation: Notation = field(default=PLAIN, compare=False)

    @classmethod
    def parse(cls, text: str, notation: Notation = PLAIN) -> "Interval | None":
        """Parse `<= 5`, `> 5` or a bin's `(1, 5]`, however the numbers or dates are spelled."""
        with suppress(ValueError):
            if bound := _BOUND.fullmatch(text.removesuffix(OR_MISSING)):
                return cls(**{"low" if bound[1] == ">" else "high": _bound(bound[2])}, notation=notation)
            if both := _BIN.fullmatch(text):
                return cls(_bound(both[1]), _bound(both[2]), notation)
        return None

    def merged(self, earlier: "Known | None") -> "Interval":
        if not isinstance(earlier, Interval):
            return self
        return replace(self, low=max(self.low, earlier.low), high=min(self.high, earlier.high))

    def _bracketed(self, write: Callable[[float], str]) -> str:
        return f"({write(self.low)}, {write(self.high)}{')' if self.high == math.inf else ']'}"

    @property
    def bin_label(self) -> str:
        """The interval as a bin's label. Edges are spelled in full, so the edge written is the edge used."""
        return self._bracketed(self.notation.spelled)

    @property
    def written_bin(self) -> str:
        return self._bracketed(self.notation.written)

    def as_text(self, column: str) -> str:
        """Write the condition for files and the command line."""
        low, high = map(self.notation.written, (self.low, self.high))
        if self.high == math.inf:
            return f"{column} > {low}" if self.low > -math.inf else f"{column} {IS_KNOWN}"
        return f"{'' if self.low == -math.inf else f'{low} < '}{column} <= {high}"

    def as_row(self) -> tuple[str | None, float | None, float | None]:
        """The condition as (category, above, up to), for the tables of branches in Python and SQL."""
        return None, self.low if self.low > -math.inf else None, self.high if self.high < math.inf else None

    def label(self) -> Message:
        """Write the condition for the screen, where the column is named nearby."""
        low, high = map(self.notation.shown, (self.low, self.high))
        if (self.low, self.high) == (-math.inf, math.inf):
            return msg("any value")
        if self.low == -math.inf:
            return msg("up to {high}", high=high)
        if isinstance(self.notation, DateNotation):
            return (
                msg("after {low}", low=low)
                if self.high == math.inf
                else msg("after {low} up to {high}", low=low, high=high)
            )
        return (
            msg("over {low}", low=low)
            if self.high == math.inf
            else msg("over {low} up to {high}", low=low, high=high)
        )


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

    def merged(self, earlier: "Known | None") -> "Known":
        if earlier is None:
            return self
        can_come = set(members_of(earlier))
        return any_of([member for member in self.members if member in can_come] or self.members)

    def as_text(self, column: str) -> str:
        labels = (one.written_bin if isinstance(one, Interval) else one.value for one in self.members)
        return f"{column} in {{{', '.join(labels)}}}"

    def label(self, most: int | None = _MEMBERS_NAMED) -> Message:
        """Write the members for the screen, with adjacent bins joined into one interval."""
        joined_up: list[Interval | Equals] = []
        for member in self.members:
            last = joined_up[-1] if joined_up else None
            if isinstance(last, Interval) and isinstance(member, Interval) and last.high == member.low:
                joined_up[-1] = replace(last, high=member.high)
            else:
                joined_up.append(member)
        return msg("{labels}", labels=Listing(tuple(one.label() for one in joined_up), most, msg(" or ")))


@dataclass(frozen=True)
class AnyBut:
    """Any category but the `excluded` ones, even a category that training never saw."""

    excluded: tuple[Equals, ...]
    members: tuple[Equals, ...]  # the training table's other categories

    def merged(self, earlier: "Known | None") -> "Known":
        if earlier is None:
            return self
        allowed = set(self.members)
        members = tuple(one for one in members_of(earlier) if isinstance(one, Equals) and one in allowed)
        if isinstance(earlier, AnyBut):
            return AnyBut(tuple(dict.fromkeys((*earlier.excluded, *self.excluded))), members)
        return any_of(members)

    def as_text(self, column: str) -> str:
        values = [one.value for one in self.excluded]
        if not values:
            return f"{column} {IS_KNOWN}"
        if not self.members:
            return f"{column} is a new value"
        return f"{column} not in {{{', '.join(values)}}}" if values[1:] else f"{column} != {values[0]}"

    def label(self) -> Message:
        if not self.excluded:
            return msg("any value")
        if not self.members:
            return msg("a new value")
        if len(self.members) <= len(self.excluded):
            return msg("{values} or a new value", values=OneOf(self.members).label())
        return msg("anything but {values}", values=OneOf(self.excluded).label())


Known = Interval | Equals | OneOf | AnyBut


def any_of(members: Sequence[Interval | Equals]) -> Known:
    return members[0] if len(members) == 1 else OneOf(tuple(members))


@dataclass(frozen=True)
class OrMissing:
    """A missing value, or one that meets `known`."""

    known: Known | None = None

    def as_text(self, column: str) -> str:
        if self.known is None:
            return f"{column} {IS_MISSING}"
        is_negated = isinstance(self.known, AnyBut) and self.known.excluded and self.known.members
        comma = "," if is_negated else ""  # "!= a or missing" could mean neither.
        return self.known.as_text(column) + comma + OR_MISSING

    def label(self) -> Message:
        return or_missing(self.known.label()) if self.known else msg("missing")


Condition = Known | OrMissing


def or_missing(label: Message) -> Message:
    return msg("{values} or missing", values=label)


def known_part(condition: Condition | None) -> Known | None:
    return condition.known if isinstance(condition, OrMissing) else condition


def merged(condition: Condition, earlier: Condition | None) -> Condition:
    """Combine a condition with what a branch above asked of the same column."""
    if (known := known_part(condition)) is None:
        return condition
    known = known.merged(known_part(earlier))
    return OrMissing(known) if isinstance(condition, OrMissing) else known


def members_of(condition: Condition) -> tuple[Interval | Equals, ...]:
    """The categories or intervals that a condition accepts, leaving out missing and new values."""
    known = known_part(condition)
    return known.members if isinstance(known, OneOf | AnyBut) else (known,) if known else ()


def subset_step(labels: Sequence[str], takes_missing: bool = False) -> str:
    """How a path writes the branch for these values."""
    if len(labels) == 1 and not takes_missing:
        return f"= {labels[0]}"
    return f"in {json.dumps(list(labels), ensure_ascii=False)}{OR_MISSING * takes_missing}"


def step_takes_missing(written: str) -> bool:
    """Whether a path's step takes missing values. After an equals sign, all the text is a value's name."""
    return written == IS_MISSING or (written.endswith(OR_MISSING) and not written.lstrip().startswith("="))


def labels_in_step(written: str) -> list[str] | None:
    """The labels that a path's step names; None unless it is `= value`, or `in` and a JSON list of texts."""
    before, sign, label = written.partition("=")
    if sign and not before.strip():
        return [label.removeprefix(" ")]
    with suppress(ValueError, RecursionError):
        labels = json.loads(written.removeprefix("in").removesuffix(OR_MISSING))
        if isinstance(labels, list) and all(isinstance(label, str) for label in labels):
            return labels
    return None


def described(conditions: Iterable[tuple[str, Condition]]) -> Message:
    """Write conditions with the names of their columns, for the screen."""
    clauses = [
        msg("{column} is {condition}", column=name, condition=test.label()) for name, test in conditions
    ]
    return joined(clauses, msg(" and "))


def path_text(path: NodePath) -> Message:
    """Write a path, with each condition as the recipe writes it."""
    return joined([as_is(f"{column} {condition}") for column, condition in path], msg(" and "))
