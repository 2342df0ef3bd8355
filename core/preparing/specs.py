"""What a recipe asks of one column, and the feature that the training rows make of that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg
from gainly.core.preparing.binning import SUPERVISED_BINS, find_edges, is_finite
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature, NumberFeature
from gainly.core.preparing.outcomes import Outcomes, quantiles
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, clean
from gainly.core.reading.column_types import CATEGORY, COLUMN_TYPES, DATE, DURATION, ColumnType, type_of
from gainly.core.reading.labels import number_in
from gainly.core.reading.numbers import parse_numbers
from gainly.core.reading.table import Categorical, Column, Table, as_categorical, is_missing
from gainly.core.recipe.schema import (
    READING_KEYS,
    ColumnSpec,
    Recipe,
    TypeKey,
    declared_type,
    recipe_from,
    spec_for,
)
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import PLAIN, DateNotation, Moment, Notation
from gainly.core.values.spellings import loosely

_LABELS_SAMPLED = 1000  # to judge whether a category's values are all numbers


@dataclass(frozen=True)
class FeatureSpec:
    """All that a recipe asks of one column, before anything is learned from its rows."""

    name: str
    type_key: TypeKey
    spec: ColumnSpec
    markers: tuple[str, ...]  # of a missing value: the whole file's, then the column's
    notation: Notation = PLAIN

    @property
    def type(self) -> ColumnType:
        return COLUMN_TYPES[self.type_key]

    @property
    def is_filled(self) -> bool:
        return self.spec.fill is not None or bool(self.spec.fill_with)


def column_type(recipe: Recipe, table: Table, name: str) -> ColumnType:
    """A column's type: the one that the recipe declares, if any, unless it was read as dates or durations."""
    declared = declared_type(recipe, name)
    as_read = type_of(table, name)
    return COLUMN_TYPES[declared] if declared and as_read not in (DATE, DURATION) else as_read


def effective_spec(recipe: Recipe, name: str, kind: ColumnType) -> ColumnSpec:
    """A column's own rule, or the part of `other_columns` that suits its type."""
    spec = spec_for(recipe, name)
    return spec if name in recipe.columns else kind.suited(spec)


def _with_declarations(spec: ColumnSpec, table: Table, name: str, may_have_order: bool) -> ColumnSpec:
    """Complete a column's rule with the labels, the missing codes and the order that its file declares."""
    keys = dict(table.declared.get(name, {}))
    if spec.label:
        keys.pop("label", None)
    if spec.missing:
        keys["missing"] = tuple(dict.fromkeys([*keys.get("missing", ()), *spec.missing]))
    order = table.order_of(name) if may_have_order and not (spec.order or spec.unordered) else ()
    if order and (spec.fill is None or clean(str(spec.fill)) in order):
        markers = {*ALWAYS_MISSING, *keys.get("missing", ())}
        keys["order"] = tuple(value for value in dict.fromkeys(order) if value not in markers)
    return ColumnSpec(**spec.as_dict() | keys) if keys else spec


def feature_spec(recipe: Recipe, table: Table, name: str) -> FeatureSpec:
    """Gather what the recipe asks of a column. Refuse dates that do not suit its cells or its edges."""
    kind = column_type(recipe, table, name)
    spec = effective_spec(recipe, name, kind)
    if name in table.declared or name in table.orders:
        spec = _with_declarations(spec, table, name, kind is CATEGORY and name != recipe.target)
    notation = table.notation(name) if kind.is_numeric else PLAIN
    if kind is DATE and not isinstance(notation, DateNotation):
        raise GainlyError(msg("{column:q} holds numbers, so it cannot be read as dates.", column=name))
    if kind is DATE and not all(isinstance(edge, Moment) for edge in spec.edges or ()):
        raise GainlyError(
            msg("{column:q} holds dates, so its edges must be dates such as 2024-12-31.", column=name)
        )
    return FeatureSpec(name, kind.key, spec, recipe.read.missing + spec.missing, notation)


def feature_specs(recipe: Recipe, table: Table, names: Iterable[str]) -> list[FeatureSpec]:
    """Give the `feature_spec` of each column.

    For speed on wide tables, the columns that the recipe does not name share theirs: it is worked out once
    for the categories and once for the plain numbers.
    """
    named = recipe.named
    specs = []
    shared_specs: dict[bool, FeatureSpec] = {}
    for name in names:
        if name in named or name in table.notations or name in table.declared or name in table.orders:
            specs.append(feature_spec(recipe, table, name))
            continue
        is_category = isinstance(table.columns[name], Categorical)
        if is_category not in shared_specs:
            shared_specs[is_category] = feature_spec(recipe, table, name)
        shared = shared_specs[is_category]
        specs.append(FeatureSpec(name, shared.type_key, shared.spec, shared.markers))
    return specs


def _mode(column: Column, weights: Floats | None) -> float | str | None:
    """The commonest value; a tie goes to the first to appear."""
    known = ~is_missing(column)
    codes, values = pd.factorize((column.codes if isinstance(column, Categorical) else column)[known])
    if not len(values):
        return None
    commonest = values[np.bincount(codes, None if weights is None else weights[known]).argmax()]
    return column.labels[commonest] if isinstance(column, Categorical) else float(commonest)


def _median(column: Numbers, weights: Floats | None) -> float | None:
    known = ~np.isnan(column)
    if not known.any():
        return None
    if weights is None:
        return float(np.median(column[known]))
    return float(quantiles(column[known].astype(np.float64), weights[known], np.array([0.5]))[0])


def _fill_value(asked: FeatureSpec, column: Column, weights: Floats | None) -> float | str | None:
    """Give the value that fills a column's missing cells: its mode, its median, a fixed one, or None."""
    spec = asked.spec
    if spec.fill_with and not isinstance(column, Categorical):
        column = np.where(is_finite(column), column, np.nan)
    if spec.fill_with == "mode":
        return _mode(column, weights)
    if spec.fill_with == "median":
        if isinstance(column, Categorical):
            problem = msg(
                "{column:q} is a category, which has no median. Fill it with its mode.", column=asked.name
            )
            raise GainlyError(problem)
        median = _median(column, weights)
        notation = asked.notation
        if median and isinstance(notation, DateNotation) and notation.shows == "date":
            return notation.cut_near(median, -np.inf, np.inf)  # the start of its day
        return median
    if spec.fill is None:
        return None
    value = asked.type.parse_value(spec.fill)
    if value is None:
        raise GainlyError(
            msg(
                "{column:q} holds numbers or dates, and cannot be filled with {fill:q}.",
                column=asked.name,
                fill=spec.fill,
            )
        )
    return value


def plain_feature(name: str, kind: ColumnType, spec: ColumnSpec, notation: Notation = PLAIN) -> Feature:
    """The part of a feature that the rule fixes without looking at any rows."""
    code_labels = {clean(code): clean(label) for code, label in spec.labels.items()}
    if kind.is_numeric:
        feature = NumberFeature(
            name,
            keeps_missing=spec.keep_missing,
            notation=notation,
            label=spec.label,
            code_labels=code_labels,
            file_labels=spec.file_labels,
            missing_range=spec.missing_range,
        )
        return feature if spec.edges is None else feature.binned(spec.edges)
    group_of = {clean(value): group for group, values in spec.groups.items() for value in values}
    return CategoryFeature(
        name,
        group_of=group_of,
        rest=spec.rest,
        matches_loosely=spec.match_loosely,
        keeps_missing=spec.keep_missing,
        is_ordered=bool(spec.order),
        label=spec.label,
        code_labels=code_labels,
        file_labels=spec.file_labels,
    )


def _places_in_order(feature: CategoryFeature, order: Sequence[str]) -> dict[str, int]:
    """Give each label's place in a declared order.

    A group takes the place of its first member. The `rest` group comes last, unless the order names it.
    """
    labels = [label if label in feature.values else feature.label_of(label) for label in map(clean, order)]
    return {label: place for place, label in enumerate(dict.fromkeys([*labels, feature.rest])) if label}


def _in_order(feature: CategoryFeature, order: Sequence[str]) -> CategoryFeature:
    """Sort a feature's values into a declared order. Refuse an order that lacks one of them.

    A value that the order names and no row has becomes a value too, so that it later follows its neighbours.
    """
    places = _places_in_order(feature, order)
    if unplaced := [label for label in feature.values if label not in places]:
        raise GainlyError(
            msg(
                "The order of {column:q} lacks {values:q}. Give every value a place.",
                column=feature.name,
                values=unplaced,
            )
        )
    absent = [label for label in places if label != feature.rest and label not in feature.missing]
    values = {*feature.values, *absent}
    return replace(feature, values=tuple(sorted(values, key=places.__getitem__)))


def _with_loose_matches_grouped(feature: CategoryFeature, column: Categorical) -> CategoryFeature:
    """Group the spellings that differ only by letter case or punctuation.

    A spelling in no group joins a match that has one, or else its commonest match.
    """
    by_size = [column.labels[code] for code in np.argsort(-column.counts(), kind="stable").tolist()]
    preferred_first = (*feature.group_of, *by_size)
    usual = {loosely(label): label for label in reversed(preferred_first)}
    group_of = dict(feature.group_of)
    for label in by_size:
        twin = usual[loosely(label)]
        if label not in group_of and twin != label:
            group_of[label] = group_of.setdefault(twin, feature.rest or twin)
    return replace(feature, group_of=group_of)


def _with_seen_spellings(feature: CategoryFeature, column: Categorical) -> CategoryFeature:
    """Add to a feature's groups the training spellings that it must remember.

    Under loose matching, those are the ones that match another. Otherwise, a `rest` group hides which
    spellings training met, so a 1.0 in it would later be taken for a 1 that is grouped or marked as missing.
    Such spellings are listed as members of the rest.
    """
    if feature.matches_loosely:
        return _with_loose_matches_grouped(feature, column)
    numbers = {number_in(label) for label in (*feature.group_of, *feature.missing)} - {None}
    if not (feature.rest and numbers):
        return feature
    others = (label for label in column.in_order_of_appearance() if label not in feature.group_of)
    twins = dict.fromkeys((label for label in others if number_in(label) in numbers), feature.rest)
    return replace(feature, group_of=feature.group_of | twins)


def _learn_category(
    feature: CategoryFeature, asked: FeatureSpec, column: Column, weights: Floats | None, is_target: bool
) -> Feature:
    """Learn a category's missing markers, fill, spellings and values from its training rows."""
    column = as_categorical(column, feature.group_of)
    markers = asked.markers
    if column.labels and not np.isnan(parse_numbers(column.labels[:_LABELS_SAMPLED], ".")).any():
        markers += MISSING_AMONG_NUMBERS
    feature = replace(feature, missing=markers, fill=_fill_value(asked, column, weights))
    feature = _with_seen_spellings(feature, column)
    values = feature.labels(column).in_order_of_appearance()
    limit = limits.CLASSES if is_target else limits.CATEGORIES
    limit.check(len(values), column=asked.name)
    feature = replace(feature, values=values)
    return _in_order(feature, asked.spec.order) if asked.spec.order else feature


def learn_feature(asked: FeatureSpec, column: Column, outcomes: Outcomes, is_target: bool = False) -> Feature:
    """Learn a column's feature from its training rows: its fill, and its bin edges or its values."""
    weights = outcomes.weights
    feature = plain_feature(asked.name, asked.type, asked.spec, asked.notation)
    bins = asked.spec.bins
    if isinstance(feature, CategoryFeature):
        return _learn_category(feature, asked, column, weights, is_target)
    assert isinstance(feature, NumberFeature)
    if asked.markers or asked.is_filled:
        feature = replace(feature, missing=asked.markers, fill=_fill_value(asked, column, weights))
    if bins is None:
        return feature
    if is_target and bins.method in SUPERVISED_BINS:
        raise GainlyError(
            msg(
                "The target {column:q} cannot be binned by {method}, which needs classes. "
                "Use equal_width, equal_frequency or edges.",
                column=asked.name,
                method=bins.method,
            )
        )
    found = find_edges(asked.name, feature.numbers(column), outcomes, bins, asked.notation)
    return feature.binned(found.edges, found.note)


def source_feature(
    name: str, kind: ColumnType, spec: ColumnSpec, markers: tuple[str, ...], notation: Notation
) -> Feature:
    """Make the feature of a column that others are derived from. It only says how to read the cells."""
    return replace(plain_feature(name, kind, spec.only(*READING_KEYS), notation), missing=markers)


def source_features(recipe: Recipe, table: Table) -> dict[str, Feature]:
    specs = (feature_spec(recipe, table, name) for name in recipe.sources)
    return {
        asked.name: source_feature(asked.name, asked.type, asked.spec, asked.markers, asked.notation)
        for asked in specs
    }


def _learned_keys(feature: Feature, spec: ColumnSpec) -> dict[str, object]:
    """Give the keys of a column's rule that fix what its feature learned: edges, fill and group members."""
    keys: dict[str, object] = {}
    if spec.bins or spec.fill_with:
        store = feature.notation.stored
        fill = feature.fill
        edges = list(map(store, feature.edges)) if isinstance(feature, BinnedFeature) else None
        keys |= {
            "bins": None,
            "fill_with": None,
            "edges": edges,
            "fill": store(fill) if isinstance(fill, float) else fill,
        }
    if isinstance(feature, CategoryFeature) and (feature.rest or feature.matches_loosely):
        listed = {clean(value) for values in spec.groups.values() for value in values}
        groups = dict(spec.groups)
        for value, group in feature.group_of.items():
            if value not in listed:
                groups[group] = (*groups.get(group, ()), value)
                keys["groups"] = groups
    return keys


def learned_recipe(
    recipe: Recipe, specs: Iterable[FeatureSpec], features: Iterable[Feature], table: Table
) -> Recipe:
    """The recipe with fixed edges and fills in place of their methods, and with what the file declares."""
    document = recipe.as_dict()
    if table.decimal != ".":
        document.setdefault("read", {})["decimal"] = table.decimal
    for name in table.declared.keys() & recipe.sources:
        document.setdefault("columns", {})[name] = feature_spec(recipe, table, name).spec.as_dict()
    for asked, feature in zip(specs, features, strict=True):
        keys = _learned_keys(feature, asked.spec)
        if keys or asked.name in table.declared or asked.name in table.orders:
            document.setdefault("columns", {})[feature.name] = asked.spec.as_dict() | keys
    return recipe_from(document)
