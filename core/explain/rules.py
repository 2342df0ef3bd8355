"""A node's path as a rule, with the conditions on one column merged."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.conditions import Condition, described
from gainly.core.support.messages import Message, msg
from gainly.core.support.tolerances import EPSILON

Conditions = dict[str, Condition]  # by column


def _narrowed(conditions: Conditions, model: FittedModel, node: int) -> Conditions:
    """Add the condition of the branch that leads to a node."""
    split, branch = model.branch_to(node)
    name = split.feature.name
    return conditions | {name: split.condition(branch).merged(conditions.get(name))}


def conditions_at(model: FittedModel, node: int) -> Conditions:
    conditions: Conditions = {}
    for below in model.tree.lineage(node)[1:]:
        conditions = _narrowed(conditions, model, below)
    return conditions


def rule_at(model: FittedModel, node: int) -> Message:
    """For the screen."""
    return described(conditions_at(model, node).items()) if node else msg("the root")


def as_texts(conditions: Conditions) -> list[str]:
    """For files."""
    return [condition.as_text(name) for name, condition in conditions.items()]


@dataclass(frozen=True)
class Rule:
    conditions: Conditions
    prediction: str
    rows: float
    coverage: float
    error: float  # the share of rows that are wrong, or the mean squared error; NaN without rows


def rules(model: FittedModel) -> Iterator[Rule]:
    """One per leaf, with its figures on the rows that the tree was grown on."""
    tree, by_depth = model.tree, list[Conditions]()
    for node, depth in tree.depth_first():
        by_depth[depth:] = [_narrowed(by_depth[depth - 1], model, node) if node else {}]
        if tree.stop[node]:
            weight = float(tree.weight[node])
            error = tree.errors[node] / weight if weight >= EPSILON else math.nan
            yield Rule(
                by_depth[depth], model.written(tree.prediction[node]), weight, weight / tree.weight[0], error
            )
