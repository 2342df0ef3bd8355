"""The exported page predicts as the model does, with nothing but its own file."""

from datetime import datetime, timedelta

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from handing_over import CASES, model_and_rows
from helpers import sample_run
from users_tables import KINDS, SEEDS, random_job

from gainly.core import Model, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ANSWER = """(row) => {
  document.forms[0].reset();
  update();
  for (let turn = 0; turn < 9; turn++) {
    for (const question of document.querySelectorAll(".question:not(.is-hidden)")) {
      const value = row[question.firstChild.textContent.replace(/ \\(.*/, "")];
      const [field, unknown] = question.querySelectorAll("select, input");
      const texts = [...(field.options ?? [])].map((option) => option.textContent);
      const place = value === null ? texts.length - 1 : texts.indexOf(value);
      if (!unknown) field.selectedIndex = place < 0 ? texts.length - 2 : place;
      else if (value === null) unknown.checked = true;
      else field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
  const result = document.getElementById("prediction");
  return result.textContent && result.dataset.value;
}"""


def as_typed(rows):
    seconds = rows["wait"].dt.total_seconds()
    wait = [None if pd.isna(s) else f"{s // 3600:.0f}:{s % 3600 // 60:02.0f}:{s % 60:02.0f}" for s in seconds]
    typed = rows.assign(wait=wait, when=rows["when"].dt.strftime("%Y-%m-%d")).astype(object)
    return typed.where(typed.notna(), None).to_dict("records")


def in_the_form(value, column):
    """What a person types or picks for a value."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="minutes") if column == "seen" else value.date().isoformat()
    return KINDS["wait"].written(value) if isinstance(value, timedelta) else value


@pytest.mark.long
def test_the_form_on_tables_as_users_have_them(server, tmp_path):
    page = server[0].new_page()
    for seed in SEEDS:
        job = random_job(seed, tmp_path)
        (path := tmp_path / f"{seed}.html").write_text(job.model.export("html"), "utf-8")
        page.goto(path.as_uri())
        rows = [{name: in_the_form(value, name) for name, value in row.items()} for row in job.rows]
        assert [page.evaluate(ANSWER, row) for row in rows] == job.model.predict(
            read_table(job.path)
        ).tolist()
    page.close()


@pytest.mark.parametrize("case", CASES)
def test_the_form_predicts_as_the_model_does(server, tmp_path, case):
    (model, rows), page, seen = model_and_rows(case), server[0].new_page(), []
    (path := tmp_path / "tree.html").write_text(model.export("html"), "utf-8")
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", seen.append)
    page.goto(path.as_uri())
    assert page.locator(".question:visible").count() in (1, 2)
    found, expected = [page.evaluate(ANSWER, row) for row in as_typed(rows)], model.predict(rows).tolist()
    assert (found if model.classes else pytest.approx(list(map(float, found)))) == expected
    assert page.locator(".card.lit").count() > 1
    page.locator(".card").first.press("Enter")
    assert (page.locator(".card:visible").count(), seen) == (1, [path.as_uri()])
    if case == "compact":
        assert path.stat().st_size < 200_000
        violations = Axe().run(page).response["violations"]
        assert [rule["id"] for rule in violations if rule["impact"] in ("serious", "critical")] == []
    page.close()


def test_the_tree_and_the_segments_fit_a_phone(server, tmp_path):
    (path := tmp_path / "tree.html").write_text(Model(sample_run("penguins").model).export("html"), "utf-8")
    page = server[0].new_page()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(path.as_uri())
    for part in ("#drawing", ".wide"):
        assert page.locator(part).evaluate("part => part.scrollWidth - part.clientWidth") <= 0
    page.locator(".card").first.press("Enter")
    assert page.locator(".card:visible").count() == 1
    page.close()
