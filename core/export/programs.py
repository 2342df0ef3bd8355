"""The tree as a Python file and as SQL. Both walk a flat list of nodes, so no depth is too great for them."""

import math
from dataclasses import dataclass
from decimal import Decimal

import jinja2

from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.models.targets import ClassTarget, NumberTarget
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, PADDING, parse_numbers
from gainly.core.reading.column_types import NUMBER
from gainly.core.recipe.conditions import members_of
from gainly.core.recipe.schema import name_in_file
from gainly.core.support.numbers import spelled
from gainly.core.support.tolerances import EPSILON, TIE

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"),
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
    spellings: dict[float, str]  # of the categories that look like numbers, for cells that are numbers
    by_value: dict[str, str]  # the same for text: by each number's shortest form, unless it was told apart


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
    shares: dict[int, float]  # of its classes, or with costs what each would save; under regression its mean
    branches: list[_Branch]  # only those that hold training rows: any other value stops here


def _column(model: FittedModel, feature: Feature) -> _Column:
    numbers = zip(parse_numbers(feature.raw_values).tolist(), feature.raw_values, strict=True)
    by_value = feature.spelling_of if isinstance(feature, CategoryFeature) else {}
    return _Column(
        feature,
        name_in_file(model.recipe.read, feature.name),
        tuple(
            dict.fromkeys(
                (*ALWAYS_MISSING, *feature.missing, *MISSING_AMONG_NUMBERS * (feature.type is NUMBER))
            )
        ),
        [number for number in parse_numbers(feature.missing).tolist() if not math.isnan(number)],
        {number: text for number, text in numbers if not math.isnan(number)},
        {_shortest(number): text for number, text in by_value.items()},
    )


def _shortest(number: Decimal) -> str:
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _branches(model: FittedModel, node: int) -> list[_Branch]:
    tree, split, lines = model.tree, model.split(node), []
    children, missing = tree.children(node), int(tree.missing[node])
    larger = int(tree.weight[children[-1]] > tree.weight[children[0]])
    otherwise = (larger if missing < 0 else missing) if isinstance(split, SubsetSplit) else None
    for branch, child in enumerate(children):
        share = float(tree.weight[child] / tree.weight[node] if missing < 0 else branch == missing)
        if branch == otherwise:
            lines.append(_Branch(child, None, None, None, share, True))
        elif tree.weight[child] >= EPSILON:
            members = members_of(split.condition(branch))
            lines += [
                _Branch(child, *member.as_row(), 0.0 if i else share) for i, member in enumerate(members)
            ]
    return lines


def _shares(model: FittedModel, node: int) -> dict[int, float]:
    target, statistics = model.tree.target, model.tree.statistics[node]
    if isinstance(target, NumberTarget):
        return {0: float(statistics[1])}
    merits = target.merits(statistics / model.tree.weight[node]).tolist()
    return {k: merit for k, merit in enumerate(merits) if merit or not target.is_majority_vote}


def _render(template: str, model: FittedModel, **helpers: object) -> str:
    tree, tested = model.tree, model.tree.tested_columns
    nodes = [
        _Node(
            node,
            None if tree.stop[node] else tested.index(tree.column[node]),
            _shares(model, node),
            [] if tree.stop[node] else _branches(model, node),
        )
        for node in range(len(tree))
        if tree.weight[node] >= EPSILON
    ]
    return _TEMPLATES.get_template(template).render(
        columns=[_column(model, model.features[column]) for column in tested],
        nodes=nodes,
        tests={node.number: node.column for node in nodes if node.branches},
        prediction=model.classes[tree.prediction[0]] if model.classes else float(tree.prediction[0]),
        threshold=tree.target.threshold if isinstance(tree.target, ClassTarget) else None,
        by_cost=bool(model.recipe.costs and not model.recipe.threshold),
        has_otherwise=any(branch.is_otherwise for node in nodes for branch in node.branches),
        tie=TIE,
        classes=model.classes,
        tolerance=tree.target.tolerance,
        decimal=model.recipe.read.decimal or ".",
        **helpers,
    )


def python_program(model: FittedModel) -> str:
    return _render("predict.py.jinja", model, literal=repr, padding=ascii(PADDING))


def _sql(value: str | float | None) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''").replace("\0", "' || CHAR(0) || '") + "'"
    return "NULL" if value is None else repr(float(value))


def _sql_name(name: str) -> str:
    return 'data."' + name.replace('"', '""') + '"'


def _sql_label(column: _Column, spelling: str | None) -> str | None:
    feature = column.feature
    assert isinstance(feature, CategoryFeature)
    value = feature.fill if spelling is None or spelling in column.missing else spelling
    return None if value is None else feature.counted_as.get(str(value), feature.rest or str(value))


def _sql_aliases(column: _Column) -> dict[str, str | None]:
    """What each spelling counts as: a value as its group, and 1.0 from a numeric column as the category 1."""
    feature = column.feature
    assert isinstance(feature, CategoryFeature)
    numeric = {form: text for n, text in column.spellings.items() for form in (repr(n), spelled(n))}
    raw = numeric | {value: value for value in feature.raw_values}
    labels = {form: _sql_label(column, text) for form, text in raw.items()}
    kept = {
        form: label for form, label in labels.items() if column.by_value or label != (feature.rest or form)
    }
    return kept | feature.truth_aliases


def sql_program(model: FittedModel) -> str:
    names = [name.casefold() for name in model.types]
    return _render(
        "predict.sql.jinja",
        model,
        literal=_sql,
        cell=_sql_name,
        aliases=_sql_aliases,
        label_of=_sql_label,
        names_clash=len(set(names)) < len(names),
        has_prediction="prediction" in names,
    )
