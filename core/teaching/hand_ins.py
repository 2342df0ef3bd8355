"""A student's answers as a file, and their marks, for which every answer is worked out again."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlencode

import pandas as pd
from pydantic import ConfigDict, Field

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.sheet import Source
from gainly.core.support import limits
from gainly.core.support.documents import Part, check_format, parse_json, validated
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.teaching.exercises import Exercise, Solved, generate_exercise
from gainly.core.teaching.practice import judge_answer
from gainly.core.teaching.questions import Question, sheet_questions

FORMAT = 1
Answer = str | int | None  # a number as it was typed, or a choice by its position, which no language changes


class _HandIn(Part):
    model_config = ConfigDict(extra="ignore")

    format: Literal[1]
    name: Annotated[str, Field(max_length=200)]
    exercise: dict[str, str]  # the parameters of its link
    table: str  # the digest of the table that was answered
    answers: Annotated[list[Answer], Field(max_length=100)]


def questions_of(made: Solved) -> list[Question]:
    return sheet_questions(made.run, made.exercise.disagree)


def _table_digest(made: Solved) -> str:
    """A digest of the exercise's table, which tells whether a hand-in was made under another secret.

    It is taken of the codes, since they are alike in every language.
    """
    codes = made.run.fit.dataset.data.codes
    return hashlib.sha256(codes.narrow.tobytes()).hexdigest()[:16]


def hand_in(made: Solved, name: str, answers: Sequence[Answer]) -> bytes:
    """The JSON file that a student hands in, with their name, the exercise and their answers."""
    document = {
        "format": FORMAT,
        "name": name,
        "exercise": made.exercise.link,
        "table": _table_digest(made),
        "answers": list(answers),
    }
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def _is_right(question: Question, given: Answer) -> bool:
    if question.choices:
        choices = list(question.choices)
        if not isinstance(given, int) or not 0 <= given < len(choices):
            return False
        return choices[given] in question.answer  # type: ignore[operator]
    with suppress(GainlyError):
        is_right, _ = judge_answer(question, str(given))
        return is_right
    return False


def _mark_file(file: Source, secret: str | None) -> dict[str, object]:
    """Mark one hand-in, and give its line in the table of marks."""
    document = parse_json(file.content, limits.RECIPE_BYTES)
    check_format(document, FORMAT)
    handed_in = validated(_HandIn, document, msg("This is not a hand-in."))
    made = generate_exercise(Exercise.in_link({"exercise": "", **handed_in.exercise}), secret)
    questions = questions_of(made)
    if handed_in.table != _table_digest(made) or len(handed_in.answers) != len(questions):
        raise GainlyError(
            msg("It answers another table than this exercise has. Was it set by another course?")
        )
    marks = list(map(_is_right, questions, handed_in.answers))
    return {
        "file": file.name,
        "name": handed_in.name,
        "exercise": made.exercise.seed,
        "settings": urlencode({key: value for key, value in made.exercise.link.items() if key != "exercise"}),
        "right": sum(marks),
        "questions": len(marks),
        "wrong": " ".join(str(number) for number, is_right in enumerate(marks, 1) if not is_right),
    }


def mark_hand_ins(files: Sequence[Source], secret: str | None) -> tuple[pd.DataFrame, list[Message]]:
    """Mark hand-ins. Give a table with a line for each, and a message for each that cannot be marked."""
    lines = []
    problems = []
    for file in files:
        try:
            with errors_naming_file(file.name):
                lines.append(_mark_file(file, secret))
        except GainlyError as error:
            problems.append(error.message)
    columns = ["file", "name", "exercise", "settings", "right", "questions", "wrong"]
    return pd.DataFrame(lines, columns=columns), problems
