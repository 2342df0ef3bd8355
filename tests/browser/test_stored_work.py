"""Work outlives a reload and a killed server, in its own browser alone."""

from urllib.parse import urlsplit

import pytest
from driving import Visitor, serving
from playwright.sync_api import expect
from public import DATA


@pytest.mark.long
def test_a_server_killed_in_the_middle_of_a_change(server, tmp_path):
    browser, settings = server[0], {"GAINLY_STORAGE": str(tmp_path)}
    browser.clear_cookies()
    with serving(env=settings) as (address, process):
        visitor = Visitor(browser, address).open()
        visitor.upload("Your table", DATA / "weather-nominal.csv")
        visitor.choose("Algorithm", "CART")
        leaves, (cookie,) = (
            visitor.metric("Leaves").inner_text(),
            (own for own in browser.cookies() if own["name"] == "gainly_secret"),
        )
        assert (cookie["httpOnly"], cookie["value"] in visitor.page.url) == (True, False)
        visitor.page.get_by_role("button", name="Undo").click()
        process.kill()
    link = urlsplit(visitor.page.url)
    visitor.page.close()
    with serving(port=link.port, env=settings):
        visitor = Visitor(browser, address).open()
        expect(visitor.page.get_by_role("combobox", name="Target")).to_have_value("play")
        visitor.click("Undo" if visitor.metric("Leaves").inner_text() == leaves else "Redo")
        assert {leaves, "5"} >= {visitor.metric("Leaves").inner_text()} and leaves != "5"
        browser.clear_cookies()
        stranger = Visitor(browser, address).open(f"?{link.query}")
        expect(stranger.page.get_by_text("not stored for this browser")).to_be_visible()
        visitor.click("Recent")
        visitor.click("Forget my data")
        visitor.click("Yes, delete it")
        expect(visitor.page.get_by_text("has been deleted")).to_be_visible()
        assert list(tmp_path.glob("visitor-*")) == []
        for tab in (visitor, stranger):
            tab.page.close()
