"""Start the app on the loopback address, and drive it in Chromium."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HEIGHTS = {390: 844, 1366: 768, 1920: 1080}
GAINLY = [sys.executable, "-c", "from gainly.core.cli.main import main; main()"]


def free_port(wanted=0):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", wanted))
        return probe.getsockname()[1]


@contextmanager
def serving(command=GAINLY, port_flag="--port", port=0, **options):
    """Yield the server's address and its process."""
    port = free_port(port)
    address = f"http://127.0.0.1:{port}"
    environment = (
        os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "GAINLY_STORAGE": "off"} | options.pop("env", {})
    )
    process = subprocess.Popen(
        [*command, port_flag, str(port)], env=environment, stdout=subprocess.DEVNULL, **options
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    base = environment.get("STREAMLIT_SERVER_BASE_URL_PATH", "")
    try:
        for _ in range(3000):
            assert process.poll() is None, "The server ended."
            with suppress(OSError), direct.open(f"{address}{base and '/'}{base}/_stcore/health"):
                break
            time.sleep(0.03)
        yield address, process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    """One profile keeps Streamlit's scripts compiled. Each tab is still a visitor of its own."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = playwright.chromium.launch_persistent_context(profile, executable_path=CHROMIUM)
        yield browser
        browser.close()


class Visitor:
    def __init__(self, browser, address, theme="light", width=1366):
        self.page, self.address, self.errors, self.requests = browser.new_page(), address, [], []
        self.page.set_viewport_size({"width": width, "height": HEIGHTS[width]})
        self.page.emulate_media(color_scheme=theme)
        self.page.add_init_script("localStorage.clear()")
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.set_default_timeout(30_000)
        expect.set_options(timeout=20_000)

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.metric("Leaves").wait_for()
        return self.idle()

    def idle(self):
        """Wait until the script has been at rest for a moment."""
        for _ in range(2):
            self.page.wait_for_timeout(200)
            self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
        assert not self.page.get_by_test_id("stException").all_inner_texts()
        assert not self.page.get_by_text("BidiComponent Error").count()
        return self

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        self.idle()

    def metric(self, label):
        return self.page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")

    def upload(self, label, path):
        uploader = self.page.get_by_test_id("stFileUploader").filter(
            has=self.page.get_by_text(label, exact=True)
        )
        if not uploader.count():
            self.click("Open your table")
        uploader.locator("input").set_input_files(path)
        for _ in range(2):
            self.page.wait_for_timeout(300)
            expect(self.page.get_by_test_id("stFileChip")).to_have_count(0, timeout=120_000)
        self.idle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(150)  # Scrolling shuts a menu.
        box.click()
        self.page.get_by_role("option").filter(has_text=option).first.click()
        self.idle()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        field.fill(text)
        field.press("Enter")
        self.idle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        self.idle()

    def card(self, text):
        return self.page.locator(".card").filter(has=self.page.locator("text", has_text=text)).first

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()
        self.idle()

    def download(self, text):
        with self.page.expect_download() as pending:
            self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return pending.value.path().read_bytes()

    def recipe(self):
        return json.loads(self.export("Recipe", "For yourself"))

    def open_export(self, fold=None):
        """Open the Export menu, and the fold whose title has some words."""
        self.click("Export")
        if fold:
            title = self.page.locator(".st-key-export-menu summary").filter(has_text=fold)
            if title.locator("..").get_attribute("open") is None:
                title.click()
                self.idle()

    def export(self, text, fold=None):
        self.open_export(fold)
        content = self.download(text)
        self.page.keyboard.press("Escape")
        self.idle()
        return content

    def matrix(self):
        return [int(text.replace(",", "") or 0) for text in self.page.locator(".matrix td").all_inner_texts()]

    def view(self, option):
        """Use the tree's own menu."""
        if not self.page.locator(".menu").is_visible():
            self.page.locator(".viewer summary").click()
        layout = self.page.locator(".menu select")
        if layout.get_by_text(option, exact=True).count():
            layout.select_option(label=option)
        else:
            self.page.locator(".menu").get_by_text(option).click()
        self.idle()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
