"""The tree as a PMML 4.4 TreeModel. Fills, groups, bins and derived columns are its transformations."""

import math
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from gainly.core.export.columns import RawColumn
from gainly.core.export.walk import Branch, Node, Walk, refuse_what_only_programs_read, spellings_of, walk
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import BinnedFeature, CategoryFeature
from gainly.core.render.svg import in_xml
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name
from gainly.core.values.notations import DAY, DateNotation
from gainly.core.values.numbers import spelled

_MOST_DEPTH, _MOST_NODES = 200, 20_000
_MOST_PARTS = 1_000_000  # of shared-out rows, summed over all the steps
_SHARED, _STOPS = 10**9, 10**9 + 1  # They come after every branch.
Atom = str | float | None
_DATE_TYPES = {"date": "dateTime", "datetime": "dateTime", "time": "time"}


def _element(tag: str, /, *children: Element, **attributes: str | float) -> Element:
    text = attributes.pop("text", None)
    element = Element(tag, {key: v if isinstance(v, str) else spelled(v) for key, v in attributes.items()})
    element.extend(children)
    element.text = None if text is None else str(text)
    return element


def _apply(function: str, *arguments: Element | float | str) -> Element:
    def constant(value: float | str) -> Element:
        text, kind = (value, "string") if isinstance(value, str) else (repr(float(value)), "double")
        return _element("Constant", text=text, dataType=kind)

    return _element(
        "Apply", *(one if isinstance(one, Element) else constant(one) for one in arguments), function=function
    )


def _if_known(inputs: list[Element], value: Element) -> Element:
    """Functions refuse a missing argument. Without a third argument, "if" gives a missing value."""
    for known in inputs:
        value = _apply("if", _apply("isNotMissing", known), value)
    return value


class _Fields:
    """The derived fields, which lead from the raw columns to what the tree tests."""

    def __init__(self, model: FittedModel, found: Walk) -> None:
        self.derived, self._taken = (
            list[Element](),
            [model.target.name, *(raw.name_in_file for raw in found.inputs.values())],
        )

    def _add(self, name: str, expression: Element, data_type: str = "double") -> str:
        self._taken.append(name := free_name(name, self._taken))
        kind = "categorical" if data_type == "string" else "continuous"
        self.derived.append(_element("DerivedField", expression, name=name, optype=kind, dataType=data_type))
        return name

    def _raw_number(self, column: RawColumn) -> Element:
        field, notation = _element("FieldRef", field=column.name_in_file), column.feature.notation
        if not isinstance(notation, DateNotation):
            return field
        if notation.shows == "time":
            seconds = _apply("dateSecondsSinceMidnight", field)
        else:  # Days and seconds are taken apart, because the seconds since 1970 outgrow a 32-bit integer.
            days = _apply("dateDaysSinceYear", field, _element("Constant", text="1970", dataType="integer"))
            seconds = _apply("+", _apply("*", days, DAY), _apply("dateSecondsSinceMidnight", field))
        return _element(
            "FieldRef", field=self._add(f"{column.feature.name} in seconds", _if_known([field], seconds))
        )

    def _derived(self, column: RawColumn) -> Element:
        assert column.derived
        values, operation = list(map(self._raw_number, column.sources)), column.derived.operation
        if operation in ("year", "month"):
            field = _element("FieldRef", field=column.sources[0].name_in_file)
            return _apply("formatDatetime", field, "%Y" if operation == "year" else "%m")
        if operation == "hour":
            return _apply("floor", _apply("/", _apply("modulo", values[0], DAY), 3600))
        if operation == "weekday":
            return _apply(
                "+", _apply("modulo", _apply("+", _apply("floor", _apply("/", values[0], DAY)), 3), 7), 1
            )
        value = _apply(column.derived.symbol or "", *values)
        if operation == "ratio":
            return _apply("if", _apply("notEqual", values[1], 0), value)
        return (
            _apply("/", value, DAY) if isinstance(column.sources[0].feature.notation, DateNotation) else value
        )

    def _category(self, column: RawColumn, feature: CategoryFeature) -> str:
        known = spellings_of(column)
        rows = [
            _element("row", _element("cell", text=spelling), _element("value", text=label))
            for spelling, label in known.items()
            if label is not None and spelling not in column.missing
        ]
        unseen = feature.rest if feature.rest is not None else free_name("unseen", list(feature.values))
        filled = {} if known[""] is None else {"mapMissingTo": known[""]}
        pair, table = (
            _element("FieldColumnPair", field=column.name_in_file, column="cell"),
            _element("InlineTable", *rows),
        )
        mapping = _element(
            "MapValues", pair, table, outputColumn="value", defaultValue=unseen, dataType="string", **filled
        )
        return self._add(f"{feature.name} as tested", mapping, "string")

    def tested(self, column: RawColumn) -> str:
        """The name of the field that the tree tests for a column."""
        feature = column.feature
        if isinstance(feature, CategoryFeature):
            return self._category(column, feature)
        sources = [_element("FieldRef", field=source.name_in_file) for source in column.sources]
        value = _if_known(sources, self._derived(column)) if column.derived else self._raw_number(column)
        name = value.get("field") or self._add(feature.name, value)
        if feature.fill is not None:
            name = self._add(
                f"{feature.name} filled", _element("FieldRef", field=name, mapMissingTo=float(feature.fill))
            )
        if not isinstance(feature, BinnedFeature):
            return name
        bins = []
        for low, high, label in zip(
            (None, *feature.edges), (*feature.edges, None), feature.values, strict=True
        ):
            ends = {key: end for key, end in (("leftMargin", low), ("rightMargin", high)) if end is not None}
            bins.append(
                _element("DiscretizeBin", _element("Interval", closure="openClosed", **ends), binValue=label)
            )
        return self._add(f"{feature.name} binned", _element("Discretize", *bins, field=name), "string")


def _known_test(node: Node, branch: Branch, column: RawColumn, field: str) -> Element:
    feature, named = column.feature, node.branches if branch.is_otherwise else [branch]
    labels = [label for one in named for label in one.values]
    if isinstance(feature, BinnedFeature):
        ranges = {ends for one in named for ends in one.ranges}
        labels = [label for label in feature.values if feature.condition(label).as_row()[1:] in ranges]
    if labels:
        quoted = " ".join('"' + label.replace('"', '\\"') + '"' for label in labels)
        if any("\\" in label for label in labels):  # An array cannot hold a backslash safely.
            tests = [
                _element(
                    "SimplePredicate",
                    field=field,
                    operator="notEqual" if branch.is_otherwise else "equal",
                    value=label,
                )
                for label in labels
            ]
            return _element(
                "CompoundPredicate", *tests, tests[0], booleanOperator="and" if branch.is_otherwise else "or"
            )
        operator = "isNotIn" if branch.is_otherwise else "isIn"
        return _element(
            "SimpleSetPredicate",
            _element("Array", text=quoted, type="string"),
            field=field,
            booleanOperator=operator,
        )
    low, high = branch.ranges[0] if branch.ranges else (None, None)
    if low is not None:
        return _element("SimplePredicate", field=field, operator="greaterThan", value=low)
    if high is not None:
        return _element("SimplePredicate", field=field, operator="lessOrEqual", value=high)
    return _element("True" if branch.ranges or branch.is_otherwise else "False")


def _atoms(column: RawColumn, nodes: list[Node]) -> frozenset[Atom]:
    """One value for each kind that the tree tells apart. An empty text is unseen, and None is missing."""
    feature = column.feature
    missing = [None] * (feature.fill is None)
    if isinstance(feature, CategoryFeature):
        return frozenset([*feature.values, "", *missing])
    ranges = (ends for node in nodes for branch in node.branches for ends in branch.ranges)
    return frozenset([*(end for ends in ranges for end in ends if end is not None), math.inf, *missing])


def _outcome(node: Node, atom: Atom) -> int:
    """The position of the branch that a value takes, or else what happens to it."""
    if atom is None:
        return (
            _SHARED if node.shares_rows else next(i for i, branch in enumerate(node.branches) if branch.share)
        )
    for position, branch in enumerate(node.branches):
        if isinstance(atom, str) and atom in branch.values:
            return position
        if isinstance(atom, float) and any(
            (low is None or atom > low) and (high is None or atom <= high) for low, high in branch.ranges
        ):
            return position
    return next((i for i, branch in enumerate(node.branches) if branch.is_otherwise), _STOPS)


def _predicate(node: Node, outcome: int, takes_missing: bool, column: RawColumn, field: str) -> Element:
    is_missing = _element(
        "SimplePredicate", field=field, operator="isMissing" if takes_missing else "isNotMissing"
    )
    if outcome in (_SHARED, _STOPS):
        return is_missing
    test = _known_test(node, node.branches[outcome], column, field)
    return _element("CompoundPredicate", is_missing, test, booleanOperator="or" if takes_missing else "and")


def _node(model: FittedModel, parts: dict[int, float], predicate: Element) -> Element:
    """A node for a row that has these parts at these nodes of the model."""
    tree, numbers, amounts = model.tree, list(parts), np.array(list(parts.values()))
    weight, named = float(amounts @ tree.weight[numbers]), {"id": str(numbers[0])} if len(parts) == 1 else {}
    if not model.classes:
        return _element(
            "Node", predicate, score=float(amounts @ tree.prediction[numbers]), recordCount=weight, **named
        )
    shares = amounts @ (tree.statistics[numbers] / tree.weight[numbers, None])
    winner = tree.prediction[numbers[0]] if len(parts) == 1 else tree.target.predict(shares[None])[0]
    element = _element("Node", predicate, score=model.classes[winner], recordCount=weight, **named)
    for label, share in zip(model.classes, shares.tolist(), strict=True):
        element.append(
            _element("ScoreDistribution", value=label, recordCount=share * weight, probability=share)
        )
    return element


def _nodes(model: FittedModel, found: Walk, fields: list[str]) -> Element:
    """The tree. A row that is shared out gets branches of its own, which ask all that its parts would meet.

    PMML has a strategy for such rows, but scorers lack it or differ over it.
    """
    by_number, root, n_nodes = (
        {node.number: node for node in found.nodes},
        _node(model, {0: 1.0}, _element("True")),
        1,
    )
    possible = [
        _atoms(column, [node for node in found.nodes if node.column == place])
        for place, column in enumerate(found.columns)
    ]
    pending = [(root, {0: 1.0}, dict[int, float](), possible)]
    n_parts = 0
    while pending:
        element, moving, ended, possible = pending.pop()
        n_parts += len(moving) - 1
        if (
            node := next((by_number[number] for number in moving if by_number[number].branches), None)
        ) is None:
            continue
        place, groups = node.column or 0, defaultdict[int, set[Atom]](set)
        for atom in possible[place]:
            groups[_outcome(node, atom)].add(atom)
        for outcome, atoms in sorted(groups.items()):
            part, others = (
                moving[node.number],
                {key: value for key, value in moving.items() if key != node.number},
            )
            shares = {branch.child: branch.share for branch in node.branches} if outcome == _SHARED else {}
            shares |= {node.branches[outcome].child: 1.0} if outcome < _SHARED else {}
            others |= {child: part * share for child, share in shares.items()}
            stopped, child = ended | ({node.number: part} if outcome == _STOPS else {}), element
            if len(groups) > 1 or not any(by_number[number].branches for number in others):
                test = _predicate(node, outcome, None in atoms, found.columns[place], fields[place])
                element.append(
                    child := _node(model, others | stopped, test if len(groups) > 1 else _element("True"))
                )
                n_nodes += 1
            pending.append(
                (child, others, stopped, [*possible[:place], frozenset(atoms), *possible[place + 1 :]])
            )
        if n_nodes > _MOST_NODES + 2 * len(found.nodes) or n_parts > _MOST_PARTS:
            raise GainlyError(
                msg(
                    "This tree shares out rows with missing values in too many ways for PMML. "
                    "Keep missing as a value or fill it in every column, or choose Compact."
                )
            )
    repeats = Counter[str]()  # Shared-out rows can reach one node in several ways, and an id must be unique.
    for element in root.iter("Node"):
        name = element.get("id", "shared")
        element.set("id", f"{name}.{repeats[name]}" if repeats[name] else name)
        repeats[name] += 1
    return root


def _data_field(column: RawColumn) -> Element:
    notation, is_category = column.feature.notation, isinstance(column.feature, CategoryFeature)
    data_type = (
        _DATE_TYPES[notation.shows]
        if isinstance(notation, DateNotation)
        else "string"
        if is_category
        else "double"
    )
    markers = (_element("Value", value=marker, property="missing") for marker in column.missing if marker)
    return _element(
        "DataField",
        *markers,
        name=column.name_in_file,
        optype="categorical" if is_category else "continuous",
        dataType=data_type,
    )


def _checked(model: FittedModel) -> Walk:
    found = walk(model)
    refuse_what_only_programs_read(found, msg("PMML"))
    if any(
        column.spans_zones or getattr(column.feature.notation, "is_utc", False)
        for column in (*found.columns, *found.inputs.values())
    ):
        raise GainlyError(msg("PMML's times have no zones, which this tree needs. Export Python or SQL."))
    words = [
        *model.classes,
        model.target.name,
        *(word for raw in found.inputs.values() for word in (raw.name_in_file, *raw.feature.raw_values)),
    ]
    if unfit := [word for word in words if in_xml(word) != word or "\r" in word]:
        raise GainlyError(msg("{text:q} holds a control character, which XML cannot write.", text=unfit[0]))
    if len(model.tree.internal_nodes_by_level) > _MOST_DEPTH:
        raise GainlyError(
            msg("PMML readers take up to {most} levels. Prune the tree, or export Python.", most=_MOST_DEPTH)
        )
    return found


def tree_pmml(model: FittedModel) -> str:
    found, target = _checked(model), model.target.name
    fields = _Fields(model, found)
    nodes = _nodes(model, found, list(map(fields.tested, found.columns)))
    classes = (_element("Value", value=label) for label in model.classes)
    kind = (
        {"optype": "categorical", "dataType": "string"}
        if model.classes
        else {"optype": "continuous", "dataType": "double"}
    )
    dictionary = _element(
        "DataDictionary",
        *map(_data_field, found.inputs.values()),
        _element("DataField", *classes, name=target, **kind),
    )
    schema = _element("MiningSchema", _element("MiningField", name=target, usageType="target"))
    for column in found.inputs.values():
        SubElement(schema, "MiningField", name=column.name_in_file)
    number = {"optype": "continuous", "dataType": "double"}
    output = _element(
        "Output",
        *(
            _element("OutputField", name=f"p({label})", feature="probability", value=label, **number)
            for label in model.classes
        ),
        _element(
            "OutputField",
            name=free_name("prediction", [target, *found.inputs]),
            feature="predictedValue",
            **kind,
        ),
    )
    tree = _element(
        "TreeModel",
        schema,
        output,
        _element("LocalTransformations", *fields.derived),
        nodes,
        functionName="classification" if model.classes else "regression",
        missingValueStrategy="none",
        noTrueChildStrategy="returnLastPrediction",
    )
    header = _element("Header", _element("Application", name="Gainly"))
    root = _element("PMML", header, dictionary, tree, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"
