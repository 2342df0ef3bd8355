"""A lesson: a plain text file of steps, each with words and a state. docs/lesson.md gives the format."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.schema import Recipe, recipe_document, recipe_from
from gainly.core.support.errors import GainlyError

FORMAT = 1
PAGES = ("explore", "data", "prepare", "tree", "evaluate", "compare", "predict")
# What a step can open, by the key of the widget that chooses it.
LOOKS = {
    "column": "column",
    "panel": "panel",
    "working": "part of sums/candidates/rows/pruning",
    "evaluation": "evaluation",
    "trust": "question of trust",
}
_KEY = re.compile(r"(format|table|page|look|recipe|test|settings|growth|question|answer|zh):\s*(.*)")


@dataclass
class Words:
    """A teacher's text, perhaps with a Chinese version."""

    text: str = ""
    chinese: str = ""

    def __str__(self) -> str:
        return ((self.chinese if LANGUAGE.get() == "zh" else "") or self.text).strip()


@dataclass
class LessonStep:
    line: int
    text: Words = field(default_factory=Words)
    question: Words = field(default_factory=Words)
    answer: Words = field(default_factory=Words)
    table: str = ""  # the key of a sample
    recipe: Recipe | None = None  # Without one, it is the table's own.
    page: str = "explore"
    view: dict[str, str] = field(default_factory=dict)
    growth: int | None = None  # the splits made, under Step by step
    hides_test: bool = False
    keeps_settings: bool = False  # It goes on with the student's own, in place of its recipe.


@dataclass
class Lesson:
    title: Words = field(default_factory=Words)
    steps: list[LessonStep] = field(default_factory=list)


def on_line(line: int, problem: Message) -> GainlyError:
    return GainlyError(msg("Line {line:d}: {problem}", line=line, problem=problem))


def _one_of(key: str, value: str, choices: Mapping[str, object] | tuple[str, ...]) -> str:
    if value not in choices:
        raise GainlyError(msg("{key:q} must be one of {choices:q}.", key=key, choices=tuple(choices)))
    return value


def _set(step: LessonStep, key: str, value: str) -> None:
    match key:
        case "format":
            _one_of(key, value, (str(FORMAT),))
        case "table":
            step.table = value
        case "page":
            step.page = _one_of(key, value, PAGES)
        case "look":
            pairs = (part.partition("=") for part in re.split(r";\s*(?=\w+=)", value))
            step.view = {
                LOOKS[_one_of(key, name.strip(), LOOKS)]: wanted.strip() for name, _, wanted in pairs
            }
        case "recipe":
            step.recipe = recipe_from(recipe_document(value.encode()))
        case "growth" if re.fullmatch("[0-9]{1,6}", value):
            step.growth = int(value)
        case "growth":
            raise GainlyError(msg("{key:q} must be a whole number.", key=key))
        case "test":
            step.hides_test = _one_of(key, value, ("hidden", "shown")) == "hidden"
        case "settings":
            step.keeps_settings = _one_of(key, value, ("kept", "set")) == "kept"


def parse_lesson(text: str) -> Lesson:
    lesson = Lesson()
    head = LessonStep(1)
    step = head
    words = lesson.title
    is_chinese = False
    for number, line in enumerate(text.splitlines(), 1):
        key, value = match.groups() if (match := _KEY.fullmatch(line.strip())) else (None, line)
        if line.startswith("## "):
            lesson.steps.append(step := LessonStep(number, table=head.table))
            words = step.text
            is_chinese = False
        elif key not in (None, "question", "answer", "zh"):
            try:
                _set(step, key or "", value)
            except GainlyError as error:
                raise on_line(number, error.message) from error
        else:
            if key:
                words = words if key == "zh" else getattr(step, key)
                is_chinese = key == "zh"
            value = (value.removeprefix("# ") if step is head else value) + "\n"
            words.text, words.chinese = (
                words.text + value * (not is_chinese),
                words.chinese + value * is_chinese,
            )
    if not (lesson.title.text.strip() and lesson.steps):
        raise on_line(1, msg("A lesson needs a title after “# ”, and at least one line “## Step”."))
    return lesson


def written_step(
    table: str, recipe: Recipe, page: str, choices: Mapping[str, object], growth: int | None, words: str
) -> str:
    looks = "; ".join(f"{name}={choices[key]}" for name, key in LOOKS.items() if choices.get(key))
    keys = {
        "table": table,
        "page": page,
        "look": looks,
        "growth": growth,
        "recipe": json.dumps(recipe.as_dict(), ensure_ascii=False),
    }
    lines = (
        f"{key}: {' '.join(str(value).splitlines())}\n"
        for key, value in keys.items()
        if value not in ("", None)
    )
    return f"\n## Step\n{''.join(lines)}\n{words.strip()}\n"
