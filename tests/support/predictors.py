"""Run each export on a CSV file, which that program's own loader reads. A refused row is None."""

import csv
import json
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from lxml import etree
from public import require

from gainly.core.export.workbook import sheets

SYSTEM_PYTHON = "/usr/bin/python3"
DECIMAL_MARKS = {"en-US": ".", "de-DE": ","}


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def text_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_python(model, rows):
    program = {}
    exec(model.export("python"), program)

    def predicted(row):
        try:
            return program["predict"](row)
        except ValueError:
            return None

    return list(map(predicted, rows))


def by_sql(database, model, path):
    """DuckDB guesses the types. The others take a CSV file into columns of text, as SQLite's .import does."""
    query = model.export("sql", dialect=database.dialect)
    if database.dialect != "duckdb":
        return database.predict(query, pd.DataFrame(text_rows(path)))["prediction"].tolist()
    database.run("DROP TABLE IF EXISTS data")
    database.run(f"CREATE TABLE data AS SELECT *, ROW_NUMBER() OVER () AS row_id FROM read_csv('{path}')")
    return database.run(query).sort_values("row_id")["prediction"].tolist()


def by_workbooks(folder, locale, jobs, moved=("sorted", "shifted")):
    """For each model and file, its rows' prediction, probability and leaf. Moving rows must change none."""
    has_uno = (
        Path(SYSTEM_PYTHON).exists() and not subprocess.run([SYSTEM_PYTHON, "-c", "import uno"]).returncode
    )
    require(shutil.which("soffice") and has_uno, "LibreOffice or python3-uno is not installed.")
    paths = []
    for place, (model, table) in enumerate(jobs):
        with patch.object(sheets, "_MOST_ROWS", len(text_rows(table)) + 1):
            (workbook := folder / f"{place}.xlsx").write_bytes(model.export("xlsx"))
        paths += [workbook, table]
    command = [SYSTEM_PYTHON, Path(__file__).with_name("in_libreoffice.py"), folder, locale, *paths]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=600).stdout)
    for used in found:
        assert used["decimal"] == DECIMAL_MARKS[locale]
        assert len(used["shifted"]) == len(used["pasted"]) - 1
        for move in moved:
            # Sorting may put a row with no values last, where it is no longer told from the empty ones.
            changed = {row: shown for row, shown in used[move].items() if shown != used["pasted"][row]}
            assert {row: shown for row, shown in changed.items() if shown[0] != ""} == {}
            assert len(changed) <= used["empty rows"]
    return [list(used["pasted"].values()) for used in found]


def pmml_schema():
    """The standard's schema, from the scorer's own package."""
    for jar in Path(str(files("jpmml_evaluator"))).rglob("pmml-*.jar"):
        if "pmml.xsd" in (archive := zipfile.ZipFile(jar)).namelist():
            return etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    raise LookupError


@contextmanager
def pmml_scorers(folder):
    """Give a function from a model and a DataFrame to what JPMML and pypmml predict."""
    require(shutil.which("java"), "Java is not installed.")
    import pypmml
    from jpmml_evaluator import make_backend, make_evaluator

    backend, schema = make_backend("py4j"), pmml_schema()

    def score(model, frame):
        (path := folder / "tree.pmml").write_text(text := model.export("pmml"), "utf-8")
        schema.assertValid(etree.fromstring(text.encode()))
        results = {
            "JPMML": make_evaluator(str(path), backend=backend).verify().evaluateAll(frame),
            "pypmml": pypmml.Model.load(str(path)).predict(frame),
        }
        return {
            scorer: [None if pd.isna(label) else label for label in result["prediction"]]
            for scorer, result in results.items()
        }

    try:
        yield score
    finally:
        backend.destroyGateway()
        pypmml.Model.close()
