"""Edits of a column's type."""

from gainly.core.preparing.changes import TARGET_BINS
from gainly.core.reading.column_types import NUMBER, ColumnType
from gainly.core.recipe.fields import Changes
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
