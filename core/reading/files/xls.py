"""The percent formats of a workbook in Excel's old format, which calamine does not give."""

import io

from gainly.core.i18n.messages import msg
from gainly.core.reading.files.sheet_xml import Formats, is_percent_format
from gainly.core.support.errors import GainlyError


def xls_formats(content: bytes, name: str) -> Formats:
    """Find the cells in percent on the sheet `name` of an .xls workbook."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
        )
        sheet = book.sheet_by_name(name)
    except Exception as error:  # xlrd lets whatever a damaged file causes through.
        raise GainlyError(
            msg("The formats of this old workbook cannot be read. Save it as .xlsx or CSV.")
        ) from error
    percent_keys = {
        key for key, entry in book.format_map.items() if is_percent_format(entry.format_str or "")
    }
    percent_styles = {
        position for position, style in enumerate(book.xf_list) if style.format_key in percent_keys
    }
    if not percent_styles:
        return Formats(percentages=[], merged=[])
    places = ((row, column) for row in range(sheet.nrows) for column in range(sheet.ncols))
    return Formats([place for place in places if sheet.cell_xf_index(*place) in percent_styles], merged=[])
