"""What a host sets in the environment."""

import os
import re

from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

MEGABYTE = 1_000_000


def host_number(name: str, default: float) -> float:
    """Read a number of 0 or more from the environment variable `name`. If it is unset, give the default."""
    text = os.environ.get(name)
    if text is None:
        return default
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        raise GainlyError(msg("The server's setting {names} must be a number.", names=name))
    return float(text)
