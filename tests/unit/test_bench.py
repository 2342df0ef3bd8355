"""A visitor's state: what a change recomputes, undo, links, and what visitors share."""

from collections import Counter

import pytest
from helpers import source
from public import DATA

from gainly.core.learning import grow, prune
from gainly.core.memo import Memo
from gainly.core.preparing import encode
from gainly.core.reading import sheet
from gainly.core.workbench import uploads
from gainly.core.workbench.bench import Bench
from gainly.core.workbench.editing import editing_cells, renaming, spreading
from gainly.core.workbench.links import follow, link


def opened(key, memo=None):
    bench = Bench(memo or Memo.holding(128_000_000))
    follow(bench, {"sample": key})
    return bench


def change(bench, changes):
    bench.change(changes)
    bench.settle()
    assert bench.problem is None


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: counts.update([name]) or real(*given))

    for place in ((sheet, "read_grid"), (encode, "encode_column"), (grow, "grow"), (prune, "prune")):
        count(*place)
    return counts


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
    """A full memo forgets, but never the work that a visitor has open."""
    bench = opened("adult", Memo.holding(budget))
    calls.clear()
    change(bench, changes)
    assert calls == expected


def test_undo_redo_and_a_refused_change():
    bench = opened("weather")
    change(bench, {("tree", "max_depth"): 1})
    leaves = []
    for step in (bench.undo, bench.redo, lambda: bench.change({("drop",): ["rain"]}), bench.undo):
        step()
        bench.settle()
        leaves.append(bench.run.learned.tree.n_leaves)
    assert leaves == [5, 3, 3, 5]
    assert "no column “rain”" in bench.problem


def test_a_newer_change_supersedes_one_in_training():
    bench = opened("weather")
    bench.change({("tree", "max_depth"): 0})

    def interrupt(share_done, doing):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        bench.settle(interrupt)
    change(bench, {("tree", "max_depth"): 1})
    bench.undo()
    bench.settle()
    assert (bench.run.learned.tree.n_leaves, bench.can_undo) == (5, False)


def test_a_link_restores_the_state():
    teacher, student = opened("watermelon"), opened("penguins")
    teacher.pin("before")
    change(teacher, {("tree", "forced"): [{"column": "脐部"}]})
    teacher.selected = (("脐部", "= 稍凹"),)
    follow(student, link(teacher))
    assert (student.recipe, student.selected) == (teacher.recipe, teacher.selected)
    assert student.pins["before"].learned.tree.n_leaves == 9


def test_visitors_with_files_of_one_name_stay_apart():
    memo = Memo.holding(128_000_000)
    first, second = Bench(memo), Bench(memo)
    for bench, labels in ((first, "a,b"), (second, "c,d")):
        uploads.open_table(bench, source("x,y\nu,{}\nv,{}\n".format(*labels.split(","))))
        bench.settle()
    change(first, editing_cells(first.recipe, 2, {0: {"y": "secret"}}, []))
    assert (first.run.learned.classes, second.run.learned.classes) == (("secret", "b"), ("c", "d"))
    assert link(first) == {"upload": "1"}


@pytest.mark.parametrize("order", ["table test recipe", "recipe test table", "test table recipe"])
def test_files_may_come_in_any_order(order):
    bench = opened("penguins")
    names = {"table": "adult.data.gz", "test": "adult.test.gz", "recipe": "adult.json"}
    for kind in order.split():
        getattr(uploads, f"open_{kind}")(bench, source(DATA / names[kind]))
        bench.settle()
    assert bench.run.test.correct == 11760


def test_a_rename_carries_the_rules_along():
    bench = opened("adult")
    change(bench, renaming(bench.recipe, {"age": "years", "income": "pay", "fnlwgt": "weight"}))
    assert (bench.run.learned.by_name["years"].edges, bench.run.test.correct) == ((23, 33, 43, 55), 11760)


def test_one_rule_for_all_pixels():
    bench = opened("mnist")
    change(bench, {("columns", "pixel5"): {"edges": [50]}})
    others = [own.name for own in bench.run.learned.features if own.name != "pixel5"]
    change(bench, spreading(bench.recipe, "pixel5", others, True))
    assert (bench.recipe.columns, {own.edges for own in bench.run.learned.features}) == ({}, {(50,)})
