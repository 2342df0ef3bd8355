"""How a model reads a cell, as a short list of steps for each column.

Every export that predicts translates these steps, and takes its rules for cells from nowhere else. They are
made of what `predict` itself reads by: the column's `Typing` and its `Feature`. A missing value passes
through every step but `Fill`. tests/unit/test_reading_steps.py holds all the programs to one table of cases.
"""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeGuard, TypeVar

import numpy as np

from gainly.core.models.fitted import FittedModel
from gainly.core.models.number_columns import cuts_of
from gainly.core.preparing.features import CategoryFeature, Feature, number_in
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING
from gainly.core.reading.column_types import DURATION, NUMBER
from gainly.core.reading.numbers import parse_numbers, widened_cuts
from gainly.core.recipe.derived import Derived
from gainly.core.recipe.schema import name_in_file
from gainly.core.support.arrays import Floats
from gainly.core.values.notations import DateNotation, Notation
from gainly.core.values.truths import TRUTHS_AS_NUMBERS

NEW = ""  # The label of a category that training never saw. No real label is empty.


@dataclass(frozen=True)
class Trim:
    """Take these characters off both ends of text, and compose its accents (NFC)."""

    padding: str = PADDING


@dataclass(frozen=True)
class MissingWords:
    """Text that is one of these words is missing."""

    words: tuple[str, ...]


@dataclass(frozen=True)
class ReadNumber:
    """Read text as a number, with or without its unit. 35% is 35."""

    decimal: str
    notation: Notation
    words: dict[str, float]  # that stand for numbers, as yes does in a column of 0 and 1
    is_written_out: bool  # The training table had a unit, grouped thousands or infinities.

    @property
    def grouping(self) -> str:
        """The mark between thousands."""
        return "." if self.decimal == "," else ","


@dataclass(frozen=True)
class ReadDate:
    """Read a date or a time of day as seconds since 1970: by the clock as written, or else in UTC."""

    notation: DateNotation
    in_utc: bool

    @property
    def needs_zones(self) -> bool:
        """Whether the training table had times with zones, and those count."""
        return self.in_utc and bool(self.notation.is_utc or self.notation.has_zone)


@dataclass(frozen=True)
class ReadDuration:
    """Read a length of time as seconds."""


@dataclass(frozen=True)
class MissingNumbers:
    """These numbers, such as -999, are missing."""

    numbers: tuple[float, ...]


@dataclass(frozen=True)
class Derive:
    """Compute a value from other columns. It is missing if one of them is, and so is a ratio to zero."""

    derived: Derived
    sources: tuple["Reading", ...]

    @property
    def is_of_dates(self) -> bool:
        """The difference of two dates is in days."""
        return self.sources[0].step(ReadDate) is not None


@dataclass(frozen=True)
class RestoreCuts:
    """A 32-bit 2.2 reaches most programs as 2.200000047683716. Where 2.2 is a cut, read that as 2.2."""

    cuts: dict[float, float]  # by their widened forms, in ascending order

    def apply(self, numbers: Floats) -> Floats:
        widened, cuts = np.array(list(self.cuts.items())).T
        nearest = np.minimum(np.searchsorted(widened, numbers), len(cuts) - 1)
        return np.where(widened[nearest] == numbers, cuts[nearest], numbers)


@dataclass(frozen=True)
class LookUp:
    """Find a category's label, which is its group's if it has one. The first table that knows a cell wins.

    The label None is a missing value.
    """

    by_stored_number: dict[float, str | None]  # for a cell that is a number, and not text
    by_spelling: dict[str, str | None]
    by_value: dict[Decimal, str | None]  # for text that is a number, so that 3.0 is the category 3
    loose_spellings: dict[str, str]  # the known spelling, by what `loosely` makes of the text
    otherwise: str  # the group for all other values, or NEW

    @property
    def spellings(self) -> dict[str, str | None]:
        """`by_spelling` with the accents also decomposed, for a program that cannot compose them."""
        decomposed = {unicodedata.normalize("NFD", text): label for text, label in self.by_spelling.items()}
        return decomposed | self.by_spelling


@dataclass(frozen=True)
class Fill:
    """A missing value becomes this number or label."""

    value: float | str


Step = (
    Trim
    | MissingWords
    | ReadNumber
    | ReadDate
    | ReadDuration
    | MissingNumbers
    | Derive
    | RestoreCuts
    | LookUp
    | Fill
)
Kind = TypeVar("Kind", bound=Step)


@dataclass(frozen=True)
class Reading:
    """The steps from a column's raw cell to what the tree tests: a number, a label, or a missing value."""

    feature: Feature
    name_in_file: str
    steps: tuple[Step, ...]

    def step(self, kind: type[Kind]) -> Kind | None:
        """Its step of that kind, if it has one."""
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def inputs(self) -> tuple["Reading", ...]:
        """The columns whose cells it reads: itself, or those that it is derived from."""
        derive = self.step(Derive)
        return derive.sources if derive else (self,)


def restoring_cuts(model: FittedModel, column: int) -> RestoreCuts | None:
    """The step for one of the model's features, or None if no cut of it needs one."""
    feature = model.features[column]
    if feature.type is not NUMBER or column not in model.tree.tested_columns:
        return None
    if feature.name in model.recipe.derived or feature.name in model.number_columns.exact:
        return None
    cuts = widened_cuts(cuts_of(feature, model.tree, column))
    return RestoreCuts(cuts) if cuts else None


def is_held_exactly(number: Decimal | None) -> TypeGuard[Decimal]:
    """Whether a double tells this number from all others that are as short. A code of 20 digits is not."""
    return number is not None and len(number.normalize().as_tuple().digits) <= 15 and abs(number) < 10**15


def _label(feature: CategoryFeature, spelling: str) -> str | None:
    """The label that a spelling leads to, before any fill."""
    if spelling in feature.missing:
        return None
    label = feature.label_of(spelling)
    return label if label is None or feature.position_of(label) is not None else NEW


def _look_up(feature: CategoryFeature) -> LookUp:
    spellings = (*feature.raw_values, *feature.truth_aliases, *feature.values)
    by_spelling = {spelling: _label(feature, spelling) for spelling in spellings}
    numbers = {number_in(spelling): spelling for spelling in (*feature.raw_values, *feature.missing)}
    stored = {float(number): text for number, text in numbers.items() if is_held_exactly(number)}
    return LookUp(
        {number: _label(feature, spelling) for number, spelling in stored.items()},
        by_spelling,
        {number: _label(feature, spelling) for number, spelling in feature.spelling_of.items()},
        feature.loose_spellings,
        feature.rest if feature.rest and not feature.can_be_new else NEW,
    )


def _steps_from_a_cell(model: FittedModel, feature: Feature, in_utc: bool = False) -> Iterator[Step]:
    typing = model.typing_of(feature)
    among_numbers = MISSING_AMONG_NUMBERS if feature.type.is_numeric else ()
    yield Trim()
    yield MissingWords(tuple(dict.fromkeys((*ALWAYS_MISSING, *typing.markers, *among_numbers))))
    if isinstance(feature.notation, DateNotation):
        yield ReadDate(feature.notation, in_utc or bool(feature.notation.to_utc))
    elif feature.type is DURATION:
        yield ReadDuration()
    elif feature.type is NUMBER:
        decimal = model.recipe.read.decimal or "."
        words = TRUTHS_AS_NUMBERS if typing.takes_truths else {}
        is_written_out = feature.name in model.number_columns.written_out or bool(feature.notation.unit)
        yield ReadNumber(decimal, feature.notation, words, is_written_out)
    numbers = [number for number in parse_numbers(typing.markers).tolist() if not math.isnan(number)]
    if numbers and feature.type.is_numeric:
        yield MissingNumbers(tuple(numbers))


def _derive(model: FittedModel, derived: Derived) -> Derive:
    features = [model.sources[name] for name in derived.of]
    # Between two times with zones lies the time that passed, whatever their clocks say.
    in_utc = len(features) == 2 and all(getattr(one.notation, "has_zone", None) for one in features)
    sources = (
        Reading(one, name_in_file(model.recipe.read, one.name), tuple(_steps_from_a_cell(model, one, in_utc)))
        for one in features
    )
    return Derive(derived, tuple(sources))


def _steps(model: FittedModel, column: int) -> Iterator[Step]:
    feature = model.features[column]
    if derived := model.recipe.derived.get(feature.name):
        yield _derive(model, derived)
    else:
        yield from _steps_from_a_cell(model, feature)
    if restore := restoring_cuts(model, column):
        yield restore
    if isinstance(feature, CategoryFeature):
        yield _look_up(feature)
    if isinstance(feature, CategoryFeature) and feature.fill is not None:
        yield Fill(feature.label_of(str(feature.fill)) or NEW)
    elif feature.fill is not None:
        yield Fill(float(feature.fill))


def reading_of(model: FittedModel, column: int) -> Reading:
    """How the model reads the feature at that position."""
    feature = model.features[column]
    return Reading(feature, name_in_file(model.recipe.read, feature.name), tuple(_steps(model, column)))
