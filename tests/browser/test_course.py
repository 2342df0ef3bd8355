"""From a course's folder, through a student's link and answers, to the marks."""

import io
import shutil

import pandas as pd
import pytest
from driving import Visitor, serving
from playwright.sync_api import expect
from public import DATA

from gainly.core.teaching.exercises import Exercise, generate_exercise
from gainly.core.teaching.hand_ins import questions_of
from gainly.pages.controls.text import escaped

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def arrive(server, tmp_path_factory):
    folder = shutil.copytree(DATA / "example-course", tmp_path_factory.mktemp("served") / "course")
    (folder / "secret.txt").write_text("for the teacher")
    with serving(env={"GAINLY_COURSE": str(folder)}) as (address, _):

        def arrived(path, text):
            visitor = Visitor(server[0], address)
            visitor.page.goto(path if path.startswith(address) else f"{address}/{path}")
            visitor.page.get_by_text(text).first.wait_for()
            return visitor.idle()

        yield arrived


def test_homework_is_set_answered_and_marked(arrive, tmp_path):
    teacher = arrive("learn", "Your first tree")
    teacher.click("For teachers")
    expect(teacher.page.get_by_text("Make the sheets")).to_have_count(0)
    teacher.type("The course's secret", "for the teacher")
    student = arrive(teacher.page.locator("code").inner_text(), "Homework 1")
    student.type("Your name", "学生 <b>1</b>")
    questions = questions_of(generate_exercise(Exercise(seed=1, homework=True), "for the teacher"))
    for number, asked in enumerate(questions, 1):
        label = escaped(f"Question {number}: {asked.text}")
        if asked.choices:
            student.choose(label, str(asked.choices[asked.answer[0]]))
        else:
            student.type(label, f"{asked.answer + (number == 2):.3f}")
    (tmp_path / "hand-in.json").write_bytes(student.download("Download the hand-in"))
    teacher.page.get_by_test_id("stFileUploader").locator("input").set_input_files(tmp_path / "hand-in.json")
    (line,) = pd.read_csv(io.BytesIO(teacher.download("Marks"))).itertuples()
    assert (line.name, line.right, line.wrong) == ("学生 <b>1</b>", len(questions) - 1, 2)


def test_a_clicker_steps_the_growth_and_the_class_joins_at_that_step(arrive):
    teacher = arrive("?lesson=first-tree", "step 1 of 2")
    expect(teacher.page.locator(".card")).to_have_count(1)
    teacher.click("Present")
    teacher.page.keyboard.press("PageDown")
    expect(teacher.page.locator(".st-key-lesson-answer strong")).to_have_text("highest gain")
    teacher.idle().page.keyboard.press("PageDown")
    teacher.page.wait_for_url("**growth=1*")
    cards = teacher.idle().page.locator(".card").count()
    student = arrive(teacher.page.url, "step 1 of 2")
    assert cards > 1
    expect(student.page.locator(".card")).to_have_count(cards)


def is_in_sight(page, locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] <= page.viewport_size["width"] and (
        box["y"] + box["height"] <= page.viewport_size["height"]
    )


def test_a_lesson_is_taught_in_present_with_the_arrow_keys_alone(arrive):
    teacher = arrive("?lesson=first-tree", "step 1 of 2")
    page = teacher.page
    teacher.click("Present")
    expect(page.locator(".st-key-presented-lesson .katex")).to_have_count(1)
    expect(page.locator(".st-key-presented-lesson")).to_contain_text(
        "Which column would you ask about first?"
    )
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    accuracies = []
    for _ in range(5):
        accuracies.append(teacher.metric("Training accuracy").inner_text())
        assert is_in_sight(page, teacher.metric("Leaves"))
        page.keyboard.press("ArrowRight")
        teacher.idle()
    assert accuracies == ["56.2%", "56.2%", "75.0%", "87.5%", "100.0%"]
    expect(page.locator(":fullscreen .st-key-presenting-title")).to_contain_text("step 2 of 2")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".st-key-presenting-title")).to_contain_text("step 1 of 2")
    teacher.idle().page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()


def test_the_link_and_its_qr_code_are_in_sight_on_a_laptop(arrive):
    teacher = arrive("tree?sample=cycling", "Step by step")
    teacher.click("Candidates")
    teacher.click("Export")
    teacher.click("For a class: a link, or a step of a lesson")
    dialog = teacher.page.get_by_role("dialog")
    for part in (dialog.locator("img"), dialog.locator("code").last):
        assert is_in_sight(teacher.page, part)


def test_no_key_is_lost_however_fast_it_comes(arrive):
    teacher = arrive("?lesson=first-tree", "step 1 of 2")
    teacher.click("Present")
    for key in ["ArrowRight"] * 5 + ["ArrowLeft", "ArrowRight", "ArrowRight"]:  # to another page, and back
        teacher.page.keyboard.press(key)
    expect(teacher.page.locator(".st-key-presenting-title")).to_contain_text("step 1 of 2")
    expect(teacher.metric("Training accuracy")).to_have_text("75.0%")
    assert teacher.idle().idle().metric("Training accuracy").inner_text() == "75.0%"
