"""Every released route and link opens its content, in a real browser."""

from urllib.parse import urlencode

import pytest
from public import RELEASED_LINKS

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize(
    ("route", "content"),
    [
        ("", "outlook"),
        ("data", "14 rows"),
        ("prepare", "Suggest groups"),
        ("tree", "has the highest gain, 0.2467"),
        ("evaluate", "Confusion matrix"),
        ("compare", "Pin the current run"),
        ("predict", "Prediction: no"),
    ],
)
def test_routes(visit, route, content):
    visitor = visit(f"{route}?sample=weather")
    expect(visitor.page.get_by_text(content).locator("visible=true").first).to_be_visible()
    expect(visitor.metric("Leaves")).to_have_text("5")


@pytest.mark.parametrize("name", RELEASED_LINKS)
def test_links(visit, name):
    link = RELEASED_LINKS[name]
    visitor = visit(f"compare?{urlencode(link['parameters'])}")
    expect(visitor.metric("accuracy").filter(has_text="%").first).to_have_text(link["accuracy"])
    expect(visitor.metric("Leaves")).to_have_text(f"{link['leaves']:,}")
    for pin in link["pins"]:
        expect(visitor.page.get_by_role("gridcell", name=pin, include_hidden=True)).to_have_count(1)


def test_a_link_selects_its_node(visit):
    visitor = visit(f"tree?{urlencode(RELEASED_LINKS['without its test file']['parameters'])}")
    expect(visitor.page.locator(".card.selected")).to_contain_text("10")


def test_the_address_of_an_upload_says_what_is_gone(visit):
    expect(visit("?upload=1").page.get_by_text("uploaded files")).to_be_visible()
