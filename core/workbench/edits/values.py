"""Edits of a column's missing values, and of the order of its values."""

from collections.abc import Sequence

from gainly.core.i18n.messages import msg
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import CATEGORY, DATE, DURATION
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.fields import Changes
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import parse_duration
from gainly.core.workbench.edits.column import ColumnEditor

FILL_METHODS = {"mode": msg("Fill with the commonest value"), "median": msg("Fill with the median")}


def keeping_missing(editor: ColumnEditor, keeps: bool) -> Changes:
    """The changes that make "missing" a value of its own, in place of any fill, or that end this."""
    if keeps:
        return editor.with_keys(keep_missing=True, fill=None, fill_with=None)
    return editor.with_keys(keep_missing=None)


def ordering(editor: ColumnEditor, order: Sequence[str]) -> Changes:
    """The changes that set or clear an order. A column of numbers stays a category even without one."""
    as_category = {"type": CATEGORY.key} if editor.holds_numbers else {}
    return editor.with_keys(order=list(order) or None, **as_category)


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
