"""Write the workbook: the sheet to paste into, the rules, and the hidden sheets that do the work."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.export.walk import Walk, needs_zones, refuse_what_only_programs_read, walk
from gainly.core.export.workbook.cells import Cells
from gainly.core.export.workbook.nodes import output_cells
from gainly.core.export.workbook.work import ROW, Work, column_of, in_this_row, letters, quoted
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import LookUp, ReadDate, Reading
from gainly.core.support.errors import GainlyError

_MOST_NODES = 2_000
_MOST_CLASSES = 200
# The sheet predicts as many rows as `_MOST_FORMULAS` allows, within these two limits.
_MOST_ROWS = 1_000
_FEWEST_ROWS = 200
_MOST_FORMULAS = 200_000
_CELL_CHARACTERS = 32_767


def check_model_fits_workbook(model: FittedModel) -> Walk:
    """Walk the model, and raise a GainlyError if a workbook cannot predict with it."""
    tree_walk = walk(model, with_empty_leaves=len(model.tree) <= _MOST_NODES)
    refuse_what_only_programs_read(tree_walk, msg("A workbook"))
    n_values = max((len(column.feature.raw_values) for column in tree_walk.columns), default=0)
    if max(len(tree_walk.nodes), n_values) > _MOST_NODES or len(model.classes) > _MOST_CLASSES:
        problem = msg(
            "A workbook holds up to {nodes} nodes or categories, and {classes} classes. Prune the tree, or "
            "export Python.",
            nodes=_MOST_NODES,
            classes=_MOST_CLASSES,
        )
        raise GainlyError(problem)
    if needs_zones(tree_walk):
        raise GainlyError(
            msg("A workbook's times have no zones, which this tree needs. Export Python or SQL.")
        )
    return tree_walk


def _is_percentage(column: Reading) -> bool:
    return column.feature.notation.suffix == "%"


def _has_own_date_layout(column: Reading) -> bool:
    return bool((step := column.step(ReadDate)) and step.notation.mark)


def _notes(inputs: Sequence[Reading], n_rows: int) -> list[Message]:
    notes = [
        msg(
            "Paste up to {count} rows under the headings of the first sheet. A missing value is empty, or "
            "a ?.",
            count=n_rows,
        ),
        msg("A cell that cannot be read, or could mean two things, gives #N/A."),
    ]
    if percentages := [column.name_in_file for column in inputs if _is_percentage(column)]:
        note = msg(
            "A spreadsheet stores 150% and 1.5 alike. If a row of {columns:q} gives #N/A, type it as text: "
            "'150% or '1.5%.",
            columns=percentages,
        )
        notes.append(note)
    if dates := [column.name_in_file for column in inputs if _has_own_date_layout(column)]:
        note = msg(
            "A spreadsheet can swap day and month. If a row of {columns:q} gives #N/A, open your file with "
            "that column as text, and paste it again.",
            columns=dates,
        )
        notes.append(note)
    return notes


def _write_row_limit(book: Any, sheet: Any, column: int, n_inputs: int, n_rows: int) -> None:
    """Say how many rows the sheet takes. Once it has more, the note turns into a warning."""
    note = msg("This sheet predicts up to {count} rows. The sheet Rules says what #N/A means.", count=n_rows)
    warning = msg("There are more than {count} rows. The later ones are not predicted.", count=n_rows)
    last_input = letters(max(n_inputs - 1, 0))
    # INDEX keeps these rows in column when cells above them are deleted.
    beyond = f"INDEX($A:$A,{n_rows + 2}):INDEX(${last_input}:${last_input},{n_rows + _MOST_ROWS})"
    has_too_many = f"COUNTA({beyond})>0"
    formula = f"IF({has_too_many},{quoted(str(warning))},{quoted(str(note))})"
    sheet.write_formula(0, column, formula, book.add_format({"italic": True}), str(note))
    in_red = book.add_format({"bold": True, "font_color": "#b91c1c"})
    is_warning = f"{letters(column)}1<>{quoted(str(note))}"
    sheet.conditional_format(
        0, column, 0, column, {"type": "formula", "criteria": is_warning, "format": in_red}
    )


def _write_headings(
    book: Any, sheet: Any, inputs: Sequence[Reading], shown: Sequence[str], n_rows: int
) -> None:
    bold = book.add_format({"bold": True})
    shaded = book.add_format({"bold": True, "bg_color": "#d7ece9"})
    as_text = book.add_format({"num_format": "@"})
    for place, heading in enumerate([*(column.name_in_file for column in inputs), *shown]):
        is_input = place < len(inputs)
        sheet.write_string(0, place, heading, bold if is_input else shaded)
        is_category = is_input and inputs[place].step(LookUp)
        width = min(max(len(heading) + 2, 12), 40)  # in characters
        sheet.set_column(place, place, width, as_text if is_category else None)
    # The empty column before the note keeps it out of a sort.
    _write_row_limit(book, sheet, len(inputs) + len(shown) + 1, len(inputs), n_rows)
    sheet.freeze_panes(1, 0)


def _write_rules(
    book: Any, sheet: Any, model: FittedModel, tree_walk: Walk, notes: Sequence[Message]
) -> None:
    for row, note in enumerate(notes):
        sheet.write_string(row, 0, str(note))
    headings = msg("Leaf"), msg("Prediction"), msg("Rows"), msg("Segment")
    top = len(notes) + 1
    sheet.write_row(top, 0, map(str, headings), book.add_format({"bold": True}))
    rules = Rules.for_any_row(model, in_full=True)
    leaves = (node.number for node in tree_walk.nodes if not node.branches)
    for row, leaf in enumerate(leaves, top + 1):
        sheet.write_number(row, 0, leaf)
        sheet.write_string(row, 1, model.written(model.tree.prediction[leaf]))
        sheet.write_number(row, 2, round(float(model.tree.weight[leaf]), 2))
        words = rules.in_plain_words(leaf)
        if name := names_of_leaves(model).get(leaf):
            words = msg("{name}: {what}", name=name, what=words)
        sheet.write_string(row, 3, str(words)[:_CELL_CHARACTERS])
    sheet.set_column(0, 2, 14)


def _write_in_every_row(sheet: Any, formulas: Sequence[str], first_column: int, n_rows: int) -> None:
    for row in range(1, n_rows + 1):
        for column, formula in enumerate(formulas, first_column):
            sheet.write_formula(row, column, formula.replace(ROW, str(row + 1)), None, "")


def _write_lists(sheet: Any, work: Work) -> None:
    for column, formula in enumerate(work.summaries):
        sheet.write_formula(0, column, formula, None, 0)
    for items, row in work.lists.items():
        for column, item in enumerate(items):
            write = sheet.write_string if isinstance(item, str) else sheet.write_number
            write(row - 1, column, item)


def _is_in_use(work: Work, pasted: Mapping[str, str]) -> str:
    """Write the condition that a row is to be predicted, which all are down to the last filled one.

    An empty row above others is one whose values are all missing.
    """
    if not pasted:
        return "TRUE"
    filled = "+".join(f"NOT(ISBLANK({cell}))" for cell in pasted.values())
    last_row = work.summary("MAX", work.add(f"IF({filled}>0,ROW(),0)"))
    return f"ROW()<={last_row}"


def predicting_workbook(model: FittedModel) -> bytes:
    """Write a workbook whose formulas predict the rows that are pasted into its first sheet."""
    import xlsxwriter  # It is slow to load.

    tree_walk = check_model_fits_workbook(model)
    title = str(msg("Predict"))
    work = Work()
    inputs = list(tree_walk.inputs.values())
    pasted = {name: in_this_row(title, letters(place)) for place, name in enumerate(tree_walk.inputs)}
    results = output_cells(work, model, tree_walk, Cells(work, pasted))
    is_in_use = _is_in_use(work, pasted)
    shown = [f'IF({is_in_use},{in_this_row("Work", column_of(cell))},"")' for cell in results.values()]
    affordable_rows = _MOST_FORMULAS // len(work.formulas) // 100 * 100  # in whole hundreds
    n_rows = min(max(affordable_rows, _FEWEST_ROWS), _MOST_ROWS)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        predict_sheet, rules_sheet, work_sheet, lists_sheet = map(
            book.add_worksheet, (title, str(msg("Rules")), "Work", "Lists")
        )
        _write_headings(book, predict_sheet, inputs, list(results), n_rows)
        _write_in_every_row(predict_sheet, shown, len(inputs), n_rows)
        _write_rules(book, rules_sheet, model, tree_walk, _notes(inputs, n_rows))
        _write_in_every_row(work_sheet, work.formulas, 0, n_rows)
        _write_lists(lists_sheet, work)
        work_sheet.hide()
        lists_sheet.hide()
    return buffer.getvalue()
