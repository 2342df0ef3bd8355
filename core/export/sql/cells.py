"""A tested column in SQL. The cells that the tree treats alike have one code."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial

import numpy as np

from gainly.core.export.columns import RawColumn, raw_column, without_trailing_zeros
from gainly.core.export.sql.dialects import Dialect
from gainly.core.export.sql.values import cut_literal, numeric_value
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.features import BinnedFeature, CategoryFeature
from gainly.core.reading.column_types import NUMBER
from gainly.core.values.numbers import spelled

MISSING = -1
_WHENS_IN_A_CASE = 12
Codes = Sequence[range]


def runs(codes: Iterable[int]) -> list[range]:
    found: list[range] = []
    for code in sorted(codes):
        is_next = bool(found) and found[-1].stop == code != MISSING + 1
        found.append(range(found.pop().start if is_next else code, code + 1))
    return found


def _widened(cut: float) -> float:
    """The cut as it arrives from a 32-bit column, if that is too long for anyone to have written it."""
    short = np.float32(cut if abs(cut) < 3e38 else 0)
    return float(short) if float(str(short)) == cut and len(repr(abs(float(short))).strip("0.")) > 11 else cut


class Cells(ABC):
    codes: Collection[int]  # that a cell can have
    fallback: int  # the code that is simplest left to ELSE

    @abstractmethod
    def have(self, codes: Codes) -> str:
        """The condition that a cell has one of these codes."""

    @abstractmethod
    def code(self) -> str: ...


class NumberCells(Cells):
    """A number column in SQL. A cell's code is the count of `cuts` below its number."""

    def __init__(self, column: RawColumn, cuts: list[float], dialect: Dialect, decimal: str) -> None:
        fill, self._literal = (
            column.feature.fill,
            cache(partial(cut_literal, column.feature.notation, dialect)),
        )
        self._value = numeric_value(column, dialect, decimal)
        self._value = (
            self._value if fill is None else f"COALESCE({self._value}, {self._literal(float(fill))})"
        )
        self.cuts, self.codes = cuts, range(MISSING if fill is None else 0, len(cuts) + 1)
        is_widened = dialect.widens_floats and column.feature.type is NUMBER and not column.derived
        self._widened = {
            code: dialect.literal(wide)
            for code, cut in enumerate(cuts)
            if is_widened and (wide := _widened(cut)) > cut
        }
        self.fallback = MISSING if fill is None else len(cuts)

    def have(self, codes: Codes) -> str:
        options = []
        for run in codes:
            bounds = [f"> {self._literal(self.cuts[run.start - 1])}"] if run.start > 0 else []
            bounds += [f"<= {self._literal(self.cuts[run[-1]])}"] if 0 <= run[-1] < len(self.cuts) else []
            bounds = bounds or ["IS NULL" if MISSING in run else "IS NOT NULL"]
            option = " AND ".join(f"{self._value} {bound}" for bound in bounds)
            if wide := self._widened.get(run.start - 1):
                option += f" AND {self._value} <> {wide}"
            if wide := self._widened.get(run[-1]):
                option = f"({option} OR {self._value} = {wide})"
            options.append(option)
        return " OR ".join(options)

    def _among(self, codes: range) -> str:
        """SQL that finds a number's code among these. With many cuts, the CASE expressions are nested."""
        if len(codes) == 1:
            return str(codes[0])
        size = math.ceil(len(codes) / _WHENS_IN_A_CASE)
        *parts, last = (codes[start : start + size] for start in range(0, len(codes), size))
        steps = (f"WHEN {self.have([range(part.stop)])} THEN {self._among(part)}" for part in parts)
        return f"CASE {' '.join(steps)} ELSE {self._among(last)} END"

    def code(self) -> str:
        known = self._among(range(len(self.cuts) + 1))
        return f"CASE WHEN {self._value} IS NULL THEN {MISSING} ELSE {known} END"


def _as_known_spelling(text: str, feature: CategoryFeature, dialect: Dialect) -> str:
    """SQL that maps a cell to the known spelling that it loosely matches."""

    bare = f"LOWER({text})"
    for mark in " ._,'/-!":
        bare = f"REPLACE({bare}, {dialect.literal(mark)}, '')"
    forms = {
        form if form.isalpha() else value.lower(): value for form, value in feature.loose_spellings.items()
    }
    steps = (
        f"WHEN {dialect.exact.format(bare if form.isalpha() else f'LOWER({text})')} = "
        f"{dialect.literal(form)} THEN {dialect.literal(value)}"
        for form, value in forms.items()
    )
    exact_step = (
        f"WHEN {dialect.exact.format(text)} IN ({', '.join(map(dialect.literal, feature.raw_values))}) "
        f"THEN {text}"
    )
    return f"CASE {exact_step} {' '.join(steps)} ELSE {text} END"


class CategoryCells(Cells):
    """A category column in SQL. A code is a position among its values; an unseen value comes after them."""

    def __init__(self, column: RawColumn, feature: CategoryFeature, dialect: Dialect, decimal: str) -> None:
        def code_of(spelling: str) -> int:
            value = feature.fill if spelling in column.missing else spelling
            if value is None:
                return MISSING
            position = feature.position_of(feature.counted_as.get(str(value), feature.rest or str(value)))
            return len(feature.values) if position is None else position

        cell = (
            numeric_value(column, dialect, decimal)
            if column.derived
            else f"data.{dialect.identifier(column.name_in_file)}"
        )
        text = f"COALESCE(TRIM({dialect.text.format(cell)}), '')"
        if feature.loose_spellings:
            text = _as_known_spelling(text, feature, dialect)
        shortest = f"CASE WHEN {text} LIKE '%.%' THEN {dialect.without_zeros.format(text)} ELSE {text} END"
        forms = {form: label for n, label in column.spellings.items() for form in (repr(n), spelled(n))}
        forms |= {form: form for form in (*feature.truth_aliases, *feature.raw_values, *column.missing)}
        by_form = {
            form: code_of(label)
            for form, label in forms.items()
            if without_trailing_zeros(form) not in column.by_value
        }
        by_value = {number: code_of(label) for number, label in column.by_value.items()}
        self._forms = {
            dialect.exact.format(operand): defaultdict[int, list[str]](list) for operand in (text, shortest)
        }
        for by_code, table in zip(self._forms.values(), (by_form, by_value), strict=True):
            for form, code in table.items():
                by_code[code].append(dialect.literal(form))
        self.fallback = (
            feature.values.index(feature.rest) if feature.rest in feature.values else len(feature.values)
        )
        self.codes = {self.fallback, *by_form.values(), *by_value.values()}

    def have(self, codes: Codes) -> str:
        wanted = {code for run in codes for code in run}
        is_negated = self.fallback in wanted
        wanted = set(self.codes) - wanted if is_negated else wanted
        tests = [
            f"{operand} {'NOT ' * is_negated}IN ({', '.join(forms)})"
            for operand, by_code in self._forms.items()
            if (forms := [form for code in sorted(wanted) for form in by_code[code]])
        ]
        return (" AND " if is_negated else " OR ").join(tests)

    def code(self) -> str:
        written = str(self.fallback)
        for operand, by_code in reversed(self._forms.items()):
            steps = [f"WHEN {form} THEN {code}" for code, forms in by_code.items() for form in forms]
            written = f"CASE {operand} {' '.join(steps)} ELSE {written} END" if steps else written
        return written


def cells_of(model: FittedModel, column: int, dialect: Dialect) -> Cells:
    feature, tree, decimal = model.features[column], model.tree, model.recipe.read.decimal or "."
    if isinstance(feature, CategoryFeature):
        return CategoryCells(raw_column(model, feature), feature, dialect, decimal)
    thresholds = tree.threshold[(tree.column == column) & (tree.threshold < ABOVE_ALL)]
    cuts = list(feature.edges) if isinstance(feature, BinnedFeature) else np.unique(thresholds).tolist()
    return NumberCells(raw_column(model, feature), cuts, dialect, decimal)
