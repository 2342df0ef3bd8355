"""Imports run one way, as docs/architecture.md says."""

import re

from public import ROOT

ORDER = [
    "cli",
    "warmup",
    "estimator",
    "model",
    "workbench",
    "exporting",
    "showing",
    "scoring",
    "predicting",
    "fitting",
    "model_file",
    "learned",
    "learning",
    "preparing",
    "reading",
    "kernels",
    "recipe",
    "files",
    "information",
    "memo",
    "progress",
    "numbers",
    "limits",
    "errors",
    "arrays",
]


def test_core_imports_only_from_below():
    upward = []
    for path in set((ROOT / "core").rglob("*.py")) - {ROOT / "core" / "__init__.py"}:
        own, text = path.relative_to(ROOT / "core").parts[0].removesuffix(".py"), path.read_text("utf-8")
        imported = re.findall(r"from gainly\.core\.(\w+)", text)
        imported += re.findall(r"\w+", " ".join(re.findall(r"from gainly\.core import (.*)", text)))
        upward += [(path.name, name) for name in imported if ORDER.index(name) < ORDER.index(own)]
        assert "gainly.pages" not in text
    assert upward == []
