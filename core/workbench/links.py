"""A sample's whole state as the parameters of an address."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field

from gainly.core import files, limits
from gainly.core.errors import GainlyError, listed, quoted
from gainly.core.recipe import NodePath, Part, Recipe
from gainly.core.scoring.run import Setup
from gainly.core.workbench.samples import SAMPLES, Sample


class Shared(Part):
    """What differs from the sample as it opens."""

    recipe: Recipe | None = None
    without_test: bool = False
    node: NodePath = ()
    pins: dict[str, Recipe] = Field(default={}, max_length=limits.PINS.most)

    def setup(self, sample: Sample, recipe: Recipe | None = None) -> Setup:
        usual = sample.setup
        test = None if self.without_test else usual.test
        return replace(usual, recipe=recipe or self.recipe or usual.recipe, test=test)


def to_parameters(sample: Sample, shared: Shared) -> dict[str, str]:
    document = {key: value for key, value in shared.as_dict().items() if value}
    if not document:
        return {"sample": sample.key}
    packed = zlib.compress(json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode())
    state = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    limits.LINK_CHARACTERS.check(len(state), "The link")
    return {"sample": sample.key, "state": state}


def _unpacked(state: str) -> bytes:
    limits.LINK_CHARACTERS.check(len(state), "The link")
    unpacker = zlib.decompressobj()
    damaged = GainlyError("The link is cut off or damaged. Copy the whole address again.")
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(state + "=="), limits.RECIPE_BYTES.most + 1)
    except (ValueError, zlib.error) as error:
        raise damaged from error
    limits.RECIPE_BYTES.check(len(content), "The unpacked link")
    if not unpacker.eof:
        raise damaged
    return content


def from_parameters(parameters: Mapping[str, str]) -> tuple[Sample, Shared]:
    key = parameters["sample"]
    if key not in SAMPLES:
        raise GainlyError(f"The link names the sample {quoted(key)}. There are {listed(SAMPLES, 12)}.")
    if "state" not in parameters:
        return SAMPLES[key], Shared()
    document = files.parse_json(_unpacked(parameters["state"]), limits.RECIPE_BYTES, "link")
    return SAMPLES[key], files.validated(Shared, document, "link")
