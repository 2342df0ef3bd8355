"""Edges and chips, dragged with the mouse."""

import json

from driving import centre
from playwright.sync_api import expect


def test_drag_add_and_remove_an_edge(visit):
    visitor = visit("prepare?sample=adult")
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


def test_dragging_a_suggested_edge_fixes_the_edges(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "capitalGain")
    visitor.choose("Bins", "Best")
    x, y = centre(visitor.page.locator(".edge .grip").last)
    visitor.drag((x, y), (x + 60, y))
    shown = [float(own.get_attribute("aria-valuenow")) for own in visitor.page.locator(".edge").all()]
    visitor.go("Data")
    assert json.loads(visitor.download("Download recipe"))["columns"]["capitalGain"] == {"edges": shown}


def test_drag_a_chip(visit):
    visitor = visit("prepare?sample=titanic")
    visitor.choose("Column", "Sex")
    expect(visitor.metric("Test accuracy")).to_have_text("82.7%")
    chips = visitor.page.locator(".chip")
    visitor.drag(centre(chips.nth(1)), centre(chips.nth(0)))
    expect(visitor.metric("Test accuracy")).not_to_have_text("82.7%")
    visitor.page.get_by_label("Group name").fill("people")
    visitor.page.get_by_label("Group name").press("Enter")
    visitor.idle().go("Data")
    groups = json.loads(visitor.download("Download recipe"))["columns"]["Sex"]["groups"]
    assert groups == {"people": ["male", "female"]}


def test_edit_a_cell(visit):
    visitor = visit("?sample=weather")
    box = visitor.page.get_by_test_id("stDataFrame").bounding_box()
    visitor.page.mouse.dblclick(box["x"] + 120, box["y"] + 52, delay=100)
    editor = visitor.page.locator("#portal textarea")
    expect(editor).to_have_value("sunny")
    editor.fill("foggy")
    editor.press("Enter")
    expect(visitor.card("foggy")).to_be_visible()
