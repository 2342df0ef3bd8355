"""What a visitor sees when the server has no room, or other work comes first."""

import gzip

import pytest
from driving import Visitor, serving
from playwright.sync_api import expect

from gainly.core.host.machine import n_cores

pytestmark = pytest.mark.longest


def test_the_refusal_of_an_upload_is_not_hidden_by_its_menu(server, tmp_path):
    (tmp_path / "large.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 3_000_000))
    with serving(env={"GAINLY_MEMORY_MB": "50"}) as (address, _):
        other, visitor = (Visitor(server[0], address, width=390).open() for _ in range(2))
        visitor.upload("Your table", tmp_path / "large.csv.gz")
        expect(visitor.page.get_by_text("it needs about 60 MB, and all visitors share 50 MB")).to_be_visible()
        expect(visitor.page.get_by_text("Use the pasted cells")).to_be_hidden()
        other.page.close()
        visitor.page.close()


@pytest.mark.skipif(n_cores() > 3, reason="Two studies would run at once.")
def test_a_second_study_shows_its_place_in_the_queue_and_then_starts(visit):
    first, second = (visit("compare?sample=mnist") for _ in range(2))
    for visitor in first, second:
        visitor.click("Tree size")
    first.page.get_by_role("button", name="Find the best size").click()
    expect(first.page.get_by_test_id("stProgress")).to_contain_text("trees")
    second.page.get_by_role("button", name="Find the best size").click()
    expect(second.page.get_by_test_id("stProgress")).to_contain_text("1 large job is ahead of yours")
    first.page.close()
    expect(second.page.get_by_test_id("stProgress")).to_contain_text("trees")
