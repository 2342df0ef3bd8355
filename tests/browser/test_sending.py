"""What goes over the wire: only what an edit changed, and one finished page for a class."""

import pytest
from driving import Visitor, centre, serving
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Listener(Visitor):
    """A visitor who keeps the messages that the server sends, and whose connection can be cut."""

    def __init__(self, *server):
        super().__init__(*server)
        self.received = []
        self.page.on("websocket", lambda socket: socket.on("framereceived", self.note))
        self.page.add_init_script(
            "WebSocket = class extends WebSocket { constructor(...all) { window.socket = super(...all); } }"
        )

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
    with serving(env={"GAINLY_STORAGE": str(tmp_path_factory.mktemp("work"))}) as (address, _):
        visitors = []

        def arrive(path, is_new=True):
            if is_new:
                server[0].clear_cookies()
            visitors.append(Listener(server[0], address))
            return visitors[-1].at_rest(path)

        yield arrive
        for visitor in visitors:
            visitor.page.close()
            assert visitor.errors == []


def after_others(arrive, path):
    """The first may wait for the yardsticks, and two more must get the same page."""
    for _ in range(2):
        arrive(path).page.close()
    return arrive(path), arrive(path)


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


def test_a_shared_page_answers_its_first_gesture_as_the_visitors_own_would(storing):
    own, shared = after_others(storing, "?sample=adult")
    assert shared.text() == own.text()
    runs = [visitor.sent_for(visitor.drag_an_edge).count("new_session") for visitor in (own, shared)]
    assert (runs[1], shared.text()) == (2, own.text())  # Its own first page is made unseen.
    expect(shared.page.get_by_role("button", name="Undo")).to_be_enabled()

    returning = storing("", is_new=False)  # This browser now has stored work.
    assert (returning.matrix(), returning.page.url) == (shared.matrix(), shared.page.url)


@pytest.mark.long
def test_each_language_has_its_page_and_a_first_click_may_lead_away(storing):
    _, chinese = after_others(storing, "?sample=adult&lang=zh")
    assert chinese.sent_for(chinese.go, "数据").count("new_session") == 2
    assert chinese.page.url.endswith("/data?sample=adult")
    expect(chinese.page.get_by_role("button", name="导出")).to_be_visible()
    _, english = after_others(storing, "?sample=adult")
    assert english.sent_for(english.click, "Export").count("new_session") == 2
    assert b'"income"' in english.download("Recipe")
