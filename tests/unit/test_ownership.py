"""Work is never lost, and never mixed with another table's."""

import io
import json
import os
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
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.columns.distributions import value_counts
from gainly.core.models.model_file import model_json
from gainly.core.reading.column_types import CATEGORY, NUMBER
from gainly.core.reading.source import Source
from gainly.core.server.autosave import entry_title
from gainly.core.workbench.edits.cells import clearing_edits, edited_cells, editing_cells
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.groups import merging_rare, moving_to_group
from gainly.core.workbench.edits.types import switching_type
from gainly.core.workbench.guesses.reviewing import guesses_in_sight
from gainly.core.workbench.opening.uploads import open_model, open_table, open_test, reread
from gainly.core.workbench.pins import pin
from gainly.core.workbench.saving.projects import project_bytes
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.saving.trimming import trimmed
from gainly.core.workbench.studies import FinishedStudy
from gainly.core.workbench.workspace import Workspace


def rows(tag):
    """Every cell of `note` says which table it is from."""
    return [["note", "x", "y"], *([f"{tag}{i % 2}", str(i % 4), "ab"[i % 4 < 2]] for i in range(12))]


def csv(tag, name="month.csv"):
    return Source(name, "\n".join(map(",".join, rows(tag))).encode())


def workbook(month=""):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows(month + name)):
                sheet.write_row(number, 0, row)
    return Source("book.xlsx", content.getvalue())


def edit(workspace, row=0, text="edited"):
    workspace.change(editing_cells(workspace.recipe, workspace.run.sheet, {row: {"note": text}}, []))


def notes(workspace):
    cells = workspace.run.sheet.columns["note"]
    return [cells.word(row) for row in range(len(cells))]


def test_a_row_that_was_added_stays_with_its_file(storage):
    tab = Tab(storage).do(open_table, csv("may")).do(edit, 12, "added").do(open_table, csv("june"))
    assert notes(tab.workspace) == ["june0", "june1"] * 6


@pytest.mark.parametrize("naming", [{"names": ["p", "q", "r"], "header_row": 1}, {"rename": {"x": "q"}}])
def test_another_sheet_is_another_table(storage, naming):
    tab = Tab(storage).do(open_table, workbook()).do(edit).do(pin, "north")
    tab.do(reread, {("read", key): value for key, value in naming.items()})
    north = tab.workspace.run.setup
    tab.do(reread, {("read", "sheet"): "south"})
    assert (list(tab.workspace.run.table.columns), tab.workspace.pins) == (["note", "x", "y"], {})
    titles = sorted(str(entry_title(entry)).split(":")[0] for entry in tab.autosave.storage.entries())
    assert titles == ["book.xlsx, sheet “north”", "book.xlsx, sheet “south”"]
    tab.do(reread, {("read", "sheet"): "north"})
    assert (tab.workspace.run.setup, list(tab.workspace.pins)) == (north, ["north"])
    assert len(tab.autosave.storage.entries()) == 2


def test_a_newer_workbook_is_read_from_the_sheet_that_was_chosen(storage):
    tab = Tab(storage).do(open_table, workbook()).do(reread, {("read", "sheet"): "south"})
    assert notes(tab.do(open_table, workbook("June ")).workspace)[0] == "June south0"


def test_remove_deletes_a_table_that_a_newer_file_has_a_pin_of(storage):
    tab = Tab(storage).do(open_table, csv("may")).do(pin, "may")
    may = tab.address["work"]
    other = Tab(storage, tab.do(open_table, csv("june")).do(pin, "june").address)
    assert tab.autosave.storage.removal(may).n_pins == 1
    tab.autosave.remove(may)
    assert list(Tab(storage, tab.address).workspace.pins) == ["june"]
    assert [list(each.depth(1).workspace.pins) for each in (tab, other)] == [["june"], ["june"]]
    assert [path.read_bytes() for path in storage.root.glob("*/files/*")] == [csv("june").content]


def test_the_question_about_the_target_and_the_table_to_predict_outlast_a_reload(storage):
    numbered = source("id,x,y\n" + "".join(f"{i},{i % 3},{'ab'[i % 2]}\n" for i in range(1, 80)))
    tab = (
        Tab(storage)
        .do(open_table, numbered)
        .do(lambda workspace: workspace.update_table_state(to_predict=csv("may")))
    )
    again = Tab(storage, tab.address).workspace
    assert (again.asks_for_target, again.state.table.to_predict) == (True, csv("may"))
    assert guesses_in_sight(again)[0].settings == {("drop",): ["id"]}
    tab.do(lambda workspace: setattr(workspace, "asks_for_target", False))
    assert not Tab(storage, tab.address).workspace.asks_for_target


@pytest.mark.parametrize(
    ("column", "moved", "to", "names"),
    [
        ({"groups": {"a +2": ["a", "b", "c"], "mine": ["d"]}}, "a", "mine", ["b +1", "mine"]),
        ({"groups": {"a +1": ["a", "b"], "c +1": ["c", "d"]}}, "b", "c +1", ["a", "c +2"]),
        ({"groups": {"a – c": ["a", "b", "c"]}, "order": [*"abcd"]}, "a", None, ["b – c"]),
        ({"groups": {"a": ["a"], "b": ["b"]}}, "b", "a", ["a +1"]),
        ({"groups": {"a +7": ["a", "b", "c"]}}, "b", None, ["a +7"]),
    ],
)
def test_a_suggested_name_follows_its_group(storage, column, moved, to, names):
    tab = Tab(storage).do(open_table, source("x,y\n" + "a,p\nb,q\nc,p\nd,q\n" * 3))
    tab.do(Workspace.change, {("columns", "x"): column})
    tab.do(Workspace.change, moving_to_group(editor_of(tab, "x"), [moved], to))
    assert list(tab.workspace.recipe.columns["x"].groups) == names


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
    finished = FinishedStudy("sweep", study, tab.workspace.run.setup)
    assert finished.is_current_for(tab.depth(1).workspace.run.setup)
    assert not finished.is_current_for(tab.do(Workspace.change, {("drop",): ["island"]}).workspace.run.setup)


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
    second.depth(1).do(open_table, csv("may"))
    assert (second.autosave.is_deleted, list(storage.root.glob("visitor-*"))) == (True, [])
    second.autosave.store_again()
    assert Tab(storage, second.depth(2).address).workspace.recipe.tree.max_depth == 2


def test_refit_and_a_saved_model_outlast_a_reload(storage):
    tab = Tab(storage).do(lambda workspace: workspace.update_table_state(refits=True))
    tab.do(open_model, Source("m.json", model_json(tab.workspace.run.model)))
    tab.do(lambda workspace: workspace.update_table_state(model_table=source(DATA / "penguins.csv")))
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
    tab.do(Workspace.change, {("drop",): ["PassengerId", "Name"]})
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
    tab.autosave.restore_on_arrival(tab.workspace, address["work"])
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
    stored.save_document("practice", lambda moves: {"count": moves.get("count", 0) + 1})
"""


@pytest.mark.slow
def test_two_servers_on_one_folder_take_turns(storage):
    servers = [subprocess.Popen([sys.executable, "-c", SERVER, storage.root]) for _ in range(2)]
    assert [server.wait() for server in servers] == [0, 0]
    assert (storage.of_visitor("s").document("practice"), storage.used_bytes) == (
        {"count": 120},
        len('{"count": 120}'),
    )
