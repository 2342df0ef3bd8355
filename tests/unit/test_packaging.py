"""The wheel holds every source and data file, and no tests."""

import re
import shutil
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

from public import ROOT, built_wheel, require


def test_the_wheel(tmp_path):
    require(shutil.which("uv"), "uv is not installed.")
    wheel = built_wheel(tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    files = [
        path for folder in ("core", "pages", "data", ".streamlit") for path in (ROOT / folder).rglob("*")
    ]
    sources = {
        path.relative_to(ROOT).as_posix()
        for path in files
        if path.is_file() and "__pycache__" not in path.parts
    }
    expected = {f"gainly/{name}" for name in (*sources, "app.py", "__init__.py", "py.typed")}
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert [name for name in names if name.endswith("licenses/LICENSE")]


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w-]+", entry)[0] for entry in project["dependencies"]}
    text = "".join(
        path.read_text("utf-8")
        for pattern in ("app.py", "core/**/*.py", "pages/**/*.py")
        for path in ROOT.glob(pattern)
    )
    imported = set(re.findall(r"(?m)^ *(?:from (?=\S+ import )|import (?=\S+(?: as \w+)?$))(\w+)", text))
    optional, homes = {"gainly", "distributed", "sklearn"}, packages_distributions()
    assert [
        name
        for name in imported - optional - sys.stdlib_module_names
        if not declared & {home.lower().replace("_", "-") for home in homes[name]}
    ] == []


def test_ci_pins_every_dependency_and_names_no_index():
    pinned = (ROOT / ".ci" / "constraints.txt").read_text("utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    declared = [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]]
    assert [
        name for name in (re.match(r"[\w-]+", entry)[0] for entry in declared) if f"\n{name}==" not in pinned
    ] == []
    assert "://" not in pinned
