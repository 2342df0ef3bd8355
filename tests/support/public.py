"""Places and shorthands that go through Gainly's public surface alone."""

import json
import os
import shutil
import subprocess
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from click.testing import CliRunner

from gainly.core import Model

ROOT = Path(__file__).parents[2]
DATA, FIXTURES = ROOT / "data", ROOT / "tests" / "fixtures"
CASES, SHARED = FIXTURES / "cases", ROOT.parent / "shared"
FORMAT_1 = FIXTURES / "format-1"
RELEASED_LINKS = {
    name: link
    for path in FIXTURES.glob("*/links.json")
    for name, link in json.loads(path.read_text("utf-8")).items()
}


def require(present, reason):
    """Skip without something that users need not have. .ci/run sets the variable that makes it a failure."""
    if not present:
        (pytest.fail if os.environ.get("GAINLY_TESTS_NEED_ALL") else pytest.skip)(reason)


def installed(program):
    require(shutil.which(program), f"{program} is not installed.")
    return shutil.which(program)


def shared(name):
    require((SHARED / name).exists(), f"The reference file shared/{name} is not beside the checkout.")
    return SHARED / name


def gainly(*arguments, code=0):
    """Run the installed `gainly` command."""
    command = entry_points(group="console_scripts")["gainly"].load()
    result = CliRunner().invoke(command, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def summary(*arguments):
    return json.loads(gainly("train", *arguments, "--json").stdout)


def built_wheel(folder):
    """From a copy, so that nothing left over in the checkout gets in."""
    leftovers = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "build", "*.egg-info")
    shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    subprocess.run(["uv", "build", "--wheel", "source", "--out-dir", "dist"], cwd=folder, check=True)
    shutil.rmtree(folder / "source")
    return next(folder.glob("dist/*.whl"))


def saved(model):
    """The model's file."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.json")
        return path.read_bytes()


def saved_nodes(model):
    return json.loads(saved(model))["nodes"]


def n_leaves(model):
    return sum("children" not in node for node in saved_nodes(model))


def reloaded(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.json")
        return Model.load(path)
