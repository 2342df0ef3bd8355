"""Find the nodes that go with a column or a cell of the confusion matrix, so that a page can mark them."""

from dataclasses import replace

import numpy as np

from gainly.core.evaluation.scored import Predictions
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import target_for_growing
from gainly.core.support.tolerances import EPSILON


def nodes_testing(model: FittedModel, name: str) -> list[int]:
    """The nodes that split on this column, heaviest first."""
    tree = model.tree
    names = [feature.name for feature in model.features]
    if name not in names:
        return []
    tests_column = tree.live & (tree.stop == 0) & (tree.column == names.index(name))
    return sorted(np.flatnonzero(tests_column).tolist(), key=lambda node: -tree.weight[node])


def leaves_filling(scored: Predictions, model: FittedModel, cell: tuple[int, int]) -> list[int]:
    """The nodes where the rows of one confusion-matrix cell end, the one with most of them first."""
    actual, predicted = cell
    in_cell = (scored.actual == actual) & (scored.predicted == predicted)
    nodes, counts = np.unique(scored.ends_in(model)[in_cell], return_counts=True)
    return [int(node) for node in nodes[np.argsort(-counts, kind="stable")]]


def cells_filled_by(scored: Predictions, model: FittedModel, node: int) -> list[tuple[int, int]]:
    """The (actual, predicted) cells of the confusion matrix that hold rows passing through a node."""
    through = model.tree.subtrees([node])[scored.ends_in(model)]
    n_classes = len(scored.labels)
    cell_numbers = np.unique(scored.actual[through] * n_classes + scored.predicted[through])
    return [divmod(int(number), n_classes) for number in cell_numbers]


def flipped_leaves(model: FittedModel) -> list[int]:
    """The leaves where costs or a threshold overrule the commonest class, heaviest first."""
    tree = model.tree
    by_vote = replace(tree, target=target_for_growing(model.recipe.tree)).prediction
    flipped = np.flatnonzero((tree.stop != 0) & (tree.prediction != by_vote) & (tree.weight >= EPSILON))
    return sorted(flipped.tolist(), key=lambda node: -tree.weight[node])
