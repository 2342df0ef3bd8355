"""Edges and chips, dragged with the mouse."""

import re

import pytest
from driving import centre
from playwright.sync_api import expect

pytestmark = pytest.mark.long


def test_drag_add_and_remove_an_edge(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "age")
    edges, typed = visitor.page.locator(".edge"), visitor.page.get_by_role("textbox", name="Edges")
    x, y = centre(edges.nth(1).locator(".grip"))
    visitor.drag((x, y), (x - 40, y))
    expect(visitor.metric("Training accuracy")).not_to_have_text("83.3%")
    moved = edges.nth(1).get_attribute("aria-valuenow")
    assert 23 < int(moved) < 33
    expect(typed).to_have_value(f"23, {moved}, 43, 55")
    edges.nth(0).locator(".remove").click()
    expect(typed).to_have_value(f"{moved}, 43, 55")
    visitor.page.mouse.click(x + 250, y)
    expect(edges).to_have_count(4)
    for _ in range(3):
        visitor.click("Undo")
    expect(typed).to_have_value("23, 33, 43, 55")


def test_edges_that_are_typed_without_enter_outlast_a_click_on_the_histogram(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "age")
    typed = visitor.page.get_by_role("textbox", name="Edges")
    x, y = centre(visitor.page.locator(".edge .grip").last)
    typed.fill("20, 30")
    visitor.page.mouse.click(x + 100, y)
    expect(typed).to_have_value(re.compile(r"^20, 30, [67]\d$"))


def test_refused_edges_stay_with_their_column(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "age")
    visitor.type("Edges", "20,300")
    answers = visitor.page.locator(".st-key-refusal button")
    expect(answers).to_have_count(3)
    x, y = centre(visitor.page.locator(".edge .grip").last)
    visitor.page.mouse.click(x + 100, y)
    expect(visitor.idle().page.locator(".edge")).to_have_count(5)
    expect(answers).to_have_count(3)
    visitor.choose("Column", "hoursPerWeek")
    expect(answers).to_have_count(0)
    expect(visitor.page.get_by_role("textbox", name="Edges")).not_to_have_value("20,300")


def test_dragging_a_suggested_edge_fixes_the_edges(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Bins", "Best")
    x, y = centre(visitor.page.locator(".edge .grip").last)
    visitor.drag((x, y), (x + 60, y))
    shown = [float(edge.get_attribute("aria-valuenow")) for edge in visitor.page.locator(".edge").all()]
    assert visitor.recipe()["columns"]["capitalGain"] == {"edges": shown}


def test_drag_a_chip(visit):
    visitor = visit("prepare?sample=titanic")
    visitor.choose("Column", "Sex")
    expect(visitor.metric("Test accuracy")).to_have_text("82.7%")
    chips = visitor.page.locator(".chip")
    visitor.drag(centre(chips.nth(1)), centre(chips.nth(0)))
    expect(visitor.metric("Test accuracy")).not_to_have_text("82.7%")
    visitor.page.get_by_label("Group name").fill("people")
    visitor.page.get_by_label("Group name").press("Enter")
    visitor.idle()
    groups = visitor.recipe()["columns"]["Sex"]["groups"]
    assert groups == {"people": ["male", "female"]}


def edit_cell(visitor, grid, x, y, old, new):
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    visitor.page.mouse.dblclick(box["x"] + x, box["y"] + y, delay=100)
    editor = visitor.page.locator("#portal textarea")
    expect(editor).to_have_value(old)
    editor.fill(new)
    editor.press("Enter")
    visitor.idle()


@pytest.mark.parametrize("path", ["?sample=weather", "data?sample=weather"])
def test_edit_a_cell(visit, path):
    visitor = visit(path)
    if not path.startswith("data"):
        visitor.go("Data")
    edit_cell(visitor, visitor.page.get_by_test_id("stDataFrame"), 120, 52, "sunny", "foggy")
    expect(visitor.card("foggy")).to_be_visible()


@pytest.mark.parametrize("pause", [200, 20])
def test_no_click_on_the_histogram_is_lost(visit, pause):
    visitor = visit("?sample=adult")
    visitor.choose("Column", "age")
    box = visitor.page.locator(".plot").bounding_box()
    for click in range(6):
        visitor.page.mouse.click(
            box["x"] + box["width"] * (0.62 + 0.06 * click), box["y"] + box["height"] - 20
        )
        visitor.page.wait_for_timeout(pause)
    typed = visitor.idle().page.get_by_role("textbox", name="Edges")
    expect(typed).to_have_value(re.compile(r"^23, 33, 43, 55(, \d+){6}$"))
    visitor.click("Undo")
    expect(typed).to_have_value(re.compile(r"^23, 33, 43, 55(, \d+){5}$"))


def test_a_chip_dragged_during_a_rename_lands_in_that_group(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "education")
    page, names = visitor.page, visitor.page.get_by_label("Group name")
    before = [field.input_value() for field in names.all()]
    chip = page.locator(".group").nth(1).locator(".chip").first
    value, start, end = chip.locator("span").first.inner_text(), centre(chip), centre(names.first)
    names.first.fill("renamed")
    visitor.drag(start, end)
    assert [field.input_value() for field in names.all()] == ["renamed", *before[1:]]
    assert value in visitor.recipe()["columns"]["education"]["groups"]["renamed"]


@pytest.mark.longest
def test_the_grouping_table_keeps_its_cursor(visit):
    visitor = visit("prepare?sample=titanic")
    visitor.click("Group without dragging")
    grid = visitor.page.get_by_test_id("stExpander").get_by_test_id("stDataFrame")
    edit_cell(visitor, grid, grid.bounding_box()["width"] - 40, 48, "", "low")
    for name in ("high", "high"):
        visitor.page.keyboard.press("Enter")
        visitor.page.locator("#portal textarea").fill(name)
        visitor.page.keyboard.press("Enter")
        visitor.idle()
    assert visitor.recipe()["columns"]["Pclass"]["groups"] == {"low": ["3"], "high": ["1", "2"]}


def test_editing_by_keyboard_alone(visit):
    visitor = visit("?sample=weather")
    page = visitor.page
    for value in ("sunny", "rainy"):
        page.locator(".chip").filter(has_text=value).press("Enter")
    page.locator(".group.new .here").press("Enter")
    expect(visitor.card("group 1")).to_be_visible()
    adult = visit("?sample=adult")
    adult.page.locator(".edge").last.press("Delete")
    adult.page.locator(".edge").first.press("ArrowLeft")
    expect(adult.page.get_by_role("textbox", name="Edges")).to_have_value(re.compile(r"^9\d00$"))


def test_the_gain_and_the_rates_follow_a_drag_at_a_node(visit):
    visitor = visit("tree?sample=penguins")
    page = visitor.page
    visitor.choose("Algorithm", "CART")
    visitor.click("Force a split")
    yours, algorithms = (page.locator(".outcome table").nth(place) for place in range(2))
    best = re.search(
        r"gain = [.\d]+", page.get_by_role("combobox", name="Split on", exact=True).input_value()
    )[0]
    expect(yours).to_contain_text(best)  # The browser's arithmetic is the kernel's.
    x, y = centre(page.locator(".edge .grip"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 90, y, steps=4)
    expect(yours).not_to_contain_text(best)
    expect(algorithms).to_contain_text(best)
    while_dragging = yours.inner_text()
    page.mouse.up()
    expect(page.locator(".card.forced")).to_have_count(1)
    assert visitor.idle().page.locator(".outcome table").first.inner_text() == while_dragging
    visitor.choose("Split on", "island")
    expect(yours.locator("tr")).to_have_count(3)
    page.locator(".group.join .chip").first.click()
    page.locator(".group.loose .here").click()
    expect(page.locator(".card.forced")).to_contain_text("island")
    expect(yours.locator("tr")).to_have_count(4)
