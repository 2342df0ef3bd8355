"""Exercise sheets and their answer key, as HTML that prints one to a page."""

import html
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from gainly.core.explain.working.solution import Figures, Heading, Sums, solution_blocks
from gainly.core.export.documents.web_page import PAGES
from gainly.core.export.pictures import PictureOptions, illustration_svg
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.tables import cells_as_text, with_question_marks
from gainly.core.teaching.conventions import conventions_of, goal_of
from gainly.core.teaching.exercises import Solved
from gainly.core.teaching.hand_ins import questions_of
from gainly.core.teaching.marking import TOLERANCE
from gainly.core.teaching.questions import Question, answer_text

_PICTURE_ROOM = (1000.0, 3000.0)  # the width and height that the drawing may take, in pixels


def _title(problem: Solved) -> Message:
    return msg(
        "Exercise {number:d}: {algorithm}",
        number=problem.exercise.seed,
        algorithm=ALGORITHMS[problem.exercise.algorithm].name,
    )


def _exercise_sheet(problem: Solved) -> dict[str, object]:
    frame = with_question_marks(problem.run.table.frame())
    rows = [[number, *row] for number, row in enumerate(frame.to_numpy().tolist(), 1)]
    return {
        "title": _title(problem),
        "goal": goal_of(problem),
        "conventions": conventions_of(problem.exercise),
        "tasks": [question.text for question in questions_of(problem)],
        "table": [["", *frame.columns], *rows],
    }


def _answer_sheet(problem: Solved) -> dict[str, object]:
    steps: list[tuple[str, object]] = []
    for block in solution_blocks(problem.run.fit):
        match block:
            case Heading(level, text):
                if level > 2:  # The sheet has a title of its own.
                    steps.append(("heading", text))
            case Figures():
                steps.append(("table", cells_as_text(*block)))
            case Sums(formulas):
                steps.append(("sums", "\n".join(formula.text for formula in formulas)))
            case _:
                steps.append(("text", block))
    options = PictureOptions(("counts", "impurity", "score"), "print", problem.run.fit)
    picture = illustration_svg(problem.run.model, options, _PICTURE_ROOM)
    return {
        "title": msg("Answer key to {exercise}", exercise=_title(problem)),
        "picture": picture,
        "answers": [(question.text, answer_text(question)) for question in questions_of(problem)],
        "steps": steps,
    }


def exercise_sheets(problems: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(
        msg=msg, sheets=list(map(_exercise_sheet, problems))
    )


def answer_key(problems: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(msg=msg, sheets=list(map(_answer_sheet, problems)))


def answers_table(problems: Sequence[Solved]) -> pd.DataFrame:
    """Tabulate the right answers, with a row for each exercise and a column for each question."""
    lines = [
        {"exercise": problem.exercise.seed}
        | {f"q{number}": answer_text(question) for number, question in enumerate(questions_of(problem), 1)}
        for problem in problems
    ]
    return pd.DataFrame(lines)


def _cloze_field(question: Question) -> str:
    """A question's field in Moodle's cloze syntax."""
    if not isinstance(question.answer, tuple):
        return f"{{1:NUMERICAL:={question.answer:.9f}:{TOLERANCE}}}"
    options = []
    for key, label in question.choices.items():
        escaped = re.sub(r'([}#~/"\\])', r"\\\1", html.escape(str(label), quote=False))
        is_right = key in question.answer
        options.append(f"={escaped}" if is_right else escaped)
    return "{1:MULTICHOICE:" + "~".join(options) + "}"


def moodle_quiz(problems: Sequence[Solved]) -> str:
    """Write the exercises as Moodle XML, with a cloze question for each."""
    quiz = Element("quiz")
    for problem in problems:
        question = SubElement(quiz, "question", type="cloze")
        sheet = _exercise_sheet(problem)
        SubElement(SubElement(question, "name"), "text").text = str(sheet["title"])
        gaps = [(asked.text, _cloze_field(asked)) for asked in questions_of(problem)]
        text = PAGES.get_template("cloze.html.jinja").render(sheet=sheet, gaps=gaps)
        SubElement(SubElement(question, "questiontext", format="html"), "text").text = text
    indent(quiz)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(quiz, encoding="unicode") + "\n"
