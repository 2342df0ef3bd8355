"""Nothing is under 12 pixels, no text overlaps, and our components suit screen readers."""

import re
import string

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from public import ROOT

from gainly.core.workbench.opening.samples import SAMPLES

pytestmark = pytest.mark.long

LETTERING = (ROOT / "tests/support/lettering.js").read_text("utf-8")
ROUTES = ("data", "prepare", "tree", "evaluate", "compare", "predict")


def faults(visitor):
    visitor.idle().page.wait_for_timeout(300)  # Cards glide to their places.
    found = visitor.page.evaluate(LETTERING)
    assert found["lines"] > 12
    return found["faults"]


@pytest.mark.longest
@pytest.mark.parametrize("width", [1366, 390, 1920])
def test_every_sample(visit, width):
    visitor, found = visit("?sample=mnist", width=width), {}
    for key, sample in SAMPLES.items():
        visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
        visitor.page.wait_for_timeout(150)  # Scrolling shuts a menu.
        visitor.page.get_by_role("combobox", name="Table").fill(str(sample.title))
        visitor.page.get_by_role("option", name=str(sample.title), exact=True).click()
        expect(visitor.page).to_have_url(re.compile(f"sample={key}$"))
        found[key] = faults(visitor)
        expect(visitor.page.locator(".item" if width == 390 else ".card").first).to_be_in_viewport()
        visitor.click("Map")
        found[key] += visitor.page.evaluate(LETTERING)["faults"]
    assert found == {key: [] for key in SAMPLES}


@pytest.mark.parametrize(
    ("width", "theme"),
    [
        (390, "dark"),
        pytest.param(1366, "light", marks=pytest.mark.longest),
        pytest.param(1920, "dark", marks=pytest.mark.longest),
    ],
)
def test_every_page(visit, width, theme):
    visitor = visit("?sample=adult", width=width, theme=theme)
    assert {route: faults(visitor.open(f"{route}?sample=adult")) for route in ROUTES} == {
        route: [] for route in ROUTES
    }


def test_the_check_sees_small_and_overlapping_text(visit):
    visitor = visit()
    visitor.page.add_style_tag(
        content='[data-testid="stMetricValue"] { font-size: 9px !important; margin-top: -16px; }'
    )
    found = " ".join(faults(visitor))
    assert "type of 9 pixels" in found
    assert "Test accuracy overlaps" in found


def test_the_tags_of_close_edges_stay_apart(visit):
    visitor = visit("?sample=adult")
    visitor.choose("Bins", "MDL")
    assert visitor.page.locator(".edge:not(.crowded)").count() > 10
    assert faults(visitor) == []


def test_a_matrix_of_26_classes(visit, tmp_path):
    rows = (
        f"{position % 26 + position % 3},{string.ascii_uppercase[25 - position % 26]}"
        for position in range(2600)
    )
    (tmp_path / "letters.csv").write_text("x,letter\n" + "\n".join(rows))
    visitor = visit()
    visitor.upload("Your table", tmp_path / "letters.csv")
    visitor.click("That one is right")
    for page in ("Explore", "Evaluate"):
        visitor.go(page)
        expect(visitor.page.locator(".matrix tbody th")).to_have_text(list(string.ascii_uppercase))
        assert faults(visitor) == []
    assert sum(visitor.matrix()) == 780
    hit, error = (
        visitor.page.locator(f"td.{kind}").first.evaluate("td => getComputedStyle(td).backgroundColor")
        for kind in ("hit", "error")
    )
    assert hit != error


@pytest.mark.parametrize(("width", "theme"), [(1366, "light"), (1366, "dark"), (390, "light")])
def test_axe_finds_no_serious_fault_in_our_components(visit, width, theme):
    visitor, found = visit("?sample=adult", width=width, theme=theme), []
    for step in (
        lambda: visitor.click("View"),
        lambda: visitor.choose("Column", "education"),
        lambda: visitor.click("Map"),
    ):
        step()
        report = Axe().run(visitor.page, '[data-testid="stBidiComponentIsolated"]', {}).response
        assert len(report["passes"]) > 10
        found += [
            (rule["id"], rule["nodes"][0]["html"])
            for rule in report["violations"]
            if rule["impact"] in ("serious", "critical")
        ]
    assert found == []
