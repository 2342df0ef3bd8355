"""`gainly --processes 2`, in Chromium."""

import secrets

import psutil
from driving import CHROMIUM, GAINLY, Visitor, chromium, serving
from public import DATA, require

from gainly.core.server.proxy import process_of
from gainly.core.server.secret import COOKIE


def secret_for(process):
    while process_of({COOKIE: (secret := secrets.token_urlsafe(32))}, 2) != process:
        pass
    return secret


def test_each_process_takes_an_upload_gives_a_download_and_ends_with_the_server(tmp_path):
    require(CHROMIUM, "Chromium is not installed.")
    command, stored = [*GAINLY, "--processes", "2"], {"GAINLY_STORAGE": str(tmp_path)}
    with serving(command, env=stored) as (address, server), chromium() as browser:
        processes = psutil.Process(server.pid).children()
        for number, (table, target) in enumerate(
            [("weather-nominal", "play"), ("contact-lenses", "contact-lenses")]
        ):
            browser.add_cookies([{"name": COOKIE, "value": secret_for(number), "url": address}])
            visitor = Visitor(browser, address).open()
            visitor.upload("Your table", DATA / f"{table}.csv")
            assert (visitor.recipe()["target"], visitor.errors) == (target, [])
            visitor.page.close()
    assert (len(processes), len(list(tmp_path.glob("*/files/*")))) == (2, 2)
    running = psutil.wait_procs(processes, 10)[1]
    assert [one for one in running if one.status() != psutil.STATUS_ZOMBIE] == []
