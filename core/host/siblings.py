"""The other processes of a server that was started with --processes."""

import os
from pathlib import Path

_COUNT = "GAINLY_SIBLINGS"
_FOLDER = "GAINLY_SIBLINGS_FOLDER"


def environment_for(count: int, folder: str) -> dict[str, str]:
    """The environment variables that tell each process how many there are, and which folder they share."""
    return {_COUNT: str(count), _FOLDER: folder}


def n_processes() -> int:
    return int(os.environ.get(_COUNT, 1))


def shared_folder(name: str) -> Path | None:
    """A folder that the server's processes share until it stops. With only one process, give None."""
    if _FOLDER not in os.environ:
        return None
    folder = Path(os.environ[_FOLDER], name)
    folder.mkdir(exist_ok=True)
    return folder
