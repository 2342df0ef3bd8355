"""A tree of up to 12 leaves is wholly in sight on a laptop, and says how far to trust it."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from public import DATA

pytestmark = pytest.mark.long

IN_SIGHT = """(stage) => {
  const room = stage.getBoundingClientRect();
  const texts = [...stage.querySelectorAll("svg text")];
  const named = (text) => `${texts.indexOf(text)} ${text.textContent}`;
  const floor = Math.min(room.bottom, innerHeight);
  const isInside = ({ left, right, top, bottom }) =>
    left >= room.left - 1 && right <= room.right + 1 && top >= room.top - 1 && bottom <= floor + 1;
  const sizeOf = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  return {
    outside: texts.filter((text) => !isInside(text.getBoundingClientRect())).map(named),
    size: Math.min(...texts.map(sizeOf)),
  };
}"""


def long_names(stem, is_chain):
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {f"{stem} {k}": random.choice([f"{stem[::-1]} {v}" for v in range(25)], 3000) for k in range(11)}
    )
    marked = table.apply(
        lambda column: column.str.split().str[-1].astype(int) < (3 if is_chain else 12)
    ).to_numpy()
    score = marked.argmax(axis=1) % 2 if is_chain else marked[:, :5].sum(axis=1) > 2
    return table.assign(y=np.where(score, f"{stem} yes", f"{stem} no"))


@pytest.mark.parametrize(
    ("stem", "is_chain"),
    [("Number of years at the present address", True), ("申请人在现居住地址的居住年数与类型", False)],
)
def test_twelve_leaves_with_long_names_and_many_categories(visit, tmp_path, stem, is_chain):
    long_names(stem, is_chain).to_csv(tmp_path / "table.csv", index=False)
    visitor = visit()
    visitor.upload("Your table", tmp_path / "table.csv")
    page, stage = visitor.page, visitor.page.locator(".stage")
    expect(page.locator(".card.leaf")).to_have_count(12)
    expect(visitor.idle().page.locator(".card.folded")).to_have_count(0)
    # So many long words need more than the panel. None is cut, and the wheel brings each into sight.
    assert "…" not in page.locator("svg.tree").text_content()
    expect(page.locator('.thumb[data-axis="y"]')).to_be_visible()
    stage.hover()
    never_seen = set(stage.evaluate(IN_SIGHT)["outside"])
    for _ in range(8):
        page.mouse.wheel(0, 200)
        page.wait_for_timeout(100)
        never_seen &= set(stage.evaluate(IN_SIGHT)["outside"])
    assert never_seen == set()
    assert stage.evaluate(IN_SIGHT)["size"] >= 11.95


@pytest.mark.parametrize(("file", "target"), [("titanic-train.csv", "Survived"), ("cars.csv", "mpg")])
def test_twelve_leaves_are_wholly_in_sight(visit, file, target):
    visitor = visit()
    visitor.upload("Your table", DATA / file)
    visitor.choose("Which column should the tree predict?", target)
    assert int(visitor.metric("Leaves").inner_text()) >= 8
    expect(visitor.idle().page.locator(".card.folded")).to_have_count(0)
    found = visitor.page.locator(".stage").evaluate(IN_SIGHT)
    assert (found["outside"], found["size"] >= 11.95) == ([], True)


def test_from_the_yardstick_to_a_pruned_tree_and_a_trend(visit):
    visitor = visit()
    page = visitor.page
    visitor.upload("Your table", DATA / "titanic-train.csv")
    visitor.choose("Which column should the tree predict?", "Survived")
    expect(page.get_by_text("On the same rows,")).to_be_visible(timeout=120_000)
    visitor.go("Evaluate")
    visitor.click("Trust")
    visitor.click("Splits")
    expect(page.locator(".card.holds").first).to_contain_text("Sex")
    before = visitor.metric("Leaves").inner_text()
    page.get_by_role("button", name="not hold").first.click()
    expect(
        page.get_by_text("The test rows have helped to prune").locator("visible=true").first
    ).to_be_visible()
    expect(visitor.metric("Leaves")).not_to_have_text(before)
    visitor.click("Release all choices")
    expect(visitor.metric("Leaves")).to_have_text(before)
    visitor.card("Pclass").click()
    expect(page.get_by_text("The chosen split is on “Pclass”")).to_be_visible()
    visitor.go("Prepare")
    visitor.choose("Column", "Age")
    visitor.click("Only falls")
    expect(page.get_by_text("With this trend, the accuracy is")).to_be_visible()
    visitor.click("Export")
    with page.expect_download() as pending:
        page.get_by_text("Save project", exact=True).first.click()
    assert pending.value.suggested_filename == "titanic-train.gainly"
