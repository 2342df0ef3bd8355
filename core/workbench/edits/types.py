"""Edits of a column's type."""

from collections.abc import Iterable

from gainly.core.preparing.changes import TARGET_BINS
from gainly.core.reading.column_types import NUMBER, ColumnType
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, spec_for
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.table import needs_bins_as_target
from gainly.core.workbench.edits.weights import forgetting_classes


def retyping(editor: ColumnEditor, kind: ColumnType) -> Changes:
    spec = kind.suited(editor.spec).as_dict()
    if editor.is_target:  # A target is a category, unless it is binned.
        spec.pop("type", None)
        return editor.with_other_classes | {
            ("columns", editor.name): spec | ({"bins": TARGET_BINS} if kind is NUMBER else {})
        }
    return {("columns", editor.name): spec | {"type": kind.key}}


def resetting(editor: ColumnEditor) -> Changes:
    """Forget the type, bins, groups and fill."""
    kept = editor.spec.only("missing", "day_first").as_dict()
    inherits = editor.recipe.other_columns and not editor.is_target
    forgotten = forgetting_classes(editor.recipe) if editor.is_target else {}
    return {("columns", editor.name): kept if kept or inherits else None} | forgotten


def can_be_reset(editor: ColumnEditor) -> bool:
    return (can_be_unbinned(editor) or editor.feature.has_thresholds) and bool(
        editor.spec.as_dict().keys() - {"missing", "day_first"}
    )


def can_be_unbinned(editor: ColumnEditor) -> bool:
    return not (editor.is_target and needs_bins_as_target(editor.result.table, editor.name))


def offered_types(editor: ColumnEditor) -> list[ColumnType]:
    is_bound = editor.name in editor.recipe.sources or editor.recipe.evaluate.dated_by == editor.name
    return (
        [editor.kind]
        if is_bound
        else [kind for kind in editor.possible_types if kind.is_numeric or can_be_unbinned(editor)]
    )


def switching_type(editor: ColumnEditor, kind: ColumnType, earlier: Iterable[Recipe]) -> Changes:
    """Change the type, and bring back the bins or groups that the column last had as that type.

    `earlier` holds the table's recipes from the latest back.
    """
    changes = retyping(editor, kind)
    for recipe in earlier:
        spec = spec_for(recipe, editor.name)
        if (recipe.target == editor.name) != editor.is_target:
            break
        # What no longer suits the present type is what the switch to it took away.
        taken = kind.suited(spec).as_dict().items()
        as_switched = editor.kind.suited(spec).as_dict()
        if spec.type != editor.kind.key and (
            lost := {k: v for k, v in taken if k not in as_switched and k != "type"}
        ):
            now = changes["columns", editor.name]
            fills = {"fill", "fill_with", "keep_missing"}
            lost = {key: value for key, value in lost.items() if not (key in fills and fills & now.keys())}
            kept = {key: value for key, value in now.items() if key != "bins" or "edges" not in lost}
            return changes | {("columns", editor.name): kept | lost}
        if spec.type != editor.kind.key and not editor.is_target:
            break
    return changes
