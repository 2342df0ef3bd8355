"""Short codes for long links, to type in from a projector. They last until the server restarts."""

import base64
import hashlib
import threading
from collections.abc import Mapping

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
        _links[code] = _links.pop(code, dict(parameters))
        if len(_links) > _MOST_LINKS:
            del _links[next(iter(_links))]
    return code


def expanded(code: str) -> dict[str, str] | None:
    return _links.get(code.strip().lower())
