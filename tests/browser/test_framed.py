"""In a frame on another site, the app takes uploads, and that site cannot forge one."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from driving import CHROMIUM, serving
from playwright.sync_api import expect
from public import DATA

pytestmark = pytest.mark.long


@contextmanager
def course_site(app):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{app}" width="1250" height="700"></iframe>'.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://localhost:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def hosted(server, tmp_path_factory):
    """Over plain HTTP, a name other than localhost gets no cookie in a frame. This one leads to loopback."""
    browser = server[0].browser.browser_type.launch(
        executable_path=CHROMIUM,
        args=["--host-resolver-rules=MAP gainly.test 127.0.0.1", "--no-proxy-server"],
    )
    with serving(env={"GAINLY_STORAGE": str(tmp_path_factory.mktemp("stored"))}) as (address, _):
        yield browser, urlsplit(address).port
    browser.close()


@pytest.mark.parametrize(("host", "is_stored"), [("127.0.0.1", True), ("gainly.test", False)])
def test_an_upload_in_a_frame(hosted, host, is_stored):
    browser, port = hosted
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    expect.set_options(timeout=60_000)
    with course_site(f"http://{host}:{port}") as site:
        page.goto(site)
        frame = page.frame_locator("iframe")
        frame.get_by_text("Open your table").first.click()
        with page.expect_request(lambda request: request.method == "PUT") as upload:
            frame.locator("input[type=file]").first.set_input_files(DATA / "weather-nominal.csv")
        expect(frame.locator(".card").filter(has_text="outlook").first).to_be_visible()
        expect(frame.get_by_text("not stored here")).to_have_count(0 if is_stored else 1)

        for origin in ({"origin": site}, {"origin": site, "sec-fetch-site": "cross-site"}, {}):
            address = upload.value.url.replace(host, "127.0.0.1")
            assert page.request.put(address, headers=origin).status == 403

        if is_stored:
            page.reload()
            expect(frame.get_by_role("combobox", name="Target")).to_have_value("play")
        else:
            frame.get_by_role("button", name="Undo").click()
            frame.get_by_role("button", name="Redo").click()
            expect(frame.get_by_role("combobox", name="Target")).to_have_value("play")
            expect(frame.get_by_text("not stored here")).to_have_count(0)
    page.close()
