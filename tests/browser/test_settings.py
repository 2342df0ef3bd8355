"""The sidebar shows the recipe, and only the visitor changes it."""

import pytest
from playwright.sync_api import expect


@pytest.mark.longest
def test_settings_survive_every_change_of_page(visit):
    visitor = visit("?sample=penguins")
    page = visitor.page
    visitor.click("More settings")
    visitor.choose("Validation rows", "A random share")
    visitor.type("Seed", "7")
    sidebar = page.get_by_test_id("stSidebarUserContent")

    def shfield():
        fields = sidebar.locator("input").evaluate_all(
            "all => all.map(field => [field.value, field.checked])"
        )
        return sidebar.inner_text(), fields

    before, recipe = shfield(), visitor.recipe()
    for title in ("Prepare", "Tree", "Evaluate", "Compare", "Predict", "Data", "Explore"):
        visitor.go(title)
        assert shfield() == before
    visitor.type("Seed", "8")
    recipe["evaluate"]["seed"] = 8
    assert visitor.recipe() == recipe


@pytest.mark.longest
def test_undo_pressed_in_a_hurry(visit):
    visitor = visit("prepare?sample=adult")
    visitor.choose("Column", "age")
    for edge in range(56, 62):
        visitor.type("Edges", f"23, 33, 43, {edge}")
    for pause in (10, 30, 60, 90, 120, 0):
        visitor.page.get_by_role("button", name="Undo").click()
        visitor.page.wait_for_timeout(pause)
    expect(visitor.idle().page.get_by_role("button", name="Redo")).to_be_enabled()
    while visitor.page.get_by_role("button", name="Redo").is_enabled():
        visitor.click("Redo")
    expect(visitor.page.get_by_role("textbox", name="Edges")).to_have_value("23, 33, 43, 61")
