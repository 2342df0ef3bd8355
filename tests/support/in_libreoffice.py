"""Use exported workbooks in LibreOffice as a person would. The system's Python runs this, since it has UNO.

Arguments: a folder for the profile, a locale, and pairs of a workbook and a CSV file. It prints JSON.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet.CellDeleteMode import UP
from com.sun.star.table import TableSortField

SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale"><value>{}</value></prop></item>
</oor:items>"""
CSV_OPTIONS = "44,34,76,1,,0,false,true"  # Commas and UTF-8. Like Excel, it detects dates and percentages.


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def opened(desktop, path, **options):
    return desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, properties(Hidden=True, **options))


def loaded_rows(desktop, path):
    document = opened(desktop, path, FilterName="Text - txt - csv (StarCalc)", FilterOptions=CSV_OPTIONS)
    cursor = document.Sheets[0].createCursor()
    cursor.gotoEndOfUsedArea(True)
    headings, *rows = cursor.getDataArray()
    document.close(True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def used(desktop, workbook, table):
    """Paste the values, sort the rows, and delete the first row's cells. An error is None."""
    rows = loaded_rows(desktop, table)
    document = opened(desktop, workbook)
    sheet = document.Sheets[0]
    headings = sheet.getCellRangeByPosition(0, 0, 200, 0).getDataArray()[0]
    n_inputs, free = headings.index("prediction"), headings.index("")

    def block(first, last):
        return document.Sheets[0].getCellRangeByPosition(first, 1, last, len(rows))

    def results():
        shown = block(n_inputs, free).getDataArray()
        return {int(row[-1]): row[:-1] for row in shown if row[-1] != ""}

    block(0, n_inputs - 1).setDataArray([[row[name] for name in headings[:n_inputs]] for row in rows])
    block(free, free).setDataArray([[place] for place in range(len(rows))])
    document.calculateAll()
    half = sheet.getCellByPosition(free, 0)
    half.Formula = "=1/2"
    n_empty = sum(all(row[name] == "" for name in headings[:n_inputs]) for row in rows)
    found = {"pasted": results(), "decimal": half.String[1], "empty rows": n_empty}
    by_first_column = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=0),))
    block(0, free).sort(properties(SortFields=by_first_column, ContainsHeader=False))
    found["sorted"] = results()
    for first, last in ((0, n_inputs - 1), (free, free)):
        sheet.removeRange(block(first, last)[:1, :].RangeAddress, UP)
    found["shifted"] = results()
    document.close(True)
    return found


def main(folder, locale, *paths):
    profile = Path(folder) / locale
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user" / "registrymodifications.xcu").write_text(SETTINGS.format(locale))
    pipe = f"pipe,name=gainly{abs(hash(profile))};urp;"
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", f"--accept={pipe}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as office:
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        context = None
        while context is None:
            assert office.poll() is None, "LibreOffice ended."
            try:
                context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            except NoConnectException:
                time.sleep(0.2)
        desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        try:
            print(json.dumps([used(desktop, *pair) for pair in zip(paths[::2], paths[1::2], strict=True)]))
        finally:
            desktop.terminate()


main(*sys.argv[1:])
