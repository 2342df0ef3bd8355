"""The tree as a Python file and as SQL. Both walk a flat list of nodes, so no depth is too great for them."""

import math
from dataclasses import dataclass

import jinja2

from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.learning.routes import tested_columns
from gainly.core.numbers import spelled
from gainly.core.preparing.features import Feature
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING, parse_numbers
from gainly.core.recipe import name_in_file

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.exporting"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class _Column:
    feature: Feature
    name_in_file: str
    missing: tuple[str, ...]
    missing_numbers: list[float]
    spellings: dict[float, str]  # of the categories that look like numbers


@dataclass(frozen=True)
class _Branch:
    child: int
    value: str | None  # a category...
    above: float | None  # ...or a range, with None for an open end
    up_to: float | None
    share: float  # of the parent's training rows


@dataclass(frozen=True)
class _Node:
    number: int
    column: int | None  # a position among the tested columns
    shares: dict[int, float]  # of the classes that it holds
    branches: list[_Branch]  # only those that hold training rows: any other value stops here


def _column(learned: Learned, feature: Feature) -> _Column:
    is_number = feature.type == "number"
    numbers = zip(parse_numbers(feature.raw_values).tolist(), feature.raw_values, strict=True)
    return _Column(
        feature,
        name_in_file(learned.recipe.read, feature.name),
        tuple(dict.fromkeys((*ALWAYS_MISSING, *feature.missing, *MISSING_AMONG_NUMBERS * is_number))),
        [number for number in parse_numbers(feature.missing).tolist() if not math.isnan(number)],
        {number: text for number, text in numbers if not math.isnan(number)},
    )


def _branches(learned: Learned, node: int) -> list[_Branch]:
    tree, branches = learned.tree, []
    feature = learned.features[tree.column[node]]
    bounds = [None, *([float(tree.threshold[node])] if feature.edges is None else feature.edges), None]
    for i, child in enumerate(tree.children(node)):
        if tree.weight[child] < EPSILON:
            continue
        share = float(tree.weight[child] / tree.weight[node])
        if feature.type == "category":
            branches.append(_Branch(child, feature.values[i], None, None, share))
        else:
            branches.append(_Branch(child, None, bounds[i], bounds[i + 1], share))
    return branches


def _render(template: str, learned: Learned, **helpers: object) -> str:
    tree, tested = learned.tree, tested_columns(learned.tree)
    nodes = [
        _Node(
            node,
            None if tree.stop[node] else tested.index(tree.column[node]),
            {
                k: share
                for k, share in enumerate((tree.class_weights[node] / tree.weight[node]).tolist())
                if share
            },
            [] if tree.stop[node] else _branches(learned, node),
        )
        for node in range(len(tree))
        if tree.weight[node] >= EPSILON
    ]
    return _TEMPLATES.get_template(template).render(
        columns=[_column(learned, learned.features[column]) for column in tested],
        nodes=nodes,
        tests={node.number: node.column for node in nodes if node.branches},
        prediction=learned.classes[tree.prediction[0]],
        classes=learned.classes,
        tolerance=tree.tolerance,
        decimal=learned.recipe.read.decimal or ".",
        **helpers,
    )


def python_program(learned: Learned) -> str:
    return _render("predict.py.jinja", learned, literal=repr, padding=ascii(PADDING))


def _sql(value: str | float | None) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''").replace("\0", "' || CHAR(0) || '") + "'"
    return "NULL" if value is None else repr(float(value))


def _sql_name(name: str) -> str:
    return 'data."' + name.replace('"', '""') + '"'


def _sql_aliases(column: _Column) -> dict[str, str]:
    """What each spelling counts as: a value as its group, and 1.0 from a numeric column as the category 1."""
    feature = column.feature
    numeric = {form: text for n, text in column.spellings.items() for form in (repr(n), spelled(n))}
    raw = numeric | {value: value for value in feature.raw_values}
    counted_as = {form: feature.group_of.get(text, feature.rest or text) for form, text in raw.items()}
    return {
        form: text for form, text in counted_as.items() if text != (feature.rest or form)
    } | feature.truth_aliases


def sql_program(learned: Learned) -> str:
    names = [name.casefold() for name in learned.types]
    return _render(
        "predict.sql.jinja",
        learned,
        literal=_sql,
        cell=_sql_name,
        aliases=_sql_aliases,
        names_clash=len(set(names)) < len(names),
        has_prediction="prediction" in names,
    )
