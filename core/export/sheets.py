"""Exercise sheets and their answer key, as HTML that prints one to a page."""

import html
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from gainly.core.explain.working.solution import Figures, Heading, Sums, solution_blocks
from gainly.core.export.pictures import PictureOptions, tree_svg
from gainly.core.export.report import PAGES
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.tables import cells_as_text
from gainly.core.teaching.exercises import Solved
from gainly.core.teaching.hand_ins import questions_of
from gainly.core.teaching.questions import Question, answer_text

_TOLERANCE = 0.0105  # An answer with two decimals is right.
_TASKS = {
    "id3": msg("At each node, give the entropy, and the gain of each column."),
    "c45-textbook": msg("At each node, give the entropy, and the gain ratio of each column."),
    "cart": msg(
        "At each node, give the Gini index, and the weighted Gini index of each column's best two-way split."
    ),
}


def _title(made: Solved) -> Message:
    return msg(
        "Exercise {number:d}: {algorithm}",
        number=made.exercise.seed,
        algorithm=ALGORITHMS[made.exercise.algorithm].name,
    )


def goal_of(made: Solved) -> Message:
    target = made.run.recipe.target
    goal = (
        msg("Find the best first split for predicting {target:q}.", target=target)
        if made.exercise.depth == 1
        else msg("Grow the whole tree that predicts {target:q}, and draw it.", target=target)
    )
    shared = (
        msg("A row with a ? follows every branch by weight, as in C4.5.") if made.exercise.missing else None
    )
    return sentences(goal, _TASKS[made.exercise.algorithm], shared)


def _sheet(made: Solved) -> dict[str, object]:
    frame = made.run.table.frame()
    rows = [
        [number, *row] for number, row in enumerate(frame.astype(object).fillna("?").to_numpy().tolist(), 1)
    ]
    return {
        "title": _title(made),
        "goal": goal_of(made),
        "tasks": [question.text for question in questions_of(made)],
        "table": [["", *frame.columns], *rows],
    }


def _key(made: Solved) -> dict[str, object]:
    steps: list[tuple[str, object]] = []
    for block in solution_blocks(made.run.fit):
        match block:
            case Heading(level, text):
                steps += [("heading", text)] if level > 2 else []
            case Figures():
                steps.append(("table", cells_as_text(*block)))
            case Sums(formulas):
                steps.append(("sums", "\n".join(formula.text for formula in formulas)))
            case _:
                steps.append(("text", block))
    picture = tree_svg(made.run.model, PictureOptions(("counts", "impurity", "score"), "print"))
    return {
        "title": msg("Answer key to {exercise}", exercise=_title(made)),
        "picture": picture,
        "answers": [(question.text, answer_text(question)) for question in questions_of(made)],
        "steps": steps,
    }


def exercise_sheets(made: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(msg=msg, sheets=list(map(_sheet, made)))


def answer_key(made: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(msg=msg, sheets=list(map(_key, made)))


def answers_table(made: Sequence[Solved]) -> pd.DataFrame:
    lines = [
        {"exercise": one.exercise.seed}
        | {f"q{number}": answer_text(question) for number, question in enumerate(questions_of(one), 1)}
        for one in made
    ]
    return pd.DataFrame(lines)


def _gap(question: Question) -> str:
    """A question's field in Moodle's cloze syntax."""
    if not isinstance(question.answer, tuple):
        return f"{{1:NUMERICAL:={question.answer:.4f}:{_TOLERANCE}}}"
    options = (
        "=" * (key in question.answer) + re.sub(r'([}#~/"\\])', r"\\\1", html.escape(str(label), quote=False))
        for key, label in question.choices.items()
    )
    return "{1:MULTICHOICE:" + "~".join(options) + "}"


def moodle_quiz(made: Sequence[Solved]) -> str:
    """Moodle XML, with a cloze question for each sheet."""
    quiz = Element("quiz")
    for one in made:
        question = SubElement(quiz, "question", type="cloze")
        sheet = _sheet(one)
        SubElement(SubElement(question, "name"), "text").text = str(sheet["title"])
        gaps = [(asked.text, _gap(asked)) for asked in questions_of(one)]
        text = PAGES.get_template("cloze.html.jinja").render(sheet=sheet, gaps=gaps)
        SubElement(SubElement(question, "questiontext", format="html"), "text").text = text
    indent(quiz)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(quiz, encoding="unicode") + "\n"
