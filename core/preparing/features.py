"""A feature is a column's rule, with all that it needs from the training rows already learned."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gainly.core import limits
from gainly.core.arrays import Ints, Numbers
from gainly.core.errors import GainlyError, quoted
from gainly.core.preparing.binning import bin_codes, bin_labels, find_edges
from gainly.core.reading.cells import MISSING_AMONG_NUMBERS, Typing, clean, parse_numbers, spell_value
from gainly.core.reading.table import Column, Text, as_text
from gainly.core.recipe import ColumnRule, ColumnType, Recipe, declared_type, rule_for

_TRUTHS = {"true": ("true", "True", "TRUE", "1", "1.0"), "false": ("false", "False", "FALSE", "0", "0.0")}


@dataclass(frozen=True)
class Feature:
    name: str
    type: ColumnType  # of the raw cells
    missing: tuple[str, ...] = ()  # markers beside the empty cell and "?"
    fill: float | str | None = None
    edges: tuple[float, ...] | None = None
    group_of: dict[str, str] = field(default_factory=dict)
    rest: str | None = None
    values: tuple[str, ...] = ()  # one label per branch; none for a number without edges
    note: str | None = field(default=None, compare=False)

    @property
    def has_thresholds(self) -> bool:
        return self.type == "number" and self.edges is None

    @property
    def typing(self) -> Typing:
        return Typing(self.type, self.missing, settled=True)

    @property
    def raw_values(self) -> tuple[str, ...]:
        """The spellings that a category is known to take, before grouping."""
        if self.type == "number":
            return ()
        made = {*self.group_of.values(), self.rest}
        return tuple(dict.fromkeys([*self.group_of, *(value for value in self.values if value not in made)]))

    @cached_property
    def truth_aliases(self) -> dict[str, str]:
        """What the other spellings of a column of true and false count as: each format has its own."""
        known = {value.casefold(): value for value in self.raw_values}
        if self.rest or not self.values or len(known) < len(self.raw_values) or set(known) - set(_TRUTHS):
            return {}
        return {
            form: self.group_of.get(value, value)
            for truth, value in known.items()
            for form in _TRUTHS[truth]
            if form != value
        }

    @property
    def counted_as(self) -> dict[str, str]:
        return self.truth_aliases | self.group_of

    def numbers(self, column: Column) -> Numbers:
        assert not isinstance(column, Text)
        if self.fill is None or column.dtype.kind != "f":
            return column
        return np.where(np.isnan(column), self.fill, column)

    def labels(self, column: Column) -> Text:
        """The column filled, then binned or grouped."""
        if self.edges is not None:
            codes = bin_codes(self.numbers(column), self.edges).astype(np.int16)
            return Text(np.where(codes > len(self.edges), -1, codes), bin_labels(self.edges))
        text = as_text(column, () if isinstance(column, Text) else self.raw_values)
        counted_as = self.counted_as
        if self.fill is None and not counted_as and not self.rest:
            return text
        *labels, filled = (counted_as.get(v, self.rest or v) for v in (*text.labels, str(self.fill)))
        return text.relabelled(labels, None if self.fill is None else filled)

    def codes(self, column: Column) -> Ints:
        """Each row's branch. With V branches, V is missing and V + 1 is unseen."""
        if self.edges is not None:
            return bin_codes(self.numbers(column), self.edges)
        return self.labels(column).positions_in(self.values, len(self.values), len(self.values) + 1)


def column_type(recipe: Recipe, name: str, column: Column) -> ColumnType:
    return declared_type(recipe, name) or ("category" if isinstance(column, Text) else "number")


def effective_rule(recipe: Recipe, name: str, kind: ColumnType) -> ColumnRule:
    """A column's own rule, or the part of `other_columns` that suits its type."""
    rule = rule_for(recipe, name)
    if name in recipe.columns:
        return rule
    unsuited: dict[str, object] = {}
    if kind == "category" and rule.is_binned:
        unsuited |= {"edges": None, "bins": None}
    if kind == "category" and rule.fill_with == "median":
        unsuited |= {"fill_with": None}
    if kind == "number" and isinstance(rule.fill, str) and np.isnan(parse_numbers([rule.fill])[0]):
        unsuited |= {"fill": None}
    return rule.model_copy(update=unsuited) if unsuited else rule


def _mode(column: Column) -> float | str | None:
    """The commonest value; a tie goes to the first to appear."""
    codes, values = pd.factorize(column.codes[column.codes >= 0] if isinstance(column, Text) else column)
    if not len(values):
        return None
    commonest = values[np.bincount(codes[codes >= 0]).argmax()]
    return column.labels[commonest] if isinstance(column, Text) else float(commonest)


def _fill(name: str, column: Column, rule: ColumnRule) -> float | str | None:
    if rule.fill_with == "mode":
        return _mode(column)
    if rule.fill_with == "median":
        if isinstance(column, Text):
            raise GainlyError(f"{quoted(name)} is a category, which has no median. Fill it with its mode.")
        return None if np.isnan(column).all() else float(np.nanmedian(column))
    if rule.fill is None:
        return None
    if isinstance(column, Text):
        return clean(spell_value(rule.fill))
    number = float(parse_numbers([spell_value(rule.fill)])[0])
    if np.isnan(number):
        raise GainlyError(
            f"{quoted(name)} holds numbers, so it cannot be filled with {quoted(str(rule.fill))}."
        )
    return number


def plain_feature(name: str, kind: ColumnType, rule: ColumnRule) -> Feature:
    """The part of a feature that the rule fixes without looking at any rows."""
    if kind == "number":
        return Feature(
            name, kind, edges=rule.edges, values=() if rule.edges is None else bin_labels(rule.edges)
        )
    group_of = {clean(value): group for group, values in rule.groups.items() for value in values}
    return Feature(name, kind, group_of=group_of, rest=rule.rest)


def learn_feature(recipe: Recipe, name: str, column: Column, classes: Ints | None) -> Feature:
    """Learn from the training rows of one column. The target has no `classes` to bin by."""
    kind = column_type(recipe, name, column)
    rule = effective_rule(recipe, name, kind)
    feature = plain_feature(name, kind, rule)
    markers = recipe.read.missing + rule.missing
    if kind == "category":
        column = as_text(column, feature.group_of)
        if column.labels and not np.isnan(parse_numbers(column.labels[:1000], ".")).any():
            markers += MISSING_AMONG_NUMBERS
    if markers or rule.fill is not None or rule.fill_with:
        feature = replace(feature, missing=markers, fill=_fill(name, column, rule))
    if kind == "category":
        values = feature.labels(column).in_order_of_appearance()
        limit = limits.CATEGORIES if classes is not None else limits.CLASSES
        limit.check(len(values), f"{'The column' if classes is not None else 'The target'} {quoted(name)}")
        return replace(feature, values=values)
    if rule.bins is None:
        return feature
    if classes is None and rule.bins.method in ("mdl", "best"):
        raise GainlyError(
            f"The target {quoted(name)} cannot be binned by {rule.bins.method}, which needs classes. "
            "Use equal_width, equal_frequency or edges."
        )
    found = find_edges(
        feature.numbers(column), np.zeros(len(column), int) if classes is None else classes, rule.bins
    )
    return replace(feature, edges=found.edges, values=bin_labels(found.edges), note=found.note)


def learned_recipe(recipe: Recipe, features: list[Feature], decimal: str) -> Recipe:
    """The recipe with fixed edges and fills in place of the methods that found them."""
    document = recipe.as_dict()
    if decimal != ".":
        document.setdefault("read", {})["decimal"] = decimal
    for feature in features:
        rule = effective_rule(recipe, feature.name, feature.type)
        if rule.bins or rule.fill_with:
            unsuited = ("groups", "rest") if feature.type == "number" else ()
            fixed = {
                key: value
                for key, value in rule.as_dict().items()
                if key not in ("bins", "fill_with", *unsuited)
            }
            document.setdefault("columns", {})[feature.name] = fixed | {
                "edges": feature.edges,
                "fill": feature.fill,
            }
    return Recipe.model_validate(document)
