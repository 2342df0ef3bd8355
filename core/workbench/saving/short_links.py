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
_CODE_LENGTH = 8
_links: dict[str, dict[str, str]] = {}  # by code, from the one that was asked for longest ago
_lock = threading.Lock()


def short_code(parameters: Mapping[str, str]) -> str:
    """Register the parameters of a link, and give its code. The same link always gets the same code.

    If the server has several processes, the link is also written to the folder that they share.
    """
    digest = hashlib.sha256(ascii(sorted(parameters.items())).encode()).digest()
    code = base64.b32encode(digest).decode()[:_CODE_LENGTH].lower()
    with _lock:
        if code not in _links and (folder := shared_folder("links")):
            files.write_whole(folder / code, json.dumps(dict(parameters)).encode())
        _links[code] = _links.pop(code, dict(parameters))  # This moves it to the end.
        if len(_links) > _MOST_LINKS:
            oldest = next(iter(_links))
            del _links[oldest]
            if folder := shared_folder("links"):
                (folder / oldest).unlink(missing_ok=True)
    return code


def parameters_of_code(code: str) -> dict[str, str] | None:
    """Give the parameters of the link with this short code, or None if it is unknown or has expired."""
    code = code.strip().lower()
    folder = shared_folder("links")
    if folder and re.fullmatch(f"[a-z2-7]{{{_CODE_LENGTH}}}", code):
        with suppress(OSError):
            return dict(json.loads((folder / code).read_bytes()))
    return _links.get(code)
