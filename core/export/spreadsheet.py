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

# A sign before one plain word, as in +ve, calls nothing and refers to no cell.
_FORMULA = re.compile(r"\s*(=|[-+@](?![^\W\d_]+\Z|-*\Z).)|[\t\r]", re.DOTALL)
_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767


def _formulas(values: "pd.Series[str] | pd.Index[str]") -> list[str]:
    """The distinct texts that a spreadsheet would run. A signed number is not one."""
    suspects = [text for text in values.unique() if isinstance(text, str) and _FORMULA.match(text)]
    is_text = pd.isna(parse_numbers(suspects, ".")) & pd.isna(parse_numbers(suspects, ","))
    return [text for text, runs in zip(suspects, is_text, strict=True) if runs]


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [
        name for name, dtype in zip(frame.columns, frame.dtypes, strict=True) if dtype.kind not in "iufbMm"
    ]


def _all_formulas(frame: pd.DataFrame) -> list[str]:
    in_cells = (text for name in _text_columns(frame) for text in _formulas(frame[name]))
    return list(dict.fromkeys([*_formulas(frame.columns), *in_cells]))


def formula_warning(frame: pd.DataFrame) -> Message | None:
    """A warning about the text that `to_csv` will change unless it is told to write verbatim."""
    if not (found := _all_formulas(frame)):
        return None
    return msg(
        "A spreadsheet would run text such as {example:q} as a formula, "
        "so the CSV has an apostrophe in front of it in {columns:q}. "
        "Write it verbatim, or as a workbook, to keep text exact.",
        columns=[
            name
            for name in frame.columns
            if name in found or (name in _text_columns(frame) and _formulas(frame[name]))
        ],
        example=found[0],
    )


def to_csv(frame: pd.DataFrame, verbatim: bool = False) -> bytes:
    if guarded := {text: f"'{text}" for text in ([] if verbatim else _all_formulas(frame))}:
        as_objects = frame.astype(dict.fromkeys(_text_columns(frame), object))
        frame = as_objects.replace(guarded).rename(columns=guarded)
    # With lines that end in \n alone, the csv module would leave a \r inside a cell unquoted.
    content = frame.to_csv(index=False, lineterminator="\n")
    return (frame.to_csv(index=False, lineterminator="\r\n") if "\r" in content else content).encode()


def marked_as_utf8(content: bytes) -> bytes:
    """Without the mark, Excel opens a CSV file in the machine's own encoding."""
    return content if content.isascii() else codecs.BOM_UTF8 + content


def check_workbook(texts: pd.DataFrame, n_columns: int = 0) -> None:
    """Refuse what no workbook holds. `texts` has at least the columns with text, out of `n_columns`."""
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

    check_workbook(frame)
    buffer = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        sheet = workbook.add_worksheet()
        hours = workbook.add_format({"num_format": "[h]:mm:ss"})
        for column, name in enumerate(frame.columns):
            for row, value in enumerate([name, *frame[name].tolist()]):
                if pd.isna(value):
                    continue
                if isinstance(value, datetime) and value.year >= 1900:
                    sheet.write_datetime(row, column, value)
                elif isinstance(value, timedelta) and value >= timedelta(0):
                    sheet.write_number(row, column, value.total_seconds() / 86400, hours)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, column, value)
                else:
                    sheet.write_string(row, column, str(value))
    return buffer.getvalue()
