"""Helper processes compile the kernels. None outlives its parent, and none is waited for without end."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pytest
from helpers import source
from public import DATA, gainly

from gainly.core.learners import warmup
from gainly.core.recipe.first_tree import is_quick
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.opening.quick_tree import without_quick_settings
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.workspace import Workspace

KERNEL = """
from gainly.core.kernels.compile import kernel
from constants import STEP

@kernel
def stepped(x):
    return x + STEP
"""


@pytest.mark.slow
def test_the_cache_goes_stale_when_an_imported_constant_changes(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNEL)
    code = (
        "import kernels; from gainly.core.kernels.compile import on_compiling\n"
        "with on_compiling(lambda: print('compiling')): print(kernels.stepped(1))"
    )

    def output(step):
        (tmp_path / "constants.py").write_text(f"STEP = {step}")
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    assert [output(1), output(1), output(2)] == [["compiling", "2"], ["2"], ["compiling", "3"]]


@pytest.fixture
def helpers_run(monkeypatch):
    """With an empty cache and helpers that run some code, give the parts that get compiled here."""

    def warm_up(code, loads=lambda part: False):
        here = []
        monkeypatch.setattr(warmup, "_PARTS", {part: lambda part=part: here.append(part) for part in "abc"})
        monkeypatch.setattr(warmup, "_loads", loads)
        monkeypatch.setattr(warmup, "_HELPER_IDLE_SECONDS", 2)
        monkeypatch.setattr(warmup, "start_helper", lambda *_: subprocess.Popen([sys.executable, "-c", code]))
        warmup.Warmup("abc").wait(lambda: None)
        return here

    return warm_up


@pytest.mark.parametrize(
    ("code", "logged"),
    [("raise SystemExit(3)", "code 3"), ("import time; time.sleep(600)", "stalled"), ("", "left no kernels")],
)
def test_what_a_helper_fails_at_is_compiled_here(helpers_run, caplog, code, logged):
    assert helpers_run(code) == ["a", "b", "c"]
    assert logged in caplog.messages[0]


@pytest.mark.parametrize(("memory", "most"), [(1_000_000_000, 1), (4_000_000_000, 2)])
def test_helpers_take_turns_on_a_small_host(monkeypatch, helpers_run, memory, most):
    running, counts = set(), []

    def helper(part):
        running.add(threading.get_ident())
        time.sleep(0.2)
        counts.append(len(running))
        running.remove(threading.get_ident())

    monkeypatch.setattr(warmup, "memory_bytes", lambda: memory)
    monkeypatch.setattr(warmup, "n_cores", lambda: 8)
    monkeypatch.setattr(warmup, "_failure_of_a_helper", helper)
    assert (helpers_run(""), len(counts), max(counts)) == ([], 3, most)


@pytest.mark.slow
def test_a_helper_ends_when_its_parent_is_killed(tmp_path):
    (tmp_path / "idle.py").write_text(
        "import time, pathlib; from gainly.core.host.processes import end_with_the_parent\n"
        "end_with_the_parent(); import numpy; pathlib.Path('imported').touch(); time.sleep(100)"
    )
    code = "import time, gainly.core.host.processes as p; p.start_helper('idle'); time.sleep(100)"
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    ) as parent:
        while not (tmp_path / "imported").exists():
            assert parent.poll() is None
            time.sleep(0.1)
        helper = psutil.Process(parent.pid).children(recursive=True)[-1]
        parent.kill()
    for _ in range(300):
        if not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    pytest.fail("The helper outlived its parent.")


@pytest.mark.slow
def test_no_kernel_is_left_for_a_visitor_to_wait_for():
    code = """
import gc
from gainly.core.kernels.compile import Kernel
from gainly.core.learners.warmup import compile_all
compile_all()
print([k.function.__name__ for k in gc.get_objects() if type(k) is Kernel and not k.is_loaded])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_command():
    assert gainly("compile").stdout == "All the kernels are compiled.\n"


def uploaded(table, is_compiling):
    workspace = Workspace(NO_CACHE)
    workspace.is_search_compiling = lambda: is_compiling
    open_table(workspace, source(table))
    workspace.apply_pending()
    return workspace


RARE = "x,y\n" + "".join(f"{i % 40},{'yes' if i % 40 < 3 else 'no'}\n" for i in range(400))


@pytest.mark.parametrize(
    "table", [DATA / "titanic-train.csv", DATA / "cars.csv", RARE], ids=["titanic", "cars", "rare"]
)
def test_the_quick_tree_leads_to_the_one_that_a_warm_server_gives(table):
    cold, warm = uploaded(table, True), uploaded(table, False)
    assert (is_quick(cold.recipe.tree), is_quick(warm.recipe.tree)) == (True, False)
    cold.change({("tree",): without_quick_settings(cold.recipe.tree).as_dict()})
    assert cold.recipe == warm.recipe


def test_the_next_table_does_not_inherit_the_quick_settings():
    workspace = uploaded(RARE, True)
    workspace.is_search_compiling = lambda: False
    open_table(workspace, source(DATA / "titanic-train.csv"))
    workspace.apply_pending()
    assert workspace.recipe == uploaded(DATA / "titanic-train.csv", False).recipe
