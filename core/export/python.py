"""The tree as a Python file. It walks a flat list of nodes, so no depth is too great for it."""

import inspect
import re
from collections.abc import Iterator, Sequence
from types import ModuleType

from gainly.core.export.columns import RawColumn
from gainly.core.export.programs import TEMPLATES
from gainly.core.export.walk import Node, walk
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.cells import PADDING
from gainly.core.reading.numbers import INFINITIES
from gainly.core.support.tolerances import TIE
from gainly.core.values import amounts, durations, spellings, timestamps
from gainly.core.values.notations import DURATIONS, DateNotation


def _lines(node: Node, column: RawColumn) -> Iterator[tuple[object, ...]]:
    """A node's lines in the exported table of branches. A subset has a line for each member."""
    stored = column.feature.notation.stored
    for branch in node.branches:
        tests: list[tuple[object, ...]] = [(value, None, None) for value in branch.values]
        tests += [(None, *(None if end is None else stored(end) for end in ends)) for ends in branch.ranges]
        # An empty cell is missing, so no value equals the empty text.
        for position, test in enumerate(tests or [(None if branch.is_otherwise else "", None, None)]):
            yield branch.child, *test, 0.0 if position else branch.share, branch.is_otherwise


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
    tree, found = model.tree, walk(model)
    columns = found.columns
    nodes = [
        (node, list(_lines(node, columns[node.column or 0])) if node.branches else []) for node in found.nodes
    ]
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
