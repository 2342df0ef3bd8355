"""Write the Python file. It walks a flat list of nodes, so no depth is too great for it."""

import inspect
import re
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple, assert_never

from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.export.programs import TEMPLATES
from gainly.core.export.python import steps
from gainly.core.export.walk import Node, walk
from gainly.core.models import reading_steps as read
from gainly.core.models.fitted import FittedModel
from gainly.core.support.tolerances import TIE
from gainly.core.values import amounts, durations, spellings, timestamps
from gainly.core.values.notations import Notation

# The modules that a step calls. They need only the standard library, so the file can hold a copy.
_MODULES: dict[Callable[..., Any], ModuleType] = {
    steps.read_number: amounts,
    steps.read_date: timestamps,
    steps.read_duration: durations,
    steps.match_loosely: spellings,
}


class _Call(NamedTuple):
    """A function of steps.py that the exported file calls on a cell, with its other arguments."""

    function: Callable[..., Any]
    arguments: dict[str, object]


def _calls_for(step: read.Step) -> Iterator[_Call]:
    match step:
        case read.Trim():
            yield _Call(steps.trim, {"padding": step.padding})
        case read.MissingWords():
            yield _Call(steps.missing_if, {"markers": list(step.words)})
        case read.MissingNumbers():
            yield _Call(steps.missing_if, {"markers": list(step.numbers)})
        case read.MissingRange():
            yield _Call(steps.missing_within, {"low": step.low, "high": step.high})
        case read.ReadNumber():
            arguments = {"decimal": step.decimal, "unit": step.notation.unit, "words": step.words}
            yield _Call(steps.read_number, dict(arguments))
        case read.ReadDate(notation):
            layout = {"day_first": notation.day_first, "first_year": notation.first_year}
            yield _Call(steps.read_date, {**layout, "in_utc": step.in_utc})
        case read.ReadDuration():
            yield _Call(steps.read_duration, {})
        case read.Derive(derived) if derived.option is not None:
            yield _Call(steps.is_ticked, {"option": derived.option, "separator": derived.separator})
        case read.Derive():
            yield _Call(steps.derive, {"operation": step.derived.operation, "is_of_dates": step.is_of_dates})
        case read.RestoreCuts():
            yield _Call(steps.restore_cuts, {"cuts": step.cuts})
        case read.LookUp():
            tables = dict(vars(step))
            if loose_spellings := tables.pop("loose_spellings"):
                known = list(step.by_spelling)
                yield _Call(steps.match_loosely, {"known": known, "loose_spellings": loose_spellings})
            yield _Call(steps.look_up, tables)
        case read.Fill():
            return  # Calls skip a missing value, so the column's entry holds the fill itself.
        case _:
            assert_never(step)


def _calls(column: read.Reading) -> list[_Call]:
    return [call for step in column.steps for call in _calls_for(step)]


def _column_entry(column: read.Reading) -> dict[str, object]:
    """Give what the template needs for a column's entry in the exported list COLUMNS."""
    derive = column.step(read.Derive)
    fill = column.step(read.Fill)
    return {
        "names": list(dict.fromkeys([column.feature.name, column.name_in_file])),
        "sources": list(map(_column_entry, derive.sources)) if derive else [],
        "calls": _calls(column),
        "fill": fill and fill.value,
    }


def _bound_source(notation: Notation, end: float | None) -> str:
    """Write one end of a range as Python. A date stays legible, as a call of `read_date`."""
    stored = None if end is None else notation.stored(end)
    return f"read_date({stored!r})" if isinstance(stored, str) else repr(stored)


def _branch_lines(node: Node, column: read.Reading) -> Iterator[str]:
    """A node's lines in the exported table of branches. A subset has a line for each member."""
    notation = column.feature.notation
    for branch in node.branches:
        # A test is "category, above, up to".
        tests = [f"{value!r}, None, None" for value in branch.values]
        tests += [
            f"None, {_bound_source(notation, low)}, {_bound_source(notation, high)}"
            for low, high in branch.ranges
        ]
        if not tests:  # It takes all other values, or only missing ones. No value passes this test.
            tests = ["None, math.inf, None"]
        for position, test in enumerate(tests):
            share = branch.share if position == 0 else 0.0  # A missing value must take the branch only once.
            yield f"({branch.child}, {test}, {share!r}, {branch.is_otherwise})"


def _without_imports(module: ModuleType) -> str:
    """Give a module's source without its imports and its one-line docstring."""
    return re.sub(r'(?m)\A""".*|^(import|from) .*', "", inspect.getsource(module)).strip()


def _helper_sources(columns: list[read.Reading]) -> list[str]:
    """The source of the steps that these columns take, and of what those call."""
    readings = [reading for column in columns for reading in (*column.inputs, column)]
    functions = dict.fromkeys(call.function for reading in readings for call in _calls(reading))
    modules = [_without_imports(_MODULES[function]) for function in functions if function in _MODULES]
    return [*modules, *(inspect.getsource(function).strip() for function in functions)]


def python_program(model: FittedModel) -> str:
    """Write a Python file that predicts as the model does, and needs only the standard library."""
    tree_walk = walk(model)
    target = model.tree.target
    nodes = [
        (node, [] if node.column is None else list(_branch_lines(node, tree_walk.columns[node.column])))
        for node in tree_walk.nodes
    ]
    return TEMPLATES.get_template("predict.py.jinja").render(
        columns=list(map(_column_entry, tree_walk.columns)),
        helpers=_helper_sources(tree_walk.columns),
        number=steps.NUMBER,
        nodes=nodes,
        segment_names=names_of_leaves(model),
        threshold=target.threshold,
        by_cost=bool(model.recipe.costs and not target.threshold),
        tie=TIE,
        classes=model.classes,
        tolerance=target.tolerance,
        literal=repr,
    )
