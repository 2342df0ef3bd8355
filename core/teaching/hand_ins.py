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
from gainly.core.support.errors import GainlyError, naming
from gainly.core.teaching.exercises import Exercise, Solved, solved
from gainly.core.teaching.practice import judged
from gainly.core.teaching.questions import Question, sheet_questions

FORMAT = 1
Answer = str | int | None  # a number as it was typed, or a choice by its position, which no language changes


class _HandIn(Part):
    model_config = ConfigDict(extra="ignore")

    format: Literal[1]
    name: Annotated[str, Field(max_length=200)]
    exercise: dict[str, str]
    table: str
    answers: Annotated[list[Answer], Field(max_length=100)]


def questions_of(made: Solved) -> list[Question]:
    return sheet_questions(made.run, made.exercise.disagree)


def _table_digest(made: Solved) -> str:
    """It tells whether a hand-in was made under another secret. Codes are alike in every language."""
    codes = made.run.fit.dataset.data.codes
    return hashlib.sha256(codes.narrow.tobytes()).hexdigest()[:16]


def hand_in(made: Solved, name: str, answers: Sequence[Answer]) -> bytes:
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
        return isinstance(given, int) and dict(enumerate(question.choices)).get(given) in question.answer  # type: ignore[operator]
    with suppress(GainlyError):
        return judged(question, str(given))[0]
    return False


def _marked(file: Source, secret: str | None) -> dict[str, object]:
    document = parse_json(file.content, limits.RECIPE_BYTES)
    check_format(document, FORMAT)
    found = validated(_HandIn, document, msg("This is not a hand-in."))
    made = solved(Exercise.in_link({"exercise": "", **found.exercise}), secret)
    questions = questions_of(made)
    if found.table != _table_digest(made) or len(found.answers) != len(questions):
        raise GainlyError(
            msg("It answers another table than this exercise has. Was it set by another course?")
        )
    marks = list(map(_is_right, questions, found.answers))
    return {
        "file": file.name,
        "name": found.name,
        "exercise": made.exercise.seed,
        "settings": urlencode({key: value for key, value in made.exercise.link.items() if key != "exercise"}),
        "right": sum(marks),
        "questions": len(marks),
        "wrong": " ".join(str(number) for number, is_right in enumerate(marks, 1) if not is_right),
    }


def marks_of(files: Sequence[Source], secret: str | None) -> tuple[pd.DataFrame, list[Message]]:
    """A line for each hand-in, and a message for each file that cannot be marked."""
    lines = []
    problems = []
    for file in files:
        try:
            with naming(file.name):
                lines.append(_marked(file, secret))
        except GainlyError as error:
            problems.append(error.message)
    return pd.DataFrame(
        lines, columns=["file", "name", "exercise", "settings", "right", "questions", "wrong"]
    ), problems
