"""A sample's whole state as the parameters of an address."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field

from gainly.core import files, limits
from gainly.core.errors import GainlyError, listed, quoted
from gainly.core.progress import Progress, silently
from gainly.core.recipe import NodePath, Part, Recipe
from gainly.core.scoring.comparing import Pin
from gainly.core.scoring.run import Setup, run
from gainly.core.workbench.bench import Bench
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


def _to_parameters(sample: Sample, shared: Shared) -> dict[str, str]:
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


def _from_parameters(parameters: Mapping[str, str]) -> tuple[Sample, Shared]:
    key = parameters["sample"]
    if key not in SAMPLES:
        raise GainlyError(f"The link names the sample {quoted(key)}. There are {listed(SAMPLES, 12)}.")
    if "state" not in parameters:
        return SAMPLES[key], Shared()
    document = files.parse_json(_unpacked(parameters["state"]), limits.RECIPE_BYTES, "link")
    return SAMPLES[key], files.validated(Shared, document, "link")


def link(bench: Bench) -> dict[str, str]:
    """The parameters of an address that restores this state, or that says an upload was open."""
    sample, setup = bench.sample, bench.run.setup
    if sample is None or setup.test not in (None, sample.setup.test):
        return {"upload": "1"}
    shared = Shared(
        recipe=None if setup.recipe == sample.setup.recipe else setup.recipe,
        without_test=setup.test is not sample.setup.test,
        node=bench.selected,
        pins={name: pin.setup.recipe for name, pin in bench.pins.items()},
    )
    return _to_parameters(sample, shared)


def follow(bench: Bench, parameters: Mapping[str, str], progress: Progress = silently) -> None:
    """Restore the state of a link."""
    if "upload" in parameters:
        bench.notices = [
            "This address belonged to uploaded files, which a reload loses, with their recipe and pinned "
            "runs. Upload the table and its recipe file again to carry on."
        ]
    if "sample" not in parameters:
        return
    with bench.trying():
        sample, shared = _from_parameters(parameters)
        bench.run, bench.selected = run(shared.setup(sample), bench.memo, progress), shared.node
        for name, recipe in shared.pins.items():
            bench.pins[name] = Pin.of(name, run(shared.setup(sample, recipe), bench.memo, progress))
