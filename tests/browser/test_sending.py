"""What goes over the wire: only what an edit changed, and one finished page for a class."""

import re
import sys

import pytest
from driving import Visitor, centre, serving
from playwright.sync_api import expect
from public import ROOT
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

WATCHED = ROOT / "tests" / "support" / "watched_server.py"


class Listener(Visitor):
    """A visitor who keeps the messages that the server sends, and whose connection can be cut."""

    def __init__(self, *server):
        super().__init__(*server)
        self.received = []
        self.page.on("websocket", lambda socket: socket.on("framereceived", self.note))
        self.page.add_init_script(path=ROOT / "tests" / "support" / "socket.js")

    def note(self, frame):
        self.received.append(ForwardMsg.FromString(frame))

    def sent_for(self, action, *arguments):
        self.received = []
        action(*arguments)
        return [message.WhichOneof("type") for message in self.received]

    def drag_an_edge(self):
        x, y = centre(self.page.locator(".edge .grip").first)
        self.drag((x, y), (x + 25, y))

    def text(self):
        return self.page.get_by_test_id("stApp").inner_text(), self.matrix()

    def at_rest(self, path):
        self.page.goto(f"{self.address}/{path}")
        self.page.locator(".card").first.wait_for()
        expect(self.page.locator(".st-key-waiting")).to_have_count(0)
        return self.idle()


@pytest.fixture(scope="module")
def storing(server, tmp_path_factory):
    """Open a path on a server that stores work, in a new browser unless it says otherwise."""
    folder, visitors = tmp_path_factory.mktemp("work"), []
    with serving([sys.executable, WATCHED], env={"GAINLY_STORAGE": str(folder)}, cwd=folder) as (address, _):

        def arrive(path, is_new=True, busy=""):
            if is_new:
                server[0].clear_cookies()
            (folder / "busy").write_text(busy)
            (folder / "shared").write_text("")
            visitors.append(visitor := Listener(server[0], address).at_rest(path))
            visitor.got_a_shared_page = bool((folder / "shared").read_text())
            return visitor

        yield arrive
        for visitor in visitors:
            visitor.page.close()
            assert visitor.errors == []


def after_others(arrive, path, **options):
    """The first may wait for the yardsticks, and two more must get the same page."""
    for _ in range(4):
        if (visitor := arrive(path, **options)).got_a_shared_page:
            return visitor
        visitor.page.close()
    pytest.fail("The page was not shared.")


def test_an_edit_sends_a_few_elements_and_a_notice_that_goes_is_removed(storing):
    visitor = storing("?sample=adult")
    whole = visitor.sent_for(visitor.at_rest, "?sample=adult").count("delta")
    visitor.drag_an_edge()
    before, kinds = visitor.matrix(), visitor.sent_for(visitor.drag_an_edge)
    assert (0 < kinds.count("delta") < whole / 5, "navigation" in kinds) == (True, False)
    assert visitor.matrix() != before
    visitor.click("Map")
    expect(visitor.page.locator(".bins")).to_have_count(0)
    visitor.page.evaluate("window.socket.close()")
    visitor.page.wait_for_timeout(1000)
    visitor.idle().click("Column")
    expect(visitor.page.locator(".edge .grip").first).to_be_visible()
    expect(visitor.page.locator(".map")).to_have_count(0)


@pytest.mark.parametrize("busy", ["yes", pytest.param("", marks=pytest.mark.long)])
def test_a_shared_page_answers_its_first_gesture_as_the_visitors_own_would(storing, busy):
    shared = after_others(storing, "?sample=adult", busy=busy)
    own = storing("?sample=adult&private=1", busy=busy)
    assert (own.got_a_shared_page, shared.text()) == (False, own.text())
    for visitor in own, shared:
        visitor.drag_an_edge()
        expect(visitor.page.get_by_role("button", name="Undo")).to_be_enabled()
    assert shared.text() == own.text()


@pytest.mark.long
def test_stored_work_comes_before_a_shared_page(storing):
    after_others(storing, "")
    visitor = storing("?sample=adult")
    visitor.drag_an_edge()
    returning = storing("", is_new=False)
    assert (returning.got_a_shared_page, returning.matrix()) == (False, visitor.matrix())


@pytest.mark.long
def test_each_language_has_its_page_and_a_first_click_may_lead_away(storing):
    chinese = after_others(storing, "?sample=adult&lang=zh", busy="yes")
    chinese.go("数据")
    expect(chinese.page).to_have_url(f"{chinese.address}/data?sample=adult")
    expect(chinese.page.get_by_role("button", name="导出")).to_be_visible()
    assert after_others(storing, "?sample=adult", busy="yes").recipe()["target"] == "income"


@pytest.mark.long
def test_a_lessons_link_shares_the_page_that_it_leads_on_to(storing):
    visitor = after_others(storing, "learn?lesson=overfitting&step=1", busy="yes")
    visitor.click("Next")
    expect(visitor.page).to_have_url(re.compile("lesson=overfitting&step=2"))


@pytest.mark.long
def test_a_slow_edit_leaves_no_replaced_widget_behind(storing):
    visitor = storing("?sample=adult", busy="slow")
    for _ in range(3):  # Each gives the field of edges a new widget.
        visitor.drag_an_edge()
        assert visitor.page.locator("[data-retained]").count() == 0


@pytest.mark.long
def test_an_edit_is_shown_although_the_connection_broke_right_after_it(storing):
    visitor = after_others(storing, "?sample=adult", busy="yes")
    for edges in ("1000, 5000", "9000"):  # The first meets the unseen run.
        before, field = visitor.matrix(), visitor.page.get_by_role("textbox", name="Edges")
        field.fill(edges)
        visitor.page.evaluate("window.closesAfterSending = true")
        field.press("Enter")
        expect(visitor.page.locator(".matrix td").first).not_to_have_text(f"{before[0]:,}")
        visitor.idle()


@pytest.mark.long
def test_a_page_with_an_open_menu_is_not_shared_after_a_restart(storing):
    """A browser that finds its session gone asks for the same link, and says which menus are open."""
    visitor = storing("?sample=weather")
    visitor.choose("Algorithm", "CART")
    visitor = storing("?sample=adult", is_new=False)
    visitor.click("Recent")
    request = BackMsg.FromString(bytes(visitor.page.evaluate("[...window.lastRequest]")))
    request.rerun_script.ClearField("cached_message_hashes")
    for _ in range(2):
        visitor.received = []
        visitor.page.evaluate("askInANewSession", list(request.SerializeToString()))
        visitor.page.wait_for_timeout(1000)
        assert "Your work is kept" in str(visitor.received)
    assert "Your work is kept" not in str(storing("?sample=adult").received)
