"""The tree as a Python file. It walks a flat list of nodes, so no depth is too great for it."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

from gainly.core.export.columns import RawColumn, raw_column
from gainly.core.export.programs import TEMPLATES
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.reading.cells import PADDING
from gainly.core.reading.numbers import INFINITIES
from gainly.core.recipe.conditions import Equals, members_of
from gainly.core.support.tolerances import EPSILON, TIE
from gainly.core.values import amounts, durations, spellings, timestamps
from gainly.core.values.notations import DURATIONS, DateNotation

_NO_VALUE = Equals("")  # An empty cell is missing, so no value meets this.


@dataclass(frozen=True)
class _Branch:
    """One line of the exported table of branches. A subset has a line for each member."""

    child: int
    value: str | None  # a category...
    above: float | str | None  # ...or a range of numbers or dates, with None for an open end
    up_to: float | str | None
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
            for position, (value, *ends) in enumerate(member.as_row() for member in members):
                above, up_to = (None if end is None else split.feature.notation.stored(end) for end in ends)
                lines.append(_Branch(child, value, above, up_to, 0.0 if position else share))
    return lines


def _body(module: ModuleType) -> str:
    return re.sub(r'(?m)\A""".*|^(import|from) .*', "", inspect.getsource(module)).strip()


def _helpers(columns: Sequence[RawColumn]) -> list[str]:
    """Gainly's own code for reading such cells."""
    features = [raw.feature for column in columns for raw in (column, *column.sources)]
    needed = {
        amounts: any(feature.type.key == "number" for feature in features),
        timestamps: any(isinstance(feature.notation, DateNotation) for feature in features),
        durations: any(feature.notation == DURATIONS for feature in features),
        spellings: any(getattr(feature, "loose_spellings", None) for feature in features),
    }
    return [_body(module) for module, is_needed in needed.items() if is_needed]


def python_program(model: FittedModel) -> str:
    tree, tested = model.tree, model.tree.tested_columns
    nodes = [
        _Node(
            node,
            None if tree.stop[node] else tested.index(tree.column[node]),
            tree.target.vote(tree.statistics[node]),
            [] if tree.stop[node] else _branches(model, node),
        )
        for node in range(len(tree))
        if tree.weight[node] >= EPSILON
    ]
    columns = [raw_column(model, model.features[column]) for column in tested]
    return TEMPLATES.get_template("predict.py.jinja").render(
        columns=columns,
        helpers=_helpers(columns),
        has_dates=any(
            raw.feature.type.key == "date" for column in columns for raw in (column, *column.sources)
        ),
        has_durations=any(
            raw.feature.notation == DURATIONS for column in columns for raw in (column, *column.sources)
        ),
        has_derived=any(column.derived for column in columns),
        infinities=list(INFINITIES),
        nodes=nodes,
        threshold=tree.target.threshold,
        by_cost=bool(model.recipe.costs and not model.recipe.threshold),
        tie=TIE,
        classes=model.classes,
        tolerance=tree.target.tolerance,
        decimal=model.recipe.read.decimal or ".",
        literal=repr,
        padding=ascii(PADDING),
    )
