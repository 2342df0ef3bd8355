"""The whole loop on one screen, with its panels linked."""

import re

from driving import centre
from playwright.sync_api import expect
from public import DATA


def is_in_window(locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= 768 and box["x"] + box["width"] <= 1366


def test_an_edge_changes_the_tree_the_accuracy_and_the_matrix_without_scrolling(visit):
    visitor = visit("?sample=adult")
    page, before = visitor.page, visitor.matrix()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    assert all(is_in_window(page.locator(part)) for part in (".viewer", ".bins", ".matrix"))
    assert is_in_window(page.get_by_role("combobox", name="Test on"))
    expect(page.locator('.card[data-detail^="12,232 rows"]')).not_to_have_class(re.compile("folded"))
    page.evaluate("""() => {
        const animate = Element.prototype.animate;
        Element.prototype.animate = function (...given) {
            window.glided ||= this.matches(".card");
            return animate.apply(this, given);
        };
    }""")
    x, y = centre(page.locator(".edge .grip").first)
    visitor.drag((x, y), (x - 20, y))
    assert float(visitor.metric("Test accuracy").inner_text()[:-1]) > 83.2
    assert visitor.matrix()[3] > before[3]
    expect(page.locator(".card.changed").first).to_be_visible()
    visitor.choose("Algorithm", "ID3")
    assert page.evaluate("window.glided")


def test_a_split_a_column_a_cell_and_a_region_mark_one_another(visit):
    visitor = visit()
    page, marked = visitor.page, visitor.page.locator(".card.marked .name")
    visitor.card("bill_length_mm").click()
    expect(page.get_by_role("combobox", name="Column")).to_have_value("bill_length_mm")
    expect(page.locator(".matrix td.filled")).to_have_count(3)
    visitor.choose("Column", "island")
    expect(marked).to_have_text(["island?", "island?"])
    page.locator(".matrix td").nth(8).click()
    expect(marked).to_have_text(["Gentoo"])
    visitor.click("Map")
    expect(page.locator(".region.marked")).to_have_count(1)
    expect(page.get_by_text("The tree also tests “bill_length_mm”")).to_be_visible()
    page.locator(".region.marked").click()
    expect(page.locator(".card.selected .name")).to_have_text("Gentoo")
    expect(page.locator(".map .selection")).to_have_count(1)
    visitor.click("Node")
    expect(page.locator(".katex").first).to_be_visible()
    page.locator(".matrix td").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator('.matrix td[aria-selected="true"]')).to_have_count(1)


def test_an_upload_on_any_page_asks_for_the_target_and_lands_on_its_tree(visit):
    visitor = visit("compare")
    visitor.upload("Your table", DATA / "titanic-train.csv")
    visitor.choose("Which column should the tree predict?", "Survived")
    expect(visitor.page.locator(".card").first).to_have_attribute("data-name", "Sex?")
    expect(visitor.page.get_by_text("Which column")).to_have_count(0)
    assert is_in_window(visitor.page.locator(".matrix"))


def test_views_of_the_tree(visit):
    visitor = visit("?sample=watermelon")
    page, cards = visitor.page, visitor.page.locator(".card")
    visitor.view("Unfold everything")
    expect(cards).to_have_count(13)
    visitor.view("Show empty branches")
    expect(cards).to_have_count(14)
    visitor.view("Merge leaves")
    expect(cards).to_have_count(13)
    visitor.view("Show each split's distribution")
    expect(page.locator(".card .distribution")).to_have_count(5)
    visitor.view("Left to right")
    expect(page.locator(".tree")).to_have_attribute("data-direction", "sideways")
    visitor.view("Outline")
    expect(page.locator(".tree")).to_be_hidden()
    page.get_by_role("treeitem").nth(1).click()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("清晰")


def test_presenting_fills_the_screen_in_large_type(visit):
    visitor = visit("?sample=adult")
    visitor.click("Present")
    expect(visitor.page.locator(":fullscreen .st-key-headline")).to_contain_text("83.2%")
    tree = visitor.idle().page.locator(".tree")
    assert tree.evaluate("svg => svg.getScreenCTM().a") >= 1.5
    assert tree.bounding_box()["width"] >= 1366 - 2 * 20  # all but the page's margins


def test_pmml_is_written_when_it_is_asked_for(visit):
    assert b"<TreeModel" in visit("?sample=weather").export("PMML", "who predicts")
