"""Practice, generated exercises and lessons."""

import math
import re

import pytest
from helpers import candidates, text_of
from public import gainly

from gainly.core import GainlyError
from gainly.core.evaluation.run import run
from gainly.core.support.cache import StageCache
from gainly.core.teaching.exercises import DEPTHS, PRACTICE_ALGORITHMS, Exercise, generate_exercise
from gainly.core.teaching.practice import Practice, judge_answer, practice_setup
from gainly.core.workbench.opening.samples import SAMPLES

CACHE = StageCache(10**8)


def practice(key, algorithm):
    return Practice(practice_setup(SAMPLES[key].setup, algorithm, CACHE), CACHE)


def right_answer(question, side=0):
    return question.answer[side] if question.choices else f"{question.answer:.2f}"


def test_the_questions_at_the_root_of_weather():
    answers = {
        algorithm: [own.answer for own in practice("weather", algorithm).questions[:6]]
        for algorithm in PRACTICE_ALGORITHMS
    }
    assert answers["id3"][:5] == pytest.approx([0.9403, 0.2467, 0.0292, 0.1518, 0.0481], abs=1e-4)
    assert answers["c45-textbook"][1:5] == pytest.approx([0.1564, 0.0188, 0.1518, 0.0488], abs=1e-4)
    assert answers["cart"][:2] == pytest.approx([45 / 98, 5 / 14])
    assert {own[5] for own in answers.values()} == {("outlook",)}


@pytest.mark.parametrize(
    ("algorithm", "position", "given", "verdict"),
    [
        *(("id3", 1, given, True) for given in ("0.25", ".247", "0,246", "０．２４６７")),
        ("cart", 1, "5/14", True),
        ("id3", 1, "0.2", "close"),
        ("id3", 1, "0.6", None),
        ("id3", 0, f"{0.9403 * math.log(2):.3f}", "natural logarithm"),
        ("id3", 1, f"{0.9403 - 2 * 0.971 / 3:.3f}", "plain mean"),
        ("id3", 1, "0.694", "entropy left"),
        ("c45-textbook", 1, "0.247", "That is the gain\\."),
        ("id3", 6, "0.94", "parent's rows"),
        ("cart", 0, "0.541", "away from 1"),
        ("id3", 5, "temperature", "worst"),
    ],
)
def test_answers_and_likely_causes(algorithm, position, given, verdict):
    is_right, cause = judge_answer(practice("weather", algorithm).questions[position], given)
    assert is_right == (verdict is True)
    assert re.search(verdict, str(cause)) if isinstance(verdict, str) else cause is None


def test_a_word_is_no_wrong_answer():
    own = practice("weather", "id3")
    for text in ("", "1/0", "nan"):
        with pytest.raises(GainlyError, match="not a number"):
            own.answer(text)
    assert own.wrong_answers == 0


@pytest.mark.parametrize("algorithm", PRACTICE_ALGORITHMS)
@pytest.mark.parametrize("key", ["weather-numeric", "watermelon", "watermelon-missing", "loan"])
@pytest.mark.parametrize("side", [0, -1])
def test_right_answers_lead_to_the_end_on_either_side_of_a_tie(key, algorithm, side):
    own, asked = practice(key, algorithm), []
    while question := own.question:
        asked.append(str(question.text))
        own.answer(right_answer(question, side))
        assert own.wrong_answers == 0
    assert (own.right_at_once, "prune" in asked[-2], "predict" in asked[-1], own.run.fit.grown.lost) == (
        len(asked),
        True,
        True,
        (),
    )


def test_the_tree_follows_the_students_side_of_a_tie():
    own = practice("watermelon", "id3")
    while len(own.question.answer if own.question.choices else "") < 2:
        own.answer(right_answer(own.question))
    node, (_, *others) = own.question.working.node, own.question.answer
    own.answer(others[-1])
    assert own.run.fit.grown_model.split(node).feature.name == others[-1]


@pytest.mark.parametrize("disagree", [False, True])
@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("algorithm", PRACTICE_ALGORITHMS)
def test_exercises_are_clean(algorithm, depth, disagree):
    exercise = Exercise(seed=7, depth=depth, algorithm=algorithm, disagree=disagree)
    result = generate_exercise(exercise).run
    assert (
        text_of(result).count("|   " * depth),
        "|   " * (depth - 1) in text_of(result),
        "(0)" in text_of(result),
    ) == (0, True, False)
    own = Practice(practice_setup(result.setup, algorithm, CACHE), CACHE)
    assert {len(question.answer) for question in own.questions if question.chooses_split} == {1}
    root = candidates(run(practice_setup(result.setup, "id3", CACHE)))
    assert not disagree or root["gain"].idxmax() != root["gain ratio"].idxmax()
    assert Exercise.in_link(exercise.link) == exercise


def test_sheets_differ_and_repeat_with_their_seed(tmp_path):
    sheets = gainly("exercises", "--count", 4, "--seed", 3, "--key", tmp_path / "key.html").stdout
    tables = re.findall(r"(?s)<table>.*?</table>", sheets)
    assert (
        len(set(tables)),
        "gain =" in sheets,
        (tmp_path / "key.html").read_text("utf-8").count("<svg"),
    ) == (
        4,
        False,
        4,
    )
    assert tables[1] in gainly("exercises", "--seed", 4).stdout
    assert "200 sheets" in gainly("exercises", "--count", 201, code=2).stderr
