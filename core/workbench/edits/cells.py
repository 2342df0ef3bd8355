"""Edits of single cells and rows. They belong to one sheet of one file."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, plural, sentences
from gainly.core.reading.sheet import Sheet
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Read, Recipe, name_in_file


def editing_cells(
    recipe: Recipe, sheet: Sheet, cells: Mapping[int, Mapping[str, str]], deleted: Sequence[int]
) -> Changes:
    """The changes that edit cells and delete rows.

    `cells` holds the new values by row and column name. There and in `deleted`, a row is its position from 0
    in the sheet as shown. Positions past the end are new rows.
    """
    read = recipe.read
    skipped = set(recipe.read.skip_rows)
    n_shown = max([len(sheet.lines), *(position + 1 for position in cells)])
    last_number = n_shown + len(sheet.skipped)
    # By position on screen, a row's number in the recipe. That starts at 1, and counts skipped rows too.
    numbers = np.setdiff1d(np.arange(1, last_number + 1), sheet.skipped).tolist()
    values = {(edit.row, edit.column): edit.value for edit in read.edits}
    for position, row in cells.items():
        values |= {(numbers[position], name_in_file(read, name)): value for name, value in row.items()}
    edits = [{"row": row, "column": column, "value": value} for (row, column), value in values.items()]
    changes: Changes = {
        ("read", "edits"): edits or None,
        ("read", "skip_rows"): sorted(skipped | {numbers[position] for position in deleted}) or None,
    }
    if deleted and recipe.tree.validation and (picked := recipe.tree.validation.rows):
        # Validation rows go by their number on screen, from 1, so each moves up past those deleted above it.
        changes["tree", "validation", "rows"] = [
            row - sum(position < row for position in deleted) for row in picked if row - 1 not in deleted
        ]
    return changes


def clearing_edits(recipe: Recipe, sheet: Sheet) -> Changes:
    """Bring back the file's own cells and rows. Rows that were picked for validation stay the same rows."""
    changes: Changes = {("read", "edits"): None, ("read", "skip_rows"): None}
    if recipe.tree.validation and (picked := recipe.tree.validation.rows):
        in_file = sheet.unedited or sheet
        restored_lines = np.delete(in_file.lines, np.array(in_file.not_data, int) - 1)
        picked_lines = sheet.lines[[row - 1 for row in picked if row <= len(sheet.lines)]]
        positions = np.flatnonzero(np.isin(restored_lines, picked_lines))
        changes["tree", "validation", "rows"] = (positions + 1).tolist()
    return changes


def edits_note(read: Read) -> Message | None:
    """Say how many cells were edited and rows deleted by hand. If none were, give None."""
    edited = plural("{count} cell was edited by hand.", "{count} cells were edited by hand.", len(read.edits))
    deleted = plural(
        "{count} row was deleted by hand.", "{count} rows were deleted by hand.", len(read.skip_rows)
    )
    parts = [note for note, made in ((edited, read.edits), (deleted, read.skip_rows)) if made]
    return sentences(*parts) if parts else None


def edited_cells(read: Read, sheet: Sheet) -> pd.DataFrame:
    """List each edited cell under its row's number on screen, with what the file has there."""
    in_file = sheet.unedited or sheet
    lines = []
    for edit in sorted(read.edits, key=lambda edit: edit.row):
        if edit.row in read.skip_rows:
            continue
        row_on_screen = edit.row - bisect_left(sheet.skipped, edit.row)
        column = read.rename.get(edit.column, edit.column)
        is_added_row = edit.row > len(in_file.lines)
        original = "" if is_added_row else in_file.columns[edit.column].word(edit.row - 1)
        lines.append((row_on_screen, column, original, edit.value))
    return pd.DataFrame(lines, columns=["row", "column", "in the file", "now"])
