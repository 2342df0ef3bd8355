"""A container's limits, the server's log, and streams that are not UTF-8."""

import os
import subprocess
import sys

import pytest
from helpers import source
from public import DATA

from gainly.core.host.machine import memory_bytes
from gainly.core.server.autosave import Autosave
from gainly.core.server.storage import Storage
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.workspace import Workspace


@pytest.mark.parametrize(
    ("group", "limits"),
    [
        ("0::/", {"memory.max": "500000000"}),
        ("0::/pods/app", {"pods/app/memory.max": "max", "pods/memory.max": "500000000"}),
        ("9:memory:/docker/1f", {"memory/memory.limit_in_bytes": "500000000"}),
    ],
)
def test_the_memory_of_a_container(tmp_path, group, limits):
    machine = memory_bytes(tmp_path)
    for name, text in {
        "proc/self/cgroup": group,
        **{f"sys/fs/cgroup/{k}": v for k, v in limits.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_bytes(tmp_path) == 500_000_000 < machine


def test_a_failure_of_storage_is_one_line_without_the_visitors_words(tmp_path, caplog):
    (tmp_path / "a file").touch()
    workspace, stored = Workspace(NO_CACHE), Autosave(Storage(tmp_path / "a file").of_visitor("s"))
    open_table(workspace, source("salary,private\n1,a\n2,b\n"))
    workspace.apply_pending()
    stored.save(workspace)
    (line,) = caplog.messages
    assert line.startswith("Storing work failed: FileExistsError EEXIST at ")
    assert [word for word in ("\n", "private", "table.csv", tmp_path.name) if word in line] == []


@pytest.mark.slow
def test_piped_errors_are_utf_8_whatever_the_code_page():
    code = "from gainly.core.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "train", DATA / "loan.csv", "--target", "纹理"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert "“纹理”" in done.stderr.decode()
