"""Work is never lost, and never mixed with another table's."""

import io
import json
import os
import random
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from helpers import source
from public import DATA, gainly, summary
from tabs import CACHE, Tab

from gainly.core.evaluation import studies
from gainly.core.evaluation.run import run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.columns.distributions import value_counts
from gainly.core.export.text import rules_text
from gainly.core.models.model_file import model_json
from gainly.core.reading.column_types import CATEGORY, NUMBER
from gainly.core.reading.sheet import Source
from gainly.core.server.storage import Storage
from gainly.core.workbench.edits.cells import clearing_edits, edited_cells, editing_cells
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.groups import merging_rare
from gainly.core.workbench.edits.types import switching_type
from gainly.core.workbench.pins import pin, return_to
from gainly.core.workbench.projects import project_bytes
from gainly.core.workbench.saved_work import Work
from gainly.core.workbench.studies import Finished
from gainly.core.workbench.trimming import trimmed
from gainly.core.workbench.uploads import open_model, open_table, open_test, reread
from gainly.core.workbench.workspace import Workspace


def rows(tag):
    """Every cell of `note` says which table it is from."""
    return [["note", "x", "y"], *([f"{tag}{i % 2}", str(i % 4), "ab"[i % 4 < 2]] for i in range(12))]


def csv(tag, name="month.csv"):
    return Source(name, "\n".join(map(",".join, rows(tag))).encode())


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows(name)):
                sheet.write_row(number, 0, row)
    return Source("book.xlsx", content.getvalue())


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path / "stored")


def edit(workspace, row=0, text="edited"):
    workspace.change(editing_cells(workspace.recipe, workspace.run.sheet, {row: {"note": text}}, []))


def notes(workspace):
    cells = workspace.run.sheet.columns["note"]
    return [cells.word(row) for row in range(len(cells))]


@pytest.mark.parametrize("seed", range(12))
def test_random_steps_in_two_tabs(tmp_path, seed):
    """Two servers share the folder. An edit is marked with the table that it was made on."""
    draw, files = random.Random(seed), [csv("may"), csv("june"), csv("july", "other.csv"), workbook()]
    servers = [Storage(tmp_path), Storage(tmp_path)]
    tabs, kept = [Tab(server).do(open_table, files[0]) for server in servers], {}
    for _ in range(30):
        tab = tabs[number := draw.randrange(2)]
        step = draw.choice(
            ["upload", "sheet", "edit", "edit", "depth", "pin", "back", "undo", "redo", "reload", "remove"]
        )
        workspace, before = tab.workspace, tab.workspace.run.setup
        if step == "upload" or workspace.sample:
            tab.do(open_table, draw.choice(files))
        elif step == "sheet" and workspace.run.sheet.layout.sheets:
            tab.do(reread, {("read", "sheet"): draw.choice(["north", "south"])})
        elif step == "edit":
            tab.do(edit, draw.randrange(1, 12), notes(workspace)[0][:-1] + "!")
        elif step == "depth":
            tab.depth(draw.randrange(3))
        elif step == "pin":
            tab.do(pin, "run")
        elif step == "back" and workspace.pins:
            tab.do(return_to, draw.choice(list(workspace.pins.values())))
        elif step in ("undo", "redo"):
            tab.do(getattr(Workspace, step))
        elif step == "reload" and not tab.do(lambda _: None).autosave.is_deleted:
            is_latest = kept[tab.address["work"]] is tab if tab.address["work"] in kept else True
            tab = tabs[number] = Tab(servers[number], tab.address)
            assert tab.workspace.run.setup == before or not is_latest
        elif step == "remove" and kept:
            tab.autosave.remove(key := draw.choice(sorted(kept)))
            del kept[key]
            removed = {entry.key for entry in tab.autosave.storage.entries()}
            for other in tabs:
                other.do(lambda _: None)
            assert {entry.key for entry in tab.autosave.storage.entries()} == removed

        shown, fresh = tab.workspace.run, run(tab.workspace.run.setup)
        assert (rules_text(shown.model), shown.headline.as_dict()) == (
            rules_text(fresh.model),
            fresh.headline.as_dict(),
        )
        if not tab.workspace.sample:
            assert len({note[:-1] for note in notes(tab.workspace)}) == 1
            if not tab.autosave.is_deleted:
                kept.setdefault(tab.address["work"], tab)
        stored = tab.autosave.storage
        assert kept.keys() <= {entry.key for entry in stored.entries()}
        for key in kept:  # An entry never comes to hold another file.
            assert len({setup.source for setup in stored.load(key)[0].setups}) == 1
        for other in tabs:
            key = other.address["work"]
            if key in kept and stored.load(key)[0] == Work.of(other.workspace.state):
                kept[key] = other
            elif kept.get(key) is other:
                kept[key] = None


def test_an_edit_stays_with_its_sheet(storage):
    tab = Tab(storage).do(open_table, workbook()).do(edit).do(reread, {("read", "sheet"): "south"})
    assert notes(tab.workspace)[0] == "south0"
    assert notes(tab.do(Workspace.undo).workspace)[0] == "edited"


def test_edits_are_listed_and_can_be_cleared(storage):
    tab = Tab(storage).do(open_table, csv("may"))
    tab.do(Workspace.change, {("tree", "validation"): {"rows": [4]}})
    tab.do(lambda w: w.change(editing_cells(w.recipe, w.run.sheet, {2: {"note": "new"}}, [0])))
    result = tab.do(open_table, csv("may")).workspace.run
    assert edited_cells(result.recipe.read, result.sheet).to_numpy().tolist() == [[2, "note", "may0", "new"]]
    tab.do(Workspace.change, clearing_edits(result.recipe, result.sheet))
    assert (notes(tab.workspace), tab.workspace.recipe.tree.validation.rows) == (["may0", "may1"] * 6, (4,))


def test_names_typed_for_one_table_do_not_hide_the_header_of_the_next(storage):
    tab = (
        Tab(storage).do(open_table, source("1,2,a\n3,4,b\n")).do(reread, {("read", "names"): ["p", "q", "r"]})
    )
    tab.do(open_table, source("width,height,kind\n1,2,a\n3,4,b\n"))
    assert list(tab.workspace.run.table.columns) == ["width", "height", "kind"]


def test_a_refused_test_table_is_not_used_later(storage):
    other = (DATA / "weather-nominal.csv").read_bytes()
    tab = Tab(storage).do(open_table, csv("may")).do(open_test, source(other))
    assert tab.workspace.problem
    assert tab.do(open_table, source(other)).workspace.run.setup.test is None


def test_a_study_can_be_adopted_only_under_the_settings_that_it_ran_on(storage):
    tab = Tab(storage)
    study = studies.sweep(tab.workspace.run, "max_depth", [1, 2], None, Workers())
    finished = Finished("sweep", study, tab.workspace.run.setup)
    assert finished.suits(tab.depth(1).workspace.run.setup)
    assert not finished.suits(tab.do(Workspace.change, {("drop",): ["island"]}).workspace.run.setup)


def test_next_months_file_gets_an_entry_of_its_own(storage):
    tab = Tab(storage).do(open_table, csv("may")).depth(1)
    may = tab.address
    june = tab.do(open_table, csv("june")).address
    assert [notes(Tab(storage, month).workspace)[0] for month in (may, june)] == ["may0", "june0"]
    assert tab.workspace.recipe.tree.max_depth == 1


def test_a_second_tab_writes_nothing_back_until_it_is_asked_to(storage):
    first = Tab(storage).do(open_table, csv("may")).do(pin, "may")
    second = Tab(storage, first.address)
    first.autosave.storage.forget()
    second.depth(1).do(open_table, csv("june"))  # Its pin would bring May's file along.
    assert (second.autosave.is_deleted, list(storage.root.glob("visitor-*"))) == (True, [])
    second.autosave.store_again()
    assert Tab(storage, second.depth(2).address).workspace.recipe.tree.max_depth == 2


def test_refit_and_a_saved_model_outlast_a_reload(storage):
    tab = Tab(storage).do(lambda workspace: workspace.keep(refits=True))
    tab.do(open_model, Source("m.json", model_json(tab.workspace.run.model)))
    tab.do(lambda workspace: workspace.keep(model_table=source(DATA / "penguins.csv")))
    again = Tab(storage, tab.address).workspace
    assert (again.state.table.refits, again.opened.name, again.opened.scored.total) == (True, "m.json", 344)


def editor_of(tab, name):
    return ColumnEditor(tab.workspace.run, tab.workspace.recipe, name)


def test_merging_rare_values_leaves_groups_alone(storage):
    tab = Tab(storage).do(open_table, source("x,y\n" + "a,p\nb,q\n" * 9 + "c,p\nd,p\ne,q\nf,q\n"))
    editor = editor_of(tab.do(Workspace.change, {("columns", "x"): {"groups": {"mine": ["a", "c"]}}}), "x")
    tab.do(
        Workspace.change,
        merging_rare(editor, value_counts(editor.result.fit, editor.result.table, editor.feature), 2),
    )
    assert list(tab.workspace.recipe.columns["x"].groups.values()) == [("a", "c"), ("d", "e", "f")]


def test_switching_a_type_back_brings_back_edges_and_groups(storage):
    tab = Tab(storage).do(open_table, csv("may")).do(Workspace.change, {("columns", "x"): {"edges": [1]}})

    def switched(kind):
        changes = switching_type(editor_of(tab, "x"), kind, tab.workspace.history.recipes_so_far)
        return tab.do(Workspace.change, changes).workspace.recipe.columns["x"]

    assert switched(CATEGORY).edges is None
    tab.do(Workspace.change, {("columns", "x", "groups"): {"low": ["0", "1"]}}).depth(2)
    assert (switched(NUMBER).edges, switched(CATEGORY).groups) == ((1,), {"low": ("0", "1")})


def test_a_model_file_holds_no_edited_cell(tmp_path):
    recipe = {
        "target": "play",
        "drop": ["windy"],
        "read": {"edits": [{"row": 1, "column": "windy", "value": "private"}]},
    }
    (tmp_path / "r.json").write_text(json.dumps(recipe))
    gainly(
        "train", DATA / "weather-nominal.csv", "--recipe", tmp_path / "r.json", "--save", tmp_path / "m.json"
    )
    assert b"private" not in (tmp_path / "m.json").read_bytes()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_project_without_the_columns_that_were_left_out(storage, tmp_path, kind):
    table = pd.read_csv(DATA / "titanic-train.csv").astype({"Pclass": "str"}).astype({"Pclass": "category"})
    content = table.to_csv(index=False) if kind == "csv" else table.to_parquet()
    tab = Tab(storage).do(open_table, source(content), None, "Survived").do(open_test, source(content))
    tab.do(pin, "with tickets").do(Workspace.change, {("drop",): ["PassengerId", "Name", "Ticket"]}).do(
        pin, "without"
    )
    work = trimmed(Work.of(tab.workspace.state), CACHE)
    (tmp_path / "p.gainly").write_bytes(project_bytes(work))
    with zipfile.ZipFile(tmp_path / "p.gainly") as archive:
        text = b"".join(map(archive.read, archive.namelist()))
    assert (b"Braund" in text, b"PC 17599" in text, list(work.table.pins)) == (False, False, ["without"])
    assert summary(tmp_path / "p.gainly")["test"]["correct"] == tab.workspace.run.test.correct


def test_work_reaches_the_disk_before_it_is_renamed(storage, monkeypatch):
    tab, drafts_at_flush = Tab(storage).depth(1), []
    monkeypatch.setattr(
        os, "fsync", lambda _: drafts_at_flush.append(len(list(storage.root.rglob("*.part"))))
    )
    tab.depth(2)
    assert drafts_at_flush[0] == 1


def test_uploading_again_heals_a_damaged_table(storage):
    address = Tab(storage).do(open_table, csv("may")).depth(1).address
    (file,) = storage.root.glob("*/files/*")
    file.write_bytes(file.read_bytes().upper())
    tab = Tab(storage)
    tab.autosave.arrive(tab.workspace, address["work"])
    assert (tab.workspace.problem, "A sample is shown" in str(tab.workspace.notices[1])) == (None, True)
    tab.do(open_table, csv("may"))
    assert Tab(storage, address).workspace.recipe.tree.max_depth == 1


def test_one_bad_folder_does_not_end_the_sweep(storage, caplog):
    for secret in "abc":
        Tab(storage, secret=secret * 43).depth(1)
    for entry in storage.root.glob("*/*.json"):
        os.utime(entry, (0, 0))
    bad = [storage.root / f"visitor-{name}/folder.json" for name in ("0", "z")]
    for folder in bad:
        folder.mkdir(parents=True)
    storage.sweep(at_once=True)
    assert sorted(storage.root.glob("*/*.json")) == bad
    assert caplog.messages[0].startswith("Removing expired work failed")


SERVER = """
import sys, pathlib
from gainly.core.server.storage import Storage
stored = Storage(pathlib.Path(sys.argv[1])).of_visitor("s")
for _ in range(60):
    stored.save_practice(lambda moves: {"count": moves.get("count", 0) + 1})
"""


@pytest.mark.slow
def test_two_servers_on_one_folder_take_turns(storage):
    servers = [subprocess.Popen([sys.executable, "-c", SERVER, storage.root]) for _ in range(2)]
    assert [server.wait() for server in servers] == [0, 0]
    assert (storage.of_visitor("s").practice, storage.used_bytes) == ({"count": 120}, len('{"count": 120}'))
