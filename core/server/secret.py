"""The secret by which stored work belongs to one browser."""

import os
import re
import secrets
from collections.abc import Mapping

COOKIE = "gainly_secret"
# A frame on another site cannot see that one. Under the same name, its cookie might replace it.
FRAMED_COOKIE = "gainly_framed_secret"


def is_storage_on() -> bool:
    return os.environ.get("GAINLY_STORAGE") != "off"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def secret_in(cookies: Mapping[str, str]) -> str | None:
    found = (cookies.get(name) for name in (COOKIE, FRAMED_COOKIE))
    return next(
        (text for text in found if isinstance(text, str) and re.fullmatch(r"[\w-]{43}", text, re.ASCII)), None
    )
