"""Edits of a whole table: its target, its columns' names and its derived columns."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.preparing.binning import SUPERVISED_BINS
from gainly.core.preparing.changes import TARGET_BINS, spec_change
from gainly.core.preparing.checks.checkup import looks_continuous
from gainly.core.preparing.ticks import ticked_options
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, type_of
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.derived import OPERATIONS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import RELEASING_ALL
from gainly.core.recipe.parameters import MENUS, TreeParams, choices_for
from gainly.core.recipe.schema import EMPTY_SPEC, READING_KEYS, Recipe, changed, name_in_file
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name
from gainly.core.workbench.edits.weights import forgetting_classes


def needs_bins_as_target(table: Table, name: str) -> bool:
    """Whether a column holds too many different numbers for each to be a class."""
    column = table.columns[name]
    n_values = len(as_categorical(column).labels)
    return n_values > limits.CLASSES.most and looks_continuous(column, table.decimal)


TASKS = {"regression": msg("A number"), "classification": msg("Classes")}


def leaving_regression(recipe: Recipe) -> Changes:
    return {("task",): None, ("tree", "criterion"): None} if recipe.is_regression else {}


def tree_keys_set_by_task(recipe: Recipe) -> tuple[str, ...]:
    """The keys of `tree` that regression dictates, and that are therefore not the choice of the user."""
    return ("algorithm", "criterion") if recipe.is_regression else ()


def holds_many_numbers(table: Table, name: str) -> bool:
    return type_of(table, name) is not DATE and looks_continuous(table.columns[name], table.decimal)


def can_be_regressed(table: Table, name: str) -> bool:
    """Whether a column can be the target of regression: it has over two values, and all are numbers."""
    labels = as_categorical(table.columns[name]).labels
    return len(labels) > 2 and bool(np.isfinite(parse_amounts(labels, table.decimal).numbers).all())


def as_regression_target(recipe: Recipe, name: str) -> Changes:
    """The changes that switch to regression and unset whatever needs classes."""
    spec = NUMBER.suited(recipe.columns.get(name, EMPTY_SPEC)).only(*READING_KEYS, "fill", "fill_with")
    changes = forgetting_classes(recipe) | {
        ("task",): "regression",
        ("class_weights",): None,
        ("evaluate", "metric"): None,
        ("columns", name): spec.as_dict() or None,
    }
    regression_tree = TreeParams(algorithm="cart", criterion="squared_error")
    unsuited = (key for key in MENUS if getattr(recipe.tree, key) not in choices_for(key, regression_tree))
    return changes | {("tree", key): None for key in (*unsuited, "purity")}


def _as_classes(recipe: Recipe, table: Table, name: str) -> Changes:
    """The changes that a column's rule needs for its values to serve as the target's classes."""
    spec = recipe.columns.get(name, EMPTY_SPEC)
    if spec.bins and spec.bins.method in SUPERVISED_BINS:
        return spec_change(recipe, name, NUMBER, bins=TARGET_BINS)
    if spec.is_binned or spec.is_grouped:
        return {}
    if holds_many_numbers(table, name):
        kept = NUMBER.suited(spec).only(*READING_KEYS, "fill", "fill_with")
        return {("columns", name): kept.as_dict() | {"bins": TARGET_BINS}}
    return {("columns", name): CATEGORY.suited(spec).as_dict()} if spec.fill_with == "median" else {}


def with_task(recipe: Recipe, table: Table, task: str) -> Changes:
    """The changes that set the task. For classification, a target with many numbers is cut into three."""
    if task == "regression":
        return as_regression_target(recipe, recipe.target)
    return leaving_regression(recipe) | _as_classes(recipe, table, recipe.target)


def _as_target(recipe: Recipe, table: Table, name: str) -> Changes:
    """The changes that suit the task to a target: regression for many plain numbers, and else classes."""
    spec = recipe.columns.get(name, EMPTY_SPEC)
    has_classes = spec.is_binned or spec.is_grouped or spec.order or spec.type == "category"
    if holds_many_numbers(table, name) and not has_classes:
        return as_regression_target(recipe, name)
    return leaving_regression(recipe) | _as_classes(recipe, table, name)


def _as_feature(recipe: Recipe, name: str) -> Changes:
    """The changes that turn the last target back into a feature.

    It loses the bins that a target gets by default. If its rule suits only a category, it is declared one.
    """
    spec = recipe.columns.get(name, EMPTY_SPEC)
    if spec.bins and spec.bins.as_dict() == TARGET_BINS:
        return {("columns", name): spec.only(*spec.model_fields_set - {"bins"}).as_dict() or None}
    needs_type = not spec.is_binned and not spec.is_grouped and NUMBER.suited(spec) != spec
    return spec_change(recipe, name, CATEGORY, type="category") if needs_type else {}


def choosing_target(recipe: Recipe, table: Table, name: str) -> Changes:
    """Choose the target. For one with many different numbers, this proposes regression."""
    if name == recipe.target:
        return _as_target(recipe, table, name)
    not_keeping_missing: Changes = {}
    if recipe.columns.get(name, EMPTY_SPEC).keep_missing:  # A target's missing values are no class.
        not_keeping_missing["columns", name, "keep_missing"] = None
        recipe = changed(recipe, not_keeping_missing)
    # These would give the target away.
    derived_from_target = [other for other, derived in recipe.derived.items() if name in derived.of]
    changes: Changes = {
        **not_keeping_missing,
        ("target",): name,
        ("drop",): [other for other in dict.fromkeys([*recipe.drop, *derived_from_target]) if other != name],
        **RELEASING_ALL,  # Splits were forced for the sake of the last target.
        ("weight",): None if recipe.weight == name else recipe.weight,
    }
    if recipe.evaluate.group_by == name:
        changes["evaluate", "group_by"] = None
    if recipe.evaluate.subgroups == name:
        changes["evaluate", "subgroups"] = None
    if recipe.evaluate.held_out_by == name:
        changes |= {("evaluate", "method"): "holdout", ("evaluate", "by"): None, ("evaluate", "values"): None}
    return (
        changes
        | forgetting_classes(recipe)
        | _as_feature(recipe, recipe.target)
        | _as_target(recipe, table, name)
    )


def _renaming_references(recipe: Recipe, names: Mapping[str, str]) -> Changes:
    """The changes that rename columns wherever the recipe names them outside `read`."""

    def renamed(name: str) -> str:
        return names.get(name, name)

    forced = []
    for choice in recipe.tree.forced:
        path = [(renamed(column), condition) for column, condition in choice.path]
        entry = choice.as_dict() | {"path": path}
        if choice.column:
            entry["column"] = renamed(choice.column)
        forced.append(entry)
    derived_columns = {
        renamed(name): derived.as_dict() | {"of": [renamed(source) for source in derived.of]}
        for name, derived in recipe.derived.items()
    }
    segments = [
        {"name": segment.name, "rule": {renamed(column): text for column, text in segment.rule.items()}}
        for segment in recipe.segments
    ]
    group_by = recipe.evaluate.group_by
    by = recipe.evaluate.by
    subgroups = recipe.evaluate.subgroups
    return {
        ("derived",): derived_columns,
        ("evaluate", "by"): by and renamed(by),
        ("evaluate", "subgroups"): subgroups and renamed(subgroups),
        ("rows", "keep"): [(renamed(column), condition) for column, condition in recipe.rows.keep] or None,
        ("target",): renamed(recipe.target),
        ("weight",): None if recipe.weight is None else renamed(recipe.weight),
        ("evaluate", "group_by"): group_by and renamed(group_by),
        ("drop",): [renamed(name) for name in recipe.drop],
        ("columns",): {renamed(name): spec.as_dict() for name, spec in recipe.columns.items()},
        ("tree", "forced"): forced or None,
        ("segments",): segments or None,
    }


def renaming(recipe: Recipe, table: Table, names: Mapping[str, str]) -> Changes:
    """The changes that rename columns. `names` holds the new names by the present ones."""
    names = {old: clean(new) for old, new in names.items()}
    if blank := [old for old, new in names.items() if not new]:
        raise GainlyError(msg("The column {column:q} needs a name.", column=blank[0]))
    name_counts = Counter(names.get(old, old) for old in table.columns)
    if repeated := [name for name, count in name_counts.items() if count > 1]:
        raise GainlyError(msg("Two columns would be called {names:q}. Choose another name.", names=repeated))
    file_names = {old: new for old, new in names.items() if old not in recipe.derived}
    rename = recipe.read.rename | {name_in_file(recipe.read, old): new for old, new in file_names.items()}
    rename = {old: new for old, new in rename.items() if old != new}
    return {("read", "rename"): rename or None} | _renaming_references(recipe, names)


def following_file_names(recipe: Recipe, names: Mapping[str, str]) -> Changes:
    """The changes that keep a recipe's settings with their columns when the file's own names change.

    `names` holds each column's new name in the file by its old one. Names given by hand are dropped.
    """
    edits = [edit.as_dict() | {"column": names[edit.column]} for edit in recipe.read.edits]
    shown_as = {recipe.read.rename.get(old, old): new for old, new in names.items()}
    changes: Changes = {("read", "rename"): None, ("read", "edits"): edits or None}
    return changes | _renaming_references(recipe, shown_as)


def splitting_ticks(recipe: Recipe, table: Table, name: str) -> Changes:
    """The changes that replace a list of ticked options by a yes-or-no column for each option."""
    options = ticked_options(table, name)
    assert options is not None
    present = {derived.option for derived in recipe.derived.values() if derived.of == (name,)}
    changes: Changes = {("drop",): list(dict.fromkeys([*recipe.drop, name]))}
    for option in options.names:
        if option not in present:
            new_name = free_name(OPERATIONS["ticked"].usual_name((name, option)), table.columns)
            entry = {"operation": "ticked", "of": [name], "option": option, "separator": options.separator}
            changes["derived", new_name] = entry
    return changes


def deriving(recipe: Recipe, table: Table, operation: str, columns: tuple[str, ...]) -> Changes:
    """The change that adds a column computed from these, by one of `OPERATIONS`."""
    if operation == "ticked":
        return splitting_ticks(recipe, table, columns[0])
    name = free_name(OPERATIONS[operation].usual_name(columns), table.columns)
    return {("derived", name): {"operation": operation, "of": list(columns)}}


def removing_derived(recipe: Recipe, name: str) -> Changes:
    if name in (*recipe.roles, *recipe.columns_that_pick_rows):
        raise GainlyError(
            msg(
                "{column:q} is in use as the target, as weights, in the filter or for testing. "
                "Choose another column for that first.",
                column=name,
            )
        )
    return {
        ("derived", name): None,
        ("columns", name): None,
        ("drop",): [other for other in recipe.drop if other != name],
    }
