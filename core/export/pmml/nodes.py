"""The tree's nodes.

A row with a missing value may be shared out, so that its parts go down several branches. In the file, such
rows get a subtree of their own, which asks in turn every question that any of the parts would meet. PMML has
a strategy for such rows, but scorers lack it or differ over it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.export.codes import MISSING, Codes
from gainly.core.export.pmml.elements import element
from gainly.core.export.walk import Branch, Node, Walk
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import BinnedFeature
from gainly.core.render.lettering import in_xml

_MOST_NODES = 20_000  # in the file, beyond two for each node of the model
_MOST_PARTS = 1_000_000  # of shared-out rows, summed over all the steps
# A value's outcome at a split is the position of its branch, or one of these two, which sort after those.
_SHARED = 10**9  # It is missing, and the row is shared out.
_STOPS = 10**9 + 1  # No branch takes it.
_UNSAFE_IN_AN_ARRAY = re.compile(r'[]"\\&<>]|[^\S ]|  |^ | $')
Parts = dict[int, float]  # the fractions of a shared-out row, by the node that each has reached


def _label_predicate(labels: Sequence[str], field: str, is_negated: bool) -> Element:
    """Make the predicate that a field is one of the labels or, if `is_negated`, none of them."""
    if not any(map(_UNSAFE_IN_AN_ARRAY.search, labels)):
        array = element("Array", text=" ".join(f'"{label}"' for label in labels), type="string")
        return element(
            "SimpleSetPredicate", array, field=field, booleanOperator="isNotIn" if is_negated else "isIn"
        )
    operator = "notEqual" if is_negated else "equal"
    tests = [element("SimplePredicate", field=field, operator=operator, value=label) for label in labels]
    if len(tests) == 1:
        return tests[0]
    return element("CompoundPredicate", *tests, booleanOperator="and" if is_negated else "or")


def _test_of_known_values(node: Node, branch: Branch, codes: Codes, field: str) -> Element:
    """Make the predicate that a value which is not missing takes a branch."""
    feature = codes.reading.feature
    # The branch for all other values is tested by ruling out those that the split names.
    named = node.branches if branch.is_otherwise else [branch]
    labels = [label for one in named for label in one.values]
    if isinstance(feature, BinnedFeature):
        ranges = {ends for one in named for ends in one.ranges}
        labels = [label for label in feature.values if feature.condition(label).as_row()[1:] in ranges]
    if labels:
        return _label_predicate(labels, field, branch.is_otherwise)
    low, high = branch.ranges[0] if branch.ranges else (None, None)
    bounds = [
        element("SimplePredicate", field=field, operator=operator, value=end)
        for operator, end in (("greaterThan", low), ("lessOrEqual", high))
        if end is not None
    ]
    if len(bounds) == 2:
        return element("CompoundPredicate", *bounds, booleanOperator="and")
    if bounds:
        return bounds[0]
    return element("True" if branch.ranges or branch.is_otherwise else "False")


def _predicate(node: Node, outcome: int, takes_missing: bool, codes: Codes, field: str) -> Element:
    """Make the predicate that leads to one outcome of a split, for known and missing values alike."""
    if outcome == _STOPS and takes_missing:
        return element("True")
    if_missing = element(
        "SimplePredicate", field=field, operator="isMissing" if takes_missing else "isNotMissing"
    )
    if outcome in (_SHARED, _STOPS):
        return if_missing
    test = _test_of_known_values(node, node.branches[outcome], codes, field)
    return element("CompoundPredicate", if_missing, test, booleanOperator="or" if takes_missing else "and")


def _codes_by_outcome(node: Node, codes: Codes, possible: frozenset[int]) -> dict[int, frozenset[int]]:
    """Group the `possible` codes by their outcome at a split: a branch's position, _SHARED or _STOPS."""
    positions = {branch.child: position for position, branch in enumerate(node.branches)}
    by_outcome = defaultdict[int, set[int]](set)
    for child, runs in codes.by_exit(node).items():
        by_outcome[positions.get(child, _STOPS)] = {
            code for code in possible if any(code in run for run in runs)
        }
    if MISSING in possible:
        outcome_if_missing = next(
            (position for position, branch in enumerate(node.branches) if branch.share), _STOPS
        )
        by_outcome[_SHARED if node.shares_rows else outcome_if_missing].add(MISSING)
    return {outcome: frozenset(by_outcome[outcome]) for outcome in sorted(by_outcome) if by_outcome[outcome]}


def _node_element(model: FittedModel, parts: Parts, predicate: Element) -> Element:
    """Make a Node that predicts for a row whose parts are at these nodes of the model."""
    tree = model.tree
    numbers = list(parts)
    amounts = np.array(list(parts.values()))
    weight = float(amounts @ tree.weight[numbers])
    name = str(numbers[0]) if len(parts) == 1 else "shared"
    segment = names_of_leaves(model).get(numbers[0]) if len(parts) == 1 else None
    naming = [element("Extension", name="segment", value=in_xml(segment))] if segment else []
    if model.is_regression:
        mean = float(amounts @ tree.prediction[numbers])
        return element("Node", *naming, predicate, score=mean, recordCount=weight, id=name)
    with_rows = tree.predicts_as[numbers]
    shares = amounts @ (tree.statistics[with_rows] / tree.weight[with_rows, None])
    winner = tree.prediction[numbers[0]] if len(parts) == 1 else tree.target.predict(shares[None])[0]
    distribution = (
        element("ScoreDistribution", value=label, recordCount=share * weight, probability=share)
        for label, share in zip(model.classes, shares.tolist(), strict=True)
    )
    return element(
        "Node", *naming, predicate, *distribution, score=model.classes[winner], recordCount=weight, id=name
    )


def _number_repeated_ids(root: Element) -> None:
    """Make the ids unique, since shared-out rows can reach one node in several ways."""
    repeats = Counter[str]()
    for node in root.iter("Node"):
        name = node.attrib["id"]
        node.set("id", f"{name}.{repeats[name]}" if repeats[name] else name)
        repeats[name] += 1


class _Pending(NamedTuple):
    """A written node whose children are still to come."""

    element: Element
    moving: Parts  # the parts that are at a leaf, or at a split which they have yet to pass
    stopped: Parts  # the parts that no branch of their split took
    possible: list[frozenset[int]]  # the codes that each column can still have


class TooManyWays(Exception):
    """The subtrees for shared-out rows would be too large."""


def root_node(
    model: FittedModel,
    tree_walk: Walk,
    all_codes: Sequence[Codes],
    fields: Sequence[str],
    check: Element | None,
    shares_rows: bool,
) -> Element:
    """Make the root Node, with the whole tree below it.

    `fields` names the field that is tested for each column. A row must pass `check` to enter the tree.
    Without `shares_rows`, a row that would be shared out fits no branch, and so gets no prediction.
    """
    by_number = {node.number: node for node in tree_walk.nodes}
    root = _node_element(model, {0: 1.0}, element("True") if check is None else check)
    possible = [
        frozenset(range(MISSING if codes.can_be_missing else 0, codes.last + 1)) for codes in all_codes
    ]
    pending = [_Pending(root, {0: 1.0}, {}, possible)]
    n_nodes = 1
    n_parts = 0
    while pending:
        parent, moving, stopped, possible = pending.pop()
        n_parts += len(moving) - 1
        # Move the first part that is still at a split.
        node = next((by_number[number] for number in moving if by_number[number].branches), None)
        if node is None or node.column is None:
            continue
        column = node.column
        part = moving[node.number]
        outcomes = _codes_by_outcome(node, all_codes[column], possible[column])
        for outcome, codes in outcomes.items():
            if outcome == _SHARED and not shares_rows:
                continue
            still_moving = {number: amount for number, amount in moving.items() if number != node.number}
            if outcome == _SHARED:
                still_moving |= {branch.child: part * branch.share for branch in node.branches}
            elif outcome != _STOPS:
                still_moving[node.branches[outcome].child] = part
            now_stopped = stopped | {node.number: part} if outcome == _STOPS else stopped
            # A split with only one outcome left needs no node, unless it is the last on the way.
            child = parent
            if len(outcomes) > 1 or not any(by_number[number].branches for number in still_moving):
                test = _predicate(node, outcome, MISSING in codes, all_codes[column], fields[column])
                child = _node_element(
                    model, still_moving | now_stopped, test if len(outcomes) > 1 else element("True")
                )
                parent.append(child)
                n_nodes += 1
            still_possible = [*possible[:column], codes, *possible[column + 1 :]]
            pending.append(_Pending(child, still_moving, now_stopped, still_possible))
        if n_nodes > _MOST_NODES + 2 * len(tree_walk.nodes) or n_parts > _MOST_PARTS:
            raise TooManyWays
    if check is not None:  # pypmml never looks at the predicate of the root.
        checked = root
        root = _node_element(model, {0: 1.0}, element("True"))
        root.set("id", "unchecked")
        root.append(checked)
    _number_repeated_ids(root)
    return root
