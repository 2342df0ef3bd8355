"""A credit analyst's month, from the upload to monitoring."""

import re

import pytest
from accounts import USE, accounts
from driving import centre
from playwright.sync_api import expect


@pytest.mark.longest
def test_the_notes_stay_open_after_a_remedy(visit, tmp_path):
    rows = [
        f"{city},{n % 7},{'ab'[n % 3 > 0]}" for n, city in enumerate(["Paris", "paris", "NA", "Rome"] * 50)
    ]
    (tmp_path / "cities.csv").write_text("\n".join(["city,day,class", *rows]))
    visitor = visit()
    visitor.upload("Your table", tmp_path / "cities.csv")
    visitor.page.get_by_role("button", name="2 notes").click()
    visitor.page.get_by_test_id("stPopoverBody").get_by_text("Merge them").click()
    expect(visitor.idle().page.get_by_role("button", name="1 note")).to_be_visible()
    expect(visitor.page.get_by_test_id("stPopoverBody").get_by_text("Treat it as missing")).to_be_visible()


@pytest.mark.longest
def test_from_upload_to_monitoring(visit, tmp_path):
    accounts().to_csv(tmp_path / "march.csv", index=False)
    accounts(8000, 1, next_month=True).to_csv(tmp_path / "april.csv", index=False)
    visitor = visit()
    page = visitor.page
    visitor.upload("Your table", tmp_path / "march.csv")
    expect(page.get_by_text("The tree is judged by how well it ranks the rows")).to_be_visible()
    expect(page.locator(".card.leaf").first).to_have_attribute("data-name", re.compile("%$"))
    visitor.click("That one is right")
    expect(page.get_by_text("“customer_id”").locator("visible=true").first).to_be_visible()
    visitor.click("Dismiss")
    assert float(visitor.metric("Test AUC").inner_text()) > 0.6

    visitor.go("Prepare")
    visitor.choose("Column", "income")
    visitor.choose("Bins", "Best")
    expect(page.get_by_role("combobox", name="Minimum bin size")).to_have_value("5%")
    visitor.click("Monotone")
    visitor.choose("Round edges", "2 digits")
    evidence = page.get_by_role("columnheader", name="weight of evidence", include_hidden=True)
    expect(evidence).to_have_count(0)
    page.get_by_text("Every column's gain").click()
    page.get_by_text("Also show information value and weight of evidence").click()
    expect(evidence).to_have_count(1)
    visitor.choose("Column", "use")
    visitor.click("The values have an order")
    values = page.locator(".order button")
    expect(values).to_have_text(USE)
    values.first.scroll_into_view_if_needed()
    visitor.drag(centre(values.first), centre(values.nth(1)))
    expect(values).to_have_text([USE[1], USE[0], *USE[2:]])
    values.first.press("ArrowRight")
    visitor.idle().choose("Algorithm", "CART")
    visitor.choose("Column", "bureau_score")
    expect(page.get_by_text("Being missing says something").locator("visible=true")).to_be_visible()
    page.locator(".missing button").click()
    expect(page.get_by_text("They are a value of their own.")).to_be_visible()
    visitor.choose("Algorithm", "Compact")
    recipe = visitor.recipe()
    assert recipe["evaluate"] == {"metric": "auc", "group_by": "customer_id"}
    assert recipe["columns"] == {
        "income": {"bins": {"method": "best", "count": 4, "min_share": 0.05, "monotone": True, "digits": 2}},
        "use": {"order": USE},
        "bureau_score": {"keep_missing": True},
    }

    visitor.go("Predict")
    visitor.click("Monitor")
    visitor.upload("Newer table", tmp_path / "april.csv")
    expect(page.get_by_text("have a new value: “pay later”")).to_be_visible()
    assert b"stability index of" in visitor.download("Monitoring report")
    visitor.click("Retrain with these settings")
    expect(page.locator(".viewer")).to_have_count(2)
    expect(page.locator(".card.marked").first).to_be_visible()


@pytest.mark.long
def test_a_click_on_a_bar_chooses_that_level_of_sensitivity(visit):
    visitor = visit("?sample=titanic")
    visitor.choose("What is the tree for?", "catches cases")
    bars = visitor.page.locator(".barlayer .point")
    expect(bars).to_have_count(6)
    x, y = centre(bars.first)
    visitor.page.mouse.move(x - 2, y)
    visitor.page.mouse.click(x, y)
    expect(visitor.page.get_by_text("it should catch about")).to_be_visible()
    assert visitor.idle().recipe()["sensitivity"] == {"class": "1", "at_least": 0.7}
