"""A visitor's state: what a change recomputes, undo, links, and what visitors share."""

import sys
from collections import Counter

import pytest
from helpers import root_of, source
from public import DATA

from gainly.core.explain.marks import nodes_testing
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.workbench.edits.cells import editing_cells
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.copy_column_rule import copying_rule
from gainly.core.workbench.edits.table import renaming
from gainly.core.workbench.opening import uploads
from gainly.core.workbench.opening.samples import SAMPLES
from gainly.core.workbench.pins import pin
from gainly.core.workbench.saving.links import link_parameters, workspace_for_link
from gainly.core.workbench.workspace import Workspace


def opened(key, cache=None):
    return workspace_for_link(cache or StageCache(128_000_000), {"sample": key})


def change(workspace, changes):
    workspace.change(changes)
    settle(workspace)


def settle(workspace):
    workspace.apply_pending()
    assert workspace.problem is None


@pytest.fixture
def calls():
    """How often each stage really runs."""
    counts = Counter()

    def count(frame, event, _):
        if event == "call" and frame.f_code.co_name in ("read_grid", "encode_column", "grow", "prune"):
            counts[frame.f_code.co_name] += 1

    sys.setprofile(count)
    yield counts
    sys.setprofile(None)


@pytest.mark.parametrize("budget", [128_000_000, 0])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({("columns", "age", "edges"): [25, 40]}, {"encode_column": 1, "grow": 1, "prune": 1}),
        ({("tree", "max_depth"): 3}, {"grow": 1, "prune": 1}),
        ({("tree", "prune"): "error", ("tree", "confidence"): 0.1}, {"prune": 1}),
    ],
)
def test_a_change_redoes_only_what_depends_on_it(calls, changes, expected, budget):
    """a full cache forgets, but never the work that a visitor has open."""
    workspace = opened("adult", StageCache(budget))
    calls.clear()
    change(workspace, changes)
    assert calls == expected


def test_undo_redo_and_a_refused_change():
    workspace = opened("weather")
    change(workspace, {("tree", "max_depth"): 1})
    leaves = []
    for step in (
        workspace.undo,
        workspace.redo,
        lambda: workspace.change({("drop",): ["rain"]}),
        workspace.undo,
    ):
        step()
        workspace.apply_pending()
        leaves.append(workspace.run.model.tree.n_leaves)
    assert leaves == [5, 3, 3, 5]
    assert "no column “rain”" in str(workspace.problem.message)


def test_a_newer_change_supersedes_one_in_training():
    workspace = opened("weather")
    workspace.change({("tree", "max_depth"): 0})

    def interrupt(share_done, doing):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        workspace.apply_pending(interrupt)
    change(workspace, {("tree", "max_depth"): 1})
    workspace.undo()
    workspace.apply_pending()
    assert (workspace.run.model.tree.n_leaves, workspace.history.can_move(-1)) == (1, True)


def test_a_link_restores_the_state():
    teacher = opened("watermelon")
    pin(teacher, "before")
    change(teacher, {("tree", "forced"): [{"column": "脐部"}]})
    teacher.update_table_state(selected=(("脐部", "= 稍凹"),))
    student = workspace_for_link(NO_CACHE, link_parameters(teacher.state))
    assert (student.recipe, student.state.table.selected) == (teacher.recipe, teacher.state.table.selected)
    assert student.pins["before"].model.tree.n_leaves == 9


def test_visitors_with_files_of_one_name_stay_apart():
    cache = StageCache(128_000_000)
    first, second = Workspace(cache), Workspace(cache)
    for workspace, labels in ((first, "a,b"), (second, "c,d")):
        uploads.open_table(workspace, source("x,y\nu,{}\nv,{}\n".format(*labels.split(","))))
        workspace.apply_pending()
    change(first, editing_cells(first.recipe, first.run.sheet, {0: {"y": "secret"}}, []))
    assert (first.run.model.classes, second.run.model.classes) == (("secret", "b"), ("c", "d"))
    assert link_parameters(first.state) == {"upload": "1"}


@pytest.mark.parametrize("order", ["table test recipe", "recipe test table", "test table recipe"])
def test_files_may_come_in_any_order(order):
    workspace = opened("penguins")
    names = {"table": "adult.data.gz", "test": "adult.test.gz", "recipe": "adult.json"}
    for kind in order.split():
        getattr(uploads, f"open_{kind}")(workspace, source(DATA / names[kind]))
        workspace.apply_pending()
    assert workspace.run.test.correct == 11760


def test_a_rename_carries_the_rules_along():
    workspace = opened("adult")
    change(
        workspace,
        renaming(
            workspace.recipe, workspace.run.table, {"age": "years", "income": "pay", "fnlwgt": "weight"}
        ),
    )
    assert (workspace.run.model.by_name["years"].edges, workspace.run.test.correct) == (
        (23, 33, 43, 55),
        11760,
    )


def test_one_rule_for_all_pixels():
    workspace = opened("mnist")
    change(workspace, {("columns", "pixel5"): {"edges": [50]}})
    others = [own.name for own in workspace.run.model.features if own.name != "pixel5"]
    change(workspace, copying_rule(ColumnEditor(workspace.run, workspace.recipe, "pixel5"), ["bins"], others))
    assert (workspace.recipe.columns, {own.edges for own in workspace.run.model.features}) == ({}, {(50,)})


def test_a_link_keeps_each_pins_own_test_file():
    workspace = opened("adult")
    pin(workspace, "with")
    uploads.open_test(workspace, None)
    settle(workspace)
    pin(workspace, "without")
    pins = workspace_for_link(NO_CACHE, link_parameters(workspace.state)).pins
    assert f"{pins['with'].test.accuracy:.2%}" == "83.23%"
    assert pins["without"].test.accuracy == workspace.run.test.accuracy != pins["with"].test.accuracy


def test_undo_brings_back_a_table_with_its_pins_and_selection():
    workspace = opened("weather")
    pin(workspace, "mine")
    workspace.update_table_state(selected=(("outlook", "= sunny"),))
    for step, pins in ((lambda: workspace.open_sample(SAMPLES["loan"]), []), (workspace.undo, ["mine"])):
        step()
        settle(workspace)
        assert (list(workspace.pins), bool(workspace.state.table.selected)) == (pins, bool(pins))


def test_naming_the_default_share_is_a_change():
    workspace = opened("weather")
    before = workspace.recipe
    change(workspace, {("evaluate", "share"): 0.3})
    assert (workspace.recipe != before, workspace.history.can_move(-1), workspace.run.test.total) == (
        True,
        True,
        5,
    )
    assert workspace_for_link(NO_CACHE, link_parameters(workspace.state)).run.test.total == 5


def test_undo_while_a_change_trains_takes_back_only_that():
    workspace = opened("weather")
    change(workspace, {("tree", "max_depth"): 1})
    for pending in ({("tree", "max_depth"): 0}, {("drop",): ["no such column"]}):
        workspace.change(pending)
        workspace.undo()
        workspace.apply_pending()
        assert workspace.recipe.tree.max_depth == 1


def test_a_corrected_copy_keeps_forced_splits_and_pins():
    workspace, text = opened("penguins"), (DATA / "weather-nominal.csv").read_text("utf-8")
    uploads.open_table(workspace, source(text))
    change(workspace, {("tree", "forced"): [{"column": "windy"}]})
    pin(workspace, "mine")
    uploads.open_table(workspace, source(text.replace("hot", "mild", 1)))
    settle(workspace)
    assert (root_of(workspace.run), list(workspace.pins)) == ("windy", ["mine"])


FIRST_TREE = {"algorithm": "compact", "objective": "overall", "simplest": True, "max_depth": 5}


@pytest.mark.parametrize(
    ("chosen", "kept", "notices"),
    [
        (
            {"prune": "reduced_error", "prune_ties": True},
            FIRST_TREE,
            [],
        ),
        ({"stop_early": True}, FIRST_TREE, []),
        ({"min_gain": 0.1}, {"min_gain": 0.1}, ["These settings of the tree were kept: “Minimum gain”."]),
    ],
)
def test_an_upload_keeps_the_settings_that_need_no_validation_rows_and_says_so(chosen, kept, notices):
    workspace = opened("watermelon")
    change(workspace, {("tree", key): value for key, value in chosen.items()})
    uploads.open_table(workspace, source(DATA / "penguins.csv"))
    settle(workspace)
    assert workspace.recipe.tree.as_dict() == kept
    assert list(map(str, workspace.notices)) == notices


def test_settings_follow_their_columns_when_these_are_named():
    workspace = opened("penguins")
    uploads.open_table(workspace, source(DATA / "adult.data.gz"))
    settle(workspace)
    old = list(workspace.run.table.columns)
    change(workspace, {("drop",): [old[2]], ("columns", old[1]): {"groups": {"state": ["State-gov"]}}})
    uploads.reread(workspace, {("read", "names"): list("abcdefghijklmno")})
    settle(workspace)
    recipe = workspace.recipe
    assert (recipe.target, recipe.drop, recipe.columns["b"].groups) == (
        "o",
        ("c",),
        {"state": ("State-gov",)},
    )


@pytest.mark.parametrize("key", SAMPLES)
def test_each_sample_opens_on_a_column_that_its_tree_tests(key):
    assert nodes_testing(opened(key).run.model, SAMPLES[key].column)
