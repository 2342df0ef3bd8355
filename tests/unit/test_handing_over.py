"""The workbook and PMML agree with `predict`, in LibreOffice and in JPMML."""

import io
import shutil
import subprocess
import zipfile
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
import pytest
from handing_over import CASES, model_and_rows
from jpmml_evaluator import make_backend, make_evaluator
from lxml import etree
from public import require

from gainly.core import GainlyError, Recipe, train
from gainly.core.export import workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def filled_in(model, rows, path):
    with patch.object(workbook, "_MOST_ROWS", len(rows) + 1):
        book = openpyxl.load_workbook(io.BytesIO(model.export("xlsx")))
    sheet = book.worksheets[0]
    for column, heading in enumerate([cell.value for cell in sheet[1]], 1):
        for row, value in rows[heading].dropna().items() if heading in rows else ():
            cell = sheet.cell(row + 2, column, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(path)


@pytest.mark.slow
def test_a_workbook_predicts_as_the_model_does(tmp_path):
    require(shutil.which("soffice"), "LibreOffice is not installed.")
    cases = {case: model_and_rows(case) for case in CASES}
    for case, (model, rows) in cases.items():
        filled_in(model, rows, tmp_path / f"{case}.xlsx")
    filled_in(
        cases["id3"][0], pd.DataFrame({"size": ["large"], "wait": ["long"]}), tmp_path / "unreadable.xlsx"
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run([*command, *tmp_path.glob("*.xlsx")], check=True, capture_output=True, timeout=240)
    for case, (model, rows) in cases.items():
        found = pd.read_excel(tmp_path / "out" / f"{case}.xlsx", keep_default_na=False)[: len(rows)]
        expected = model.predict(rows).tolist()
        assert found["prediction"].tolist() == (expected if model.classes else pytest.approx(expected)), case
        assert found["leaf"].tolist() == model.apply(rows).tolist(), case
        if model.classes:
            shares, label = model.predict_proba(rows), found.columns[-2].removeprefix("p(").removesuffix(")")
            wanted = (
                shares[label]
                if label in shares
                else [shares.at[row, name] for row, name in enumerate(expected)]
            )
            assert found.iloc[:, -2].tolist() == pytest.approx(list(wanted)), case
    unread = openpyxl.load_workbook(tmp_path / "out" / "unreadable.xlsx", data_only=True).worksheets[0]
    assert [cell.value for cell in unread[2]][-3] == "#N/A"


def as_pmml_takes_them(rows):
    rows = rows.assign(
        wait=rows["wait"].dt.total_seconds(), when=rows["when"].dt.strftime("%Y-%m-%dT%H:%M:%S")
    )
    return [
        {name: value for name, value in row.items() if not pd.isna(value)} for row in rows.to_dict("records")
    ]


@pytest.fixture(scope="module")
def backend():
    require(shutil.which("java"), "Java is not installed.")
    yield (started := make_backend("py4j"))
    started.destroyGateway()


@pytest.fixture(scope="module")
def schema():
    """The standard's schema, from the scorer's own package."""
    for jar in Path(str(files("jpmml_evaluator"))).rglob("pmml-*.jar"):
        if "pmml.xsd" in (archive := zipfile.ZipFile(jar)).namelist():
            return etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    raise LookupError


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_pmml_is_valid_and_predicts_as_the_model_does(tmp_path, schema, backend, case):
    model, rows = model_and_rows(case)
    (path := tmp_path / "tree.pmml").write_text(text := model.export("pmml"), "utf-8")
    schema.assertValid(etree.fromstring(text.encode()))
    evaluator = make_evaluator(str(path), backend=backend).verify()
    found, expected = (
        [evaluator.evaluate(row)["prediction"] for row in as_pmml_takes_them(rows)],
        model.predict(rows).tolist(),
    )
    assert found == (expected if model.classes else pytest.approx(expected))


def test_what_pmml_cannot_hold_is_refused_with_the_way_out():
    table = pd.DataFrame(np.random.RandomState(0).randint(2, size=(400, 21))).add_prefix("x")
    with pytest.raises(GainlyError, match="Keep missing as a value or fill it"):
        train(table, Recipe(target="x20", tree={"algorithm": "id3"})).export("pmml")
