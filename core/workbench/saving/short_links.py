"""Short codes for long links, to type in from a projector. They last until the server restarts."""

import base64
import hashlib
import json
import re
import threading
from collections.abc import Mapping
from contextlib import suppress

from gainly.core.host.siblings import shared_folder
from gainly.core.support import files

_MOST_LINKS = 2_000
_links: dict[str, dict[str, str]] = {}
_lock = threading.Lock()


def short_code(parameters: Mapping[str, str]) -> str:
    code = (
        base64.b32encode(hashlib.sha256(ascii(sorted(parameters.items())).encode()).digest())
        .decode()[:8]
        .lower()
    )
    with _lock:
        if code not in _links and (folder := shared_folder("links")):
            files.write_whole(folder / code, json.dumps(dict(parameters)).encode())
        _links[code] = _links.pop(code, dict(parameters))
        if len(_links) > _MOST_LINKS:
            del _links[oldest := next(iter(_links))]
            if folder := shared_folder("links"):
                (folder / oldest).unlink(missing_ok=True)
    return code


def expanded(code: str) -> dict[str, str] | None:
    code = code.strip().lower()
    folder = shared_folder("links")
    if folder and re.fullmatch("[a-z2-7]{8}", code):
        with suppress(OSError):
            return dict(json.loads((folder / code).read_bytes()))
    return _links.get(code)
