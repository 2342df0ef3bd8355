"""Work behind the page: it is shared, it stops when nobody waits, and it finds the next sizes."""

import threading
import time
from dataclasses import replace
from queue import Queue

import pytest

from gainly.core.evaluation.run import run
from gainly.core.learners.compact import search
from gainly.core.models.model_file import model_json
from gainly.core.recipe.schema import changed
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import silently
from gainly.core.workbench.background import Background, Worker
from gainly.core.workbench.next_sizes import differ_only_in_size, fit_sizes, next_sizes
from gainly.core.workbench.opening.samples import SAMPLES


def until(holds):
    end = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.005)


class Work:
    def __init__(self):
        self.starts, self.may_end = Queue(), threading.Event()

    def __call__(self, progress):
        self.starts.put(True)
        while not self.may_end.wait(0.005):
            progress(0, None)
        return "found"


def visitors(count):
    return Worker(lambda: None, 0), Work(), [Background(len) for _ in range(count)]


def test_visitors_who_want_the_same_share_one_job_that_outlasts_the_first():
    worker, work, (first, second, late) = visitors(3)
    for visitor in (first, second):
        visitor.ask("table", worker, work, lambda: True)
    assert work.starts.get(timeout=30)
    first.drop()
    time.sleep(0.05)
    work.may_end.set()
    until(lambda: not second.is_pending)
    assert (second.result_for("table", worker), late.result_for("table", worker), work.starts.qsize()) == (
        "found",
        "found",
        0,
    )
    assert late.result_for("another table", worker) is None


def test_work_stops_when_the_tab_is_gone_and_starts_again_when_it_is_back():
    (worker, work, (visitor,)), is_gone = visitors(1), threading.Event()
    visitor.ask("table", worker, work, lambda: not is_gone.is_set())
    assert work.starts.get(timeout=30)
    is_gone.set()
    until(lambda: not visitor.is_pending)
    assert visitor.result_for("table", worker) is None
    work.may_end.set()
    visitor.ask("table", worker, work, lambda: True)
    until(lambda: visitor.result_for("table", worker))


def sized(leaves, algorithm="compact"):
    setup = SAMPLES["penguins"].setup
    return replace(
        setup, recipe=changed(setup.recipe, {("tree",): {"algorithm": algorithm, "max_leaves": leaves}})
    )


@pytest.mark.parametrize(
    ("earlier", "size", "expected"),
    [
        (None, 12, [13, 11]),
        (10, 12, [14, 13, 11, 10, 15, 9]),
        (24, 20, [19, 24, 18, 28, 17, 32]),
        (2, 1, [2, 3, 4]),
    ],
)
def test_the_next_sizes_go_on_as_the_slider_came(earlier, size, expected):
    assert next_sizes(run(sized(size)), earlier) == expected
    assert next_sizes(run(sized(size, "cart")), earlier) == []


def test_a_size_that_was_found_ahead_needs_no_search_and_gives_the_same_tree(monkeypatch):
    cache, alone = StageCache(128_000_000), model_json(run(sized(5)).model)
    fit_sizes(run(sized(4), cache), [5], cache, silently)
    monkeypatch.delattr(search.Search, "run")
    assert model_json(run(sized(5), cache).model) == alone
    assert differ_only_in_size(sized(4).recipe, sized(5).recipe)
    assert not differ_only_in_size(sized(4).recipe, sized(4, "cart").recipe)
