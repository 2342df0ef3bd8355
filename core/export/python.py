"""The tree as a Python file. It walks a flat list of nodes, so no depth is too great for it."""

from dataclasses import dataclass

from gainly.core.export.columns import raw_column
from gainly.core.export.programs import TEMPLATES, merits
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.models.targets import ClassTarget
from gainly.core.reading.cells import PADDING
from gainly.core.recipe.conditions import Equals, members_of
from gainly.core.support.tolerances import EPSILON, TIE

_NO_VALUE = Equals("")  # An empty cell is missing, so no value meets this.


@dataclass(frozen=True)
class _Branch:
    """A subset has a line for each member."""

    child: int
    value: str | None  # a category...
    above: float | None  # ...or a range, with None for an open end
    up_to: float | None
    share: float  # of a row without a value
    is_otherwise: bool = False  # It takes the values that no other line does.


@dataclass(frozen=True)
class _Node:
    number: int
    column: int | None  # a position among the tested columns
    shares: dict[int, float]
    branches: list[_Branch]  # only those that hold training rows: any other value stops here


def _branches(model: FittedModel, node: int) -> list[_Branch]:
    tree, split, lines = model.tree, model.split(node), []
    children, missing = tree.children(node), int(tree.missing[node])
    otherwise = int(tree.others[node]) if isinstance(split, SubsetSplit) else None
    for branch, child in enumerate(children):
        share = float(tree.weight[child] / tree.weight[node] if missing < 0 else branch == missing)
        if branch == otherwise:
            lines.append(_Branch(child, None, None, None, share, True))
        elif tree.weight[child] >= EPSILON:
            members = members_of(split.condition(branch)) or (_NO_VALUE,)
            lines += [
                _Branch(child, *member.as_row(), 0.0 if i else share) for i, member in enumerate(members)
            ]
    return lines


def python_program(model: FittedModel) -> str:
    tree, tested = model.tree, model.tree.tested_columns
    nodes = [
        _Node(
            node,
            None if tree.stop[node] else tested.index(tree.column[node]),
            merits(model, node),
            [] if tree.stop[node] else _branches(model, node),
        )
        for node in range(len(tree))
        if tree.weight[node] >= EPSILON
    ]
    return TEMPLATES.get_template("predict.py.jinja").render(
        columns=[raw_column(model, model.features[column]) for column in tested],
        nodes=nodes,
        threshold=tree.target.threshold if isinstance(tree.target, ClassTarget) else None,
        by_cost=bool(model.recipe.costs and not model.recipe.threshold),
        tie=TIE,
        classes=model.classes,
        tolerance=tree.target.tolerance,
        decimal=model.recipe.read.decimal or ".",
        literal=repr,
        padding=ascii(PADDING),
    )
