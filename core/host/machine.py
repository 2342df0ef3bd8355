"""The cores and the memory that this process may use. In a container, they are the container's."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil


def _cgroup_settings(name: str, controller: str, root: Path) -> Iterator[str]:
    """Yield a setting of this process's control group on Linux, and of each group above it.

    Version 1 of control groups has a folder for each controller, and version 2 has none.
    """
    groups = {PurePosixPath("/")}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = PurePosixPath(line.split(":", 2)[-1])
            groups |= {group, *group.parents}
    for group in groups:
        folder = root / "sys/fs/cgroup" / controller / str(group).lstrip("/")
        with suppress(OSError):
            yield (folder / name).read_text().strip()


def memory_bytes(root: Path = Path("/")) -> int:
    """The memory that this process may use: the machine's, or the lowest limit of its control groups."""
    settings = [
        *_cgroup_settings("memory.max", "", root),  # version 2
        *_cgroup_settings("memory.limit_in_bytes", "memory", root),  # version 1
    ]
    limits = [int(text) for text in settings if text.isdigit()]
    return min([int(psutil.virtual_memory().total), *limits])


@cache
def n_cores() -> int:
    import joblib  # It reads the CPU quota and the affinity.

    return int(joblib.cpu_count())
