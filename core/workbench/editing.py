"""Changes to a recipe that touch several of its keys at once."""

from collections.abc import Mapping, Sequence
from typing import Any

from gainly.core import limits
from gainly.core.errors import GainlyError, quoted
from gainly.core.preparing.advice import looks_continuous
from gainly.core.preparing.changes import binning_the_target, rule_change
from gainly.core.reading.cells import clean
from gainly.core.reading.table import Table, as_text
from gainly.core.recipe import Key, Recipe, name_in_file, rule_for

Changes = dict[Key, Any]
_SHAPING = ("fill", "fill_with", "edges", "bins")


def targeting(recipe: Recipe, table: Table, name: str) -> Changes:
    """Choose the target. Numbers with more values than there may be classes are cut into three, until
    another target is chosen.
    """
    changes: Changes = {
        ("target",): name,
        ("drop",): [own for own in recipe.drop if own != name],
        ("tree", "forced"): None,
    }
    former = ("columns", recipe.target)
    if (
        name != recipe.target
        and rule_for(recipe, recipe.target).as_dict() == binning_the_target(recipe.target)[former]
    ):
        changes[former] = None
    bins, column = recipe.columns[name].bins if name in recipe.columns else None, table.columns[name]
    needs_classes = bins is not None and bins.method in ("mdl", "best")
    too_many = len(as_text(column).labels) > limits.CLASSES.most and looks_continuous(column, table.decimal)
    if needs_classes or (too_many and name not in recipe.columns):
        changes |= binning_the_target(name)
    return changes


def renaming(recipe: Recipe, names: Mapping[str, str]) -> Changes:
    """Rename columns, here and wherever else the recipe speaks of them."""
    names = {old: clean(new) for old, new in names.items()}
    if blank := [old for old, new in names.items() if not new]:
        raise GainlyError(f"The column {quoted(blank[0])} needs a name.")
    rename = recipe.read.rename | {name_in_file(recipe.read, old): new for old, new in names.items()}
    forced = [
        choice.as_dict()
        | {"path": [(names.get(column, column), condition) for column, condition in choice.path]}
        | ({"column": names.get(choice.column, choice.column)} if choice.column else {})
        for choice in recipe.tree.forced
    ]
    return {
        ("read", "rename"): {old: new for old, new in rename.items() if old != new} or None,
        ("target",): names.get(recipe.target, recipe.target),
        ("drop",): [names.get(name, name) for name in recipe.drop],
        ("columns",): {names.get(name, name): rule.as_dict() for name, rule in recipe.columns.items()},
        ("tree", "forced"): forced or None,
    }


def editing_cells(
    recipe: Recipe, n_rows: int, cells: Mapping[int, Mapping[str, str]], deleted: Sequence[int]
) -> Changes:
    """Rows go by their position in the table as shown, which has `n_rows`. Positions past it are new rows."""
    read, skipped = recipe.read, set(recipe.read.skip_rows)
    last = max([n_rows, *(position + 1 for position in cells)]) + len(skipped)
    numbers = [number for number in range(1, last + 1) if number not in skipped]
    values = {(edit.row, edit.column): edit.value for edit in read.edits}
    for position, row in cells.items():
        values |= {(numbers[position], name_in_file(read, name)): value for name, value in row.items()}
    edits = [{"row": row, "column": column, "value": value} for (row, column), value in values.items()]
    changes: Changes = {
        ("read", "edits"): edits or None,
        ("read", "skip_rows"): sorted(skipped | {numbers[position] for position in deleted}) or None,
    }
    if deleted and recipe.tree.validation and (picked := recipe.tree.validation.rows):
        changes["tree", "validation", "rows"] = [
            row - sum(position < row for position in deleted) for row in picked if row - 1 not in deleted
        ]
    return changes


def retyping(recipe: Recipe, name: str, kind: str) -> Changes:
    unsuited = ["edges", "bins"] if kind == "category" else ["groups", "rest"]
    return rule_change(recipe, name, type=kind, **dict.fromkeys([*unsuited, "fill", "fill_with"]))


def regrouping(recipe: Recipe, name: str, moves: Mapping[str, str | None]) -> Changes:
    """Move values into the named groups or, with None, out of any."""
    groups = {
        group: [value for value in values if value not in moves]
        for group, values in rule_for(recipe, name).groups.items()
    }
    for value, group in moves.items():
        if group := clean(group or ""):
            groups.setdefault(group, []).append(value)
    return rule_change(recipe, name, groups={group: own for group, own in groups.items() if own} or None)


def spreading(recipe: Recipe, name: str, others: Sequence[str], everywhere: bool) -> Changes:
    """Give a column's bins or groups and its fill to `others`. `everywhere` makes it one rule."""
    keys = _SHAPING if everywhere else (*_SHAPING, "groups", "rest")
    own = rule_for(recipe, name).as_dict()
    shaping = {key: own.get(key) for key in keys}
    changes: Changes = {}
    # A rule for all other columns would fill the categories too, so then each column gets its own.
    if everywhere and shaping["fill"] is None and shaping["fill_with"] != "mode":
        changes["other_columns",] = {
            key: value for key, value in shaping.items() if value is not None
        } or None
        plain = [o for o in (name, *others) if set(rule_for(recipe, o).as_dict()) <= set(_SHAPING)]
        changes |= {("columns", other): None for other in plain if other in recipe.columns}
        others = [other for other in others if other in recipe.columns and ("columns", other) not in changes]
    for other in others:
        changes |= rule_change(recipe, other, **shaping)
    return changes
