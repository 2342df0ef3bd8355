"""A teacher's folder, its lessons, and homework from the sheet to the marks."""

import io
import json
import re
import shutil
from contextlib import suppress
from xml.etree import ElementTree

import pandas as pd
import pytest
from public import DATA, ROOT, gainly

from gainly.core import GainlyError
from gainly.core.evaluation.run import run
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.support.cache import StageCache
from gainly.core.teaching.exercises import (
    PRACTICE_ALGORITHMS,
    SUBJECTS,
    Exercise,
    generate_exercise,
    price_of_a_leaf,
)
from gainly.core.teaching.hand_ins import hand_in, questions_of
from gainly.core.teaching.questions import answer_text
from gainly.core.workbench.classroom.course import check_course, list_course
from gainly.core.workbench.classroom.lessons import move_in_lesson, place_in_lesson
from gainly.core.workbench.saving.links import link_parameters, steps_in_link, workspace_for_link

RELEASED = ROOT / "tests" / "fixtures" / "course-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DATA / "example-course", tmp_path / "course", ignore=lambda *_: ["secret.txt"])


def load_course(folder):
    course = list_course(folder)
    check_course(course)
    return course


def right_answers(made):
    return [
        list(asked.choices).index(asked.answer[0]) if asked.choices else f"{asked.answer:.3f}"
        for asked in questions_of(made)
    ]


def marks(*arguments):
    result = gainly("mark", *arguments)
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False), result.stderr


def test_bad_files_are_named_with_their_lines_and_the_rest_is_served(folder, tmp_path):
    (folder / "bad.lesson").write_text("# Bad\ntable: cycling\n\n## Step\npage: nowhere\n")
    (folder / "lost.lesson").write_text("# Lost\n## Step\ntable: ../private\n")
    (folder / "ragged.csv").write_text("a,b\n1,2\n3,4\n1,2,3\n5,6\n")
    course = load_course(folder)
    assert (list(course.samples), list(course.lessons)) == (["cycling"], ["first-tree"])
    assert run(course.samples["cycling"].setup).recipe.target == "cycles"
    problems = dict(str(problem).split(": ", 1) for problem in course.problems)
    assert {name: re.search(r"[Ll]ine (\d+)", text)[1] for name, text in problems.items()} == {
        "bad.lesson": "5",
        "lost.lesson": "3",
        "ragged.csv": "4",
    }


def test_a_course_is_listed_without_reading_its_tables(folder):
    (folder / "ragged.csv").write_text("a,b\n1,2\n3,4\n1,2,3\n5,6\n")
    course = list_course(folder)
    assert (list(course.samples), course.problems, course.is_checked) == (["cycling", "ragged"], [], False)
    with pytest.raises(GainlyError, match=r"ragged\.csv: .*[Ll]ine 4"):
        _ = course.samples["ragged"].setup


def test_a_bad_table_is_named_once_and_is_blamed_for_its_lesson(folder):
    (folder / "ragged.csv").write_text("a,b\n1,2\n3,4\n1,2,3\n5,6\n")
    (folder / "ragged.lesson").write_text("# Ragged\ntable: ragged\n## Step\nLook.\n")
    of_table, of_lesson = map(str, load_course(folder).problems)
    assert of_table.count("ragged.csv") == 1
    assert of_lesson.startswith("ragged.lesson") and of_lesson.endswith(of_table)


def test_a_huge_hand_in_is_refused_by_its_size(folder, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(5_000_000)
    said = gainly("mark", "--course", folder, tmp_path / "huge.json", code=2).stderr
    assert "huge.json: This is not a hand-in: none is over 100,000 bytes." in said


def test_a_link_out_of_the_folder_is_not_followed(folder, tmp_path):
    shutil.copy(DATA / "loan.csv", tmp_path / "private.csv")
    with suppress(OSError):
        (folder / "linked.csv").symlink_to(tmp_path / "private.csv")
    if not (folder / "linked.csv").is_symlink():
        pytest.skip("This account may not make links.")
    course = load_course(folder)
    assert list(course.samples) == ["cycling"]
    assert "outside" in str(course.problems[0])


def test_a_bad_table_is_named_on_its_own_line_even_above_the_steps(folder):
    (folder / "lost.lesson").write_text("# Lost\ntable: cyclng\n\n## Step\nWords\n")
    (folder / "none.lesson").write_text("# None\n\n## Step\nWords\n")
    lost, none = map(str, load_course(folder).problems)
    assert lost.startswith("lost.lesson: Line 2: There is no table “cyclng”")
    assert none.startswith("none.lesson: Line 3: This step has no table")


def test_a_dot_in_a_name_does_not_end_it(folder):
    for name in ("week1.1.csv", "week1.2.csv", "week1.2-test.csv"):
        shutil.copy(folder / "cycling.csv", folder / name)
    (folder / "week1.2.json").write_text('{"target": "weather"}')
    course = load_course(folder)
    assert (course.problems, list(course.samples)) == ([], ["cycling", "week1.1", "week1.2"])
    first, second = (course.samples[key].setup for key in ("week1.1", "week1.2"))
    assert (first.recipe.target, first.test) == ("cycles", None)
    assert (second.recipe.target, second.test.name) == ("weather", "week1.2-test.csv")


def test_undo_takes_a_lessons_words_back_and_a_link_joins_at_the_step():
    cache = StageCache(10**8)
    teacher = workspace_for_link(cache, {"lesson": "overfitting"})
    teacher.apply_pending()
    first = teacher.recipe
    move_in_lesson(teacher, 1)
    teacher.apply_pending()
    student = workspace_for_link(
        cache, link_parameters(teacher.state) | steps_in_link(teacher) | {"growth": "2"}
    )
    student.apply_pending()
    assert (place_in_lesson(student), student.recipe) == (("overfitting", 1), teacher.recipe)
    assert student.pages.steps.splits == 2
    teacher.undo()
    teacher.apply_pending()
    assert (place_in_lesson(teacher), teacher.recipe) == (("overfitting", 0), first)


@pytest.mark.parametrize("algorithm", PRACTICE_ALGORITHMS)
def test_every_question_has_an_answer_and_pruning_keeps_one_split_and_cuts_another(algorithm):
    for seed in range(24):
        options = {"numbers": seed % 2 == 1, "missing": seed % 4 > 1, "subject": list(SUBJECTS)[seed % 3]}
        made = generate_exercise(Exercise(seed=seed, algorithm=algorithm, **options))
        assert all(answer_text(asked) not in ("", "nan") for asked in questions_of(made))
        assert price_of_a_leaf(made.run.model.tree)
        assert made.run.table.frame().isna().sum().sum() == 2 * options["missing"]
        assert any("cut point" in str(asked.text) for asked in questions_of(made)) == options["numbers"]


def test_homework_depends_on_the_secret():
    tables = {
        generate_exercise(Exercise(seed=3, homework=secret is not None), secret).run.setup.source.content
        for secret in (None, "one", "two")
    }
    assert len(tables) == 3


def test_the_moodle_quiz_and_the_csv_hold_the_same_answers():
    flags = "exercises", "--count", 2, "--numbers", "--algorithm", "cart", "--to"
    quiz = ElementTree.fromstring(gainly(*flags, "moodle").stdout.encode())
    answers = pd.read_csv(io.StringIO(gainly(*flags, "csv").stdout), index_col="exercise", dtype=str)
    assert [question.get("type") for question in quiz] == ["cloze", "cloze"]
    for question, (_, line) in zip(quiz, answers.iterrows(), strict=True):
        gaps = re.findall(r"\{1:(NUMERICAL|MULTICHOICE):(.*?)\}", question.findtext("questiontext/text"))
        for (kind, gap), answer in zip(gaps, line.dropna(), strict=True):
            if kind == "NUMERICAL":
                assert float(re.fullmatch(r"=([\d.]+):0\.006", gap)[1]) == pytest.approx(
                    float(answer), abs=1e-3
                )
            else:
                assert [option[1:] for option in gap.split("~") if option[0] == "="] == [answer]


def test_marks_are_worked_out_again_in_any_language(folder, tmp_path):
    exercise = Exercise(seed=5, numbers=True, homework=True)
    secret, token = load_course(folder).secret, LANGUAGE.set("zh")
    try:
        made = generate_exercise(exercise, secret)
        answers = right_answers(made)
        (tmp_path / "all.json").write_bytes(hand_in(made, "=1+1", answers))
    finally:
        LANGUAGE.reset(token)
    boast = json.loads(hand_in(made, "B", ["9", None, *answers[2:]])) | {"right": 99}
    (tmp_path / "some.json").write_text(json.dumps(boast))
    (tmp_path / "other.json").write_bytes(hand_in(generate_exercise(exercise, "another"), "C", answers))
    (tmp_path / "broken.json").write_text("{")
    table, warnings = marks(*sorted(tmp_path.glob("*.json")), "--course", folder)
    assert table[["name", "right", "wrong"]].to_numpy().tolist() == [
        ["'=1+1", len(answers), ""],
        ["B", len(answers) - 2, "1 2"],
    ]
    assert "broken.json" in warnings
    assert "other.json" in warnings


def test_a_lesson_and_a_hand_in_of_format_1_still_open():
    course = load_course(RELEASED)
    assert course.problems == []
    assert [(step.page, step.growth) for step in course.lessons["first-tree"].steps] == [
        ("tree", 0),
        ("explore", None),
    ]
    table, _ = marks(*sorted((RELEASED / "hand-ins").iterdir()), "--course", RELEASED)
    assert len(table) == 3
    assert (table["right"] == table["questions"]).all()
