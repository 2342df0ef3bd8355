"""Edits of a column's missing values, and of the order of its values."""

from collections.abc import Sequence

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.reading.cells import ALWAYS_MISSING, clean
from gainly.core.reading.column_types import CATEGORY, DATE, DURATION, natural_order, possible_types
from gainly.core.reading.labels import Declared, shown_labels
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.fields import Changes
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import parse_duration
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.weights import forgetting_classes

FILL_METHODS = {"mode": msg("Fill with the commonest value"), "median": msg("Fill with the median")}
_MARKERS_OFFERED = 200  # Any other can be typed.


def keeping_missing(editor: ColumnEditor, keeps: bool) -> Changes:
    """The changes that make "missing" a value of its own, in place of any fill, or that end this."""
    if keeps:
        return editor.with_keys(keep_missing=True, fill=None, fill_with=None)
    return editor.with_keys(keep_missing=None)


def ordering(editor: ColumnEditor, order: Sequence[str]) -> Changes:
    """The changes that set or clear an order. A column of numbers stays a category even without one."""
    as_category = {"type": CATEGORY.key} if editor.holds_numbers else {}
    sets_the_files_aside = not order and editor.name in editor.result.table.orders
    return editor.with_keys(order=list(order) or None, unordered=sets_the_files_aside or None, **as_category)


def filling(editor: ColumnEditor, method: str | None = None, value: str | None = None) -> Changes:
    """The changes that fill missing cells by a method or with a value. With neither, they clear the fill."""
    if value is not None and editor.kind is DATE and DATE.parse_value(value) is None:
        raise GainlyError(msg("{text:q} is not a date. Type one such as 2024-12-31.", text=value))
    if value is not None and editor.kind is DURATION and parse_duration(value) is None:
        raise GainlyError(msg("{text:q} is not a duration. Type one such as 1 h 30 min.", text=value))
    if value is not None and editor.kind.parse_value(value) is None:
        raise GainlyError(msg("{text:q} is not a number. Type one, with a point for decimals.", text=value))
    old_fill = editor.spec.fill
    order = list(editor.spec.order)
    if order:  # A fill that is no value of the table needs a place too.
        labels = as_categorical(editor.result.table.columns[editor.name]).labels
        order = [label for label in order if label != old_fill or label in labels]
        if value is not None and clean(value) not in order:
            order.append(clean(value))
    return editor.with_keys(fill=value, fill_with=method, keep_missing=None, order=order or None)


def marker_options(editor: ColumnEditor) -> list[str]:
    """List the cells to offer as markers of a missing value: those in force, and the column's commonest."""
    cells = editor.result.sheet.columns[editor.name]
    counts = np.bincount(cells.codes, minlength=len(cells.spellings))
    commonest = cells.spellings.take(np.argsort(-counts, kind="stable")[:_MARKERS_OFFERED]).to_pylist()
    declared = set(editor.settled_spec.missing) - set(editor.spec.missing)
    words = [word for word in commonest if word not in (*ALWAYS_MISSING, *declared)]
    return list(
        dict.fromkeys([*editor.spec.missing, *(words[position] for position in natural_order(words))])
    )


def marking_missing(editor: ColumnEditor, markers: Sequence[str]) -> Changes:
    """The changes that make these cells, and no others, mean missing in one column."""
    markers = list(dict.fromkeys(map(clean, markers)))
    sheet = editor.result.sheet
    cells = sheet.columns[editor.name]
    readable = possible_types(
        sheet.columns[editor.name], (*editor.recipe.read.missing, *markers), sheet.decimal
    )
    spec = editor.spec
    if editor.kind not in readable:  # A word is a value again, so the column is a category.
        spec = CATEGORY.suited(spec).only(*spec.model_fields_set - {"type"})
    keys = spec.as_dict() | {"missing": markers}
    if spec.order:  # A value that is no longer missing needs a place in the order.
        labels = shown_labels(spec.labels or (cells.declared or Declared()).labels)
        restored = [labels.get(word, word) for word in spec.missing if word not in markers]
        keys["order"] = list(dict.fromkeys([*spec.order, *restored]))
    changes: Changes = {("columns", editor.name): {key: value for key, value in keys.items() if value != []}}
    if editor.is_target and editor.kind not in readable:
        changes |= editor.changes_for_new_classes
    elif editor.is_target and not set(markers) <= set(editor.spec.missing):  # A class may be gone.
        changes |= forgetting_classes(editor.recipe)
    return changes


def setting_trend(editor: ColumnEditor, trend: str) -> Changes:
    """The change that gives a column a trend, or none. The order that it follows joins the recipe."""
    order = editor.settled_spec.order if trend else editor.spec.order
    return editor.with_keys(trend=trend or None, order=list(order) or None)
