"""The three course exercises, from upload to download."""

import gzip
import re

import pytest
from driving import centre
from playwright.sync_api import expect
from public import DATA, shared


@pytest.mark.longest
def test_adult(visit, tmp_path):
    visitor = visit()
    page = visitor.page
    for label, name in (("Your table", "adult.data"), ("Test table", "adult.test")):
        (tmp_path / name).write_bytes(gzip.decompress((DATA / f"{name}.gz").read_bytes()))
        visitor.upload(label, tmp_path / name)
    expect(page.get_by_text("nearly matches")).to_be_visible()
    visitor.upload("Recipe", DATA / "adult.json")
    expect(visitor.metric("Test accuracy")).to_have_text("83.2%")
    visitor.go("Evaluate")
    cells = page.locator(".matrix td")
    expect(cells).to_have_count(4)
    before = visitor.matrix()
    assert (before[0] + before[3], sum(before)) == (11760, 14130)
    page.mouse.click(*centre(cells.nth(1)))
    expect(page.get_by_text(f"{before[1]:,} predictions. The first 200")).to_be_visible()
    assert b"11,760 of 14,130" in visitor.export("Report as a web page", "For a reader")
    visitor.go("Prepare")
    visitor.choose("Column", "age")
    visitor.type("Edges", "23, 28, 43, 55")
    expect(page.locator(".card.changed").first).to_be_visible()
    visitor.go("Evaluate")
    expect(cells.first).not_to_have_text(f"{before[0]:,}")


@pytest.mark.longest
def test_titanic_and_back_to_its_saved_model(visit, tmp_path):
    visitor = visit()
    visitor.upload("Your table", DATA / "titanic-train.csv")
    visitor.upload("Recipe", DATA / "titanic.json")
    expect(visitor.metric("Test accuracy")).to_have_text("82.7%")
    visitor.go("Predict")
    visitor.open_export("For yourself")
    (tmp_path / "model.json").write_bytes(visitor.download("Model"))
    later = visit("predict")
    expect(later.metric("Test accuracy")).not_to_have_text("82.7%")
    later.upload("Saved model", tmp_path / "model.json")
    later.click("A table")
    later.upload("Table to predict", DATA / "titanic-test.csv")
    later.choose("Id column", "PassengerId")
    later.page.get_by_role("textbox", name="Name of the predictions").fill("Survived")  # without Enter
    lines = later.download("CSV").decode().splitlines()
    assert (lines[:2], len(lines)) == (["PassengerId,Survived", "892,0"], 419)


@pytest.mark.longest
def test_mnist(visit):
    table, test = shared("data/mnist-train.csv.gz"), shared("data/mnist-test.csv.gz")
    visitor = visit()
    visitor.upload("Recipe", DATA / "mnist.json")
    visitor.upload("Your table", table)
    visitor.upload("Test table", test)
    expect(visitor.metric("Test accuracy")).to_have_text("86.5%")
    visitor.go("Tree")
    expect(visitor.page.locator(".card").first).to_have_attribute("data-name", "pixel378?")
    expect(visitor.page.locator(".heatmaplayer image")).to_have_count(2)
    visitor.go("Predict")
    visitor.click("A table")
    visitor.choose("Id column", "a running number")
    visitor.type("Its name", "ImageId")
    visitor.type("Name of the predictions", "Label")
    assert re.fullmatch(rb"ImageId,Label\n1,7\n(\d+,\d\n){9998}10000,\d\n", visitor.download("CSV"))


def test_a_study_is_cancelled(visit):
    visitor = visit("compare?sample=mnist")
    visitor.click("Tree size")
    visitor.page.get_by_role("button", name="Find the best size").click()
    expect(visitor.page.get_by_text(re.compile(r"\d+ of [\d,]+ trees"))).to_be_visible()
    visitor.click("Cancel")
    expect(visitor.page.get_by_text("The star marks")).to_have_count(0)
    expect(visitor.page.get_by_test_id("stProgress")).to_have_count(0)
