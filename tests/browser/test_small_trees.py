"""Compact trees, their segments, the choice of a size, and costs, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from driving import centre
from playwright.sync_api import expect
from public import DATA, ROOT

LETTERING = (ROOT / "tests/support/lettering.js").read_text("utf-8")


def click_point(visitor, trace, point):
    marker = visitor.page.locator(".scatterlayer .trace").nth(trace).locator(".point").nth(point)
    marker.scroll_into_view_if_needed()
    visitor.page.mouse.move(*centre(marker), steps=3)
    visitor.page.wait_for_timeout(200)
    visitor.page.mouse.click(*centre(marker))
    visitor.idle()


@pytest.mark.longest
def test_from_an_upload_to_segments_and_sql(visit):
    visitor = visit()
    page = visitor.page
    visitor.upload("Your table", DATA / "titanic-train.csv")
    visitor.choose("Which column should the tree predict?", "Survived")
    expect(page.get_by_role("combobox", name="Algorithm")).to_have_value("Compact")
    for _ in range(8):
        page.get_by_role("slider", name="Leaves").press("ArrowLeft")
    expect(visitor.metric("Leaves")).to_have_text("4")
    visitor.go("Tree")
    expect(page.get_by_text("Without this split, the tree's log loss")).to_be_visible()
    visitor.click("As segments")
    counts = page.locator(".segments tbody td:nth-child(3)")
    page.locator(".segments th").get_by_text("Rows", exact=True).click()
    sizes = list(map(int, counts.all_inner_texts()))
    assert (sum(sizes), sizes) == (623, sorted(sizes, reverse=True))
    assert page.evaluate(LETTERING)["faults"] == []
    violations = Axe().run(page, '[data-testid="stBidiComponentIsolated"]', {}).response["violations"]
    assert [rule["id"] for rule in violations if rule["impact"] in ("serious", "critical")] == []
    page.locator(".segments td button").first.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"all {sizes[0]} rows")
    page.keyboard.press("Escape")
    visitor.idle().open_export("who predicts")
    visitor.click("SQL")
    page.get_by_role("textbox", name="Table").fill("people")
    assert visitor.download("Download the query").endswith(b'FROM "people" AS data;\n')


@pytest.mark.longest
def test_a_click_adopts_a_size(visit):
    visitor = visit("compare?sample=cars")
    visitor.click("Tree size")
    visitor.click("Other things to try, and the figures")
    visitor.choose("What to try", "The pruning sequence")
    visitor.click("Find the best size")
    click_point(visitor, 0, 2)
    visitor.click("Adopt")
    expect(visitor.metric("Leaves")).to_have_text("3")
    visitor.choose("What to try", "Every algorithm")
    visitor.click("Find the best size")
    expect(visitor.page.get_by_text("The star marks")).to_be_visible(timeout=90_000)
    click_point(visitor, 1, 1)
    visitor.click("Adopt")
    expect(visitor.metric("Leaves")).to_have_text("4")
    expect(visitor.page.get_by_role("combobox", name="Algorithm")).to_have_value("Compact")


@pytest.mark.longest
def test_a_threshold_flips_leaves_and_a_cost_is_typed(visit):
    visitor = visit("?sample=titanic")
    page, before = visitor.page, visitor.matrix()
    visitor.click("Costs")
    for _ in range(20):
        page.get_by_role("slider", name="Probability threshold").press("ArrowRight")
    expect(visitor.idle().metric("Recall")).to_be_visible()
    expect(page.locator(".card.marked").first).to_be_visible()
    assert visitor.matrix()[3] > before[3]
    visitor.go("Evaluate")
    visitor.click("Costs and threshold")
    box = page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.dblclick(box["x"] + box["width"] - 40, box["y"] + 50, delay=60)
    page.locator(".gdg-input").fill("10")
    page.keyboard.press("Enter")
    matrix = visitor.idle().matrix()
    expect(visitor.metric("Total cost")).to_have_text(str(10 * matrix[1] + matrix[2]))
