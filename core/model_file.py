"""The model file: JSON, validated on loading. Its format is described in docs/reference.md."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gainly.core import files, limits
from gainly.core.errors import GainlyError, quoted
from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.learning.routes import tested_columns
from gainly.core.learning.settings import tolerance_of
from gainly.core.learning.tree import Stop, Tree
from gainly.core.preparing.features import Feature, effective_rule, plain_feature
from gainly.core.reading.cells import clean, parse_numbers, spell_value
from gainly.core.recipe import ColumnType, Part, Recipe

FORMAT = 1
Weight = Annotated[float, Field(ge=0, le=1e15)]


class _Column(Part):
    name: str
    type: ColumnType
    missing: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


class _Node(Part):
    weight: Weight
    class_weights: list[Weight]
    prediction: str
    stop: str = "unknown"
    column: str | None = None
    children: tuple[Annotated[int, Field(ge=0)], ...] = ()
    threshold: float | None = None
    values: tuple[str, ...] | None = None


class _File(Part):
    format: Literal[1]
    recipe: Recipe
    columns: Annotated[list[_Column], Field(max_length=limits.COLUMNS.most)]
    classes: Annotated[tuple[str, ...], Field(min_length=1, max_length=limits.CLASSES.most)]
    nodes: Annotated[list[_Node], Field(min_length=1, max_length=limits.NODES.most)]


def _column_entry(learned: Learned, name: str, tested: set[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": name, "type": learned.types[name]}
    feature = learned.by_name.get(name)
    if feature and feature.missing:
        entry["missing"] = feature.missing
    if feature and feature.type == "category" and name in tested:  # Other columns may hold people's names.
        entry["values"] = feature.values
    return entry


def _node_entry(learned: Learned, node: int) -> dict[str, Any]:
    tree = learned.tree
    entry: dict[str, Any] = {
        "weight": float(tree.weight[node]),
        "class_weights": tree.class_weights[node].tolist(),
        "prediction": learned.classes[tree.prediction[node]],
    }
    if tree.stop[node]:
        return entry | {"stop": Stop(tree.stop[node]).name.lower()}
    feature = learned.features[tree.column[node]]
    test = (
        {"threshold": float(tree.threshold[node])} if feature.has_thresholds else {"values": feature.values}
    )
    return entry | {"column": feature.name, **test, "children": list(tree.children(node))}


def model_json(learned: Learned) -> bytes:
    """One column or node per line, so that people can read and compare the files."""

    def line(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    tested = {learned.features[column].name for column in tested_columns(learned.tree)}
    columns = ",\n  ".join(line(_column_entry(learned, name, tested)) for name in learned.types)
    nodes = ",\n  ".join(line(_node_entry(learned, node)) for node in range(len(learned.tree)))
    content = (
        f'{{"format": {FORMAT},\n "recipe": {line(learned.recipe.as_dict())},\n "columns": [\n  {columns}],\n'
        f' "classes": {line(learned.classes)},\n "nodes": [\n  {nodes}]}}\n'
    ).encode()
    limits.MODEL_BYTES.check(len(content), "The model")
    return content


def _require(sound: object, problem: str) -> None:
    if not sound:
        raise GainlyError(f"The model is damaged: {problem}. Save it again from its recipe and table.")


def _feature(recipe: Recipe, column: _Column) -> Feature:
    rule, name = effective_rule(recipe, column.name, column.type), quoted(column.name)
    _require(not rule.bins and not rule.fill_with, f"the rule for {name} lacks what it learned")
    _require(len(set(column.values)) == len(column.values), f"{name} lists a value twice")
    feature = replace(plain_feature(column.name, column.type, rule), missing=column.missing)
    fill = None if rule.fill is None else clean(spell_value(rule.fill))
    if column.type == "category":
        return replace(feature, fill=fill, values=column.values)
    number = None if fill is None else float(parse_numbers([fill])[0])
    _require(number is None or np.isfinite(number), f"the fill of {name} is not a number")
    return replace(feature, fill=number)


def _check_node(node: _Node, position: int, features: dict[str, Feature], n_classes: int) -> None:
    place = f"node {position}"
    _require(len(node.class_weights) == n_classes, f"{place} does not have one weight per class")
    _require(
        abs(sum(node.class_weights) - node.weight) <= 1e-4 * (1 + node.weight),
        f"the weights of {place} do not add up",
    )
    if node.column is None:
        _require(not node.children, f"{place} has children but no column")
        _require(
            node.stop.upper() in Stop.__members__ and Stop[node.stop.upper()], f"{place} has an unknown stop"
        )
        return
    _require(node.column in features, f"{place} tests the unknown column {quoted(node.column)}")
    feature = features[node.column]
    if feature.has_thresholds:
        _require(
            node.threshold is not None and len(node.children) == 2,
            f"{place} needs a threshold and two children",
        )
    else:
        _require(node.values == feature.values, f"the values of {place} are not those of its column")
        _require(len(node.children) == len(feature.values) > 0, f"{place} does not have one child per value")


def _level_order(nodes: list[_Node]) -> list[_Node]:
    order, reached = [0], {0}
    for position in order:
        for child in nodes[position].children:
            _require(child < len(nodes), f"node {position} has a child that does not exist")
            _require(
                child not in reached,
                f"node {child} is reached twice, so the nodes hold a cycle or a shared branch",
            )
            reached.add(child)
            order.append(child)
    _require(len(order) == len(nodes), "some nodes are not connected to the root")
    return [nodes[position] for position in order]


def _tree(file: _File, features: dict[str, Feature]) -> Tree:
    nodes = _level_order(file.nodes)
    for position, node in enumerate(file.nodes):
        _check_node(node, position, features, len(file.classes))
    number: dict[str | None, int] = {name: position for position, name in enumerate(features)}
    tree = Tree.unjudged(
        tolerance_of(file.recipe.tree.algorithm),
        np.array([node.class_weights for node in nodes], np.float64),
        np.array([number.get(node.column, -1) for node in nodes], np.int64),
        np.array([node.threshold for node in nodes], np.float64),
        np.array([len(node.children) for node in nodes], np.int64),
        np.array([Stop.SPLIT if node.children else Stop[node.stop.upper()] for node in nodes], np.int64),
        np.zeros(len(nodes), bool),
    )
    _require(tree.weight[0] >= EPSILON, "the root holds no rows")
    limits.DEPTH.check(len(tree.forks_by_level), "The tree")
    for forks in tree.forks_by_level:
        summed = tree.sum_over_children(tree.weight, forks)
        _require(
            np.allclose(summed, tree.weight[forks], rtol=0.1), "a node's children do not add up to its weight"
        )
    stated = [node.prediction for node in nodes]
    _require(
        stated == [file.classes[own] for own in tree.prediction], "a prediction contradicts its class weights"
    )
    return tree


def parse_model(content: bytes) -> Learned:
    document = files.parse_json(content, limits.MODEL_BYTES, "model")
    files.check_format(document, FORMAT, "model")
    if "target" in document and "nodes" not in document:
        raise GainlyError("This is a recipe, not a model. Train with it, and save the model.")
    file = files.validated(_File, document, "model")
    recipe, types = file.recipe, {column.name: column.type for column in file.columns}
    _require(len(types) == len(file.columns), "two columns share a name")
    _require(recipe.target in types, "the target is not among the columns")
    _require(len(set(file.classes)) == len(file.classes), "a class is listed twice")
    dropped = set(recipe.drop)
    features = {
        column.name: _feature(recipe, column) for column in file.columns if column.name not in dropped
    }
    target = replace(features.pop(recipe.target), values=file.classes)
    _require(not target.has_thresholds, "the target is a number without bins")
    return Learned(recipe, types, target, tuple(features.values()), _tree(file, features))
