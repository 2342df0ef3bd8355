"""What a host sets in the environment."""

import os
import re

from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

MEGABYTE = 1_000_000


def host_number(name: str, usual: float) -> float:
    if (text := os.environ.get(name)) is None:
        return usual
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        raise GainlyError(msg("The server's setting {names} must be a number.", names=name))
    return float(text)
