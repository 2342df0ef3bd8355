"""The stage cache under threads."""

import random
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from queue import Queue

import pytest
from public import DATA

from gainly.core import read_table
from gainly.core.evaluation.run import run
from gainly.core.models.model_file import model_json
from gainly.core.recipe.schema import changed
from gainly.core.server.queueing import WorkQueue
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import repeating_at_checkpoints, silently
from gainly.core.workbench.opening.samples import SAMPLES


@dataclass(frozen=True, eq=False)
class Block:
    number: int
    nbytes: int = 50_000


def block(number):
    return Block(number)


@pytest.fixture(autouse=True)
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def test_threads_get_their_own_results_and_the_budget_holds():
    cache = StageCache(400_000)

    def visit(seed):
        numbers = random.Random(seed).choices(range(30), k=2000)
        return [cache.run(block, number).number for number in numbers] == numbers

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(visit, range(8)))
    assert 300_000 < cache.used_bytes <= 400_000


@pytest.mark.parametrize("budget", [150_000, 128_000_000])
def test_visitors_who_share_a_cache_get_the_trees_that_they_would_alone(budget):
    base, cache = SAMPLES["penguins"].setup, StageCache(budget)
    setups = [
        replace(
            base,
            recipe=changed(
                base.recipe,
                {
                    ("tree", "max_depth"): depth,
                    ("columns", "body_mass_g", "edges"): [edge],
                    ("evaluate", "seed"): seed,
                },
            ),
        )
        for depth in (1, 3)
        for edge in (3500, 4500)
        for seed in (0, 1)
    ]
    alone = [model_json(run(setup).model) for setup in setups]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda setup: model_json(run(setup, cache).model), setups * 4)) == alone * 4
    assert len(set(alone)) == len(setups)


CALLS, BEGUN, MAY_END = [], threading.Event(), threading.Event()


def slow_block(number, progress):
    CALLS.append(number)
    BEGUN.set()
    assert MAY_END.wait(30)
    progress(1, None)
    return Block(number)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_second_thread_waits_for_the_first_and_goes_on_if_that_is_cancelled(is_cancelled):
    def first_listener(*_):
        if is_cancelled:
            raise InterruptedError

    for state in (CALLS, BEGUN, MAY_END):
        state.clear()
    cache = StageCache(400_000)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.run, slow_block, 7, progress=first_listener)
        assert BEGUN.wait(30)
        second = pool.submit(cache.run, slow_block, 7, progress=lambda *_: MAY_END.set())
        assert second.result(30).number == 7
    assert (len(CALLS), first.exception() is not None) == (1 + is_cancelled, is_cancelled)


def test_a_run_is_shared_while_it_is_in_use_and_no_longer():
    setup, cache = SAMPLES["penguins"].setup, StageCache(128_000_000)
    first = run(setup, cache)
    assert run(replace(setup), cache) is first
    gone = weakref.ref(first)
    del first
    assert gone() is None


def test_a_thread_that_waits_for_a_stage_gives_up_its_turn():
    for state in (CALLS, BEGUN, MAY_END):
        state.clear()
    cache, queue, heard = StageCache(400_000), WorkQueue(1), Queue()

    def waiting():
        with queue.taking_turns(lambda *_: heard.put(len(queue)), is_heavy=True) as progress:
            progress(0, None)
            return cache.run(slow_block, 7, progress=progress)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.run, slow_block, 7, progress=lambda *_: None)
        assert BEGUN.wait(30)
        second, in_line = pool.submit(waiting), [heard.get(timeout=30) for _ in range(2)]
        MAY_END.set()
    assert (in_line, second.result()) == ([1, 0], first.result())


def test_a_thread_that_cannot_report_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setattr("gainly.core.support.cache._LONGEST_SILENT_WAIT", 0.01)
    cache, is_held, is_released = StageCache(400_000), threading.Event(), threading.Event()
    MAY_END.set()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(cache.run, slow_block, 7, progress=lambda *_: (is_held.set(), is_released.wait(30)))
        assert is_held.wait(30)
        CALLS.clear()
        assert (cache.run(slow_block, 7, progress=silently).number, CALLS) == (7, [7])
        is_released.set()


def test_reading_a_file_can_be_cancelled_though_it_reports_nothing():
    reports = []

    def cancelling(share, doing):
        reports.append(doing)
        if len(reports) > 1:
            raise KeyboardInterrupt

    with repeating_at_checkpoints(cancelling) as progress, pytest.raises(KeyboardInterrupt):
        progress(0, "Reading")
        read_table(DATA / "loan.csv")
    assert reports == ["Reading"] * 2


def test_a_stage_that_another_finished_during_the_wait_for_a_turn_is_not_computed_again():
    cache, theirs = StageCache(400_000), []

    def waiting_for_a_turn(*_):
        with ThreadPoolExecutor(1) as pool:
            theirs.append(pool.submit(cache.run, block, len(theirs)).result())

    with repeating_at_checkpoints(waiting_for_a_turn) as progress:
        progress(0, "Reading")
        assert cache.run(block, 1) is theirs[1]
