"""A page that fails leaves one line in the server's log, without the exception's words."""

import subprocess
import sys

from driving import Visitor, serving
from playwright.sync_api import expect

BROKEN = """
import gainly.pages.frame.page as frame
def fail(*_):
    raise KeyError("private".upper())
frame.show_scores = fail
from gainly.core.cli.main import main
main()
"""


def test_a_page_that_fails(server):
    with serving([sys.executable, "-c", BROKEN], stderr=subprocess.PIPE, text=True) as (address, process):
        page = Visitor(server[0], address).page
        page.goto(address)
        expect(page.get_by_test_id("stException")).to_be_visible()
        page.close()
    with process.stderr:
        log = process.stderr.read()
    assert (log.count("gainly: A page failed: KeyError at "), "PRIVATE" in log) == (1, False)
