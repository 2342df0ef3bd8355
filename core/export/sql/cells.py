"""A tested column in SQL. The cells that the tree treats alike have one code."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from gainly.core.export.columns import RawColumn, raw_column, without_trailing_zeros
from gainly.core.export.sql.dialects import Dialect
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.features import BinnedFeature, CategoryFeature
from gainly.core.support.numbers import spelled

MISSING = -1


def runs(codes: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first and the last of each run of consecutive codes."""
    ordered = np.array(sorted(codes), np.int64)
    for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1) if len(ordered) else ():
        yield int(run[0]), int(run[-1])


class Cells(ABC):
    codes: Collection[int]  # that a cell can have
    fallback: int  # the code that is simplest left to ELSE

    @abstractmethod
    def have(self, codes: Collection[int]) -> str:
        """The condition that a cell has one of these codes."""

    @abstractmethod
    def code(self) -> str: ...


class NumberCells(Cells):
    """A code counts the `cuts` below the number."""

    def __init__(self, column: RawColumn, cuts: list[float], dialect: Dialect, decimal: str) -> None:
        cell, fill, self._literal = (
            f"data.{dialect.identifier(column.name_in_file)}",
            column.feature.fill,
            dialect.literal,
        )
        text, is_known = dialect.text.format(cell), dialect.has_digit.format(cell)
        if markers := [marker for marker in column.missing if any(map(str.isdigit, marker))]:
            is_known += f" AND TRIM({text}) NOT IN ({', '.join(map(dialect.literal, markers))})"
        number = dialect.number.format(f"REPLACE({text}, ',', '.')" if decimal == "," else cell)
        for marker in column.missing_numbers:
            number = f"NULLIF({number}, {dialect.literal(marker)})"
        self._value = f"CASE WHEN {is_known} THEN {number} END"
        self._value = self._value if fill is None else f"COALESCE({self._value}, {dialect.literal(fill)})"
        self.cuts, self.codes = cuts, range(MISSING if fill is None else 0, len(cuts) + 1)
        self.fallback = MISSING if fill is None else len(cuts)

    def have(self, codes: Collection[int]) -> str:
        options = []
        for first, last in runs(set(codes) - {MISSING}):
            bounds = [f"> {self._literal(self.cuts[first - 1])}"] if first else []
            bounds += [f"<= {self._literal(self.cuts[last])}"] if last < len(self.cuts) else []
            options.append(" AND ".join(f"{self._value} {bound}" for bound in bounds or ["IS NOT NULL"]))
        return " OR ".join(options + [f"{self._value} IS NULL"] * (MISSING in codes))

    def code(self) -> str:
        steps = (f" WHEN {self._value} <= {self._literal(cut)} THEN {i}" for i, cut in enumerate(self.cuts))
        return f"CASE WHEN {self._value} IS NULL THEN {MISSING}{''.join(steps)} ELSE {len(self.cuts)} END"


class CategoryCells(Cells):
    """A code is a position among the feature's values, or the one after them for an unseen value."""

    def __init__(self, column: RawColumn, feature: CategoryFeature, dialect: Dialect) -> None:
        def code_of(spelling: str) -> int:
            value = feature.fill if spelling in column.missing else spelling
            if value is None:
                return MISSING
            position = feature.position_of(feature.counted_as.get(str(value), feature.rest or str(value)))
            return len(feature.values) if position is None else position

        cell = f"data.{dialect.identifier(column.name_in_file)}"
        text, self._literal = f"COALESCE(TRIM({dialect.text.format(cell)}), '')", dialect.literal
        shortest = f"CASE WHEN {text} LIKE '%.%' THEN {dialect.without_zeros.format(text)} ELSE {text} END"
        forms = {form: label for n, label in column.spellings.items() for form in (repr(n), spelled(n))}
        forms |= {form: form for form in (*feature.truth_aliases, *feature.raw_values, *column.missing)}
        by_form = {
            form: code_of(label)
            for form, label in forms.items()
            if without_trailing_zeros(form) not in column.by_value
        }
        by_value = {number: code_of(label) for number, label in column.by_value.items()}
        self._tables = {dialect.exact.format(text): by_form, dialect.exact.format(shortest): by_value}
        self.fallback = (
            feature.values.index(feature.rest) if feature.rest in feature.values else len(feature.values)
        )
        self.codes = {self.fallback, *by_form.values(), *by_value.values()}

    def _listed(self, table: Mapping[str, int], codes: Collection[int]) -> str:
        return ", ".join(self._literal(form) for form, code in table.items() if code in codes)

    def have(self, codes: Collection[int]) -> str:
        is_negated = self.fallback in codes
        wanted = set(self.codes) - set(codes) if is_negated else set(codes)
        lists = {operand: self._listed(table, wanted) for operand, table in self._tables.items()}
        tests = [f"{operand} {'NOT ' * is_negated}IN ({forms})" for operand, forms in lists.items() if forms]
        return (" AND " if is_negated else " OR ").join(tests)

    def code(self) -> str:
        written = str(self.fallback)
        for operand, table in reversed(self._tables.items()):
            steps = [f"WHEN {self._literal(form)} THEN {code}" for form, code in table.items()]
            written = f"CASE {operand} {' '.join(steps)} ELSE {written} END" if steps else written
        return written


def cells_of(model: FittedModel, column: int, dialect: Dialect) -> Cells:
    feature, tree = model.features[column], model.tree
    if isinstance(feature, CategoryFeature):
        return CategoryCells(raw_column(model, feature), feature, dialect)
    thresholds = tree.threshold[(tree.column == column) & (tree.threshold < ABOVE_ALL)]
    cuts = list(feature.edges) if isinstance(feature, BinnedFeature) else np.unique(thresholds).tolist()
    return NumberCells(raw_column(model, feature), cuts, dialect, model.recipe.read.decimal or ".")
