"""Tables for a spreadsheet, in which users' text stays text."""

import io
import re

import pandas as pd
import xlsxwriter

from gainly.core.errors import GainlyError, counted, quoted
from gainly.core.reading.cells import parse_numbers

_FORMULA = re.compile(r"\s*(=|[-+@].)|[\t\r]", re.DOTALL)
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def _formulas(values: "pd.Series[str] | pd.Index[str]") -> list[str]:
    """The distinct texts that a spreadsheet would run. A signed number is not one."""
    suspects = [text for text in values.unique() if isinstance(text, str) and _FORMULA.match(text)]
    is_text = pd.isna(parse_numbers(suspects, ".")) & pd.isna(parse_numbers(suspects, ","))
    return [text for text, runs in zip(suspects, is_text, strict=True) if runs]


def to_csv(frame: pd.DataFrame, verbatim: bool = False) -> tuple[bytes, list[str]]:
    """Return UTF-8 CSV, and a warning if any text got a leading apostrophe."""
    guarded = dict[str, str]()
    if not verbatim:
        texts = [name for name in frame.columns if frame[name].dtype.kind not in "iufb"]
        found = [*_formulas(frame.columns), *(text for name in texts for text in _formulas(frame[name]))]
        guarded = {text: f"'{text}" for text in found}
        if guarded:
            frame = frame.astype(dict.fromkeys(texts, object)).replace(guarded).rename(columns=guarded)
    # With lines that end in \n alone, the csv module would leave a \r inside a cell unquoted.
    content = frame.to_csv(index=False, lineterminator="\n")
    content = frame.to_csv(index=False, lineterminator="\r\n") if "\r" in content else content
    warning = (
        f"A spreadsheet would run {counted(len(guarded), 'text')} as a formula, such as "
        f"{quoted(next(iter(guarded), ''))}, so the CSV has an apostrophe in front. Write it verbatim, "
        "or as a workbook, to keep text exact."
    )
    return content.encode(), [warning] if guarded else []


def to_workbook(frame: pd.DataFrame) -> bytes:
    """Cells are typed, so no text needs changing."""
    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise GainlyError(f"A workbook holds at most {_SHEET_ROWS:,} rows. Write CSV instead.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for column, name in enumerate(frame.columns):
            for row, value in enumerate([name, *frame[name].tolist()]):
                if isinstance(value, str) and len(value) > _CELL_CHARACTERS:
                    raise GainlyError(
                        f"A workbook's cell holds at most {_CELL_CHARACTERS:,} characters. Write CSV instead."
                    )
                if isinstance(value, str):
                    sheet.write_string(row, column, value)
                elif not pd.isna(value):
                    sheet.write_number(row, column, value)
    return buffer.getvalue()
