"""The model file: JSON, validated on loading. Its format is described in docs/reference.md."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictStr

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.kernels.layout import Tests
from gainly.core.models.extents import Extent
from gainly.core.models.fitted import FittedModel
from gainly.core.models.node_tests import MOST_THRESHOLDS, NO_MEMBERS, NodeTest, as_members, stack_tests
from gainly.core.models.number_columns import NumberColumns, cuts_of
from gainly.core.models.splits import ABOVE_ALL, SubsetSplit
from gainly.core.models.targets import target_for_predicting
from gainly.core.models.tasks import model_class
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.preparing.specs import effective_spec, plain_feature, source_feature
from gainly.core.reading.column_types import CATEGORY, COLUMN_TYPES
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Cut
from gainly.core.recipe.schema import Recipe, TypeKey, spec_for, without_row_edits
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support import files, limits
from gainly.core.support.arrays import Ints
from gainly.core.support.documents import Part, check_format, parse_json, validated
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.notations import DURATIONS, PLAIN, DateNotation, Notation
from gainly.core.values.truths import truth_of

FORMAT = 4
Weight = Annotated[float, Field(ge=0, le=1e30)]
# How far, as a share, a file's weights may be from adding up.
_CLASS_WEIGHTS_TOLERANCE = 1e-4  # a node's class weights, against its weight
_CHILDREN_TOLERANCE = 0.1  # the weights of a node's children, against its own


class _Column(Part):
    """One entry of a model file's `columns`. docs/reference.md explains each key."""

    name: str
    type: TypeKey
    missing: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    incomplete: bool = False
    zero_or_one: bool = False
    written_out: bool = False
    exact: bool = False
    few_truths: bool = False
    whole: bool = False
    least: float | None = None
    most: float | None = None
    unit: Notation = PLAIN
    dates: DateNotation = DateNotation()

    @property
    def notation(self) -> Notation:
        return {"date": self.dates, "duration": DURATIONS}.get(self.type, self.unit)

    @property
    def extent(self) -> Extent:
        least = -math.inf if self.least is None else self.least
        return Extent(self.whole, least, math.inf if self.most is None else self.most)


class _Node(Part):
    """One entry of a model file's `nodes`. docs/reference.md explains each key."""

    weight: Weight
    rows: Weight | None = None
    class_weights: list[Weight] = []
    squared_error: Annotated[float, Field(ge=0)] | None = None
    prediction: StrictStr | float
    stop: str = "unknown"
    column: str | None = None
    children: tuple[Annotated[int, Field(ge=0)], ...] = ()
    threshold: Cut | None = None
    thresholds: Annotated[tuple[Cut, ...], Field(min_length=2, max_length=MOST_THRESHOLDS)] | None = None
    values: tuple[str, ...] | None = None
    subsets: Annotated[tuple[tuple[str, ...], ...], Field(min_length=2)] | None = None
    missing: Annotated[int, Field(ge=0)] | None = None
    missing_branch: bool = False
    new_as_missing: bool = False

    @property
    def cuts(self) -> tuple[float, ...]:
        """The node's thresholds, whether it has one or several."""
        if self.thresholds:
            return self.thresholds
        return () if self.threshold is None else (self.threshold,)


class _File(Part):
    """A whole model file, in any format that can be read."""

    format: Literal[1, 2, 3, 4]
    durations: Literal["ticks"] | None = None
    recipe: Recipe
    columns: Annotated[list[_Column], Field(max_length=limits.COLUMNS.most)]
    classes: Annotated[tuple[str, ...], Field(max_length=limits.CLASSES.most)] = ()
    flags_from: Annotated[float, Field(ge=0, le=1)] | None = None
    nodes: Annotated[list[_Node], Field(min_length=1, max_length=limits.NODES.most)]


def _column_entry(model: FittedModel, name: str, tested: set[str]) -> dict[str, Any]:
    """Make a column's entry in the file. `tested` names the columns that the tree splits on."""
    entry: dict[str, Any] = {"name": name, "type": model.types[name]}
    feature = model.by_name.get(name) or model.sources.get(name)
    if feature and feature.notation not in (PLAIN, DURATIONS):
        notation_key = "unit" if feature.notation.unit else "dates"
        entry[notation_key] = feature.notation.as_dict()
    if feature and feature.missing:
        entry["missing"] = feature.missing
    if feature and feature.type is CATEGORY and name in tested:  # Other columns may hold people's names.
        entry["values"] = feature.values
    if name in model.incomplete:
        entry["incomplete"] = True
    if isinstance(feature, CategoryFeature) and feature.uses_format_3_truths:
        entry["few_truths"] = True
    for key, names in vars(model.number_columns).items():
        if name in names:
            entry[key] = True
    if feature and name in tested and name in model.extents:
        entry |= _extent_keys(model, feature)
    return entry


def _extent_keys(model: FittedModel, feature: Feature) -> dict[str, Any]:
    cuts = cuts_of(feature, model.tree, model.features.index(feature))
    extent = model.extents[feature.name].beside(cuts)
    ends = {key: end for key, end in (("least", extent.least), ("most", extent.most)) if math.isfinite(end)}
    return {"whole": True, **ends} if extent.is_whole else ends


def _node_entry(model: FittedModel, node: int) -> dict[str, Any]:
    tree = model.tree
    statistics = tree.statistics[node].tolist()
    entry = dict[str, Any](weight=float(tree.weight[node]))
    if not math.isnan(tree.n_rows[node]):
        entry["rows"] = float(tree.n_rows[node])
    if model.is_regression:
        _, mean, squared_error = statistics
        entry |= {"squared_error": squared_error, "prediction": mean}
    else:
        entry |= {"class_weights": statistics, "prediction": model.classes[tree.prediction[node]]}
    if tree.stop[node]:
        return entry | {"stop": StopReason(tree.stop[node]).name.lower()}
    split = model.split(node)
    entry |= split.as_dict()
    if tree.missing[node] >= 0:
        entry["missing"] = int(tree.missing[node])
    if isinstance(split, SubsetSplit) and split.has_missing_branch and tree.others[node] == len(split) - 1:
        entry["new_as_missing"] = True
    return entry | {"children": list(tree.children(node))}


def model_json(model: FittedModel) -> bytes:
    """Write a model file, with one column or node per line so that people can read and compare files."""

    def line(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    tested = {feature.name for feature in model.tested_features}
    columns = ",\n  ".join(line(_column_entry(model, name, tested)) for name in model.types)
    nodes = ",\n  ".join(line(_node_entry(model, node)) for node in range(len(model.tree)))
    recipe = line(model.recipe.as_dict())
    ticks = ' "durations": "ticks",' if model.takes_ticks else ""
    flags = "" if model.flags_from is None else f' "flags_from": {line(model.flags_from)},\n'
    content = (
        f'{{"format": {FORMAT},{ticks}\n "recipe": {recipe},\n "columns": [\n  {columns}],\n'
        f' "classes": {line(model.classes)},\n{flags} "nodes": [\n  {nodes}]}}\n'
    ).encode()
    limits.MODEL_BYTES.check(len(content))
    return content


def _damaged(problem: Message) -> GainlyError:
    remedy = msg("Save it again from its recipe and table.")
    return GainlyError(sentences(msg("The model is damaged."), problem, remedy))


def _require(is_sound: object, problem: Message) -> None:
    """Refuse the model as damaged, naming the `problem`, unless `is_sound` is true."""
    if not is_sound:
        raise _damaged(problem)


def _build_feature(recipe: Recipe, column: _Column) -> Feature:
    """Make a column's feature from its entry in the file and its rule in the recipe."""
    name = column.name
    kind = COLUMN_TYPES[column.type]
    spec = effective_spec(recipe, name, kind)
    _require(
        not spec.bins and not spec.fill_with,
        msg("The rule for {column:q} lacks what it learned.", column=name),
    )
    _require(
        len(set(column.values)) == len(column.values), msg("{column:q} lists a value twice.", column=name)
    )
    fill = None if spec.fill is None else kind.parse_value(spec.fill)
    _require(
        (fill is None) == (spec.fill is None), msg("The fill of {column:q} is not a number.", column=name)
    )
    feature = plain_feature(name, kind, spec, column.notation)
    if isinstance(feature, CategoryFeature):
        feature = replace(feature, uses_format_3_truths=column.few_truths)
    values = column.values if kind is CATEGORY else feature.values
    return replace(feature, missing=column.missing, fill=fill, values=values)


def _fault_of_statistics(node: _Node, position: int, n_classes: int) -> Message | None:
    """Say what is wrong with a node's statistics, or give None. Under regression, `n_classes` is 0."""
    if not n_classes:
        if node.squared_error is None or not isinstance(node.prediction, float) or node.class_weights:
            return msg("Node {node:d} lacks a number to predict or its squared error.", node=position)
        return None
    if len(node.class_weights) != n_classes:
        return msg("Node {node:d} does not have one weight per class.", node=position)
    if abs(sum(node.class_weights) - node.weight) > _CLASS_WEIGHTS_TOLERANCE * (1 + node.weight):
        return msg("The weights of node {node:d} do not add up.", node=position)
    return None


def _ranges_fit(node: _Node) -> bool:
    """Whether a node that tests a number has ascending thresholds, and a child for each range."""
    cuts = node.cuts
    return (
        bool(cuts)
        and node.subsets is None
        and (node.threshold is None or node.thresholds is None)
        and all(low < high for low, high in pairwise(cuts))
        and node.missing_branch == (cuts[-1] == ABOVE_ALL and node.missing == len(cuts))
        and len(node.children) == len(cuts) + 1
    )


def _subsets_fit(node: _Node, subsets: Sequence[Sequence[str]], feature: Feature) -> bool:
    """Whether a node has a child per subset, and the subsets name the column's values, none twice.

    Only a last branch for missing values may have an empty subset.
    """
    positions = [feature.position_of(label) for subset in subsets for label in subset]
    is_last_empty = not subsets[-1]
    return (
        None not in positions
        and len(set(positions)) == len(positions)
        and all(subsets[:-1])
        and node.missing_branch == is_last_empty
        and len(node.children) == len(subsets)
    )


def _test_fits(node: _Node, feature: Feature, algorithm: str) -> bool:
    """Whether a split's test suits its column, and its branch for missing values is one of its children."""
    n_branches = len(node.children)
    if node.missing is None and ALGORITHMS[algorithm].places_missing:
        return False
    if (node.missing or 0) >= n_branches:
        return False
    if node.missing_branch and node.missing != n_branches - 1:
        return False
    if feature.has_thresholds:
        return _ranges_fit(node)
    if node.subsets is not None:
        return _subsets_fit(node, node.subsets, feature)
    n_missing_branches = 1 if node.missing_branch else 0
    return node.values == feature.values and n_branches == len(feature.values) + n_missing_branches


def _fault_of_test(
    node: _Node, position: int, features: dict[str, Feature], algorithm: str
) -> Message | None:
    """Say what is wrong with a node as a leaf or as a split, or give None."""
    if node.column is None:
        reason = StopReason.__members__.get(node.stop.upper())
        is_leaf = not node.children and reason not in (None, StopReason.SPLIT)
        return None if is_leaf else msg("Node {node:d} is neither a leaf nor a split.", node=position)
    if node.column not in features:
        return msg("Node {node:d} tests the unknown column {column:q}.", node=position, column=node.column)
    if not _test_fits(node, features[node.column], algorithm):
        return msg("The test and the children of node {node:d} do not fit its column.", node=position)
    return None


def _build_members(subsets: Sequence[Sequence[str]], feature: Feature) -> Ints:
    """Turn the labels of a split's subsets into its lines of `Tests.members`."""
    branch_of_code = {}
    for branch, subset in enumerate(subsets):
        for label in subset:
            code = feature.position_of(label) or 0  # `_subsets_fit` has refused unknown labels.
            branch_of_code[code] = branch
    codes = sorted(branch_of_code)
    return as_members(codes, [branch_of_code[code] for code in codes])


def _build_tests(nodes: list[_Node], features: dict[str, Feature]) -> Tests:
    position_of = {name: position for position, name in enumerate(features)}

    def test_of(node: _Node) -> NodeTest:
        if node.column is None:
            return NodeTest()
        feature = features[node.column]
        return NodeTest(
            position_of[node.column],
            node.cuts if feature.has_thresholds else (),
            _build_members(node.subsets, feature) if node.subsets else NO_MEMBERS,
            -1 if node.missing is None else node.missing,
        )

    return stack_tests(list(map(test_of, nodes)))


def _level_order(nodes: list[_Node]) -> list[_Node]:
    """List the nodes level by level from the root. Refuse them unless they form one tree."""
    order = [0]
    reached = {0}
    for position in order:  # The list grows as it is read.
        for child in nodes[position].children:
            if child >= len(nodes):
                raise _damaged(msg("Node {node:d} has a child that does not exist.", node=position))
            if child in reached:
                raise _damaged(
                    msg("Node {node:d} is reached twice, by a cycle or a shared branch.", node=child)
                )
            reached.add(child)
            order.append(child)
    _require(len(order) == len(nodes), msg("Some nodes are not connected to the root."))
    return [nodes[position] for position in order]


def _check_nodes(file: _File, features: dict[str, Feature]) -> None:
    """Refuse a file with a node whose statistics or test are unsound."""
    for position, node in enumerate(file.nodes):
        fault = _fault_of_statistics(node, position, len(file.classes))
        if not fault:
            fault = _fault_of_test(node, position, features, file.recipe.tree.algorithm)
        if fault:
            raise _damaged(fault)


def _check_tree(tree: Tree, nodes: list[_Node], classes: tuple[str, ...]) -> None:
    """Refuse a tree that is empty or too deep, or whose weights or stated predictions do not agree.

    `nodes` are the file's nodes, in the tree's order.
    """
    _require(tree.weight[0] >= EPSILON, msg("The root holds no rows."))
    limits.DEPTH.check(len(tree.internal_nodes_by_level))
    for internal_nodes in tree.internal_nodes_by_level:
        summed = tree.sum_over_children(tree.weight, internal_nodes)
        _require(
            np.allclose(summed, tree.weight[internal_nodes], rtol=_CHILDREN_TOLERANCE),
            msg("A node's children do not add up to its weight."),
        )
    stated = [node.prediction for node in nodes]
    _require(
        not classes or stated == [classes[k] for k in tree.prediction],
        msg("A prediction contradicts its class weights."),
    )


def _build_tree(file: _File, target: Feature, features: dict[str, Feature]) -> Tree:
    """Make the tree from a file's nodes, and refuse it if it is damaged."""
    nodes = _level_order(file.nodes)
    _check_nodes(file, features)
    statistics = [node.class_weights or (node.weight, node.prediction, node.squared_error) for node in nodes]
    stops = [StopReason.SPLIT if node.children else StopReason[node.stop.upper()] for node in nodes]
    tree = Tree.unpruned(
        target=target_for_predicting(file.recipe, target, file.flags_from),
        statistics=np.array(statistics, np.float64),
        tests=_build_tests(nodes, features),
        branches=np.array([len(node.children) for node in nodes], np.int64),
        stop=np.array(stops, np.int64),
        forced=np.zeros(len(nodes), bool),
        others_follow_missing=ALGORITHMS[file.recipe.tree.algorithm].others_follow_missing,
    )
    new_as_missing = np.array([node.new_as_missing for node in nodes])
    tree = replace(tree, has_missing_apart=tree.has_missing_apart & ~new_as_missing)
    if all(node.rows is not None for node in nodes):
        tree = replace(tree, n_rows=np.array([node.rows for node in nodes], np.float64))
    _check_tree(tree, nodes, file.classes)
    return tree


def _build_sources(recipe: Recipe, columns: list[_Column]) -> dict[str, Feature]:
    """Make a feature of each column that a derived one is computed from. Refuse a file that lacks one."""
    listing = {derived.of[0] for derived in recipe.derived.values() if derived.option is not None}
    sources = {
        column.name: source_feature(
            column.name,
            COLUMN_TYPES[column.type],
            spec_for(recipe, column.name),
            column.missing,
            column.notation,
        )
        for column in columns
        if column.name in recipe.sources
        and (column.type == "category") == (column.name in listing)
        and column.name not in recipe.derived
    }
    _require(len(sources) == len(recipe.sources), msg("A derived column lacks its source."))
    return sources


def _from_format_2(file: _File) -> _File:
    """Mark a file of format 1 or 2 with the rules by which those formats read dates and durations."""
    columns = [
        column.model_copy(update={"dates": replace(column.dates, first_year=1969, to_utc=True)})
        for column in file.columns
    ]
    return file.model_copy(update={"columns": columns, "durations": "ticks"})


def _from_format_3(file: _File) -> _File:
    """Mark a file of format 3 or earlier with its rules for new values, 32-bit floats, true and false."""
    tested = {node.column for node in file.nodes}
    columns = []
    for column in file.columns:
        values = file.classes if column.name == file.recipe.target else column.values
        is_grouped = bool(spec_for(file.recipe, column.name).groups)
        may_be_truths = is_grouped or any(truth_of(value) is not None for value in values)
        old_rules = {"exact": column.type == "number" and column.name in tested, "few_truths": may_be_truths}
        columns.append(column.model_copy(update=old_rules))
    nodes = [
        node.model_copy(update={"new_as_missing": True}) if node.missing_branch and node.subsets else node
        for node in file.nodes
    ]
    return file.model_copy(update={"columns": columns, "nodes": nodes})


def _migrated(file: _File) -> _File:
    """Record the rules of an older format in the model, so that it predicts as it always has."""
    if file.format <= 2:
        file = _from_format_2(file)
    if file.format <= 3:
        file = _from_format_3(file)
    return file


def parse_model(content: bytes) -> FittedModel:
    """Make a model from a model file's bytes. Raise a `GainlyError` if the file is invalid or damaged."""
    document = parse_json(content, limits.MODEL_BYTES)
    check_format(document, FORMAT)
    if "target" in document and "nodes" not in document:
        raise GainlyError(msg("This is a recipe, not a model. Train with it, and save the model."))
    file = _migrated(validated(_File, document, msg("The model is not valid.")))
    recipe = without_row_edits(file.recipe)
    types = {column.name: column.type for column in file.columns}
    _require(len(types) == len(file.columns), msg("Two columns share a name."))
    _require(recipe.target in types, msg("The target is not among the columns."))
    _require(len(set(file.classes)) == len(file.classes), msg("A class is listed twice."))
    dropped = {*recipe.drop, *recipe.roles} - {recipe.target}
    features = {
        column.name: _build_feature(recipe, column) for column in file.columns if column.name not in dropped
    }
    target = replace(features.pop(recipe.target), values=file.classes)
    if recipe.is_regression:
        suits_task = target.has_thresholds and not file.classes
    else:
        suits_task = not target.has_thresholds and bool(file.classes)
    _require(suits_task, msg("The target and the classes do not suit the task."))
    tree = _build_tree(file, target, features)
    incomplete = frozenset(column.name for column in file.columns if column.incomplete)
    sources = _build_sources(recipe, file.columns)
    number_columns = NumberColumns(
        zero_or_one=frozenset(column.name for column in file.columns if column.zero_or_one),
        written_out=frozenset(column.name for column in file.columns if column.written_out),
        exact=frozenset(column.name for column in file.columns if column.exact),
    )
    return model_class(recipe)(
        recipe,
        types,
        target,
        tuple(features.values()),
        tree,
        incomplete,
        sources,
        takes_ticks=file.durations == "ticks",
        number_columns=number_columns,
        extents={column.name: column.extent for column in file.columns},
    )


def load_model(path: files.FilePath) -> FittedModel:
    with errors_naming_file(Path(path).name):
        return parse_model(files.read_bytes(path, limits.MODEL_BYTES))
