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
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING
from gainly.core.reading.column_types import DURATION, NUMBER
from gainly.core.reading.labels import bounds_of, number_in, reworded_labels, shown_labels
from gainly.core.reading.numbers import parse_numbers, widened_cuts
from gainly.core.recipe.derived import Derived
from gainly.core.recipe.schema import name_in_file
from gainly.core.support.arrays import Floats
from gainly.core.values.notations import DateNotation, Notation

NEW = ""  # The label of a category that training never saw. No real label is empty.
_FARTHEST = 1e300  # an open end of a range, as every program can write it
_DIGITS_OF_A_DOUBLE = 15  # the significant decimal digits that a 64-bit float always keeps


@dataclass(frozen=True)
class Trim:
    """Take these characters off both ends of text, and compose its accents (NFC)."""

    padding: str = PADDING


@dataclass(frozen=True)
class MissingWords:
    """Treat text that is one of these words as missing."""

    words: tuple[str, ...]


@dataclass(frozen=True)
class ReadNumber:
    """Read text as a number, with or without its unit. 35% is 35."""

    decimal: str  # the decimal mark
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
        """Whether a program must read time zones: times count in UTC, and training saw zones."""
        return self.in_utc and bool(self.notation.is_utc or self.notation.has_zone)


@dataclass(frozen=True)
class ReadDuration:
    """Read a length of time as seconds."""


@dataclass(frozen=True)
class MissingNumbers:
    """Treat these numbers, such as -999, as missing."""

    numbers: tuple[float, ...]


@dataclass(frozen=True)
class MissingRange:
    """Treat the numbers from `low` to `high` as missing, both included."""

    low: float
    high: float


@dataclass(frozen=True)
class Derive:
    """Compute a value from other columns. It is missing if one of them is, and so is a ratio to zero."""

    derived: Derived
    sources: tuple["Reading", ...]

    @property
    def is_of_dates(self) -> bool:
        """Whether the sources are dates. The difference of two dates is in days."""
        return self.sources[0].step(ReadDate) is not None


@dataclass(frozen=True)
class RestoreCuts:
    """Undo the error of 32-bit floats at the tree's cuts.

    A 32-bit 2.2 reaches most programs as 2.200000047683716. Where 2.2 is a cut, read that as 2.2.
    """

    cuts: dict[float, float]  # each cut by what it becomes in 32 bits, in ascending order

    def apply(self, numbers: Floats) -> Floats:
        """Replace each number that is a cut's 32-bit form with that cut."""
        widened, cuts = np.array(list(self.cuts.items())).T
        nearest = np.minimum(np.searchsorted(widened, numbers), len(cuts) - 1)
        return np.where(widened[nearest] == numbers, cuts[nearest], numbers)


@dataclass(frozen=True)
class LookUp:
    """Find a category's label, which is its group's if it has one.

    The fields are tables to try in order, and the first that knows a cell wins. The label None is a missing
    value.
    """

    by_stored_number: dict[float, str | None]  # for a cell that is a number, and not text
    by_spelling: dict[str, str | None]
    by_value: dict[Decimal, str | None]  # for text that is a number, so that 3.0 is the category 3
    loose_spellings: dict[str, str]  # the known spelling, by what `loosely` makes of the text
    otherwise: str  # the group for all other values, or NEW

    @property
    def spellings(self) -> dict[str, str | None]:
        """The labels by spelling, with accents also decomposed for a program that cannot compose them."""
        decomposed = {unicodedata.normalize("NFD", text): label for text, label in self.by_spelling.items()}
        return decomposed | self.by_spelling


@dataclass(frozen=True)
class Fill:
    """Replace a missing value with this number or label."""

    value: float | str


Step = (
    Trim
    | MissingWords
    | ReadNumber
    | ReadDate
    | ReadDuration
    | MissingNumbers
    | MissingRange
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
        """Give the step of this class, or None if there is none."""
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def inputs(self) -> tuple["Reading", ...]:
        """The readings of the columns whose cells are needed: this one, or those that it is derived from."""
        derive = self.step(Derive)
        return derive.sources if derive else (self,)


def restore_cuts_step(model: FittedModel, column: int) -> RestoreCuts | None:
    """Make the `RestoreCuts` step for the feature at this position, or None if no cut needs one."""
    feature = model.features[column]
    if feature.type is not NUMBER or column not in model.tree.tested_columns:
        return None
    if feature.name in model.recipe.derived or feature.name in model.number_columns.exact:
        return None
    cuts = widened_cuts(cuts_of(feature, model.tree, column))
    return RestoreCuts(cuts) if cuts else None


def is_held_exactly(number: Decimal | None) -> TypeGuard[Decimal]:
    """Whether a double tells this number from all others that are as short. A code of 20 digits fails."""
    if number is None:
        return False
    n_digits = len(number.normalize().as_tuple().digits)
    return n_digits <= _DIGITS_OF_A_DOUBLE and abs(number) < 10**_DIGITS_OF_A_DOUBLE


def _label_of_spelling(feature: CategoryFeature, spelling: str) -> str | None:
    """Give the label that a spelling leads to, before any fill: None if missing, and NEW if unseen."""
    if spelling in feature.missing:
        return None
    label = feature.label_of(spelling)
    if label is not None and feature.position_of(label) is None:
        return NEW
    return label


def _look_up_step(feature: CategoryFeature) -> LookUp:
    spellings = (*feature.raw_values, *feature.truth_aliases, *feature.values)
    by_spelling = {spelling: _label_of_spelling(feature, spelling) for spelling in spellings}
    numbers = {number_in(spelling): spelling for spelling in (*feature.raw_values, *feature.missing)}
    stored = {float(number): text for number, text in numbers.items() if is_held_exactly(number)}
    by_value = dict(feature.spelling_of)
    for code, label in shown_labels(feature.code_labels).items():
        by_spelling[code] = _label_of_spelling(feature, label)
        if (number := number_in(code)) is not None:
            by_value[number] = label
            stored[float(number)] = label
    for label, code in reworded_labels(feature.file_labels, feature.code_labels).items():
        by_spelling[label] = by_spelling[code]
    return LookUp(
        by_stored_number={number: _label_of_spelling(feature, text) for number, text in stored.items()},
        by_spelling=by_spelling,
        by_value={number: _label_of_spelling(feature, text) for number, text in by_value.items()},
        loose_spellings=feature.loose_spellings,
        otherwise=feature.rest if feature.rest and not feature.can_be_new else NEW,
    )


def _steps_from_a_cell(model: FittedModel, feature: Feature, in_utc: bool = False) -> Iterator[Step]:
    """Yield the steps that trim a raw cell, spot a missing value, and parse a number, date or duration."""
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
        is_written_out = feature.name in model.number_columns.written_out or bool(feature.notation.unit)
        yield ReadNumber(decimal, feature.notation, typing.words_for_numbers, is_written_out)
    numbers = [number for number in parse_numbers(typing.markers).tolist() if not math.isnan(number)]
    if numbers and feature.type.is_numeric:
        yield MissingNumbers(tuple(numbers))
    if typing.missing_range and feature.type is NUMBER:
        low, high = np.clip(bounds_of(typing.missing_range), -_FARTHEST, _FARTHEST).tolist()
        yield MissingRange(low, high)


def _derive_step(model: FittedModel, derived: Derived) -> Derive:
    features = [model.sources[name] for name in derived.of]
    # Between two times with zones lies the time that passed, whatever their clocks say.
    in_utc = len(features) == 2 and all(getattr(feature.notation, "has_zone", None) for feature in features)
    sources = []
    for feature in features:
        steps = tuple(_steps_from_a_cell(model, feature, in_utc))
        sources.append(Reading(feature, name_in_file(model.recipe.read, feature.name), steps))
    return Derive(derived, tuple(sources))


def _steps_of_feature(model: FittedModel, column: int) -> Iterator[Step]:
    """Yield all the steps for the feature at this position, from raw cells to the value that is tested."""
    feature = model.features[column]
    if derived := model.recipe.derived.get(feature.name):
        yield _derive_step(model, derived)
    else:
        yield from _steps_from_a_cell(model, feature)
    if restore := restore_cuts_step(model, column):
        yield restore
    if isinstance(feature, CategoryFeature):
        yield _look_up_step(feature)
        if feature.fill is not None:
            yield Fill(feature.label_of(str(feature.fill)) or NEW)
    elif feature.fill is not None:
        yield Fill(float(feature.fill))


def reading_of(model: FittedModel, column: int) -> Reading:
    """Describe how the model reads the feature at this position."""
    feature = model.features[column]
    return Reading(
        feature, name_in_file(model.recipe.read, feature.name), tuple(_steps_of_feature(model, column))
    )
