"""`gainly --processes 2`, in Chromium."""

import secrets
import time
from contextlib import suppress

import psutil
import pytest
from driving import GAINLY, Visitor, serving
from public import DATA

from gainly.core.server.proxy import process_of
from gainly.core.server.secret import COOKIE

pytestmark = pytest.mark.long


def secret_for(process):
    while process_of({COOKIE: (secret := secrets.token_urlsafe(32))}, 2) != process:
        pass
    return secret


def restarted(server):
    """End one of the server's processes, and return them all once another listens in its place."""
    (ended := server.children()[0]).kill()
    for _ in range(600):
        with suppress(psutil.Error):
            processes = [one for one in server.children() if one != ended]
            states = [{own.status for own in one.net_connections()} for one in processes]
            if [psutil.CONN_LISTEN in own for own in states] == [True, True]:
                return processes
        time.sleep(0.1)
    raise AssertionError("No process took its place.")


def test_each_process_starts_again_takes_an_upload_gives_a_download_and_ends_with_the_server(
    server, tmp_path
):
    browser, command, stored = server[0], [*GAINLY, "--processes", "2"], {"GAINLY_STORAGE": str(tmp_path)}
    with serving(command, env=stored) as (address, process):
        processes = restarted(psutil.Process(process.pid))
        for number, (table, target) in enumerate([("weather-nominal", "play"), ("loan", "类别")]):
            browser.add_cookies([{"name": COOKIE, "value": secret_for(number), "url": address}])
            visitor = Visitor(browser, address).open()
            visitor.upload("Your table", DATA / f"{table}.csv")
            assert (visitor.recipe()["target"], visitor.errors) == (target, [])
            visitor.page.close()
            browser.clear_cookies()
    assert (len(processes), len(list(tmp_path.glob("*/files/*")))) == (2, 2)
    running = psutil.wait_procs(processes, 10)[1]
    assert [one for one in running if one.status() != psutil.STATUS_ZOMBIE] == []
