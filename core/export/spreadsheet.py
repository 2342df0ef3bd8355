"""Tables for a spreadsheet, in which users' text stays text."""

import codecs
import io
import math
import re
from datetime import datetime, timedelta

import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.numbers import parse_numbers
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.values.notations import DAY

# Text that a spreadsheet would run as a formula.
# A sign before one plain word, as in +ve, calls nothing and refers to no cell.
_FORMULA = re.compile(r"\s*(=|[-+@](?![^\W\d_]+\Z|-*\Z).)|[\t\r]", re.DOTALL)
# Excel's limits
_SHEET_ROWS = 1_048_575  # below the headings
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767


def _formulas(values: "pd.Series[str] | pd.Index[str]") -> list[str]:
    """The distinct texts that a spreadsheet would run. A signed number is not one."""
    suspects = [text for text in values.unique() if isinstance(text, str) and _FORMULA.match(text)]
    is_text = pd.isna(parse_numbers(suspects, ".")) & pd.isna(parse_numbers(suspects, ","))
    return [text for text, is_formula in zip(suspects, is_text, strict=True) if is_formula]


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [
        name for name, dtype in zip(frame.columns, frame.dtypes, strict=True) if dtype.kind not in "iufbMm"
    ]


def _all_formulas(frame: pd.DataFrame) -> list[str]:
    in_cells = (text for name in _text_columns(frame) for text in _formulas(frame[name]))
    return list(dict.fromkeys([*_formulas(frame.columns), *in_cells]))


def formula_warning(frame: pd.DataFrame) -> Message | None:
    """A warning about the text that `to_csv` will change unless it is told to write verbatim."""
    formulas = _all_formulas(frame)
    if not formulas:
        return None
    return msg(
        "A spreadsheet would run text such as {example:q} as a formula, "
        "so the CSV has an apostrophe in front of it in {columns:q}. "
        "Write it verbatim, or as a workbook, to keep text exact.",
        columns=[
            name
            for name in frame.columns
            if name in formulas or (name in _text_columns(frame) and _formulas(frame[name]))
        ],
        example=formulas[0],
    )


def to_csv(frame: pd.DataFrame, verbatim: bool = False) -> bytes:
    """Write a table as CSV. Unless `verbatim`, text that looks like a formula gets an apostrophe in front."""
    formulas = [] if verbatim else _all_formulas(frame)
    if formulas:
        guarded = {text: f"'{text}" for text in formulas}
        as_objects = frame.astype(dict.fromkeys(_text_columns(frame), object))
        frame = as_objects.replace(guarded).rename(columns=guarded)
    # With lines that end in \n alone, the csv module would leave a \r inside a cell unquoted.
    content = frame.to_csv(index=False, lineterminator="\n")
    if "\r" in content:
        content = frame.to_csv(index=False, lineterminator="\r\n")
    return content.encode()


def marked_as_utf8(content: bytes) -> bytes:
    """Put a byte order mark before a CSV file that is not all ASCII.

    Without the mark, Excel opens the file in the machine's own encoding.
    """
    return content if content.isascii() else codecs.BOM_UTF8 + content


def check_table_fits_workbook(texts: pd.DataFrame, n_columns: int = 0) -> None:
    """Raise a GainlyError if a table is too large for a workbook.

    `texts` may hold just the table's columns of text. `n_columns` then says how many it has in all.
    """
    if len(texts) > _SHEET_ROWS or max(texts.shape[1], n_columns) > _SHEET_COLUMNS:
        raise GainlyError(msg("A workbook holds at most {most} rows. Write CSV instead.", most=_SHEET_ROWS))
    words = (word for name in _text_columns(texts) for word in texts[name].unique())
    if any(isinstance(word, str) and len(word) > _CELL_CHARACTERS for word in (*texts.columns, *words)):
        raise GainlyError(
            msg(
                "A workbook's cell holds at most {most} characters. Write CSV instead.", most=_CELL_CHARACTERS
            )
        )
    limits.WORKBOOK_CELLS.check(len(texts) * max(texts.shape[1], n_columns))


def to_workbook(frame: pd.DataFrame) -> bytes:
    """Write a table as a workbook. Its cells are typed, so text that looks like a formula is left alone."""
    import xlsxwriter  # It is slow to load, and the app's first page does not need it.

    check_table_fits_workbook(frame)
    buffer = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        sheet = workbook.add_worksheet()
        hours = workbook.add_format({"num_format": "[h]:mm:ss"})
        for column, name in enumerate(frame.columns):
            for row, value in enumerate([name, *frame[name].tolist()]):
                if pd.isna(value):
                    continue
                if isinstance(value, datetime) and value.year >= 1900:  # Excel has no earlier dates.
                    sheet.write_datetime(row, column, value)
                elif isinstance(value, timedelta) and value >= timedelta(0):
                    sheet.write_number(row, column, value.total_seconds() / DAY, hours)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, column, value)
                else:
                    sheet.write_string(row, column, str(value))
    return buffer.getvalue()
