"""Installed outside the checkout, Gainly still serves the app with its samples, scripts and settings."""

import shutil
import subprocess
import sys

import pytest
from driving import Visitor, serving
from playwright.sync_api import expect
from public import DATA, built_wheel, require

PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"


@pytest.mark.longest
def test_a_wheel_in_an_empty_environment(server, tmp_path):
    require(shutil.which("uv"), "uv is not installed.")
    subprocess.run(["uv", "venv", "--no-project", "environment"], cwd=tmp_path, check=True)
    install = ["uv", "pip", "install", "--python", "environment", built_wheel(tmp_path)]
    subprocess.run(install, cwd=tmp_path, check=True)
    with serving([shutil.which("gainly", path=tmp_path / "environment" / PROGRAMS)], cwd=tmp_path) as (
        address,
        _,
    ):
        visitor = Visitor(server[0], address)
        visitor.open("?sample=cars")
        visitor.upload("Your table", DATA / "titanic-train.csv")
        expect(visitor.page.get_by_text("still compiling its search")).to_be_visible()
        expect(visitor.page.locator(".card").first).to_be_visible()

        waiting = Visitor(server[0], address)
        waiting.page.goto(f"{address}/tree?sample=adult")
        notice = waiting.page.get_by_text("First start: compiling")
        expect(notice.or_(waiting.metric("Test accuracy")).first).to_be_visible(timeout=90_000)
        expect(waiting.metric("Test accuracy")).to_have_text("83.2%", timeout=180_000)

        visitor.page.get_by_text("Search for the better tree").click(timeout=180_000)
        expect(visitor.page.get_by_role("combobox", name="Algorithm")).to_have_value("Compact")
        visitor.page.close()
        visitor = waiting
        expect(visitor.card("capitalGain")).to_be_visible()
        assert [url for url in visitor.requests if not url.startswith((address, "data:", "blob:"))] == []
        expect(visitor.page.get_by_text("Deploy")).to_have_count(0)
        visitor.page.close()
