"""Selecting, folding, forcing and pruning in the drawn tree."""

import csv

import pytest
from driving import centre
from playwright.sync_api import expect
from public import CASES


def test_select_fold_and_force(visit):
    visitor = visit("tree?sample=weather")
    page, cards = visitor.page, visitor.page.locator(".card")
    visitor.card("humidity").click()
    expect(page.get_by_text("“humidity” has the highest gain, 0.9710.")).to_be_visible()
    visitor.card("windy").locator(".handle").click()
    expect(cards).to_have_count(6)
    visitor.card("windy").locator(".handle").click()
    expect(cards).to_have_count(8)
    visitor.click("View")
    page.get_by_label("Zoom out").click()
    zoomed = visitor.idle().card("outlook").locator(".face").bounding_box()["width"]
    visitor.click("Force a split")
    visitor.choose("Split on", "temperature")
    visitor.click("Split here")
    expect(page.locator(".card.forced.selected.changed")).to_contain_text("temperature")
    expect(visitor.metric("Leaves")).to_have_text("7")
    assert visitor.card("outlook").locator(".face").bounding_box()["width"] == pytest.approx(zoomed, abs=0.5)
    page.reload()
    expect(page.locator(".card.forced.selected")).to_contain_text("temperature")


def test_the_picture_has_a_preview_and_a_title_that_can_be_edited(visit):
    visitor = visit("?sample=penguins")
    visitor.open_export("For a slide")
    preview = visitor.page.locator(".st-key-picture-preview img")
    before = preview.get_attribute("src")
    visitor.type("Title", "Three kinds of penguin")
    visitor.click("Also count the test rows")
    expect(preview).not_to_have_attribute("src", before)
    picture = visitor.download("SVG").decode()
    assert all(words in picture for words in ("Three kinds of penguin", "103 held-out rows"))


def test_selecting_and_folding_from_left_to_right(visit):
    visitor = visit("tree?sample=weather")
    visitor.view("Left to right")
    page = visitor.page
    page.keyboard.press("Escape")
    page.locator(".card .condition", has_text="sunny").click()
    expect(page.get_by_text("“humidity” has the highest gain")).to_be_visible()
    page.locator(".card .column", has_text="windy").first.click()
    expect(page.get_by_text("“windy” has the highest gain")).to_be_visible()
    visitor.idle().card("sunny").locator(".handle").click()
    expect(page.locator(".card.folded")).to_contain_text("+ 2 leaves")


@pytest.mark.long
def test_on_a_phone_the_touched_edge_stays_in_place_and_a_page_closes_the_sidebar(visit):
    visitor = visit("?sample=adult", width=390)
    page = visitor.page
    edge, viewer = page.locator(".edge").first, page.locator(".viewer")
    edge.scroll_into_view_if_needed()
    visitor.idle()
    (x, y), height = centre(edge), viewer.bounding_box()["height"]
    visitor.drag((x, y), (x + 60, y))
    assert abs(visitor.idle().page.locator(".viewer").bounding_box()["height"] - height) > 10
    assert centre(edge)[1] == pytest.approx(y, abs=2)
    page.get_by_test_id("stExpandSidebarButton").click()
    link = page.get_by_test_id("stSidebarNavLink").filter(has_text="Tree")
    link.click()
    expect(link).not_to_be_in_viewport()


def test_keyboard_and_steps(visit):
    visitor = visit("tree?sample=weather")
    page, cards = visitor.page, visitor.page.locator(".card")
    page.locator(".stage").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".card.selected")).to_contain_text("sunny")
    visitor.idle().page.keyboard.press("f")
    expect(cards).to_have_count(3)
    visitor.idle().page.keyboard.press("Escape")
    expect(cards).to_have_count(8)
    visitor.click("Step by step")
    expect(cards).to_have_count(1)
    visitor.click("Play")
    expect(cards).to_have_count(8)
    visitor.idle().click("Back")
    expect(cards).to_have_count(6)


@pytest.mark.longest
def test_the_books_pruning_example_by_mouse_alone(visit):
    visitor = visit("tree?sample=watermelon")
    accuracy = visitor.metric("Validation accuracy")
    visitor.click("More settings")
    visitor.choose("Validation rows", "Picked by hand")
    for row in (4, 5, 8, 9, 11, 12, 13):
        visitor.page.get_by_test_id("stButtonGroup").get_by_text(str(row), exact=True).click()
        visitor.idle()
    visitor.click("Force a split")
    visitor.choose("Split on", "脐部")
    visitor.click("Split here")
    expect(accuracy).to_have_text("42.9%")
    visitor.click("Stop early")
    expect(accuracy).to_have_text("71.4%")
    expect(visitor.metric("Leaves")).to_have_text("3")
    visitor.click("Stop early")
    visitor.choose("Pruning", "Reduced-error")
    expect(accuracy).to_have_text("71.4%")
    expect(visitor.metric("Leaves")).to_have_text("7")
    visitor.click("Show pruned branches")
    visitor.view("Show empty branches")
    visitor.view("Unfold everything")
    expect(visitor.page.locator(".card.pruned")).to_have_count(6)
    expect(visitor.card("leaf 5, split 4")).to_be_visible()


@pytest.mark.longest
def test_labels_read_character_for_character(visit):
    table = CASES / "special-characters" / "train.csv"
    (name, _), *rows = csv.reader(table.read_text("utf-8").splitlines())
    visitor = visit()
    visitor.upload("Your table", table)
    visitor.choose("Algorithm", "ID3")
    visitor.go("Tree")
    visitor.view("Unfold everything")
    page = visitor.page
    assert page.locator(".card .condition").all_text_contents() == [value for value, _ in rows[:8]]
    assert page.locator(".card .name").all_text_contents() == [name + "?", *(label for _, label in rows[:8])]
    visitor.go("Evaluate")
    assert set(page.locator(".matrix tbody th").all_text_contents()) == {label for _, label in rows}
    visitor.go("Predict")
    for value, label in rows[:3]:
        page.get_by_role("combobox", name=name, exact=True).click()
        page.get_by_role("option", name=value, exact=True).click()
        expect(page.get_by_test_id("stHeading")).to_have_text(f"Prediction: {label}")


def test_the_view_menu_works_by_keyboard(visit):
    page = visit("tree?sample=weather").page
    menu = page.locator(".viewer details")
    menu.locator("summary").press("Enter")
    expect(menu).to_have_attribute("open", "")
    page.keyboard.press("Tab")
    expect(menu.locator(".menu :focus")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(menu.locator("summary")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Present").focus()
    expect(menu).not_to_have_attribute("open", "")
