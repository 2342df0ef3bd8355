"""The wheel holds every source and data file, and no tests."""

import re
import shutil
import tomllib
import zipfile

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


def test_ci_pins_every_dependency_and_names_no_index():
    pinned = (ROOT / ".ci" / "constraints.txt").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    declared = [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]]
    assert [
        name for name in (re.match(r"[\w-]+", entry)[0] for entry in declared) if f"\n{name}==" not in pinned
    ] == []
    assert "://" not in pinned
