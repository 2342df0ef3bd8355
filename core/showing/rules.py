"""A node's path as a rule, with the conditions on one column merged."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.numbers import spelled

Conditions = dict[str, str | tuple[float, float]]  # per column: a category, or the range (low, high]


def _narrowed(conditions: Conditions, learned: Learned, node: int) -> Conditions:
    """Add the condition of the branch that leads to a node, merging it with earlier ones on its column."""
    tree = learned.tree
    parent = tree.parent[node]
    feature, branch = learned.features[tree.column[parent]], int(node - tree.first_child[parent])
    if feature.type == "category":
        return conditions | {feature.name: feature.values[branch]}
    bounds = [
        -math.inf,
        *([float(tree.threshold[parent])] if feature.edges is None else feature.edges),
        math.inf,
    ]
    earlier = conditions.get(feature.name)
    low, high = earlier if isinstance(earlier, tuple) else (-math.inf, math.inf)
    return conditions | {feature.name: (max(low, bounds[branch]), min(high, bounds[branch + 1]))}


def _phrases(conditions: Conditions) -> Iterable[str]:
    for name, condition in conditions.items():
        if isinstance(condition, str):
            yield f"{name} = {condition}"
        elif condition[1] == math.inf:
            yield f"{name} > {spelled(condition[0])}"
        else:
            lower = "" if condition[0] == -math.inf else f"{spelled(condition[0])} < "
            yield f"{lower}{name} <= {spelled(condition[1])}"


def conditions_at(learned: Learned, node: int) -> list[str]:
    conditions: Conditions = {}
    for own in learned.tree.lineage(node)[1:]:
        conditions = _narrowed(conditions, learned, own)
    return list(_phrases(conditions))


@dataclass(frozen=True)
class Rule:
    conditions: list[str]
    prediction: str
    rows: float
    coverage: float
    accuracy: float  # NaN without rows


def rules(learned: Learned) -> Iterator[Rule]:
    """One per leaf, with its figures on the rows that the tree was grown on."""
    tree, by_depth = learned.tree, list[Conditions]()
    for node, depth in tree.depth_first():
        by_depth[depth:] = [_narrowed(by_depth[depth - 1], learned, node) if node else {}]
        if tree.stop[node]:
            weight = float(tree.weight[node])
            accuracy = 1 - tree.errors[node] / weight if weight >= EPSILON else math.nan
            label = learned.classes[tree.prediction[node]]
            yield Rule(list(_phrases(by_depth[depth])), label, weight, weight / tree.weight[0], accuracy)
