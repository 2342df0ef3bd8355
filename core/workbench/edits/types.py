"""Edits of a column's type."""

from collections.abc import Iterable
from typing import Any

from gainly.core.preparing.changes import TARGET_BINS
from gainly.core.reading.column_types import NUMBER, ColumnType
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import READING_KEYS, Recipe, spec_for
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.filters import spelling_out_groups
from gainly.core.workbench.edits.table import needs_bins_as_target
from gainly.core.workbench.edits.weights import forgetting_classes

_READING_KEYS = (*READING_KEYS, "day_first")  # They say how a column's cells are read, so a reset keeps them.
_FILL_KEYS = {"fill", "fill_with", "keep_missing"}


def retyping(editor: ColumnEditor, kind: ColumnType) -> Changes:
    """The changes that give a column this type, and drop what in its rule does not suit the type."""
    spec = kind.suited(editor.spec).as_dict()
    if editor.is_target:  # A target is a category, unless it is binned.
        spec.pop("type", None)
        if kind is NUMBER:
            spec["bins"] = TARGET_BINS
        return editor.changes_for_new_classes | {("columns", editor.name): spec}
    return {("columns", editor.name): spec | {"type": kind.key}}


def resetting(editor: ColumnEditor) -> Changes:
    """The changes that forget a column's type, bins, groups and fill."""
    kept = editor.spec.only(*_READING_KEYS).as_dict()
    # An empty rule of its own keeps the column from following `other_columns`.
    inherits = editor.recipe.other_columns and not editor.is_target
    forgotten = forgetting_classes(editor.recipe) if editor.is_target else {}
    same_rows = spelling_out_groups(editor.recipe, editor.result.table, editor.name)
    return {("columns", editor.name): kept if kept or inherits else None} | forgotten | same_rows


def can_be_reset(editor: ColumnEditor) -> bool:
    if not (can_be_unbinned(editor) or editor.feature.has_thresholds):
        return False
    return any(key not in _READING_KEYS for key in editor.spec.as_dict())


def can_be_unbinned(editor: ColumnEditor) -> bool:
    """Whether the column can do without bins. Only a target with too many different numbers cannot."""
    return not (editor.is_target and needs_bins_as_target(editor.result.table, editor.name))


def offered_types(editor: ColumnEditor) -> list[ColumnType]:
    """List the types to offer for a column.

    A column that others are derived from, or that dates or filters the rows, must keep its type.
    """
    recipe = editor.recipe
    if editor.name in (*recipe.sources, recipe.evaluate.dated_by, *recipe.rows.filtered_columns):
        return [editor.kind]
    return [kind for kind in editor.possible_types if kind.is_numeric or can_be_unbinned(editor)]


def _with_restored_keys(spec: dict[str, Any], lost: dict[str, Any]) -> dict[str, Any]:
    """Put lost keys back into a column's rule. Its present fill stays, and lost edges replace its bins."""
    if _FILL_KEYS & spec.keys():
        lost = {key: value for key, value in lost.items() if key not in _FILL_KEYS}
    if "edges" in lost:
        spec = {key: value for key, value in spec.items() if key != "bins"}
    return spec | lost


def switching_type(editor: ColumnEditor, kind: ColumnType, earlier: Iterable[Recipe]) -> Changes:
    """Change the type, and bring back the bins or groups that the column last had as that type.

    `earlier` holds the table's recipes from the latest back.
    """
    changes = retyping(editor, kind)
    for recipe in earlier:
        spec = spec_for(recipe, editor.name)
        was_target = recipe.target == editor.name
        if was_target != editor.is_target:
            break
        if spec.type == editor.kind.key:
            continue
        # What no longer suits the present type is what the switch to it took away.
        as_new_type = kind.suited(spec).as_dict()
        as_present_type = editor.kind.suited(spec).as_dict()
        lost = {
            key: value for key, value in as_new_type.items() if key not in as_present_type and key != "type"
        }
        if lost:
            restored = _with_restored_keys(changes["columns", editor.name], lost)
            return changes | {("columns", editor.name): restored}
        if not editor.is_target:  # A target's rule names no type, so its search goes further back.
            break
    return changes
