"""The secret by which stored work belongs to one browser."""

import os
import re
import secrets

COOKIE = "gainly_secret"


def is_storage_on() -> bool:
    return os.environ.get("GAINLY_STORAGE") != "off"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def is_secret(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[\w-]{43}", text, re.ASCII))
