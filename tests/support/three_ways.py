"""Grow trees whose splits have up to three ranges or subsets, which no algorithm of Gainly's own does."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from gainly.core.kernels.growing.partition import rows_of_branch
from gainly.core.learners.splitter import root_node
from gainly.core.models.node_tests import NodeTest, as_members, stack_tests
from gainly.core.models.splits import ABOVE_ALL, split_at
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint
from gainly.core.recipe.stop_reasons import StopReason

FEWEST_ROWS = 12


def three_way_test(dataset, column, rows):
    """Deal a column's values at a node into thirds. Kept missing values get a last branch of their own."""
    codes = dataset.data.codes
    present = np.unique(codes.of(column)[rows]).astype(int)
    values = present[present < codes.n_values[column]]
    thirds = [third for third in np.array_split(values, 3) if len(third)]
    if len(thirds) < 2:
        return None
    is_apart = codes.keeps_missing[column] and len(values) < len(present)
    missing = len(thirds) if is_apart else 1 if codes.keeps_missing[column] else -1
    if codes.is_number[column]:
        numbers, notation = dataset.numbers_of(column).tolist(), dataset.features[column].notation
        thresholds = [
            midpoint(numbers[low[-1]], numbers[high[0]], notation) for low, high in pairwise(thirds)
        ]
        return NodeTest(column, thresholds + [ABOVE_ALL] * bool(is_apart), missing=missing)
    if codes.is_ordered[column]:  # Every bin must have a branch.
        values = np.arange(codes.n_values[column])
    branches = np.searchsorted([third[-1] for third in thirds[:-1]], values)
    return NodeTest(column, members=as_members(values, branches), missing=missing)


def grow_three_ways(dataset, rows, target, depth, columns=None):
    """Split on the columns in turn, whatever they gain."""
    columns = columns or range(len(dataset.features))
    nodes, tests, branches, statistics = [(root_node(dataset, rows), 0)], [], [], []
    for number, (at, level) in enumerate(nodes):
        outcomes = replace(dataset.outcomes[at.rows], weights=at.weights)
        statistics.append(target.tally(outcomes, np.zeros(len(at.rows), int), 1, dataset.data.n_classes)[0])
        is_split = level < depth and at.weights.sum() >= FEWEST_ROWS
        test = is_split and three_way_test(dataset, columns[number % len(columns)], at.rows)
        tests.append(test or NodeTest())
        arrays = stack_tests(tests[-1:])
        branches.append(len(split_at(dataset.features, arrays, 0)) if test else 0)
        for branch in range(branches[-1]):
            taken = rows_of_branch(dataset.data.codes, arrays, 0, branches[-1], at, branch)
            nodes.append((taken, level + 1))
    stop = np.where(branches, StopReason.SPLIT, StopReason.DEPTH)
    forced = np.zeros(len(stop), bool)
    return Tree.unpruned(target, np.array(statistics), stack_tests(tests), np.array(branches), stop, forced)
