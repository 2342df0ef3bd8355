"""Input past a limit is refused by name, in a process whose memory and processor time are capped."""

import gzip
import json
import subprocess
import sys
import zlib
from base64 import urlsafe_b64encode
from dataclasses import replace

import pytest
import xlsxwriter
from helpers import sample_run, stated
from public import DATA

from gainly.core import GainlyError
from gainly.core.support import limits
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.links import follow

CAPPED = (
    "import resource; resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2); "
    "resource.setrlimit(resource.RLIMIT_CPU, (90, 90)); from gainly.core.cli.main import main; main()"
)


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(make):
    return lambda path: path.write_text(make())


def far_cell(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 16_000, "b")


TABLE, RECIPE, MODEL = ["train"], ["train", DATA / "loan.csv", "--recipe"], ["export", "--to", "rules"]
TOO_MUCH = {
    "bytes": (TABLE, sparse(limits.BYTES.most + 1), limits.BYTES),
    "unpacked": (TABLE, lambda path: path.write_bytes(gzip.compress(b"1,2\n" * 2**22) * 400), limits.BYTES),
    "rows": (TABLE, text(lambda: "a,b\n" + "1,x\n" * 5_000_001), limits.ROWS),
    "columns": (TABLE, text(lambda: ("1," * 10_000 + "1\n") * 3), limits.COLUMNS),
    "cells": (TABLE, text(lambda: "a," * 9_000 + "b\n" + "1,2\n" * 30_000), limits.CELLS),
    "workbook": (TABLE, far_cell, limits.WORKBOOK_CELLS),
    "classes": (TABLE, text(lambda: "a,b\n" + "".join(f"1,c{i}\n" for i in range(1001))), limits.CLASSES),
    "categories": (
        TABLE,
        text(lambda: "a,b\n" + "".join(f"v{i},x\n" for i in range(150_000))),
        limits.CATEGORIES,
    ),
    "recipe": (RECIPE, sparse(limits.RECIPE_BYTES.most + 1), limits.RECIPE_BYTES),
    "nested recipe": (RECIPE, text(lambda: '{"a":' * 30 + "1" + "}" * 30), limits.NESTING),
    "model": (MODEL, sparse(limits.MODEL_BYTES.most + 1), limits.MODEL_BYTES),
    "nested model": (MODEL, text(lambda: "[" * 1_000_000), limits.NESTING),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The caps need Linux.")
@pytest.mark.parametrize("name", TOO_MUCH)
def test_files(tmp_path, name):
    command, write, limit = TOO_MUCH[name]
    write(tmp_path / "input")
    arguments = [sys.executable, "-c", CAPPED, *command, tmp_path / "input"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert result.returncode == 2, result.stderr
    assert stated(limit) in result.stderr


def packed(content):
    return urlsafe_b64encode(zlib.compress(content, 9)).decode()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("A" * 16_001, "16,000 characters"),
        (packed(b" " * 9_000_000), "5,000,000 bytes"),
        (packed(b'{"a":' * 30 + b"1" + b"}" * 30), "20 levels"),
        (packed(json.dumps({"recipe": {"target": "play"}}).encode())[:20], "cut off"),
    ],
    ids=["length", "unpacked", "nesting", "cut off"],
)
def test_links(state, message):
    workspace = follow(NO_CACHE, {"sample": "weather", "state": state})
    assert message in str(workspace.problem.message)
    assert workspace.sample.key == "penguins"


def test_growth_stops_at_the_stated_number_of_nodes(monkeypatch):
    monkeypatch.setattr(limits, "NODES", replace(limits.NODES, most=100))
    with pytest.raises(GainlyError, match="100 nodes"):
        sample_run("adult")
