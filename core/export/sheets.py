"""Exercise sheets and their answer key, as HTML that prints one to a page."""

from collections.abc import Sequence

from gainly.core.explain.working.solution import Figures, Heading, Sums, solution_blocks
from gainly.core.export.pictures import PictureOptions, tree_svg
from gainly.core.export.report import PAGES
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.tables import cells_as_text
from gainly.core.teaching.exercises import Solved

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


def _sheet(made: Solved) -> dict[str, object]:
    frame, target = made.run.table.frame(), made.run.recipe.target
    goal = (
        msg("Find the best first split for predicting {target:q}.", target=target)
        if made.exercise.depth == 1
        else msg("Grow the whole tree that predicts {target:q}, and draw it.", target=target)
    )
    also = msg("Which column would the gain choose at the root, and which the gain ratio?")
    tasks = [goal, _TASKS[made.exercise.algorithm], *[also] * made.exercise.disagree]
    rows = [[number, *row] for number, row in enumerate(frame.to_numpy().tolist(), 1)]
    return {"title": _title(made), "tasks": tasks, "table": [["", *frame.columns], *rows]}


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
        "steps": steps,
    }


def exercise_sheets(made: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(msg=msg, sheets=list(map(_sheet, made)))


def answer_key(made: Sequence[Solved]) -> str:
    return PAGES.get_template("sheets.html.jinja").render(msg=msg, sheets=list(map(_key, made)))
