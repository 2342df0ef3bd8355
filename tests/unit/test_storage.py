"""Stored work and projects."""

import errno
import io
import json
import os
import stat
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pytest
from helpers import source
from hypothesis import given, settings
from hypothesis import strategies as st
from public import DATA, FIXTURES, gainly, summary
from tabs import CACHE, SECRET, Tab

from gainly.core import GainlyError
from gainly.core.evaluation import studies
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.evaluation.trials import Workers
from gainly.core.server.autosave import entry_title
from gainly.core.server.storage import Storage
from gainly.core.support import files, limits
from gainly.core.workbench.opening.uploads import open_table, open_test
from gainly.core.workbench.pins import pin
from gainly.core.workbench.saving.links import link_parameters
from gainly.core.workbench.saving.projects import parse_project, project_bytes
from gainly.core.workbench.saving.saved_work import Work
from gainly.core.workbench.shown_tree import opened_model
from gainly.core.workbench.studies import FinishedStudy
from gainly.core.workbench.workspace import Workspace

TABLE = (DATA / "weather-numeric.csv").read_bytes()


def busy(storage):
    tab = Tab(storage).do(open_table, source(TABLE)).do(open_test, source(TABLE + b"sunny,1,1,TRUE,no\n"))
    return tab.depth(1).do(pin, "stump").depth(2).depth(3).do(Workspace.undo)


def test_all_comes_back_after_a_restart(storage):
    tab = busy(storage)
    result = tab.workspace.run
    made = {
        "sweep": studies.sweep(result, "max_depth", [1, 2], None, Workers()),
        "learning": studies.learning_curves(result, {"all": ["outlook"]}, [0.5], 1, Workers()),
        "sizes": size_against_accuracy(result, Workers()),
    }
    for kind, study in made.items():
        studies_so_far = {**tab.workspace.state.table.studies, kind: FinishedStudy(kind, study, result.setup)}
        tab.do(partial(Workspace.update_table_state, studies=studies_so_far))
    again = Tab(Storage(storage.root), tab.address).workspace
    assert (Work.of(again.state).setups, again.run.setup, list(again.pins), again.history.can_move(1)) == (
        Work.of(tab.workspace.state).setups,
        result.setup,
        ["stump"],
        True,
    )
    for kind, study in made.items():
        own = again.state.table.studies[kind]
        assert (own.study.points.equals(study.points), own.study.changes, str(own.study.source)) == (
            True,
            study.changes,
            str(study.source),
        )
        assert own.charts
    if os.name == "posix":  # Windows keeps the user's data folder private by other means.
        assert {stat.S_IMODE(path.stat().st_mode) for path in storage.root.rglob("*")} == {0o600, 0o700}
    assert SECRET not in "".join(map(str, storage.root.rglob("*")))


def test_two_tabs_do_not_overwrite_each_other_and_others_see_nothing(storage):
    first = busy(storage)
    second = Tab(storage, first.address).depth(7)
    first.depth(5)
    assert [Tab(storage, tab.address).workspace.recipe.tree.max_depth for tab in (first, second)] == [5, 7]
    assert Tab(storage, first.address, "t" * 43).workspace.sample.key == "penguins"


def test_a_samples_link_finds_its_history_and_stays_what_it_was(storage):
    tab = Tab(storage).depth(1)
    earlier = link_parameters(tab.workspace.state)
    assert Tab(storage, earlier).workspace.history.can_move(-1)
    assert tab.depth(2).autosave.key_for_address(earlier) is None


def test_quotas_expiry_and_forgetting(storage):
    tab, big = busy(storage), source(TABLE + TABLE.split(b"\n", 1)[1] * 200)
    for key, words in (("visitor_megabytes", "your quota"), ("total_megabytes", "storage is full")):
        small = Storage(storage.root, **{key: 0.02})
        own = Tab(small).do(open_table, big)
        assert (words in str(own.autosave.problem), own.workspace.run.setup.source) == (True, big)
    other = Tab(storage, secret="t" * 43).depth(1)
    (entry,) = other.autosave.storage.folder.glob("*.json")
    os.utime(entry, (0, 0))
    storage.sweep(at_once=True)
    assert list(storage.root.glob("visitor-*")) == [tab.autosave.storage.folder]
    tab.autosave.storage.forget()
    assert (list(storage.root.glob("visitor-*")), storage.used_bytes) == ([], 0)


def test_a_full_disk_leaves_the_last_entry(storage, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab = busy(storage)
    monkeypatch.setattr(files, "_replace", full)
    problem = str(tab.depth(9).autosave.problem)
    assert (
        "No space left" in problem,
        str(storage.root) in problem,
        Tab(storage, {}).workspace.recipe.tree.max_depth,
    ) == (True, False, 2)


@pytest.mark.parametrize("pattern", ["*.json", "files/*"])
def test_a_damaged_entry(storage, pattern):
    tab = busy(storage)
    next(tab.autosave.storage.folder.glob(pattern)).write_bytes(b'{"format": 1, "fi')
    with pytest.raises(GainlyError, match="damaged"):
        Tab(storage, {})
    (entry,) = tab.autosave.storage.entries()
    assert str(entry_title(entry)).startswith("A damaged entry" if pattern == "*.json" else "table.csv: play")


def test_a_project_opens_in_the_app_and_in_train(storage, tmp_path):
    first = busy(storage).workspace
    (tmp_path / "p.gainly").write_bytes(project_bytes(Work.of(first.state)))
    opened = Tab(storage).do(open_table, source(tmp_path / "p.gainly")).workspace
    assert (opened.run.setup, opened.state.table.pins) == (first.run.setup, first.state.table.pins)
    assert summary(tmp_path / "p.gainly")["test"].items() > first.run.test.as_dict().items()
    (tmp_path / "cut.gainly").write_bytes((tmp_path / "p.gainly").read_bytes()[:-40])
    assert "cut off" in gainly("train", tmp_path / "cut.gainly", code=2).stderr


def test_format_1_opens_whole():
    folder = FIXTURES / "work-1"
    assert summary(folder / "project.gainly")["test"].items() > {"correct": 14, "total": 15}.items()
    work = replace(Storage(folder).of_visitor(SECRET), folder=folder / "stored").load("0" * 16)[0]
    assert (len(work.setups), work.position, list(work.table.pins), list(work.table.studies)) == (
        5,
        3,
        ["stump"],
        ["sweep"],
    )


def test_format_2_opens_whole():
    folder = FIXTURES / "work-2"
    found = summary(folder / "project.gainly")
    assert (found["train"]["total"], found["test"]["correct"], found["test"]["total"]) == (14, 10, 15)
    work = replace(Storage(folder).of_visitor(SECRET), folder=folder / "stored").load("0" * 16)[0]
    assert (len(work.setups), work.position, work.table.refits) == (6, 4, True)
    assert (list(work.table.pins), list(work.table.studies)) == (["stump"], ["sweep"])
    recipe = work.current.recipe
    assert (len(recipe.read.edits), recipe.read.skip_rows, len(recipe.tree.forced)) == (2, (2,), 1)
    assert recipe.evaluate.tuned_on_test


def test_stored_work_in_format_2_brings_its_opened_model():
    folder = FIXTURES / "work-2"
    table = replace(Storage(folder).of_visitor(SECRET), folder=folder / "stored").load("1" * 16)[0].table
    scored = opened_model(table.model, table.model_table, cache=CACHE).scored
    assert (table.model.name, scored.correct, scored.total) == ("compact.json", 221, 240)


def test_a_project_that_unpacks_past_the_limit(storage, monkeypatch):
    content = project_bytes(Work.of(busy(storage).workspace.state))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", replace(limits.UNPACKED_BYTES, most=500))
    with pytest.raises(GainlyError, match="Unpacked"):
        parse_project(content)


VALUES = st.sampled_from([None, -1, 99, 1.5, "", "x", [], {}, [[]], True, "0" * 64])


@settings(max_examples=150)
@given(st.data())
def test_a_fuzzed_project_opens_or_is_refused(data):
    content = bytearray((FIXTURES / "work-1/project.gainly").read_bytes())
    if data.draw(st.booleans()):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    else:
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            document = holder = json.loads(old.read(name := old.namelist()[0]))
            while True:
                key = data.draw(
                    st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
                )
                if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.booleans())):
                    break
                holder = holder[key]
            holder[key] = data.draw(VALUES)
            for member in old.namelist():
                new.writestr(member, json.dumps(document) if member == name else old.read(member))
        content = packed.getvalue()
    workspace = Workspace(CACHE)
    with suppress(GainlyError):
        open_table(workspace, source(bytes(content)))
        workspace.apply_pending()
        assert workspace.problem or workspace.run.recipe.target == "play"
