"""The tree's nodes.

A row that is shared out gets branches of its own, which ask all that its parts would meet. PMML has a
strategy for such rows, but scorers lack it or differ over it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gainly.core.export.codes import MISSING, Codes
from gainly.core.export.pmml.elements import element
from gainly.core.export.walk import Branch, Node, Walk
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import BinnedFeature
from gainly.core.support.errors import GainlyError

_MOST_NODES = 20_000
_MOST_PARTS = 1_000_000  # of shared-out rows, summed over all the steps
_SHARED, _STOPS = 10**9, 10**9 + 1  # They come after every branch.
_UNSAFE_IN_AN_ARRAY = re.compile(r'[]"\\&<>]|[^\S ]|  |^ | $')
Parts = dict[int, float]  # of a row, by the node that each has reached


def _among(labels: Sequence[str], field: str, is_negated: bool) -> Element:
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
    feature = codes.reading.feature
    named = node.branches if branch.is_otherwise else [branch]
    labels = [label for one in named for label in one.values]
    if isinstance(feature, BinnedFeature):
        ranges = {ends for one in named for ends in one.ranges}
        labels = [label for label in feature.values if feature.condition(label).as_row()[1:] in ranges]
    if labels:
        return _among(labels, field, branch.is_otherwise)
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
    if outcome == _STOPS:
        return element("True")
    if_missing = element(
        "SimplePredicate", field=field, operator="isMissing" if takes_missing else "isNotMissing"
    )
    if outcome == _SHARED:
        return if_missing
    test = _test_of_known_values(node, node.branches[outcome], codes, field)
    return element("CompoundPredicate", if_missing, test, booleanOperator="or" if takes_missing else "and")


def _outcomes(node: Node, codes: Codes, possible: frozenset[int]) -> dict[int, frozenset[int]]:
    """Sort codes by the position of the branch that they take, or else by what happens to them."""
    positions = {branch.child: position for position, branch in enumerate(node.branches)}
    found = defaultdict[int, set[int]](set)
    for child, runs in codes.by_exit(node).items():
        found[positions.get(child, _STOPS)] = {code for code in possible if any(code in run for run in runs)}
    if MISSING in possible:
        taking = next((position for position, branch in enumerate(node.branches) if branch.share), _STOPS)
        found[_SHARED if node.shares_rows else taking].add(MISSING)
    return {outcome: frozenset(found[outcome]) for outcome in sorted(found) if found[outcome]}


def _node(model: FittedModel, parts: Parts, predicate: Element) -> Element:
    """A node for a row that has these parts at these nodes of the model."""
    tree = model.tree
    numbers = list(parts)
    amounts = np.array(list(parts.values()))
    weight = float(amounts @ tree.weight[numbers])
    name = str(numbers[0]) if len(parts) == 1 else "shared"
    if model.is_regression:
        mean = float(amounts @ tree.prediction[numbers])
        return element("Node", predicate, score=mean, recordCount=weight, id=name)
    shares = amounts @ (tree.statistics[numbers] / tree.weight[numbers, None])
    winner = tree.prediction[numbers[0]] if len(parts) == 1 else tree.target.predict(shares[None])[0]
    distribution = (
        element("ScoreDistribution", value=label, recordCount=share * weight, probability=share)
        for label, share in zip(model.classes, shares.tolist(), strict=True)
    )
    return element("Node", predicate, *distribution, score=model.classes[winner], recordCount=weight, id=name)


def _number_repeated_ids(root: Element) -> None:
    """Shared-out rows can reach one node in several ways, and an id must be unique."""
    repeats = Counter[str]()
    for node in root.iter("Node"):
        name = node.attrib["id"]
        node.set("id", f"{name}.{repeats[name]}" if repeats[name] else name)
        repeats[name] += 1


class _Pending(NamedTuple):
    """A written node whose children are still to come."""

    element: Element
    moving: Parts
    stopped: Parts
    possible: list[frozenset[int]]  # the codes that each column can still have


def _too_many_ways() -> GainlyError:
    problem = msg(
        "This tree shares out rows with missing values in too many ways for PMML. "
        "Keep missing as a value or fill it in every column, or choose Compact."
    )
    return GainlyError(problem)


def root_node(
    model: FittedModel, found: Walk, all_codes: Sequence[Codes], fields: Sequence[str], check: Element | None
) -> Element:
    """All the nodes. `fields` names what is tested for each column, and a row must pass `check` to enter."""
    by_number = {node.number: node for node in found.nodes}
    root = _node(model, {0: 1.0}, element("True") if check is None else check)
    possible = [
        frozenset(range(MISSING if codes.can_be_missing else 0, codes.last + 1)) for codes in all_codes
    ]
    pending = [_Pending(root, {0: 1.0}, {}, possible)]
    n_nodes = 1
    n_parts = 0
    while pending:
        parent, moving, stopped, possible = pending.pop()
        n_parts += len(moving) - 1
        node = next((by_number[number] for number in moving if by_number[number].branches), None)
        if node is None or node.column is None:
            continue
        place = node.column
        part = moving[node.number]
        outcomes = _outcomes(node, all_codes[place], possible[place])
        for outcome, codes in outcomes.items():
            onward = {number: amount for number, amount in moving.items() if number != node.number}
            if outcome == _SHARED:
                onward |= {branch.child: part * branch.share for branch in node.branches}
            elif outcome != _STOPS:
                onward[node.branches[outcome].child] = part
            ended = stopped | {node.number: part} if outcome == _STOPS else stopped
            child = parent
            if len(outcomes) > 1 or not any(by_number[number].branches for number in onward):
                test = _predicate(node, outcome, MISSING in codes, all_codes[place], fields[place])
                child = _node(model, onward | ended, test if len(outcomes) > 1 else element("True"))
                parent.append(child)
                n_nodes += 1
            pending.append(_Pending(child, onward, ended, [*possible[:place], codes, *possible[place + 1 :]]))
        if n_nodes > _MOST_NODES + 2 * len(found.nodes) or n_parts > _MOST_PARTS:
            raise _too_many_ways()
    if check is not None:  # pypmml never looks at the predicate of the root.
        checked = root
        root = _node(model, {0: 1.0}, element("True"))
        root.set("id", "unchecked")
        root.append(checked)
    _number_repeated_ids(root)
    return root
