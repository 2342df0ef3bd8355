"""A JSON object as one parameter of an address: compressed by zlib, in base64 without its padding."""

import base64
import json
import zlib
from typing import Any

from gainly.core.i18n.messages import msg
from gainly.core.support import limits
from gainly.core.support.documents import parse_json
from gainly.core.support.errors import GainlyError

INVALID_LINK = msg("The link is not valid.")


def packed(document: dict[str, Any]) -> str:
    """Write an object as a parameter. One that is too long for an address raises a GainlyError."""
    compressed = zlib.compress(json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode())
    text = base64.urlsafe_b64encode(compressed).decode().rstrip("=")
    limits.LINK_CHARACTERS.check(len(text))
    return text


def unpacked(text: str) -> dict[str, Any]:
    """Read the object that `packed` wrote. A parameter that is cut off or damaged raises a GainlyError."""
    limits.LINK_CHARACTERS.check(len(text))
    unpacker = zlib.decompressobj()
    damaged = GainlyError(msg("The link is cut off or damaged. Copy the whole address again."))
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(text + "=="), limits.RECIPE_BYTES.most + 1)
    except (ValueError, zlib.error) as error:
        raise damaged from error
    limits.RECIPE_BYTES.check(len(content))
    if not unpacker.eof:
        raise damaged
    return parse_json(content, limits.RECIPE_BYTES)
