"""When the machine fails, a command gives one clear line and a failing exit, or just works."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import sample_run, text_of, trained
from public import DATA

from gainly.core import GainlyError
from gainly.core.evaluation import studies
from gainly.core.evaluation.trials import Workers
from gainly.core.host import cluster
from gainly.core.learners import splitter
from gainly.core.models.model_file import model_json
from gainly.core.support import files

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="These need Linux.")]


def command(*arguments, first=""):
    return [
        sys.executable,
        "-P",
        "-c",
        f"{first}\nfrom gainly.core.cli.main import main; main()",
        *map(str, arguments),
    ]


@pytest.mark.parametrize("is_full", [True, False])
def test_output_that_does_not_fit(tmp_path, is_full):
    (tmp_path / "m.json").write_bytes(model_json(sample_run("titanic").model))
    cap = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    with Path("/dev/full" if is_full else tmp_path / "out").open("wb") as output:
        done = subprocess.run(
            command("export", tmp_path / "m.json", "--to", "rules", first="" if is_full else cap),
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "" if is_full else "1"},
        )
    assert (done.returncode, len(done.stderr.splitlines()), "The output is incomplete" in done.stderr) == (
        2,
        1,
        True,
    )


def test_ctrl_c_while_the_libraries_load():
    hook = (
        "import os, sys; sys.addaudithook(lambda event, what: event == 'import' and what[0] == 'numpy' "
        "and os.kill(os.getpid(), 2))"
    )
    done = subprocess.run(command("train", DATA / "loan.csv", first=hook), capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")


def test_a_damaged_kernel_cache_is_compiled_afresh(tmp_path):
    code = (
        "import numpy as np\n"
        "from gainly.core.kernels.growing.partition import majorities as m; w = np.zeros(1, "
        "int); m(np.eye(2)[1:], 0.0, w); print(w)"
    )
    for suffix in ("none", "nbc", "nbi"):
        damaged = list(tmp_path.rglob(f"*.{suffix}"))
        for path in damaged:
            path.write_bytes(path.read_bytes()[:20])
        output = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        )
        assert (output, bool(damaged)) == (b"[1]\n", suffix != "none")


def test_saving_keeps_a_file_private_and_clears_what_a_killed_save_left(tmp_path):
    (path := tmp_path / "m.json").write_text("old")
    path.chmod(0o600)
    dying = "import os, pathlib; pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)"
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            f"{dying}\nfrom gainly.core.support import files; files.write_whole({str(path)!r}, b'new')",
        ]
    )
    assert (done.returncode, path.read_text("utf-8"), len(list(tmp_path.iterdir()))) == (
        -signal.SIGKILL,
        "old",
        2,
    )
    files.write_whole(path, b"newer")
    assert (list(tmp_path.iterdir()), stat.S_IMODE(path.stat().st_mode), path.read_text("utf-8")) == (
        [path],
        0o600,
        "newer",
    )


def many_values_with_gaps(n_values, n_missing):
    random = np.random.RandomState(0)
    codes = np.arange(3 * n_values) % n_values
    names, labels = (
        [*(f"v{code}" for code in codes), *[""] * n_missing],
        [*codes % 2, *random.randint(0, 2, n_missing)],
    )
    return pd.DataFrame({"x": names, "z": random.randint(0, 3, len(names)), "y": labels})


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_growing_a_level_in_batches_gives_the_same_tree(monkeypatch, algorithm):
    table = many_values_with_gaps(40, 60).to_csv(index=False)
    forced = {"forced": [{"column": "x"}, {"path": [["x", "= v37"]]}], "prune": "error"}
    whole = trained(table, algorithm=algorithm, tree=forced)
    monkeypatch.setattr(splitter, "FRAGMENTS_AT_ONCE", 10)
    batched = trained(table, algorithm=algorithm, tree=forced)
    assert (text_of(batched), batched.fit.grown.tree.stop.tolist()) == (
        text_of(whole),
        whole.fit.grown.tree.stop.tolist(),
    )


def test_dask_with_one_thread_without_workers_and_without_gainly(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_WAIT_SECONDS", 2)
    result = sample_run("weather")

    def sweep(address):
        return studies.sweep(result, "max_depth", [1, 2], 2, Workers(scheduler=address)).points

    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
        "scheduler_port": 0,
    }
    with distributed.LocalCluster(**options) as own, distributed.Client(own) as client:
        assert sweep(own.scheduler_address).equals(sweep(None))
        assert list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == [4]
        client.run(exec, "import sys; sys.modules['gainly'] = None", {})
        with pytest.raises(GainlyError, match=r"is not installed at tcp://127\.0\.0\.1"):
            sweep(own.scheduler_address)
        own.scale(0)
        own.sync(own._correct_state)
        with pytest.raises(GainlyError, match="has no workers"):
            sweep(own.scheduler_address)
