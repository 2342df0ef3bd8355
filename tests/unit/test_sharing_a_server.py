"""Heavy work takes turns, and all visitors' memory has one budget."""

import gzip
import time
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from helpers import sample_run
from public import DATA

from gainly.core import GainlyError
from gainly.core.host import cores
from gainly.core.i18n.messages import msg
from gainly.core.learners import splitter
from gainly.core.models.model_file import model_json
from gainly.core.reading.source import Source
from gainly.core.server import queueing
from gainly.core.server.memory import MemoryBudget
from gainly.core.server.queueing import PageQueue, WorkQueue
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.progress import silently
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.saving.links import workspace_for_link
from gainly.pages.views import downloads

WORKING = msg("Starting")


class Left(Exception):
    pass


def job(queue, progress):
    with queue.taking_turns(progress, is_heavy=True) as report:
        report(0, WORKING)


def test_heavy_work_waits_in_order_and_light_work_does_not():
    queue, second, third = WorkQueue(1), Queue(), Queue()
    with ThreadPoolExecutor(2) as pool, queue.taking_turns(silently, is_heavy=True) as first:
        first(0, WORKING)
        for heard, place in ((second, "1 large job is ahead"), (third, "2 large jobs are ahead")):
            pool.submit(job, queue, lambda _, doing, heard=heard: heard.put(doing))
            assert place in str(heard.get(timeout=30))
        with queue.taking_turns(silently) as light:
            light(0, WORKING)
        assert (len(queue), WORKING in second.queue) == (3, False)
    assert (len(queue), second.queue[-1], third.queue[-1]) == (0, WORKING, WORKING)


def test_who_leaves_gives_up_their_place():
    def leave(*_):
        raise Left

    queue = WorkQueue(1, light_seconds=-1)
    with queue.taking_turns(silently) as first:
        first(0, WORKING)
        with pytest.raises(Left):
            job(queue, leave)
        assert len(queue) == 1


def test_long_work_lets_the_next_one_have_a_turn():
    queue, heard = WorkQueue(1, turn_seconds=-1), Queue()
    with ThreadPoolExecutor(1) as pool, queue.taking_turns(silently, is_heavy=True) as long:
        long(0, WORKING)
        pool.submit(job, queue, lambda _, doing: heard.put(doing))
        heard.get(timeout=30)
        long(0.5, WORKING)
        assert heard.queue[-1] == WORKING


def test_an_idle_visitor_gives_up_results_and_loses_nothing():
    budget, idle = MemoryBudget(1, idle_seconds=0), workspace_for_link(NO_CACHE, {"sample": "titanic"})
    idle.change({("tree", "max_depth"): 1})
    idle.apply_pending()
    before, held = idle.run.test.correct, sum(size for _, size in idle.holdings())
    budget.visit(idle, has_grown=True)
    assert idle.is_released and sum(size for _, size in idle.holdings()) < held / 2
    assert (idle.run.test.correct, idle.run.model.tree.n_leaves, idle.history.can_move(-1)) == (
        before,
        2,
        True,
    )


def test_visitors_on_one_sample_count_once():
    cache = StageCache(10**9)
    visitors = [workspace_for_link(cache, {"sample": "titanic"}) for _ in range(5)]
    budget = MemoryBudget(sum(size for _, size in visitors[0].holdings()), idle_seconds=0)
    for visitor in visitors:
        budget.visit(visitor, has_grown=True)
    assert not any(visitor.is_released for visitor in visitors)


def test_an_upload_without_room_is_refused_unless_its_visitor_is_alone():
    upload = Source("large.csv.gz", gzip.compress(b"1,2\n" * 300_000))
    budget, (first, second) = MemoryBudget(7_000_000), (workspace_for_link(NO_CACHE, {}) for _ in range(2))
    MemoryBudget(1).admit(first, upload)
    budget.admit(first, upload)
    open_table(first, upload)
    with pytest.raises(GainlyError, match="needs about 6 MB, and all visitors share 7 MB"):
        budget.admit(second, upload)
    budget.admit(second, Source.at(DATA / "loan.csv"))


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_more_threads_give_the_same_tree(monkeypatch, algorithm):
    monkeypatch.setattr(splitter, "CELLS_WORTH_A_THREAD", 1)
    monkeypatch.setattr(cores, "n_cores", lambda: 4)
    shared = model_json(sample_run("adult", algorithm=algorithm).model)
    monkeypatch.setattr(splitter, "CELLS_WORTH_A_THREAD", float("inf"))
    assert shared == model_json(sample_run("adult", algorithm=algorithm).model)


def test_only_idle_cores_are_lent(monkeypatch):
    def lent():
        numbers = []
        cores.on_idle_cores(lambda number, _: numbers.append(number))
        return sorted(numbers)

    monkeypatch.setattr(cores, "n_cores", lambda: 3)
    with cores.using_cores(), ThreadPoolExecutor(1) as pool:
        assert (lent(), pool.submit(lent).result()) == ([0, 1, 2], [0, 1])
        monkeypatch.setenv("GAINLY_THREADS", "1")
        assert lent() == [0]


def test_a_page_waits_for_its_turn_but_not_for_the_whole_of_a_slow_one():
    def page(queue):
        with queue.turn():
            return "made"

    patient, hasty = PageQueue(1, turn_seconds=600), PageQueue(1, turn_seconds=0)
    with ThreadPoolExecutor(2) as pool:
        with patient.turn(), hasty.turn():
            waiting = pool.submit(page, patient)
            assert (pool.submit(page, hasty).result(timeout=30), waiting.done()) == ("made", False)
        assert waiting.result(timeout=30) == "made"


@pytest.mark.parametrize(("overtaken", "order"), [(600, ["quick", "long"]), (0, ["long", "quick"])])
def test_a_quick_page_goes_before_a_long_one_unless_that_has_waited_enough(monkeypatch, overtaken, order):
    monkeypatch.setattr(queueing, "_SECONDS_OVERTAKEN", overtaken)
    queue, made = PageQueue(1, turn_seconds=600), []

    def page(kind):
        with queue.turn(is_long=kind == "long"):
            made.append(kind)

    with ThreadPoolExecutor(2) as pool, queue.turn():
        for place, kind in enumerate(["long", "quick"], 2):
            pool.submit(page, kind)
            while len(queue._line) < place:
                time.sleep(0.01)
    assert made == order


def test_heavy_work_rests_while_a_page_is_made_and_light_work_does_not(monkeypatch):
    monkeypatch.setattr(queueing, "_REST_PER_SECOND_OF_WORK", 1e12)
    monkeypatch.setattr(queueing, "_LONGEST_REST", 600)
    pages, steps = PageQueue(2, turn_seconds=600), Queue()
    queue = WorkQueue(1, give_way=pages.give_way)

    def work(is_heavy):
        with pages.turn(), queue.taking_turns(lambda share, _: steps.put(share), is_heavy) as report:
            report(0, WORKING)
            report(1, WORKING)

    with ThreadPoolExecutor(2) as pool:
        with pages.turn():
            heavy = pool.submit(work, True)
            assert steps.get(timeout=30) == 0
            pool.submit(work, False).result(timeout=30)  # The heavy work has given up its page's turn.
            assert not heavy.done()
        heavy.result(timeout=30)
    assert list(steps.queue) == [0, 1, 1]


def test_heavy_work_goes_on_though_pages_never_end():
    pages = PageQueue(1, turn_seconds=600)
    with ThreadPoolExecutor(1) as pool, pages.turn():
        assert pool.submit(lambda: [pages.give_way() for _ in range(3)]).result(timeout=30) == [None] * 3


@pytest.mark.parametrize("is_heavy", [True, False])
def test_a_large_download_waits_for_its_turn_and_a_small_one_does_not(monkeypatch, is_heavy):
    queue, offered = WorkQueue(1), []
    monkeypatch.setattr(downloads, "WORK_QUEUE", queue)
    monkeypatch.setattr(
        downloads.st, "download_button", lambda _, write, *rest, **keys: offered.append(write)
    )
    downloads.download_in_turn(WORKING, "tree.txt", lambda _: "a tree", None, is_heavy, is_of_the_table=False)
    with ThreadPoolExecutor(1) as pool:
        with queue.taking_turns(silently, is_heavy=True) as other:
            other(0, WORKING)
            file = pool.submit(offered[0])
            while len(queue) < 2 and not file.done():
                time.sleep(0.01)
            assert file.done() != is_heavy
        assert file.result(timeout=30) == b"a tree"
