"""What an exported program must know to read a column's raw cells."""

import math
from dataclasses import dataclass
from decimal import Decimal

from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS
from gainly.core.reading.numbers import parse_numbers
from gainly.core.recipe.derived import Derived
from gainly.core.recipe.schema import name_in_file


@dataclass(frozen=True)
class RawColumn:
    feature: Feature
    name_in_file: str
    missing: tuple[str, ...]
    missing_numbers: list[float]
    spellings: dict[float, str]  # of the categories that look like numbers, for cells that are numbers
    by_value: dict[str, str]  # the same for text: by each number's shortest form, unless it was told apart
    derived: Derived | None = None
    sources: tuple["RawColumn", ...] = ()  # that it is derived from

    @property
    def spans_zones(self) -> bool:
        """Whether it is the time that passed between two times with zones."""
        return len(self.sources) == 2 and all(
            getattr(raw.feature.notation, "has_zone", None) for raw in self.sources
        )


def without_trailing_zeros(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def _shortest(number: Decimal) -> str:
    return without_trailing_zeros(f"{number:f}" if number else "0")


def raw_column(model: FittedModel, feature: Feature) -> RawColumn:
    numbers = zip(parse_numbers(feature.raw_values).tolist(), feature.raw_values, strict=True)
    by_value = feature.spelling_of if isinstance(feature, CategoryFeature) else {}
    markers = (*ALWAYS_MISSING, *feature.typing.markers, *MISSING_AMONG_NUMBERS * feature.type.is_numeric)
    derived = model.recipe.derived.get(feature.name)
    return RawColumn(
        feature,
        name_in_file(model.recipe.read, feature.name),
        tuple(dict.fromkeys(markers)),
        [number for number in parse_numbers(feature.missing).tolist() if not math.isnan(number)],
        {number: text for number, text in numbers if not math.isnan(number)},
        {_shortest(number): text for number, text in by_value.items()},
        derived,
        tuple(raw_column(model, model.sources[name]) for name in (derived.of if derived else ())),
    )
