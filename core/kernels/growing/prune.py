"""Prune by estimated errors, as C4.5 does."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel
from gainly.core.kernels.growing.partition import (
    FRAGMENTS_AT_ONCE,
    Sharing,
    copy_rows_to_children,
    find_branches,
    majority_of,
    plan_branches,
    total_of,
    weigh_classes,
)
from gainly.core.kernels.layout import Data, Frontier, Nodes
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import EPSILON

PRUNING_SLACK = 0.1  # J48 takes the simpler tree unless it is estimated to make this many more errors.

# The kinds of step on the stack of `prune_by_errors`, which explains them.
_VISIT, _REVISIT, _START_TRIAL, _TRIAL, _DECIDE = range(5)


class ErrorPruning(NamedTuple):
    """The settings of pruning by estimated errors."""

    confidence: float  # C4.5's confidence factor. A lower one prunes more.
    z: float  # the normal quantile of 1 - confidence
    raising: bool  # A split may be replaced by its largest child's subtree.
    complete: Flags  # (N,) the rows that have a value in every column that the tree tests


class Estimates(NamedTuple):
    """What error-based pruning found at each node."""

    as_leaf: Floats  # its estimated errors as a leaf
    as_split: Floats  # the estimated errors of its pruned subtree
    raised_over: Ints  # the column of the test that a raised one replaced


@helper
def _upper_errors(weight: float, errors: float, z: float) -> float:
    """The upper confidence bound on the errors of a leaf that makes at least one."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate = (errors + 0.5) / weight
    spread = z * math.sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)


@helper
def _estimated_errors(class_weights: Floats, rule: ErrorPruning) -> float:
    """C4.5's pessimistic estimate of the errors of a leaf with these class weights."""
    weight = total_of(class_weights)
    if weight < EPSILON:
        return 0.0
    errors = weight - float(class_weights[majority_of(class_weights, EPSILON)])
    if rule.confidence > 0.5:
        return errors
    if errors >= 1:
        return _upper_errors(weight, errors, rule.z)
    # Under one error, interpolate between the bound for no errors and the bound for one.
    bound_for_none = weight * (1 - math.pow(rule.confidence, 1 / weight))
    return errors + bound_for_none + errors * (_upper_errors(weight, 1.0, rule.z) - 1 - bound_for_none)


@helper
def _weigh_all_and_complete(
    classes: Ints, rows: Ints, weights: Floats, complete: Flags, of_all: Floats, of_complete: Floats
) -> None:
    """Sum the class weights of all the rows into `of_all`, and of the `complete` ones into `of_complete`."""
    for k in range(len(of_all)):
        of_all[k] = of_complete[k] = 0.0
    last_class = 0
    total = 0.0
    complete_total = 0.0
    # Rows come class by class, so the sums can stay in registers.
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        row = np.uint32(rows[i])
        if classes[row] != last_class:
            of_all[last_class] = total
            of_complete[last_class] = complete_total
            last_class = classes[row]
            total = of_all[last_class]
            complete_total = of_complete[last_class]
        total = total + weights[i]
        complete_total = complete_total + weights[i] * complete[row]
    of_all[last_class] = total
    of_complete[last_class] = complete_total


@helper
def _sum_settled_children(first: int, end: int, settled: Floats, is_settled: Flags, node: int) -> None:
    """Fill in a node's `settled` and `is_settled` from those of its children, `first` up to `end`.

    `settled` holds the class weights of a node's complete rows, and `is_settled` whether it has no other
    rows.
    """
    is_settled[node] = True
    for k in range(settled.shape[1]):
        settled[node, k] = 0.0
    for child in range(first, end):
        is_settled[node] &= is_settled[child]
        for k in range(settled.shape[1]):
            settled[node, k] += settled[child, k]


@helper
def _largest_child(nodes: Nodes, node: int) -> int:
    """Find the node's child with the most weight. The last of tied children wins."""
    heaviest = 0.0
    largest = 0
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.branches[node]):
        weight = total_of(nodes.statistics[child])
        if heaviest - weight < EPSILON:
            heaviest = weight
            largest = child
    return largest


@helper
def _prune_without_rows(
    nodes: Nodes, live: Flags, protected: Flags, rule: ErrorPruning, report: Estimates, estimate: Floats
) -> None:
    """Prune the splits that can be judged from class weights alone. Most of a tree's splits go in this way.

    Those are the splits at and below which nothing is protected, and no raising of a subtree has to be tried.
    """
    for node in range(len(estimate) - 1, -1, -1):
        if not live[node]:
            continue
        as_leaf = estimate[node] = _estimated_errors(nodes.statistics[node], rule)
        if nodes.stop[node]:
            continue
        first = nodes.first_child[node]
        as_split = estimate[node] = total_of(estimate[first : first + nodes.branches[node]])
        if protected[node] or (rule.raising and not nodes.stop[_largest_child(nodes, node)]):
            estimate[node] = math.nan  # No comparison holds with this, here or above.
            continue
        report.as_leaf[node] = as_leaf
        report.as_split[node] = as_split
        if as_leaf - (as_split + PRUNING_SLACK) < EPSILON:
            nodes.stop[node] = StopReason.ERROR
            estimate[node] = as_leaf


@interpretable
@kernel
def prune_by_errors(
    data: Data,
    nodes: Nodes,
    live: Flags,
    protected: Flags,
    root: Frontier,
    rule: ErrorPruning,
    work: Sharing,
    report: Estimates,
) -> None:
    """Prune `nodes` in place, children first, raising a subtree where that is estimated to be best.

    `protected` splits stay as they are, and `report` gets the estimates that decided each split.

    One stack holds five kinds of step. _VISIT sends a node's rows on to its children. Once its children are
    pruned, _START_TRIAL starts a trial of all its rows on the largest child's subtree, which the _TRIAL steps
    carry out without changing anything. _DECIDE then compares leaf, split and trial. A raised node gets a
    _REVISIT, which also weighs the rows anew.

    A row is complete if it has a value in every tested column. Complete rows that are in the largest child
    already would only go where they are, so a trial takes their class weights from `settled` and sends just
    the other rows.
    """
    codes = data.codes
    tests = nodes.tests
    n_nodes = len(nodes.stop)
    estimate = np.empty(n_nodes, np.float64)  # the errors of each node's subtree, as pruned so far
    settled = np.empty((n_nodes, data.n_classes), np.float64)  # the class weights of its complete rows
    settled_weight = np.empty(n_nodes, np.float64)  # their total
    is_settled = np.empty(n_nodes, np.bool_)  # whether it has only complete rows
    trial_weights = np.empty(data.n_classes, np.float64)
    trial_errors = 0.0
    largest = 0
    _prune_without_rows(nodes, live, protected, rule, report, estimate)
    none_done = int(np.int64(0))
    # An item is the kind of step, the node, its rows, their weights, and how many of its branches are done.
    stack = [(_VISIT, 0, root.rows, root.weights, none_done)]
    while stack:
        step, node, rows, weights, n_done = stack.pop()
        first_child = nodes.first_child[node]
        branches = nodes.branches[node]
        if step in (_VISIT, _REVISIT) and not n_done:
            statistics = nodes.statistics[node]
            if step == _REVISIT or nodes.stop[node]:
                _weigh_all_and_complete(data.classes, rows, weights, rule.complete, statistics, settled[node])
            if nodes.stop[node]:
                settled_weight[node] = total_of(settled[node])
                is_settled[node] = total_of(statistics) == settled_weight[node]
                estimate[node] = _estimated_errors(statistics, rule)
                continue
            stack.append((_START_TRIAL, node, rows, weights, none_done))
        elif step == _TRIAL and not n_done:
            if not len(rows) and is_settled[node]:
                trial_errors += estimate[node]
                continue
            if nodes.stop[node]:
                weigh_classes(data.classes, rows, weights, trial_weights)
                for k in range(data.n_classes):
                    trial_weights[k] += settled[node, k]
                trial_errors += _estimated_errors(trial_weights, rule)
                continue
        if (
            step != _START_TRIAL and step != _DECIDE
        ):  # Hand the rows on to as many children as there is room for.
            n_extra = branches if step == _TRIAL else 0
            extra_weights = settled_weight[first_child : first_child + n_extra]
            room = len(rows) + FRAGMENTS_AT_ONCE
            end_branch = plan_branches(codes, tests, node, rows, weights, extra_weights, n_done, room, work)
            child_rows = rows
            child_weights = weights
            if len(rows):
                child_rows = np.empty(work.start[end_branch], np.int32)
                child_weights = np.empty(work.start[end_branch], np.float64)
                copy_rows_to_children(
                    rows, weights, n_done, end_branch, branches, work, child_rows, child_weights
                )
            if end_branch < branches:
                stack.append((step, node, rows, weights, end_branch))
            for branch in range(n_done, end_branch):
                start, end = work.start[branch], work.start[branch + 1]
                stack.append(
                    (step, first_child + branch, child_rows[start:end], child_weights[start:end], none_done)
                )
        elif step == _START_TRIAL:
            largest = _largest_child(nodes, node)
            _sum_settled_children(first_child, first_child + branches, settled, is_settled, node)
            settled_weight[node] = total_of(settled[node])
            stack.append((_DECIDE, node, rows, weights, none_done))
            trial_errors = math.inf
            if rule.raising and not protected[node] and not nodes.stop[largest]:
                sent = np.empty(len(rows), np.int32)
                sent_weights = np.empty(len(rows), np.float64)
                find_branches(codes, tests, node, rows, sent)  # The rows to send overwrite these branches.
                trial_errors = 0.0
                n_sent = 0
                for i in range(len(rows)):
                    goes_elsewhere = sent[i] != largest - first_child
                    sent[n_sent] = rows[i]
                    sent_weights[n_sent] = weights[i]
                    n_sent += goes_elsewhere | (not rule.complete[rows[i]])
                stack.append((_TRIAL, largest, sent[:n_sent], sent_weights[:n_sent], none_done))
        else:
            as_leaf = _estimated_errors(nodes.statistics[node], rule)
            as_split = total_of(estimate[first_child : first_child + branches])
            report.as_leaf[node] = as_leaf
            report.as_split[node] = as_split
            estimate[node] = as_split
            if as_leaf - (min(as_split, trial_errors) + PRUNING_SLACK) < EPSILON and not protected[node]:
                nodes.stop[node] = StopReason.ERROR
                estimate[node] = as_leaf
            elif trial_errors - (as_split + PRUNING_SLACK) < EPSILON:  # Raise the largest child's subtree.
                if report.raised_over[node] < 0:
                    report.raised_over[node] = tests.column[node]
                tests.column[node] = tests.column[largest]
                for k in range(tests.thresholds.shape[1]):
                    tests.thresholds[node, k] = tests.thresholds[largest, k]
                tests.missing[node] = tests.missing[largest]
                nodes.first_child[node] = nodes.first_child[largest]
                nodes.branches[node] = nodes.branches[largest]
                stack.append((_REVISIT, node, rows, weights, none_done))
