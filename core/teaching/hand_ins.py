"""A student's answers as a file, and their marks, for which every answer is worked out again."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Literal
from urllib.parse import urlencode

import pandas as pd
from pydantic import ConfigDict, Field

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.source import Source
from gainly.core.support import limits
from gainly.core.support.documents import Part, check_format, parse_json, validated
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.teaching.exercises import Exercise, Solved, drawn_tables, generate_exercise
from gainly.core.teaching.format_1 import migrated_answer
from gainly.core.teaching.marking import judge_answer
from gainly.core.teaching.questions import Question, sheet_questions
from gainly.core.teaching.table_digests import table_digest, table_with_digest

FORMAT = 2
Answer = str | int | None  # a number as it was typed, or a choice by its position, which no language changes
NEEDS_A_NAME = msg("Type your name above, so that your teacher knows whose answers these are.")
MARKS_HEADINGS = {
    "file": msg("file"),
    "name": msg("name"),
    "exercise": msg("exercise"),
    "settings": msg("settings"),
    "right": msg("right answers"),
    "questions": msg("questions"),
    "wrong": msg("wrong answers"),
    "note": msg("note"),
}
_NOT_A_HAND_IN = msg("This is not a hand-in.")


class _HandIn(Part):
    model_config = ConfigDict(extra="ignore")

    format: Literal[1, 2]
    name: Annotated[str, Field(max_length=200)]
    exercise: dict[str, str]  # the parameters of its link
    table: str  # the digest of the table that was answered
    answers: Annotated[list[Answer], Field(max_length=100)]


def questions_of(made: Solved) -> list[Question]:
    return sheet_questions(made.run, made.exercise.disagree)


def hand_in(made: Solved, name: str, answers: Sequence[Answer]) -> bytes:
    """The JSON file that a student hands in, with their name, the exercise and their answers."""
    if not name.strip():
        raise GainlyError(NEEDS_A_NAME)
    document = {
        "format": FORMAT,
        "name": name.strip(),
        "exercise": made.exercise.link,
        "table": table_digest(made),
        "answers": list(answers),
    }
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def migrated_answers(questions: Sequence[Question], answers: Sequence[Answer]) -> list[Answer]:
    """Give the answers to a sheet that format 1 stored, as answers to today's questions."""
    return [
        migrated_answer(question, answer) if isinstance(answer, str) else answer
        for question, answer in zip(questions, answers, strict=True)
    ]


def _is_right(question: Question, given: Answer) -> bool:
    if isinstance(question.answer, tuple):
        choices = list(question.choices)
        return isinstance(given, int) and 0 <= given < len(choices) and choices[given] in question.answer
    with suppress(GainlyError):
        is_right, _ = judge_answer(question, str(given))
        return is_right
    return False


def _read_hand_in(file: Source) -> _HandIn:
    limits.HAND_IN_BYTES.check(file.size)
    try:
        document = parse_json(file.content, limits.HAND_IN_BYTES)
    except GainlyError as error:
        raise GainlyError(_NOT_A_HAND_IN) from error
    check_format(document, FORMAT)
    return validated(_HandIn, document, _NOT_A_HAND_IN)


def _questions_on_table(exercise: Exercise, digest: str, secret: str | None) -> list[Question] | None:
    """The questions on the exercise's table that has this digest, or None if it has no such table."""
    # The first way is quick, and nearly always finds it.
    finders: list[Callable[[], Solved | None]] = [
        lambda: table_with_digest(exercise, secret, digest),
        lambda: generate_exercise(exercise, secret),
        lambda: next(drawn_tables(exercise, secret)),  # Work that was begun in format 1 has this one.
    ]
    for find in finders:
        made = find()
        if made and table_digest(made) == digest:
            return questions_of(made)
    return None


def _mark_file(
    file: Source, questions_on: Callable[[Exercise, str], list[Question] | None]
) -> dict[str, object]:
    """Mark one hand-in, and give its line in the table of marks."""
    handed_in = _read_hand_in(file)
    exercise = Exercise.in_link({"exercise": "", **handed_in.exercise})
    questions = questions_on(exercise, handed_in.table)
    answers = handed_in.answers
    if questions is None or len(answers) != len(questions):
        raise GainlyError(
            msg("It answers another table than this exercise has. Was it set by another course?")
        )
    if handed_in.format == 1:
        answers = migrated_answers(questions, answers)
    marks = list(map(_is_right, questions, answers))
    return {
        "file": file.name,
        "name": handed_in.name,
        "exercise": exercise.seed,
        "settings": urlencode({name: value for name, value in exercise.link.items() if name != "exercise"}),
        "right": sum(marks),
        "questions": len(marks),
        "wrong": " ".join(str(number) for number, is_right in enumerate(marks, 1) if not is_right),
        "note": "",
    }


def _note_doubtful_names(lines: Sequence[dict[str, object]]) -> list[Message]:
    """Write a note on each line whose name is blank or repeated, and give a message for each such name."""
    lines_by_name = defaultdict(list)
    for line in lines:
        words = unicodedata.normalize("NFKC", str(line["name"])).casefold().split()
        lines_by_name["".join(words)].append(line)
    messages = []
    for name, own_lines in lines_by_name.items():
        files = [str(line["file"]) for line in own_lines]
        if not name:
            note = msg("no name")
            messages.append(msg("There is no name in {files:q}.", files=files))
        elif len(own_lines) > 1:
            note = msg("name repeated")
            messages.append(
                msg("The name {name:q} is in each of {files:q}.", name=own_lines[0]["name"], files=files)
            )
        else:
            continue
        for line in own_lines:
            line["note"] = str(note)
    return messages


def mark_hand_ins(files: Sequence[Source], secret: str | None) -> tuple[pd.DataFrame, list[Message]]:
    """Mark hand-ins, and give a table with a line for each.

    The messages name the files that cannot be marked, and those whose name is blank or repeated.
    """
    questions_on = cache(partial(_questions_on_table, secret=secret))
    lines = []
    problems = []
    for file in files:
        try:
            with errors_naming_file(file.name):
                lines.append(_mark_file(file, questions_on))
        except GainlyError as error:
            problems.append(error.message)
    problems += _note_doubtful_names(lines)
    return pd.DataFrame(lines, columns=list(MARKS_HEADINGS)), problems
