"""An action does what it says, once, and loses nothing that was being typed."""

import pytest
from driving import Visitor, serving
from playwright.sync_api import expect
from public import DATA

pytestmark = pytest.mark.long


def test_a_double_click_acts_once(visit):
    visitor = visit("?lesson=overfitting")
    visitor.page.get_by_role("button", name="Next").dblclick(delay=120)
    expect(visitor.idle().page.get_by_text("step 2 of")).to_be_visible()


SLOW_HISTORY = """() => {
  const replace = history.replaceState.bind(history);
  history.replaceState = (...entry) => {
    for (const end = performance.now() + 150; performance.now() < end; );
    replace(...entry);
  };
}"""


def test_back_and_forward_walk_through_pages_and_edits_even_if_the_server_outruns_the_browser(visit):
    visitor = visit("?sample=weather-numeric")
    visitor.page.evaluate(SLOW_HISTORY)
    algorithm = visitor.page.get_by_role("combobox", name="Algorithm")
    first = algorithm.input_value()
    visitor.choose("Algorithm", "CART")
    visitor.go("Evaluate")
    visitor.page.go_back()
    expect(visitor.idle().page.get_by_text("Map", exact=True)).to_be_visible()
    expect(algorithm).to_have_value("CART")
    visitor.page.go_back()
    expect(algorithm).to_have_value(first)
    visitor.idle().page.go_forward()
    expect(algorithm).to_have_value("CART")
    assert "back=" not in visitor.idle().page.url


def test_escape_during_an_upload(visit):
    visitor, held = visit(), []
    visitor.page.route("**/upload_file/**", lambda route: held.append(route))
    visitor.click("Open your table")
    visitor.page.locator("input[type=file]").first.set_input_files(DATA / "loan.csv")
    visitor.page.wait_for_timeout(300)
    visitor.page.keyboard.press("Escape")
    visitor.idle()
    held[0].continue_()
    visitor.page.unroute("**/upload_file/**")
    visitor.idle().upload("Your table", DATA / "weather-nominal.csv")
    visitor.upload("Your table", DATA / "loan.csv")
    expect(visitor.page.get_by_role("combobox", name="Table", exact=True)).to_have_value("loan.csv (yours)")


def test_the_grid_keeps_what_is_typed_while_the_last_edit_trains(visit):
    visitor = visit("data?sample=weather")
    page, box = visitor.page, visitor.page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.dblclick(box["x"] + 130, box["y"] + 53)
    page.locator(".gdg-input").fill("foggy")
    page.keyboard.press("Enter")
    page.wait_for_timeout(60)
    page.keyboard.press("Enter")
    page.locator(".gdg-input").fill("misty")
    expect(page.get_by_text("1 cell was edited by hand.")).to_be_visible()
    visitor.idle().page.keyboard.press("Enter")
    expect(page.get_by_text("2 cells were edited by hand.")).to_be_visible()
    visitor.click("Clear the edits")
    expect(page.get_by_text("edited by hand")).to_have_count(0)


def test_the_grid_numbers_its_rows_anew_after_a_deletion(visit):
    visitor = visit("data?sample=weather")
    page, grid = visitor.page, visitor.page.get_by_test_id("stDataFrame").first
    box = grid.bounding_box()
    page.mouse.click(box["x"] + 15, box["y"] + 53)
    page.get_by_role("button", name="Delete row(s)").click()  # It appears once the grid has ticked the row.
    expect(page.get_by_text("1 row was deleted by hand.")).to_be_visible()
    expect(grid.get_by_test_id("glide-cell-1-0")).to_have_text("1")


@pytest.fixture(scope="module")
def storing(server, tmp_path_factory):
    with serving(env={"GAINLY_STORAGE": str(tmp_path_factory.mktemp("stored"))}) as (address, _):
        yield server[0], address


@pytest.mark.longest
def test_practice_outlasts_a_change_of_language_and_a_reload(storing):
    visitor = Visitor(*storing)
    visitor.page.goto(f"{visitor.address}/practice?exercise=3")
    for words in ("Give me a hint", "Show the working", "Next question"):
        visitor.click(words)
    question = visitor.page.locator(".st-key-practice-question h3")
    second = question.inner_text()
    visitor.click("中文")
    expect(question).not_to_have_text(second)
    visitor.click("English")
    visitor.page.reload()
    expect(question).to_have_text(second)
    visitor.click("Start over")
    expect(question).not_to_have_text(second)
    visitor.page.close()
    storing[0].clear_cookies()


def test_removing_asks_first_and_closes_the_open_work(storing):
    visitor = Visitor(*storing).open()
    visitor.upload("Your table", DATA / "weather-nominal.csv")
    target = visitor.page.get_by_role("combobox", name="Target")
    for words in ("Recent", "Remove", "No, keep it"):
        visitor.click(words)
    expect(target).to_have_value("play")
    for words in ("Remove", "Yes, delete it"):
        visitor.click(words)
    expect(target).to_have_value("species")
    visitor.page.close()
