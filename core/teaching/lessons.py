"""A lesson: a plain text file of steps, each with words and a state. docs/lesson.md gives the format."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.schema import Recipe, recipe_document, recipe_from
from gainly.core.support import limits
from gainly.core.support.documents import parse_json, validated
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.views import View

FORMAT = 2
PAGES = ("explore", "data", "prepare", "tree", "evaluate", "compare", "predict")
# What a step can open: from its name in a `look:` line to the key of the widget that chooses it.
LOOKS = {
    "column": "column",
    "panel": "panel",
    "working": "part of the working",
    "evaluation": "evaluation",
    "trust": "question of trust",
}
# `view` is a key only before a JSON object, since format 1 took any such line for words.
_KEYED_LINE = re.compile(
    r"(format|table|page|look|recipe|test|settings|growth|question|answer|zh|view(?=:\s*\{)):\s*(.*)"
)
_WORD_JOINER = "\u2060"  # It cannot be seen, and keeps a line of words from being read as a key.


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
    view: View = field(default_factory=View)  # what `look:` and `view:` open
    growth: int | None = None  # the splits made, under Step by step
    hides_test: bool = False
    keeps_settings: bool = False  # The step keeps the student's settings, in place of its own recipe.
    key_lines: dict[str, int] = field(default_factory=dict)  # where each of its settings stands in the file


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
            _one_of(key, value, ("1", str(FORMAT)))
        case "table":
            step.table = value
        case "page":
            step.page = _one_of(key, value, PAGES)
        case "look":
            step.view = step.view.model_copy(update={"choices": step.view.choices | _parse_look(value)})
        case "view":
            document = parse_json(value.encode(), limits.RECIPE_BYTES)
            view = validated(View, document, msg("The view is not valid."))
            step.view = view.model_copy(update={"choices": step.view.choices | view.choices})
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
            step = LessonStep(number, table=preamble.table, key_lines=dict(preamble.key_lines))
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
            step.key_lines[key] = number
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


def _as_words(words: Words) -> str:
    """Write a teacher's text so that none of its lines is read as a key, or as the start of a step."""
    lines = []
    for line in words.text.strip().splitlines():
        if _KEYED_LINE.fullmatch(line.strip()):
            lines.append(_WORD_JOINER + line)
        else:
            lines.append(f" {line}" if line.startswith("## ") else line)
    return "\n".join(lines)


def _on_one_line(document: object) -> str:
    """Write JSON with its letters as they are, but with every character that ends a line escaped."""
    text = json.dumps(document, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def lesson_step_text(step: LessonStep) -> str:
    """Write a step as it stands in a lesson's file."""
    view = step.view.as_short_dict()
    settings = {
        "table": step.table,
        "page": step.page,
        "growth": step.growth,
        "test": "hidden" if step.hides_test else None,
        "recipe": step.recipe and _on_one_line(step.recipe.as_dict()),
        "view": _on_one_line(view) if view else None,
    }
    lines = ["", "## Step", *(f"{key}: {value}" for key, value in settings.items() if value is not None)]
    lines += ["", _as_words(step.text)]
    for key, words in (("question", step.question), ("answer", step.answer)):
        if words.text.strip():
            lines.append(f"{key}: {_as_words(words)}")
    return "\n".join([*lines, ""])
