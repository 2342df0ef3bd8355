"""The secret by which stored work belongs to one browser."""

import os
import re
import secrets
from collections.abc import Mapping

COOKIE = "gainly_secret"
# A frame on another site cannot see `COOKIE`, so it gets its own. Under the same name, it might replace that.
FRAMED_COOKIE = "gainly_framed_secret"
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)  # what `new_secret` gives


def is_storage_on() -> bool:
    return os.environ.get("GAINLY_STORAGE") != "off"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def secret_in(cookies: Mapping[str, str]) -> str | None:
    """The browser's secret, or None if neither of its cookies holds a well-formed one."""
    for name in (COOKIE, FRAMED_COOKIE):
        text = cookies.get(name)
        if isinstance(text, str) and _SECRET.fullmatch(text):
            return text
    return None
