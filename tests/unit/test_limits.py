"""Input past a limit is refused by name, in a process whose memory and processor time are capped."""

import gzip
import hashlib
import json
import subprocess
import sys
import zipfile
import zlib
from base64 import urlsafe_b64encode

import pytest
import xlsxwriter
from helpers import stated
from public import DATA

from gainly.core import GainlyError, Recipe
from gainly.core.support import limits
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.saving.links import workspace_for_link

CAPPED = (
    "import resource; resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2); "
    "resource.setrlimit(resource.RLIMIT_CPU, (90, 90))\n"
)
GAINLY = "from gainly.core.cli.main import main; main()"
NEEDS_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="The caps need Linux.")


def capped(code, *arguments):
    return subprocess.run([sys.executable, "-c", CAPPED + code, *arguments], capture_output=True, text=True)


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


def loan_recipe(**keys):
    return text(lambda: json.dumps(keys))


def project(rows=("1,x",), recipe=None, n_files=1, padding=0):
    """A project brings a table and its recipe in one file."""

    def write(path):
        table = "\n".join(["a,b,y", *(rows() if callable(rows) else rows)]).encode()
        file = {"name": "t.csv", "digest": hashlib.sha256(table).hexdigest()}
        keys = {"target": "y", "evaluate": {"method": "training"}} | (recipe or {})
        document = {"format": 1, "files": [file] * n_files, "steps": [{"table": 0, "recipe": keys}]}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open("gainly-project.json", "w") as member:
                member.write(json.dumps(document).encode())
                for _ in range(padding // 10**6):
                    member.write(b" " * 10**6)
            archive.writestr(f"files/{file['digest']}", table)

    return write


def rows_of(count, line):
    return lambda: map(line, range(count))


ID3, FULL_CART = {"tree": {"algorithm": "id3"}}, {"tree": {"algorithm": "cart", "prune": "none"}}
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
    "bins": (RECIPE, loan_recipe(columns={"a": {"edges": list(range(1000))}}), limits.BINS),
    "forced": (
        RECIPE,
        loan_recipe(tree={"forced": [{"path": [["a", f"= {i}"]]} for i in range(10_001)]}),
        limits.FORCED_CHOICES,
    ),
    "edges of a split": (
        RECIPE,
        loan_recipe(tree={"forced": [{"column": "a", "edges": list(range(63))}]}),
        limits.SPLIT_EDGES,
    ),
    "groups of a split": (
        RECIPE,
        loan_recipe(tree={"forced": [{"column": "a", "groups": [[i] for i in range(1001)]}]}),
        limits.SPLIT_GROUPS,
    ),
    "folds": (
        RECIPE,
        loan_recipe(evaluate={"method": "cross_validation", "folds": 6667, "repeats": 3}),
        limits.STUDY_TREES,
    ),
    "leaves": (
        RECIPE,
        loan_recipe(tree={"algorithm": "compact", "max_leaves": 1001}),
        limits.SEARCHED_LEAVES,
    ),
    "sheets": (["exercises", "--count", "201", "--output"], text(str), limits.EXERCISES),
    "unpacked project": (TABLE, project(padding=limits.BYTES.most), limits.UNPACKED_BYTES),
    "project settings": (TABLE, project(padding=limits.WORK_BYTES.most), limits.WORK_BYTES),
    "project files": (TABLE, project(n_files=65), limits.PROJECT_FILES),
    "fold rows": (
        TABLE,
        project(rows_of(14_143, lambda i: f"{i % 3},u,c{i % 2}"), {"evaluate": {"method": "leave_one_out"}}),
        limits.FOLD_ROWS,
    ),
    "values times classes": (
        TABLE,
        project(rows_of(50_001, lambda i: f"{i},u,c{i % 1000}")),
        limits.VALUE_CLASS_PAIRS,
    ),
    "nodes": (TABLE, project(rows_of(2004, lambda i: f"a{i // 2},b{i % 999},c{i % 2}"), ID3), limits.NODES),
    "nodes times classes": (
        TABLE,
        project(rows_of(2250, lambda i: f"a{i // 10},b{i % 223},c{i % 1000}"), ID3),
        limits.NODE_CLASS_PAIRS,
    ),
    "levels": (TABLE, project(rows_of(10_003, lambda i: f"{i},u,c{i % 2}"), FULL_CART), limits.DEPTH),
    "fractional rows": (
        TABLE,
        project(rows_of(25_000, lambda i: f"{f'v{i // 2}' if i < 20_000 else '?'},u,c{i // 2 % 2}"), ID3),
        limits.ROW_FRAGMENTS,
    ),
}
TAKE_LONG = ("levels", "fractional rows")


@pytest.mark.slow
@NEEDS_LINUX
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.longest] * (name in TAKE_LONG)) for name in TOO_MUCH]
)
def test_files(tmp_path, name):
    command, write, limit = TOO_MUCH[name]
    write(tmp_path / "input")
    result = capped(GAINLY, *command, tmp_path / "input")
    assert result.returncode == 2, result.stderr
    assert stated(limit) in result.stderr


IN_THE_APP = {
    "PINS": "[pin(opened, str(number)) for number in range(13)]",
    "STORED_ENTRIES": "[stored.save(None, None, Work.of(opened.state), {}) for n in range(101)]",
    "HAND_IN_BYTES": "mark_hand_ins([Source('film.json', bytes(100_001))], None)[1][0]",
    "LESSON_STEPS": "LessonDraft(steps=('',) * 100).with_step('')",
    "PRACTICE_ROWS": "practise(61, 2)",
    "PRACTICE_COLUMNS": "practise(9, 11)",
    "LINK_CHARACTERS": "follow(NO_CACHE, {'sample': 'weather', 'state': 'A' * 16_001}).problem.message",
}
VISIT = """
import sys, pathlib
from gainly.core import GainlyError, Recipe
from gainly.core.evaluation.run import Setup, run
from gainly.core.reading.source import Source
from gainly.core.support.cache import NO_CACHE
from gainly.core.teaching.practice import check_practicable
from gainly.core.workbench.saving.links import workspace_for_link as follow
from gainly.core.workbench.pins import pin
from gainly.core.teaching.hand_ins import mark_hand_ins
from gainly.core.workbench.classroom.drafts import LessonDraft
from gainly.core.server.storage import Storage
from gainly.core.workbench.saving.saved_work import Work
opened, stored = follow(NO_CACHE, {"sample": "weather"}), Storage(pathlib.Path(sys.argv[1])).of_visitor("s")
def practise(rows, columns):
    lines = [",".join(f"c{i}" for i in range(columns + 1))]
    lines += [",".join("ab"[i % 2] * (columns + 1)) for i in range(rows)]
    check_practicable(run(Setup(Source("t.csv", "\\n".join(lines).encode()), Recipe(target="c0"))))
for step in sys.argv[2:]:
    try:
        print(eval(step))
    except GainlyError as error:
        print(error)
"""


@pytest.mark.slow
@NEEDS_LINUX
def test_what_only_the_app_meets(tmp_path):
    result = capped(VISIT, tmp_path, *IN_THE_APP.values())
    assert result.returncode == 0, result.stderr
    for name, line in zip(IN_THE_APP, result.stdout.splitlines(), strict=True):
        assert stated(getattr(limits, name)) in line


def test_every_limit_is_tried():
    tried = [limit for *_, limit in TOO_MUCH.values()]
    every = {name: limit for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)}
    assert {name for name, limit in every.items() if limit not in tried} == set(IN_THE_APP)


def test_costs():
    Recipe(target="y", costs={"a": {"b": 1e15}})
    with pytest.raises(GainlyError, match=f"at most {10**15}"):
        Recipe(target="y", costs={"a": {"b": 1.1e15}})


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
    workspace = workspace_for_link(NO_CACHE, {"sample": "weather", "state": state})
    assert message in str(workspace.problem.message)
    assert workspace.sample.key == "penguins"
