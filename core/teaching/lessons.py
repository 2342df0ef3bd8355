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
# What a step can open: from its name in a `look:` line to the key of the widget that chooses it.
LOOKS = {
    "column": "column",
    "panel": "panel",
    "working": "part of the working",
    "evaluation": "evaluation",
    "trust": "question of trust",
}
_KEYED_LINE = re.compile(r"(format|table|page|look|recipe|test|settings|growth|question|answer|zh):\s*(.*)")


@dataclass
class Words:
    """A teacher's text, perhaps with a Chinese version."""

    text: str = ""
    chinese: str = ""

    def __str__(self) -> str:
        if LANGUAGE.get() == "zh" and self.chinese:
            return self.chinese.strip()
        return self.text.strip()


@dataclass
class LessonStep:
    """One step of a lesson: what it says and asks, and the state that it puts the app into."""

    line: int  # where the step starts in its file, counted from 1
    text: Words = field(default_factory=Words)
    question: Words = field(default_factory=Words)
    answer: Words = field(default_factory=Words)
    table: str = ""  # the key of a sample
    recipe: Recipe | None = None  # Without one, it is the table's own.
    page: str = "explore"
    view: dict[str, str] = field(default_factory=dict)  # what `look:` chooses, by the widget's key
    growth: int | None = None  # the splits made, under Step by step
    hides_test: bool = False
    keeps_settings: bool = False  # The step keeps the student's settings, in place of its own recipe.


@dataclass
class Lesson:
    title: Words = field(default_factory=Words)
    steps: list[LessonStep] = field(default_factory=list)


def error_on_line(line: int, problem: Message) -> GainlyError:
    """The error for a problem on one line of a lesson's file."""
    return GainlyError(msg("Line {line:d}: {problem}", line=line, problem=problem))


def _one_of(key: str, value: str, choices: Mapping[str, object] | tuple[str, ...]) -> str:
    """Give back the value of a key, or refuse it if it is none of the choices."""
    if value not in choices:
        raise GainlyError(msg("{key:q} must be one of {choices:q}.", key=key, choices=tuple(choices)))
    return value


def _parse_look(text: str) -> dict[str, str]:
    """Turn the `name=choice; name=choice` of a `look:` line into choices by the key of their widget."""
    view = {}
    for pair in re.split(r";\s*(?=\w+=)", text):  # A choice may itself hold a semicolon.
        name, _, choice = pair.partition("=")
        widget_key = LOOKS[_one_of("look", name.strip(), LOOKS)]
        view[widget_key] = choice.strip()
    return view


def _apply_setting(step: LessonStep, key: str, value: str) -> None:
    match key:
        case "format":
            _one_of(key, value, (str(FORMAT),))
        case "table":
            step.table = value
        case "page":
            step.page = _one_of(key, value, PAGES)
        case "look":
            step.view = _parse_look(value)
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
    preamble = LessonStep(1)  # It takes the settings before the first step. Steps inherit its table.
    step = preamble
    words = lesson.title  # where lines of text go
    is_chinese = False
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("## "):
            step = LessonStep(number, table=preamble.table)
            lesson.steps.append(step)
            words = step.text
            is_chinese = False
            continue
        match = _KEYED_LINE.fullmatch(line.strip())
        key, value = match.groups() if match else (None, line)
        if key in ("question", "answer"):
            words = step.question if key == "question" else step.answer
            is_chinese = False
        elif key == "zh":
            is_chinese = True
        elif key is not None:
            try:
                _apply_setting(step, key, value)
            except GainlyError as error:
                raise error_on_line(number, error.message) from error
            continue
        if step is preamble:
            value = value.removeprefix("# ")
        if is_chinese:
            words.chinese += value + "\n"
        else:
            words.text += value + "\n"
    if not (lesson.title.text.strip() and lesson.steps):
        raise error_on_line(1, msg("A lesson needs a title after “# ”, and at least one line “## Step”."))
    return lesson


def lesson_step_text(
    table: str, recipe: Recipe, page: str, choices: Mapping[str, object], growth: int | None, words: str
) -> str:
    """Write a state of the app as the text of a lesson's step. `choices` are by the key of their widget."""
    looks = "; ".join(f"{name}={choices[key]}" for name, key in LOOKS.items() if choices.get(key))
    settings = {
        "table": table,
        "page": page,
        "look": looks,
        "growth": growth,
        "recipe": json.dumps(recipe.as_dict(), ensure_ascii=False),
    }
    lines = ["", "## Step"]
    for key, value in settings.items():
        if value not in ("", None):
            on_one_line = " ".join(str(value).splitlines())
            lines.append(f"{key}: {on_one_line}")
    return "\n".join([*lines, "", words.strip(), ""])
