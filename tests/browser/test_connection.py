"""A tab through a broken connection, a server's restart, a reload and quick changes of page."""

import re
from urllib.parse import urlsplit

import pytest
from driving import Visitor, centre, serving
from playwright.sync_api import expect
from public import DATA, ROOT


def drag_an_edge(visitor):
    x, y = centre(visitor.page.locator(".edge .grip").first)
    visitor.drag((x, y), (x + 25, y))


def test_an_edit_does_not_bring_the_scripts_again(visit):
    visitor, frames = visit(), []
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    visitor.open("?sample=adult")
    assert any(b"class BinEditor" in frame for frame in frames)
    frames.clear()
    before = visitor.matrix()
    drag_an_edge(visitor)
    assert visitor.matrix() != before
    assert not any(b"class BinEditor" in frame for frame in frames)


@pytest.mark.long
def test_an_edit_is_shown_although_the_connection_broke_right_after_it(visit):
    visitor = visit()
    visitor.page.add_init_script(path=ROOT / "tests" / "support" / "socket.js")
    before = visitor.open("?sample=adult").matrix()
    field = visitor.page.get_by_role("textbox", name="Edges")
    field.fill("9000")
    visitor.page.evaluate("window.closesAfterSending = true")
    field.press("Enter")
    expect(visitor.page.locator(".matrix td").first).not_to_have_text(f"{before[0]:,}")


@pytest.mark.long
def test_the_first_click_after_a_restart_counts_and_no_old_gesture_is_repeated(server, tmp_path):
    browser, settings = server[0], {"GAINLY_STORAGE": str(tmp_path)}
    browser.clear_cookies()
    with serving(env=settings) as (address, _):
        visitor = Visitor(browser, address).open("?sample=adult")
        edges = visitor.page.get_by_role("textbox", name="Edges")
        first = edges.input_value()
        drag_an_edge(visitor)
        moved = edges.input_value()
        visitor.click("Undo")
        expect(edges).to_have_value(first)
    expect(edges).to_be_disabled()
    with serving(port=urlsplit(address).port, env=settings):
        expect(edges).to_be_enabled()
        expect(edges).to_have_value(first)
        visitor.click("Redo")  # At once, while the server is still making the page again.
        expect(edges).to_have_value(moved)
        visitor.page.close()


@pytest.mark.long
def test_a_tab_that_was_at_rest_works_after_a_restart(server, tmp_path):
    """Streamlit itself reruns only a tab that was busy."""
    browser, settings = server[0], {"GAINLY_STORAGE": str(tmp_path)}
    browser.clear_cookies()
    with serving(env=settings) as (address, _):
        visitor = Visitor(browser, address).open("tree?sample=weather")
        visitor.choose("Algorithm", "C4.5 (J48)")
    undo = visitor.page.get_by_role("button", name="Undo")
    expect(undo).to_be_disabled()
    with serving(port=urlsplit(address).port, env=settings):
        undo.click()
        expect(visitor.page.get_by_role("combobox", name="Algorithm")).to_have_value("ID3")
        visitor.page.close()


@pytest.mark.long
def test_back_returns_to_earlier_states_and_tables_after_a_reload(server, tmp_path):
    server[0].clear_cookies()
    with serving(env={"GAINLY_STORAGE": str(tmp_path)}) as (address, _):
        visitor = Visitor(server[0], address).open("?sample=weather-numeric")
        algorithm = visitor.page.get_by_role("combobox", name="Algorithm")
        table = visitor.page.get_by_role("combobox", name="Table", exact=True)
        first = algorithm.input_value()
        visitor.choose("Algorithm", "CART")
        for name in ("loan.csv", "cars.csv"):
            visitor.upload("Your table", DATA / name)
        visitor.page.reload()
        expect(table).to_have_value("cars.csv (yours)")
        visitor.idle().page.go_back()
        expect(table).to_have_value("loan.csv (yours)")
        visitor.idle().page.go_back()
        expect(table).not_to_have_value("loan.csv (yours)")
        expect(algorithm).to_have_value("CART")
        visitor.idle().page.go_back()
        expect(algorithm).to_have_value(first)
        visitor.page.close()


@pytest.mark.long
def test_leaving_a_page_and_returning_at_once_keeps_the_tab_and_its_address(visit):
    visitor = visit("?sample=adult")
    links = visitor.page.get_by_test_id("stTopNavLink")
    for milliseconds in (0, 20, 50, 90, 140, 200, 300):
        links.filter(has_text="Data").dispatch_event("click")
        visitor.page.wait_for_timeout(milliseconds)
        links.filter(has_text="Explore").dispatch_event("click")
        expect(visitor.idle().page.locator(".bins")).to_be_visible()
        expect(visitor.page).to_have_url(f"{visitor.address}/?sample=adult")


@pytest.mark.long
def test_a_control_that_has_left_the_page_edits_nothing(visit):
    """While the server's answer is held up, the browser goes on reporting the controls of Compact."""
    visitor = visit("?sample=titanic")
    visitor.choose("Algorithm", "Compact")
    page = visitor.page
    held = []
    sockets = []
    is_holding = False

    def route(socket):
        sockets.append(socket)
        server = socket.connect_to_server()
        server.on_message(lambda message: held.append(message) if is_holding else socket.send(message))

    page.route_web_socket(re.compile("_stcore/stream"), route)
    page.reload()
    visitor.idle()
    page.get_by_role("combobox", name="Algorithm", exact=True).click()
    is_holding = True
    page.get_by_role("option").filter(has_text="C4.5 (J48)").first.click()
    page.wait_for_timeout(3000)
    page.get_by_text("Node", exact=True).first.click()
    page.wait_for_timeout(1000)
    while held:
        sockets[-1].send(held.pop(0))
    is_holding = False
    assert visitor.idle().recipe()["tree"] == {"algorithm": "c45"}
