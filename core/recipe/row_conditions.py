"""The conditions of a recipe's filter, `rows.keep`. They are written as in a path, or with >= or <."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from gainly.core.i18n.messages import Listing, Message, joined, msg
from gainly.core.recipe.conditions import (
    IS_KNOWN,
    IS_MISSING,
    OR_MISSING,
    labels_in_step,
    or_missing,
    step_takes_missing,
)
from gainly.core.recipe.fields import NodePath
from gainly.core.support.errors import GainlyError

_BOUND = re.compile(r"\s*(<=|>=|≤|≥|<|>)(.+)")  # such as ">= 18"
_BIN = re.compile(r"(?:in )?\(([^,]+),([^,]+)[\])]")  # such as "(1, 5]"
_PLAIN_SIGNS = {"≤": "<=", "≥": ">="}
_OPEN_ENDS = ("-inf", "inf")


class Bound(NamedTuple):
    """One end of a range. Its value stays text until the column's type says how to read it."""

    sign: str  # "<", "<=", ">" or ">="
    value: str

    @property
    def words(self) -> Message:
        return {
            "<": msg("under {value}", value=self.value),
            "<=": msg("at most {value}", value=self.value),
            ">": msg("over {low}", low=self.value),
            ">=": msg("at least {value}", value=self.value),
        }[self.sign]


@dataclass(frozen=True)
class RowCondition:
    """What a filter asks of one cell: to be one of `labels` or, without them, to keep all the `bounds`."""

    labels: tuple[str, ...] | None = None
    bounds: tuple[Bound, ...] = ()
    takes_missing: bool = False

    @property
    def words(self) -> Message:
        if self.labels == ():
            return msg("missing")
        if self.labels:
            known = msg("{labels}", labels=Listing(self.labels, separator=msg(" or ")))
        elif self.bounds:
            known = joined([bound.words for bound in self.bounds], msg(" and "))
        else:
            known = msg("known")
        return or_missing(known) if self.takes_missing else known


def bounds_in(text: str) -> tuple[Bound, ...] | None:
    """Parse one bound, such as `>= 18`, or the two of a bin, such as `(1, 5]`. For other text, give None."""
    if bound := _BOUND.fullmatch(text):
        sign, value = bound.groups()
        return (Bound(_PLAIN_SIGNS.get(sign, sign), value.strip()),)
    if ends := _BIN.fullmatch(text):
        low, high = map(str.strip, ends.groups())
        return tuple(end for end in (Bound(">", low), Bound("<=", high)) if end.value not in _OPEN_ENDS)
    return None


def parse_row_condition(written: str) -> RowCondition:
    """Parse one condition of a filter, or raise a GainlyError that shows how to write it."""
    if written == IS_KNOWN:
        return RowCondition()
    if written == IS_MISSING:
        return RowCondition(labels=(), takes_missing=True)
    takes_missing = step_takes_missing(written)
    if labels := labels_in_step(written):
        return RowCondition(tuple(labels), takes_missing=takes_missing)
    if (bounds := bounds_in(written.removesuffix(OR_MISSING))) is not None:
        return RowCondition(bounds=bounds, takes_missing=takes_missing)
    raise GainlyError(
        msg(
            "{text:q} is no condition for rows.keep. Write one such as {examples:q}.",
            text=written,
            examples=[">= 18", "= North", 'in ["North", "East"]', IS_KNOWN],
        )
    )


def filter_in_words(conditions: NodePath) -> Message:
    """Write a filter as a clause, such as "age is at least 18 and region is North"."""
    clauses = [
        msg("{column} is {condition}", column=name, condition=parse_row_condition(written).words)
        for name, written in conditions
    ]
    return joined(clauses, msg(" and "))
