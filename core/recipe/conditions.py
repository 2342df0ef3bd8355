"""What a branch asks of a column. Paths, rules, drawings and exported programs share these values."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gainly.core.i18n.messages import Listing, Message, as_is, joined, msg
from gainly.core.recipe.fields import NodePath
from gainly.core.values.notations import PLAIN, DateNotation, Notation, parse_moment_or_duration

# How paths and files write conditions on missing values. These are never translated.
IS_KNOWN = "is known"
IS_MISSING = "is missing"
OR_MISSING = " or missing"

_MEMBERS_NAMED = 12  # the most values that a label on screen lists
_BOUND = re.compile(r"\s*(<=|≤|>)(.+)")  # such as "<= 5"
_BIN = re.compile(r"\(([^,]+),([^,]+)[\])]")  # such as "(1, 5]"


def _parse_bound(text: str) -> float:
    """Parse a number, or a date or duration as its seconds. Raise a `ValueError` for other text."""
    moment = parse_moment_or_duration(text.strip())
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
                sign, number = bound.groups()
                if sign == ">":
                    return cls(low=_parse_bound(number), notation=notation)
                return cls(high=_parse_bound(number), notation=notation)
            if bounds := _BIN.fullmatch(text):
                low, high = bounds.groups()
                return cls(_parse_bound(low), _parse_bound(high), notation)
        return None

    def merged(self, earlier: "Known | None") -> "Interval":
        """Narrow the interval to its overlap with the one that a branch above asked for."""
        if not isinstance(earlier, Interval):
            return self
        return replace(self, low=max(self.low, earlier.low), high=min(self.high, earlier.high))

    def _bracketed(self, write: Callable[[float], str]) -> str:
        closing = ")" if self.high == math.inf else "]"
        return f"({write(self.low)}, {write(self.high)}{closing}"

    @property
    def bin_label(self) -> str:
        """The interval as a bin's label. Edges are spelled in full, so the edge written is the edge used."""
        return self._bracketed(self.notation.spelled)

    @property
    def written_bin(self) -> str:
        """The interval in brackets, such as (1, 5], for a file that people read."""
        return self._bracketed(self.notation.written)

    def as_text(self, column: str) -> str:
        """Write the condition for files and the command line."""
        low, high = map(self.notation.written, (self.low, self.high))
        if self.high == math.inf:
            return f"{column} > {low}" if self.low > -math.inf else f"{column} {IS_KNOWN}"
        if self.low == -math.inf:
            return f"{column} <= {high}"
        return f"{low} < {column} <= {high}"

    def as_row(self) -> tuple[str | None, float | None, float | None]:
        """Give the condition as (category, above, up to), with None for each part that it lacks."""
        above = self.low if self.low > -math.inf else None
        up_to = self.high if self.high < math.inf else None
        return None, above, up_to

    def label(self) -> Message:
        """Write the condition for the screen, where the column is named nearby."""
        ends = self.low, self.high
        low, high = map(self.notation.showing_together(ends), ends)
        if (self.low, self.high) == (-math.inf, math.inf):
            return msg("any value")
        if self.low == -math.inf:
            return msg("up to {high}", high=high)
        if isinstance(self.notation, DateNotation):
            if self.high == math.inf:
                return msg("after {low}", low=low)
            return msg("after {low} up to {high}", low=low, high=high)
        if self.high == math.inf:
            return msg("over {low}", low=low)
        return msg("over {low} up to {high}", low=low, high=high)


@dataclass(frozen=True)
class Equals:
    """The condition that a column has one particular category."""

    value: str

    def merged(self, earlier: "Known | None") -> "Equals":
        return self

    def as_text(self, column: str) -> str:
        return f"{column} = {self.value}"

    def as_row(self) -> tuple[str | None, float | None, float | None]:
        """Give the condition as (category, above, up to). The last two are None."""
        return self.value, None, None

    def label(self) -> Message:
        return as_is(self.value)


@dataclass(frozen=True)
class OneOf:
    """The condition that a column has any of several categories or bins."""

    members: tuple["Interval | Equals", ...]

    def merged(self, earlier: "Known | None") -> "Known":
        """Keep the members that a branch above also allows. If it allows none of them, keep them all."""
        if earlier is None:
            return self
        allowed = set(members_of(earlier))
        in_both = [member for member in self.members if member in allowed]
        return any_of(in_both or self.members)

    def as_text(self, column: str) -> str:
        labels = (one.written_bin if isinstance(one, Interval) else one.value for one in self.members)
        return f"{column} in {{{', '.join(labels)}}}"

    def label(self, most: int | None = _MEMBERS_NAMED) -> Message:
        """Write the members for the screen, with adjacent bins joined into one interval."""
        labels = tuple(member.label() for member in joined_up(self.members))
        return msg("{labels}", labels=Listing(labels, most, msg(" or ")))


@dataclass(frozen=True)
class AnyBut:
    """The condition that a column has any category but the `excluded` ones, even one unseen in training."""

    excluded: tuple[Equals, ...]
    members: tuple[Equals, ...]  # the training table's other categories

    def merged(self, earlier: "Known | None") -> "Known":
        """Keep the categories that a branch above also allows.

        Unseen ones stay only if it allows them too.
        """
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
        if len(values) == 1:
            return f"{column} != {values[0]}"
        return f"{column} not in {{{', '.join(values)}}}"

    def label(self) -> Message:
        if not self.excluded:
            return msg("any value")
        if not self.members:
            return msg("a new value")
        if len(self.members) <= len(self.excluded):
            return msg("{values} or a new value", values=OneOf(self.members).label())
        return msg("anything but {values}", values=OneOf(self.excluded).label())


Known = Interval | Equals | OneOf | AnyBut  # a condition that only a value which is not missing can meet


def joined_up(members: Iterable[Interval | Equals]) -> list[Interval | Equals]:
    """Join each interval to the one before it, where the two touch."""
    kept: list[Interval | Equals] = []
    for member in members:
        last = kept[-1] if kept else None
        if isinstance(last, Interval) and isinstance(member, Interval) and last.high == member.low:
            kept[-1] = replace(last, high=member.high)
        else:
            kept.append(member)
    return kept


def any_of(members: Sequence[Interval | Equals]) -> Known:
    """Make the condition that accepts any of these members. A single member is its own condition."""
    return members[0] if len(members) == 1 else OneOf(tuple(members))


@dataclass(frozen=True)
class OrMissing:
    """The condition that a value is missing or meets `known`. Without `known`, it must be missing."""

    known: Known | None = None

    def as_text(self, column: str) -> str:
        if self.known is None:
            return f"{column} {IS_MISSING}"
        is_negated = isinstance(self.known, AnyBut) and self.known.excluded and self.known.members
        comma = "," if is_negated else ""  # "!= a or missing" could be read as "neither a nor missing".
        return self.known.as_text(column) + comma + OR_MISSING

    def label(self) -> Message:
        return or_missing(self.known.label()) if self.known else msg("missing")


Condition = Known | OrMissing


def or_missing(label: Message) -> Message:
    return msg("{values} or missing", values=label)


def known_part(condition: Condition | None) -> Known | None:
    """Give what a condition asks of values that are not missing, or None if it takes only missing ones."""
    return condition.known if isinstance(condition, OrMissing) else condition


def merged(condition: Condition, earlier: Condition | None) -> Condition:
    """Combine a condition with what a branch above asked of the same column."""
    known = known_part(condition)
    if known is None:
        return condition
    known = known.merged(known_part(earlier))
    return OrMissing(known) if isinstance(condition, OrMissing) else known


def members_of(condition: Condition) -> tuple[Interval | Equals, ...]:
    """List the categories or intervals that a condition accepts, leaving out missing and new values."""
    known = known_part(condition)
    if isinstance(known, OneOf | AnyBut):
        return known.members
    return (known,) if known else ()


def subset_step(labels: Sequence[str], takes_missing: bool = False) -> str:
    """Write the condition of the branch for these values as a path has it: `= a`, or `in ["a", "b"]`."""
    if len(labels) == 1 and not takes_missing:
        return f"= {labels[0]}"
    written = f"in {json.dumps(list(labels), ensure_ascii=False)}"
    return written + OR_MISSING if takes_missing else written


def step_takes_missing(written: str) -> bool:
    """Whether a path's step takes missing values. After an equals sign, all the text is a value's name."""
    return written == IS_MISSING or (written.endswith(OR_MISSING) and not written.lstrip().startswith("="))


def labels_in_step(written: str) -> list[str] | None:
    """Parse the labels from a path's condition.

    Give None unless it is `= value`, or `in` and a JSON list of texts.
    """
    before, sign, label = written.partition("=")
    if sign and not before.strip():
        return [label.removeprefix(" ")]
    with suppress(ValueError, RecursionError):
        labels = json.loads(written.removeprefix("in").removesuffix(OR_MISSING))
        if isinstance(labels, list) and all(isinstance(label, str) for label in labels):
            return labels
    return None


def describe_conditions(conditions: Iterable[tuple[str, Condition]]) -> Message:
    """Write conditions with the names of their columns, for the screen."""
    clauses = [
        msg("{column} is {condition}", column=name, condition=test.label()) for name, test in conditions
    ]
    return joined(clauses, msg(" and "))


def path_text(path: NodePath) -> Message:
    """Write a path, with each condition as the recipe writes it."""
    return joined([as_is(f"{column} {condition}") for column, condition in path], msg(" and "))
