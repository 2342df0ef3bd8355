"""Answer keys against a solver that knows only the sheet, and marks by one rule."""

import io
import json
import re
from itertools import product

import pandas as pd
import pytest
from public import ROOT, gainly
from sheet_solver import solve_sheets

from gainly.core import GainlyError
from gainly.core.export.sheets import exercise_sheets, moodle_quiz
from gainly.core.reading.source import Source
from gainly.core.server.practice_progress import PracticeProgress, progress_key
from gainly.core.server.storage import PRACTICE
from gainly.core.support.cache import StageCache
from gainly.core.teaching.exercises import (
    DEPTHS,
    PRACTICE_ALGORITHMS,
    SUBJECTS,
    Exercise,
    drawn_tables,
    generate_exercise,
)
from gainly.core.teaching.hand_ins import hand_in, mark_hand_ins, questions_of
from gainly.core.teaching.marking import judge_answer
from gainly.core.teaching.practice import Practice, practice_setup
from gainly.core.teaching.questions import Question
from gainly.core.workbench.opening.samples import SAMPLES

CACHE = StageCache(10**8)
RELEASED = ROOT / "tests" / "fixtures" / "course-1"


def leaves_of(tree):
    return (
        [tree] if isinstance(tree, str) else [leaf for below in tree[1].values() for leaf in leaves_of(below)]
    )


def check_against_the_solver(exercise):
    made = generate_exercise(exercise)
    (solution,) = solve_sheets(exercise_sheets([made]))
    for question, solved in zip(questions_of(made), solution.answers, strict=True):
        if question.choices:
            assert question.answer == (solved if isinstance(solved, str) else f"{solved:g}",), exercise
        else:
            assert question.answer == pytest.approx(solved, abs=1e-9), exercise
    model = made.run.model
    predicted = [model.classes[int(label)] for label in model.tree.prediction[model.tree.stop > 0]]
    assert sorted(leaves_of(solution.tree)) == sorted(predicted), exercise


def check_every_kind(algorithm, seeds, disagree, depths):
    for seed, depth, numbers, missing in product(seeds, depths, (False, True), (False, True)):
        kind = {"depth": depth, "numbers": numbers, "missing": missing, "disagree": disagree}
        check_against_the_solver(
            Exercise(seed=seed, algorithm=algorithm, subject=list(SUBJECTS)[seed % 3], **kind)
        )


@pytest.mark.long
@pytest.mark.parametrize("algorithm", PRACTICE_ALGORITHMS)
def test_a_solver_that_knows_only_the_sheet_finds_every_key(algorithm):
    check_every_kind(algorithm, range(6), False, DEPTHS)
    check_every_kind(algorithm, range(1), True, DEPTHS)


@pytest.mark.parametrize(
    "kind",
    [
        {"seed": 19, "algorithm": "cart", "numbers": True},
        {"seed": 7, "subject": "loans"},  # Its first table has two columns that tie.
        {"seed": 16, "subject": "loans", "disagree": True},  # Its first has two largest children.
        {
            "seed": 50,
            "subject": "loans",
            "algorithm": "cart",
            "depth": 3,
        },  # No branch has the new row's value.
        {"seed": 148, "subject": "loans", "algorithm": "c45-textbook", "depth": 3, "numbers": True},
        {"seed": 125, "subject": "buses", "algorithm": "cart", "numbers": True},
    ],
)
def test_exercises_with_missing_values_have_one_solution(kind):
    check_against_the_solver(Exercise(missing=True, **kind))


def test_under_cart_the_best_of_the_figures_that_were_asked_for_wins():
    for seed in range(15, 21):
        made = generate_exercise(Exercise(seed=seed, algorithm="cart", numbers=True, missing=True))
        figures = []
        for question in Practice(practice_setup(made.run.setup, "cart", CACHE), CACHE).questions:
            if "split on" in str(question.text) and question.chooses_split:
                by_column = dict(zip(question.choices, figures[1:], strict=True))
                for column, cause in question.mistakes:
                    if "not allowed" in str(cause):
                        del by_column[column]
                best = min if "least" in str(question.hint) else max
                assert question.answer == (best(by_column, key=by_column.get),)
                figures = []
            elif not question.choices:
                figures.append(question.answer)


@pytest.mark.parametrize(
    ("exact", "given", "is_right"),
    [
        *((0.6175, given, True) for given in ("0.62", "0.620", "0.6200", "0.617", "0.618", "31/50")),
        (0.6175, "0.61", False),
        (0.2516, "0.25", True),
        (0.2516, "0.26", False),
        (0.2516, "0.260", False),
        (0.2549, "0.26", True),  # Steps to three decimals may give 0.255.
    ],
)
def test_a_number_is_judged_by_its_value_and_not_by_its_digits(exact, given, is_right):
    assert judge_answer(Question(None, exact, None, None), given)[0] == is_right


def test_moodle_and_the_sheet_have_the_rule_that_marks():
    made = generate_exercise(Exercise(seed=3))
    (stated,) = re.findall(r"within ([\d.]+) of the exact value", exercise_sheets([made]))
    gaps = re.findall(r"NUMERICAL:=([\d.]+):([\d.]+)", moodle_quiz([made]))
    numbers = [question for question in questions_of(made) if not question.choices]
    for question, (centre, tolerance) in zip(numbers, gaps, strict=True):
        assert tolerance == stated
        for thousandths in range(1001):
            in_moodle = abs(thousandths / 1000 - float(centre)) <= float(tolerance) + 1e-9
            assert judge_answer(question, f"{thousandths / 1000:.3f}")[0] == in_moodle


def test_a_hand_in_needs_a_name_and_a_repeated_one_is_pointed_out():
    made = generate_exercise(Exercise(seed=3))
    blank = [None] * len(questions_of(made))
    with pytest.raises(GainlyError, match="your name"):
        hand_in(made, "  ", blank)
    names = {"a.json": "Student A", "b.json": "Student B", "c.json": "student  a"}
    files = [Source(file, hand_in(made, name, blank)) for file, name in names.items()]
    nameless = json.loads(files[0].content) | {"name": "", "format": 1}
    marks, messages = mark_hand_ins([*files, Source("d.json", json.dumps(nameless).encode())], None)
    assert marks["note"].tolist() == ["name repeated", "", "name repeated", "no name"]
    assert [re.findall(r"\w\.json", str(message)) for message in messages] == [
        ["a.json", "c.json"],
        ["d.json"],
    ]


def test_a_large_file_is_refused_as_no_hand_in(tmp_path):
    (tmp_path / "film.json").write_bytes(b" " * 200_000)
    assert "film.json: This is not a hand-in" in gainly("mark", tmp_path / "film.json", code=2).stderr


def test_released_hand_ins_on_tables_with_a_tie_keep_their_marks():
    files = sorted((RELEASED / "hand-ins-with-ties").iterdir())
    marks = pd.read_csv(io.StringIO(gainly("mark", *files, "--course", RELEASED).stdout))
    assert (len(marks), (marks["right"] == marks["questions"]).all()) == (2, True)
    secret = (RELEASED / "secret.txt").read_text().strip()
    for file in files:
        exercise = Exercise.in_link(json.loads(file.read_text())["exercise"])
        first_drawn = next(drawn_tables(exercise, secret))
        assert generate_exercise(exercise, secret).run.setup != first_drawn.run.setup


@pytest.mark.parametrize(
    ("position", "typed", "wrong"),
    [
        (2, "0.000", ""),  # as the released key had it, without the row that has a ?
        (2, "0.069", ""),  # as the released sheet asked, with that row shared out
        (2, "0.035", "3"),
        (1, "0.038", "2"),  # the fall, where the weighted Gini index was asked for
    ],
)
def test_a_released_hand_in_is_marked_by_what_it_was_asked(position, typed, wrong):
    document = json.loads((RELEASED / "hand-ins" / "cart.json").read_text())
    document["answers"][position] = typed
    secret = (RELEASED / "secret.txt").read_text().strip()
    marks, _ = mark_hand_ins([Source("one.json", json.dumps(document).encode())], secret)
    assert marks["wrong"].tolist() == [wrong]


def test_released_progress_resumes_on_its_own_table_and_at_its_own_question(storage):
    with_a_tie = Exercise(seed=7, subject="loans", missing=True)
    stored = storage.of_visitor("someone")
    redrawn, _ = PracticeProgress(stored).resumed(with_a_tie)
    stored.save_document(PRACTICE, lambda _: {progress_key(with_a_tie, None): ["help"]})
    progress = PracticeProgress(stored)
    resumed, key = progress.resumed(with_a_tie)
    assert resumed.run.setup == next(drawn_tables(with_a_tie)).run.setup != redrawn.run.setup
    assert progress.moves(key) == (["help"], True)
    weather = SAMPLES["weather"].setup
    setup = practice_setup(weather, "id3", CACHE)
    moves = ["0.95", "0.24", "0.029"]  # The release accepted all three.
    assert [Practice(setup, CACHE, moves, is_format_1).position for is_format_1 in (True, False)] == [3, 0]
